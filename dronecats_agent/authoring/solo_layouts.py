"""Random layouts for single-drone episodes, shaped as in the paper's appendix A."""

import math
import random
from typing import NamedTuple

from ..core.episode import Episode, Fixture, Limits, Motion, PaperTask, Prop, Start, Target
from ..core.geometry import Vec3, heading_deg, wrap_deg
from ..world.world import actor_of
from .family import VIVID_COLOURS
from .site import SUNK_M, Site, Unfit, ahead, floor_lowered, require
from .wording import BESIDE_M, nouns

START_DISTANCE_M = (15.0, 17.0)
FILL = (0.004, 0.12)
SPEEDS_MPS = {"campus": 0.15}
SPEED_MPS = 0.3
_SEARCH_TURNS_DEG = {"residential": (90, -90)}
_ANY_TURN_DEG = (90, -90, 135, -135, 180)


class Kind(NamedTuple):
    """A kind of target: its asset, its size, how it travels, and what an instruction calls it."""

    asset: str
    scale: Vec3 = (1.0, 1.0, 1.0)
    travels: str = ""  # "road", "air", or nothing for what stands still
    noun: str | None = None


# Sized to fill at least 0.4% of the frame from 16 m.
_CAR, _SUV = Kind("car", travels="road"), Kind("suv", travels="road")
_CYCLIST = Kind("cyclist", (1.1, 1.1, 1.1), "road")
_BALL, _DRONE = Kind("Sphere", (1.7, 1.7, 1.7), "air"), Kind("drone", (3.0, 3.0, 3.0), "air")
_CUBE = Kind("Cube", (1.6, 1.6, 1.6), "air")
_SOFA = Kind("sofa", (1.25, 1.25, 1.25))
# Stock Blocks is known to spawn cubes, and nothing else.
_PILLAR = Kind("Cube", (0.8, 0.8, 3.6), "air", "tall pillar")
_BEAM = Kind("Cube", (3.8, 0.8, 0.8), "air", "long beam")
_KINDS = {  # standing; moving
    "residential": ((_CAR, _SUV, _CYCLIST, _SOFA), (_CAR, _SUV, _CYCLIST, _BALL, _DRONE)),
    "campus": ((), (_BALL, _DRONE, _CUBE)),
    "blocks": ((_CUBE, _PILLAR, _BEAM), (_CUBE, _PILLAR, _BEAM)),
    "open": ((_CAR, _SUV, _SOFA, _BALL), (_BALL, _DRONE, _CUBE)),
}


def draw(site: Site, task: PaperTask, name: str, number: int, rng: random.Random) -> Episode:
    """Lay out a random single-drone episode. Raise `Unfit` if the layout is not usable.

    `number` cycles through the kinds of target, so that a suite has some of each.
    """
    moves = task in ("tracking", "search-and-track")
    kinds = _KINDS.get(site.name, _KINDS["open"])[moves]
    if kinds:
        kind = kinds[number % len(kinds)]
        prop = _placed(site, kind, rng.choice(VIVID_COLOURS), None, moves, rng)
        motion = _motion(site, kind, prop, rng) if moves else None
        target = Target.of(prop, motion=motion)
        prop = prop.model_copy(update={"yaw_deg": target.pose_at(0).yaw_deg})
        # Elsewhere than among the houses, neither colour nor shape alone finds the target.
        decoys = [] if site.name == "residential" else _decoys(site, kinds, kind, prop, rng)
        words, held, must_show = f"{prop.colour} {kind.noun or nouns(prop)[0]}", [prop, *decoys], []
        if kind is _CYCLIST:
            words = f"cyclist in the {prop.colour} shirt"
    else:
        fixture, landmark = _fixture(site, number, rng)
        prop = fixture
        target = Target(actor=fixture.name, position=fixture.position)
        words = f"{nouns(prop)[0]} beside the {landmark.colour} {nouns(landmark)[0]}"
        decoys, held, must_show = [], [], [landmark]
    with site.holding(held):
        start = _start(site, prop, must_show, rng)
    if "search" in task:
        turn_deg = rng.choice(_SEARCH_TURNS_DEG.get(site.name, _ANY_TURN_DEG))
        start = start.model_copy(update={"yaw_deg": round(wrap_deg(start.yaw_deg + turn_deg))})
    return Episode(
        id=name,
        task=task,
        map=site.name,
        instruction=f"Find the {words} and fly to it."
        if "search" in task
        else f"Fly to the {words}.",
        starts=(start,),
        target=target,
        props=tuple(decoys),
    )


def _placed(
    site: Site, kind: Kind, colour: str, near: Vec3 | None, moves: bool, rng: random.Random
) -> Prop:
    position, yaw_deg = site.anywhere(rng), rng.uniform(-180, 180)
    if near:
        position = site.on_ground(ahead(near, rng.uniform(0, 360), rng.uniform(8, 13)))
    elif kind.travels == "road" and site.map.lanes:
        begin, end = rng.sample(rng.choice(site.map.lanes), 2)
        yaw_deg = heading_deg(begin, end)
        position = ahead(begin, yaw_deg, rng.uniform(0, math.dist(begin, end)))
    prop = Prop(asset=kind.asset, position=(0, 0, 0), scale=kind.scale, colour=colour)
    lift_m = actor_of(prop).extent[1][2] + (
        rng.uniform(0.5, 2) if moves and kind.travels == "air" else 0
    )
    position = (*position[:2], round(position[2] - lift_m, 2))
    prop = prop.model_copy(update={"position": position, "yaw_deg": round(yaw_deg)})
    require(site.fits(prop, 0.4, 0.0 if moves else SUNK_M))
    return prop


def _decoys(
    site: Site, kinds: tuple[Kind, ...], kind: Kind, target: Prop, rng: random.Random
) -> list[Prop]:
    other_kind = rng.choice(
        [each for each in kinds if each != kind and {each, kind} != {_CAR, _SUV}]
    )
    other_colour = rng.choice([colour for colour in VIVID_COLOURS if colour != target.colour])
    bottom_z = target.position[2] + actor_of(target).extent[1][2]
    hovers = bottom_z < site.on_ground(target.position)[2] - 0.1
    decoys = [
        _placed(site, other_kind, str(target.colour), target.position, hovers, rng),
        _placed(site, kind, other_colour, target.position, hovers, rng),
    ]
    require(math.dist(decoys[0].position, decoys[1].position) > 6)
    return decoys


def _motion(site: Site, kind: Kind, prop: Prop, rng: random.Random) -> Motion:
    """Return a random path that is free of solids, and long enough to last until the time cap."""
    speed_mps = SPEEDS_MPS.get(site.name, SPEED_MPS)
    left_m, course_deg, here = speed_mps * Limits().time_cap_s + 1, prop.yaw_deg, prop.position
    under_m = actor_of(prop).extent[1][2]
    waypoints: list[Vec3] = []
    for _ in range(60):
        if left_m <= 0:
            return Motion(waypoints=tuple(waypoints), speed_mps=speed_mps)
        flies = kind.travels == "air"
        # A road target draws this number too. Skipping it would change the episodes of a seed.
        turn_deg = rng.uniform(-80, 80)
        turned_deg = course_deg + turn_deg if flies else course_deg
        length_m = rng.uniform(10, 20) if flies else left_m
        x, y, z = ahead(here, turned_deg, length_m)
        lowest_z = site.on_ground((x, y, z))[2] - under_m - 0.4
        there = (x, y, round(lowest_z - rng.uniform(0, 3), 2) if flies else z)
        steps = math.ceil(length_m)
        way = (
            tuple(a + (b - a) * n / steps for a, b in zip(here, there, strict=True))
            for n in range(steps + 1)
        )
        if all(
            site.fits(prop.model_copy(update={"position": point, "yaw_deg": turned_deg}), 0.4)
            for point in way
        ):
            waypoints.append(there)
            left_m, course_deg, here = left_m - length_m, turned_deg, there
        else:
            require(flies)
    raise Unfit


def _fixture(site: Site, number: int, rng: random.Random) -> tuple[Fixture, Prop]:
    """Choose one of the map's look-alikes, and the bin that tells it from the others."""
    asset = ("bench", "sign", "bench", "street_lamp")[number % 4]
    pairs = [
        (prop, landmark)
        for prop in site.map.props
        for landmark in site.map.props
        if (prop.asset, landmark.asset) == (asset, "bin")
        and math.dist(prop.position, landmark.position) < BESIDE_M
    ]
    return rng.choice(pairs[number // 2 % 4 :: 4])  # so that a suite seldom repeats one


def _start(site: Site, target: Prop, must_show: list[Prop], rng: random.Random) -> Start:
    ground = site.on_ground(target.position)
    # From behind, a sofa is only a slab.
    side_deg = target.yaw_deg + rng.uniform(-1, 1) * (50 if target.asset == "sofa" else 180)
    position = site.on_ground(ahead(ground, side_deg, rng.uniform(*START_DISTANCE_M)))
    yaw_deg = round(wrap_deg(heading_deg(position, ground) + rng.uniform(-25, 25)))
    start = Start(position=position, yaw_deg=yaw_deg)
    require(site.can_start(start))
    seen = site.showing(start, target)
    require(FILL[0] <= seen.fill <= FILL[1] and seen.unhidden > 0.9)
    require(all(site.showing(start, prop).unhidden > 0.6 for prop in must_show))
    return floor_lowered(start, ground[2])
