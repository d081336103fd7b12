"""Split four drones among signs that can be read only from nearby."""

import random

from ...core.episode import Prop
from ...core.geometry import wrap_deg
from .. import placing
from ..describing import others
from ..family import CANDIDATES, Family, Scene
from ..fleet_layouts import fleet_starts, sign_on_a_post

_WORDS = ("GATE", "DOCK", "BAY", "ZONE")
_COLOURS = ("yellow", "orange", "cyan", "red", "blue")
_SIZE_M, _LETTERS_M = (1.5, 0.8), 0.115  # from 6 m a letter has 12 pixels, and from 20 m under 4


def lay_out(number: int, rng: random.Random) -> Scene:
    """Put eight signs, which differ only in one digit, ahead of four drones."""
    centre, colour, word = placing.random_start(rng), rng.choice(_COLOURS), rng.choice(_WORDS)
    labels = [f"{word} {digit}" for digit in rng.sample(range(1, 10), CANDIDATES)]
    candidates: list[Prop] = []
    posts: list[Prop] = []
    for spot, label in zip(placing.spots(centre, rng, (24, 42), 140, 3), labels, strict=True):
        yaw_deg = round(wrap_deg(spot.heading_deg + rng.uniform(-15, 15)))
        sign = sign_on_a_post(spot.ground, yaw_deg, colour, label, _SIZE_M, _LETTERS_M)
        candidates.append(sign.main.model_copy(update={"candidate": True}))
        posts += sign.parts
    starts = fleet_starts(centre.position, centre.yaw_deg)
    return Scene(rng.choice(placing.OPEN_MAPS), starts, candidates, posts)


def by_inscription(prop: Prop, scene: Scene) -> list[str]:
    """Describe a sign by what it says."""
    if not prop.text or any(other.text == prop.text for other in others(prop, scene)):
        return []
    return [f"the {prop.colour} sign that {verb} {prop.text}" for verb in ("says", "reads")]


FAMILY = Family(lay_out, [by_inscription])
