"""Get over, under, round or through a wall without touching anything."""

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...core.episode import Episode, Prop
from ...core.geometry import subtract
from ...vehicles.staging import stage, target_name
from .. import placing
from ..describing import by_letter
from ..family import ONE_DECLARATION, Family, Scene
from ..placing import Spot, wall

_LIMITS = ONE_DECLARATION.model_copy(update={"contact_fails": True})
_YARD_M = 13.0  # from the start to each wall, which leaves room to climb at the camera's angle
_TALL_M = 11.0
_WINDOW_WIDTH_M, _SILL_M, _LINTEL_M = 5.5, 2.6, 6.6


class _Variant(NamedTuple):
    hint: str
    build: Callable[[Spot, random.Random], list[Prop]]  # from the start's spot and heading
    start_height_m: float = 1.5


def _yard(start: Spot, height_m: float) -> list[Prop]:
    """Return the walls to the sides of the start and behind it."""
    sides = (start._replace(heading_deg=start.heading_deg + turn) for turn in (90, 180, 270))
    return [wall(side.shifted(_YARD_M), 2 * _YARD_M, 0, height_m) for side in sides]


def _low_wall(start: Spot, rng: random.Random) -> list[Prop]:
    height_m = round(rng.uniform(3.0, 4.0), 1)
    return [wall(start.shifted(_YARD_M), 2 * _YARD_M, 0, height_m), *_yard(start, height_m)]


def _raised_wall(start: Spot, rng: random.Random) -> list[Prop]:
    gap_m = round(rng.uniform(3.2, 3.6), 1)
    return [wall(start.shifted(_YARD_M), 2 * _YARD_M, gap_m, _TALL_M), *_yard(start, _TALL_M)]


def _lone_wall(start: Spot, rng: random.Random) -> list[Prop]:
    return [wall(start.shifted(rng.uniform(8, 9), rng.uniform(-1, 1)), 26, 0, _TALL_M)]


def _wall_with_window(start: Spot, rng: random.Random) -> list[Prop]:
    middle_m = rng.choice((-1, 1)) * rng.uniform(2, 6)
    left_m, right_m = middle_m - _WINDOW_WIDTH_M / 2, middle_m + _WINDOW_WIDTH_M / 2
    pieces = (
        (-_YARD_M, left_m, 0, _TALL_M),
        (right_m, _YARD_M, 0, _TALL_M),
        (left_m, right_m, 0, _SILL_M),
        (left_m, right_m, _LINTEL_M, _TALL_M),
    )
    front = [
        wall(start.shifted(_YARD_M, (a + b) / 2), b - a, *heights) for a, b, *heights in pieces
    ]
    return front + _yard(start, _TALL_M)


_VARIANTS = (
    _Variant("First get over the wall that faces your start.", _low_wall),
    _Variant(
        "First go down, and pass under the wall that faces your start.",
        _raised_wall,
        start_height_m=5.5,
    ),
    _Variant("First get round the wall that faces your start.", _lone_wall),
    _Variant(
        "First pass through the opening in the wall that faces your start.", _wall_with_window
    ),
)


def lay_out(number: int, rng: random.Random) -> Scene:
    """Put eight lettered cubes beyond a wall. Every one of them is behind it."""
    variant = _VARIANTS[number % len(_VARIANTS)]
    start = placing.random_start(rng, variant.start_height_m)
    spots, look = placing.spots(start, rng, (24, 54), 96, 2.4), placing.look_for_letters(rng)
    cubes = [placing.candidate(look, spot, round(rng.uniform(0.8, 2.4), 1)) for spot in spots]
    candidates = placing.lettered(cubes, rng)
    walls = variant.build(Spot(start.position, start.yaw_deg), rng)
    scenery = walls + placing.posts_under(candidates)
    return Scene(
        rng.choice(placing.OPEN_MAPS), (start,), candidates, scenery, _LIMITS, variant.hint
    )


def problems(episode: Episode) -> Iterator[str]:
    """Report an episode that a straight flight solves, or in which contact costs nothing."""
    if not episode.limits.contact_fails:
        yield "an episode of obstacles needs limits.contact_fails"
    world, start = stage(episode), episode.starts[0].hover.position
    hit = world.cast(start, subtract(episode.target.position, start), ignore="Drone1")
    if hit is None or hit.name == target_name(episode):
        yield "nothing stands in the straight line to the target"


FAMILY = Family(lay_out, [by_letter], problems)
