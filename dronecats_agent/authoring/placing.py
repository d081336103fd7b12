"""Placing a family's objects on open ground, round a start."""

import math
import random
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from ..core.episode import Prop, Start
from ..core.geometry import Vec3, heading_deg, wrap_deg
from .family import CANDIDATES, VIVID_COLOURS
from .site import Unfit, ahead

OPEN_MAPS = ("park", "plaza")
SHAPES = ("Sphere", "Cube", "Cylinder")
APART_M = 11.0  # so that no place is within 5 m of two candidates
SIZE_M = 1.6
_LETTERS = "AEHKLSTU"  # no two of these look alike from afar
_TRIES = 300


class Look(NamedTuple):
    """The shape and the colour of a candidate."""

    asset: str
    colour: str


class Spot(NamedTuple):
    """A place on the ground, and the heading on which it lies from the start."""

    ground: Vec3
    heading_deg: float

    def shifted(self, away_m: float = 0.0, right_m: float = 0.0) -> Spot:
        """Return a spot further off, and further to the right as seen from the start."""
        moved = ahead(ahead(self.ground, self.heading_deg, away_m), self.heading_deg + 90, right_m)
        return self._replace(ground=moved)


def random_start(rng: random.Random, height_m: float = 1.5) -> Start:
    """Return a start near the middle of an open map, with any heading."""
    position = (round(rng.uniform(-10, 10), 2), round(rng.uniform(-10, 10), 2), 0.0)
    return Start(position=position, yaw_deg=rng.randrange(-180, 180), height_m=height_m)


def spots(
    start: Start,
    rng: random.Random,
    distance_m: tuple[float, float],
    fan_deg: float,
    width_m: float,
    least_gap_deg: float = 1.5,
    aside_deg: float = 0.0,
) -> list[Spot]:
    """Return a spot for each candidate, in a fan round the start's heading, in random order.

    `aside_deg` turns the fan to the right. From the start, things of this width on these spots do
    not hide each other.
    """
    found: list[Spot] = []

    def half_width_deg(spot: Spot) -> float:
        return math.degrees(math.atan(width_m / 2 / math.dist(start.position, spot.ground)))

    for _ in range(_TRIES):
        direction_deg = start.yaw_deg + aside_deg + rng.uniform(-fan_deg / 2, fan_deg / 2)
        new = Spot(ahead(start.position, direction_deg, rng.uniform(*distance_m)), direction_deg)
        if all(
            math.dist(new.ground, other.ground) > APART_M
            and abs(wrap_deg(new.heading_deg - other.heading_deg))
            > half_width_deg(new) + half_width_deg(other) + least_gap_deg
            for other in found
        ):
            found.append(new)
        if len(found) == CANDIDATES:
            rng.shuffle(found)  # the later ones had less room to choose from
            return found
    raise Unfit


def bearing_deg(start: Start, prop: Prop) -> float:
    """Return how far to the right of the start's heading a prop lies."""
    return wrap_deg(heading_deg(start.position, prop.position) - start.yaw_deg)


def random_look(rng: random.Random) -> Look:
    """Return any shape in any vivid colour."""
    return Look(rng.choice(SHAPES), rng.choice(VIVID_COLOURS))


def look_for_letters(rng: random.Random) -> Look:
    """Return a cube in a light colour, on which dark letters can be read from afar."""
    return Look("Cube", rng.choice(("yellow", "orange", "cyan")))


def lettered(props: Sequence[Prop], rng: random.Random) -> list[Prop]:
    """Return these props, each with another large letter on it."""
    letters = zip(props, rng.sample(_LETTERS, len(props)), strict=True)
    return [prop.model_copy(update={"text": text, "text_ratio": 0.7}) for prop, text in letters]


def distinct_looks(rng: random.Random, colours: int) -> list[Look]:
    """Return two shapes in each of so many colours, which nobody could confuse."""
    groups = [("red",), ("yellow",), ("blue", "cyan"), ("magenta", "purple")]
    chosen = [rng.choice(group) for group in rng.sample(groups, colours)]
    return [Look(*each) for each in product(("Sphere", "Cube"), chosen)]


def candidate(look: Look, spot: Spot, raised_m: float = 0.0, size_m: float = SIZE_M) -> Prop:
    """Return a candidate whose underside is this high above a spot."""
    x, y, z = spot.ground
    return Prop(
        asset=look.asset,
        position=(x, y, round(z - raised_m - size_m / 2, 2)),
        yaw_deg=round(wrap_deg(spot.heading_deg + 25)),  # so that a cube shows two faces
        scale=(size_m, size_m, size_m),
        colour=look.colour,
        candidate=True,
    )


def posts_under(props: Sequence[Prop], width_m: float = 0.25) -> list[Prop]:
    """Return a grey post for each prop that is above the ground."""
    posts = []
    for prop in props:
        x, y, z = prop.position
        if (height_m := round(-z - prop.scale[2] / 2, 2)) > 0.05:
            size = (width_m, width_m, height_m)
            position = (x, y, -height_m / 2)
            posts.append(Prop(asset="Cylinder", position=position, scale=size, colour="grey"))
    return posts


def wall(spot: Spot, width_m: float, bottom_m: float, top_m: float) -> Prop:
    """Return a wall across the spot's heading, between two heights."""
    x, y, z = spot.ground
    return Prop(
        asset="wall",
        position=(x, y, z - bottom_m),
        yaw_deg=round(wrap_deg(spot.heading_deg), 1),
        scale=(0.5, round(width_m, 2), round(top_m - bottom_m, 2)),
    )
