"""Words for candidates and landmarks, which several families share."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..core.episode import Prop
from ..core.geometry import wrap_deg
from .family import Scene
from .placing import Spot
from .wording import nouns


class Landmark(NamedTuple):
    """A dull thing that anybody can name from afar."""

    noun: str
    half_width_m: float  # as it is placed
    turn_deg: float = 180.0  # from the heading on which it lies, to show its best side
    scale: float = 1.0
    colour: str | None = None


LANDMARKS = {
    "car": Landmark("car", 2.3, 80, colour="white"),
    "bench": Landmark("bench", 1.4, scale=1.5),
    "street_lamp": Landmark("street lamp", 0.6, 90),
    "person": Landmark("person", 0.4, scale=1.2, colour="white"),
    "sofa": Landmark("sofa", 1.5, scale=1.4, colour="beige"),
    "bin": Landmark("wheelie bin", 0.5, scale=1.6, colour="black"),
    "pine": Landmark("pine tree", 1.3, scale=0.6),
    "fence": Landmark("fence", 1.8, scale=0.9, colour="brown"),
}


def landmark(asset: str, spot: Spot) -> Prop:
    """Return one of `LANDMARKS`, standing on a spot."""
    kind = LANDMARKS[asset]
    return Prop(
        asset=asset,
        position=spot.ground,
        yaw_deg=round(wrap_deg(spot.heading_deg + kind.turn_deg)),
        scale=(kind.scale,) * 3,
        colour=kind.colour,
    )


def landmarks_near(prop: Prop, scene: Scene, within_m: float) -> list[str]:
    """Return the noun of each landmark that stands near a prop."""
    return [
        LANDMARKS[other.asset].noun
        for other in scene.scenery
        if other.asset in LANDMARKS and math.dist(other.position[:2], prop.position[:2]) < within_m
    ]


def own_landmarks(prop: Prop, scene: Scene, within_m: float) -> list[str]:
    """Return the nouns of the landmarks that stand near this candidate and near no other."""
    shared = {
        noun for other in others(prop, scene) for noun in landmarks_near(other, scene, within_m)
    }
    return [noun for noun in landmarks_near(prop, scene, within_m) if noun not in shared]


def others(prop: Prop, scene: Scene) -> Iterable[Prop]:
    """Return the scene's other candidates."""
    return (other for other in scene.candidates if other is not prop)


def look_of(prop: Prop) -> str:
    """Return a candidate's colour and shape, such as "red ball"."""
    return f"{prop.colour} {nouns(prop)[0]}"


def by_letter(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by the letter that it carries."""
    if not prop.text or any(other.text == prop.text for other in others(prop, scene)):
        return []
    thing = f"moving {look_of(prop)}" if prop.motion else look_of(prop)
    return [
        f"the {thing} {words} the letter {prop.text}" for words in ("with", "that is marked with")
    ]


def by_look(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by its colour and shape, if no other has both."""
    is_unique = all(look_of(other) != look_of(prop) for other in others(prop, scene))
    return [f"the {look_of(prop)}"] if is_unique else []
