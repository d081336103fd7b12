"""Random layouts for four-drone episodes.

The target is picked last, at random, from a finished layout, so that nothing about a candidate's
place or order can give it away.
"""

import math
import random
from collections.abc import Callable
from itertools import combinations, pairwise, product
from typing import NamedTuple

from ..core.episode import Episode, Prop, Start, Target
from ..core.geometry import Vec3, add, heading_deg, wrap_deg
from .family import VIVID_COLOURS
from .site import SUNK_M, Site, Unfit, ahead, floor_lowered, require

CANDIDATES = 4
DISTANCE_M = (15.0, 32.0)  # from every drone; any nearer and an inscription could be read
_APART_M = 7.0  # so that being close to one candidate is not also arriving at another
_PLATE_M, _PLATE_HEIGHT_M = 2.31, 0.53  # from a car's origin
# Our font's zero has a slash, and from 6 m it looks like an eight.
_PLATE_NUMBERS = [str(n) for n in range(1111, 10_000) if "0" not in str(n)]
_WORDS = ("GATE", "DOCK", "BAY", "ZONE")


class Candidate(NamedTuple):
    """A car or a sign that may become the target, with its parts and the text that it carries."""

    main: Prop
    parts: tuple[Prop, ...]
    label: str
    anchors: tuple[Vec3, ...] = ()


def fleet_starts(centre: Vec3, yaw_deg: float) -> tuple[Start, ...]:
    """Return four starts side by side, so that no drone fills another's view."""
    return tuple(
        Start(position=ahead(centre, yaw_deg + 90, side_m), yaw_deg=round(wrap_deg(yaw_deg)))
        for side_m in (-3.75, -1.25, 1.25, 3.75)
    )


def _car(position: Vec3, yaw_deg: float, colour: str, label: str) -> Candidate:
    low = add(position, (0, 0, -_PLATE_HEIGHT_M))
    plates = tuple(
        Prop(
            asset="plate",
            position=ahead(low, yaw_deg, m),
            yaw_deg=yaw_deg,
            text=label,
            text_ratio=0.65,
        )
        for m in (_PLATE_M, -_PLATE_M)
    )
    car = Prop(asset="car", position=position, yaw_deg=yaw_deg, colour=colour)
    return Candidate(car, plates, label, tuple(plate.position for plate in plates))


def _block(ground: Vec3, height_m: float, size: Vec3, colour: str, yaw_deg: float = 0) -> Prop:
    position = (*ground[:2], round(ground[2] - height_m, 2))
    return Prop(asset="Cube", position=position, yaw_deg=yaw_deg, scale=size, colour=colour)


def sign_on_a_post(
    ground: Vec3,
    yaw_deg: float,
    colour: str,
    label: str,
    size_m: tuple[float, float] = (1.0, 0.4),
    letters_m: float = 0.084,
) -> Candidate:
    """Build a sign out of cubes, which the stock Blocks map can spawn."""
    board = _block(ground, 1.7 + size_m[1] / 2, (0.15, *size_m), colour, yaw_deg)
    text = {"text": label, "text_ratio": round(letters_m / size_m[1], 3)}
    post = _block(ground, 0.85, (0.12, 0.12, 1.7), "grey", yaw_deg)
    return Candidate(board.model_copy(update=text), (post,), label)


def _episode(
    site: Site,
    name: str,
    starts: tuple[Start, ...],
    candidates: list[Candidate],
    chosen: Candidate,
    instruction: str,
    scenery: list[Prop],
) -> Episode:
    props = [p for each in candidates for p in (each.main, *each.parts) if p is not chosen.main]
    return Episode(
        id=name,
        task="commanding",
        map=site.name,
        instruction=instruction,
        starts=starts,
        target=Target.of(chosen.main),
        props=(*props, *scenery),
        anchors=chosen.anchors,
    )


def _place_candidates(
    site: Site, starts: tuple[Start, ...], make: Callable[[int], Candidate]
) -> list[Candidate]:
    found: list[Candidate] = []
    for _ in range(400):
        new = make(len(found))
        points = (new.main.position, *new.anchors)
        others = (point for each in found for point in each.anchors or (each.main.position,))
        bearing_deg = heading_deg(starts[0].position, new.main.position) - starts[0].yaw_deg
        if (
            abs(wrap_deg(bearing_deg)) < 46
            and all(
                DISTANCE_M[0] < math.dist(start.hover.position, point) < DISTANCE_M[1]
                for start, point in product(starts, points)
            )
            and all(math.dist(a, b) > _APART_M for a, b in product(points, others))
            and site.fits(new.main, 1.5, SUNK_M)
        ):
            found.append(new)
        if len(found) == CANDIDATES:
            return found
    raise Unfit


def _dividers(site: Site, centre: Vec3, candidates: list[Candidate]) -> list[Prop]:
    """Return walls between neighbours, so that reading one sign does not show the next."""
    first_deg = heading_deg(centre, candidates[0].main.position)
    bearings = sorted(
        first_deg + wrap_deg(heading_deg(centre, each.main.position) - first_deg)
        for each in candidates
    )
    require(all(abs(a - b) > 18 for a, b in combinations(bearings, 2)))
    between = (round(wrap_deg((a + b) / 2)) for a, b in pairwise(bearings))
    return [_divider(site, ahead(centre, deg, 23), deg) for deg in between]


def _divider(site: Site, middle: Vec3, yaw_deg: float) -> Prop:
    """Return a wall that is 5 m high at its middle. On a slope it reaches down to its lower end."""
    ground = site.on_ground(middle)
    ends_z = (site.on_ground(ahead(middle, yaw_deg, along_m))[2] for along_m in (-8, 0, 8))
    drop_m = round(max(ends_z) - ground[2], 2)
    return _block(ground, 2.5 - drop_m / 2, (16, 0.5, 5 + drop_m), "grey", yaw_deg)


def draw(site: Site, name: str, rng: random.Random) -> Episode:
    """Lay out a random commanding episode. Raise `Unfit` if the layout is not usable.

    The candidates are cars with number plates if the map has a car park, and signs otherwise.
    """
    colour, plates = rng.choice(VIVID_COLOURS), bool(site.map.lots)
    centre, yaw_deg = (
        site.anywhere(rng, rng.choice(site.map.lots or [None])),
        rng.uniform(-180, 180),
    )
    starts = tuple(
        start.model_copy(update={"position": site.on_ground(start.position)})
        for start in fleet_starts(centre, yaw_deg)
    )
    require(all(map(site.can_start, starts)))
    if plates:
        labels = rng.sample(_PLATE_NUMBERS, CANDIDATES)
    else:
        word = rng.choice(_WORDS)
        labels = [f"{word} {number}" for number in rng.sample(range(1, 10), CANDIDATES)]

    def make(index: int) -> Candidate:
        if plates:
            position = site.anywhere(rng, rng.choice(site.map.lots))
        else:
            position = ahead(centre, yaw_deg + rng.uniform(-46, 46), rng.uniform(*DISTANCE_M))
        position = site.on_ground(position)
        facing_deg = round(wrap_deg(heading_deg(centre, position) + rng.uniform(-25, 25)))
        return (_car if plates else sign_on_a_post)(position, facing_deg, colour, labels[index])

    candidates = _place_candidates(site, starts, make)
    walls = [] if plates else _dividers(site, centre, candidates)
    require(all(site.fits(wall, 0.5, sunk_m=wall.scale[2] - 2.5) for wall in walls))
    with site.holding([*(each.main for each in candidates), *walls]):
        for each in candidates:
            require(any(site.showing(start, each.main).unhidden > 0.9 for start in starts))
    lowest_z = max(site.on_ground(each.main.position)[2] for each in candidates)
    starts = tuple(floor_lowered(start, lowest_z) for start in starts)
    chosen = rng.choice(candidates)
    words = "car whose number plate reads" if plates else "sign that says"
    instruction = f"Fly to the {colour} {words} {chosen.label}."
    return _episode(site, name, starts, candidates, chosen, instruction, walls)


def draw_sum(site: Site, name: str, rng: random.Random) -> Episode:
    """Lay out an episode in which the sum of three far numbers picks one of eight corridors.

    The task is the same as in the authors' release.
    """
    z, middle = site.map.ground_z, (site.map.area[1] + site.map.area[3]) / 2
    terms = rng.sample(range(11, 40), 3)
    total = sum(terms)
    # Sums of two terms are the likely mistakes. The total is equally often in each place.
    place = rng.randrange(8)
    lower = list(dict.fromkeys([*(total - t for t in terms), *rng.sample(range(20, total), 7)]))
    numbers = sorted([*lower[:place], total, *rng.sample(range(total + 1, total + 40), 7 - place)])
    left_y = middle - 32
    scenery = [_block((15, left_y + 8 * n, z), 10, (30, 0.6, 20), "grey") for n in range(9)]
    ends = []
    for n, number in enumerate(numbers):
        y = left_y + 4 + 8 * n
        ends.append(sign_on_a_post((28, y, z), 0, "blue", str(number), (0.7, 0.22), 0.135))
        entrance = _block((-1.5, y, z), 4.6, (0.2, 3.0, 1.0), "blue")
        scenery.append(entrance.model_copy(update={"text": str(number), "text_ratio": 0.6}))
    places = ((-30, middle - 35, 90), (-30, middle + 35, 90), (-65, middle, 0))
    for term, (x, y, yaw_deg) in zip(terms, places, strict=True):
        sign = sign_on_a_post((x, y, z), yaw_deg, "red", str(term), (3.0, 1.0), 0.15)
        scenery += [sign.main, *sign.parts]
    instruction = (
        "Three red signs, to your left, to your right and behind you, each carry a small number. "
        "Work out their sum. Ahead are eight corridors, each with a large blue number over its "
        "entrance, rising from left to right. Fly down the one marked with the sum, "
        "to the small blue sign at its far end."
    )
    starts = fleet_starts((-28, middle, z), 0)
    return _episode(site, name, starts, ends, ends[place], instruction, scenery)
