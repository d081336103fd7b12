"""Props as coloured outlines seen from above, for maps in a page."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from ..core.episode import PALETTE, Prop
from .assets.mesh import PAINTED, Floats
from .assets.props import OVERHEAD
from .assets.props.scenery import GROUNDS
from .catalogue import is_model, known, model_of
from .top_view import patches
from .world import actor_of

_FLOOR_LIGHT = 0.65  # the share of its colour that a floor shows under a ceiling
_ENOUGH_TRIANGLES = 5000


class Footprint(NamedTuple):
    """A prop's outline from above, with its CSS colour and the z of its top."""

    points: list[list[float]]  # north, east
    colour: str
    top_z: float


def ground_colour(ground: str) -> str:
    """Return the CSS colour of a kind of ground, such as grass."""
    return _css(GROUNDS[ground].rgb)


def footprint(prop: Prop) -> Footprint:
    """Return a prop's footprint. An asset that only Unreal knows is drawn as a cube."""
    shape = prop if known(prop.asset) else prop.model_copy(update={"asset": "Cube"})
    actor = actor_of(shape)
    (outline, top_z, rgb, painted), matrix = _from_above(actor.asset), actor.matrix
    points = outline @ matrix[:2, :2].T + matrix[:2, 3]
    colour = _css(PALETTE[prop.colour] if prop.colour and painted else rgb)
    return Footprint(points.round(2).tolist(), colour, prop.position[2] + top_z * prop.scale[2])


def footprints(props: Iterable[Prop]) -> list[Footprint]:
    """Return the props' footprints in the order for drawing, which is the lowest first.

    Ceilings and lintels are left out, so that a house shows its rooms and doorways. A terrain
    comes as many patches of colour.
    """
    below = (prop for prop in props if prop.asset.lower() not in OVERHEAD)
    shapes = (shape for prop in below for shape in _shapes(prop))
    return sorted(shapes, key=lambda each: -each.top_z)


def _shapes(prop: Prop) -> list[Footprint]:
    if not (is_model(prop.asset) and known(prop.asset) and (actor := actor_of(prop)).is_terrain):
        return [footprint(prop)]
    matrix, lowest_z = actor.matrix, prop.position[2] + actor.extent[1][2]
    return [
        Footprint(
            (outline @ matrix[:2, :2].T + matrix[:2, 3]).round(2).tolist(), _css(rgb), lowest_z
        )
        for outline, rgb in patches(actor.asset)
    ]


def _css(rgb: Iterable[float]) -> str:
    return "#" + "".join(f"{round(value):02x}" for value in rgb)


@cache
def _from_above(asset: str) -> tuple[Floats, float, list[float], bool]:
    """Return an asset's outline, its top, its main colour, and whether that can be painted."""
    (corners, _, _, materials), _, specks, _ = model_of(asset)
    if is_model(asset):  # its specks have the colours of its textures
        materials = np.column_stack([specks[:, 3:6] // 16 * 16 + 8, materials[:, 3:]])
    hull = cv2.convexHull(corners[..., :2].reshape(-1, 2).astype(np.float32))
    outline = cv2.approxPolyDP(hull, 0.005 * cv2.arcLength(hull, True), True)[:, 0]
    upward = -np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2]
    # A few thousand triangles are enough to find the main colour of a user's model.
    some = np.s_[:: 1 + len(corners) // _ENOUGH_TRIANGLES if is_model(asset) else 1]
    kinds, kind_of = np.unique(materials[some], axis=0, return_inverse=True)
    height_m = corners[..., 2].max() - corners[..., 2].mean(1)
    weights = np.maximum(upward, 0) * (height_m + 0.2)
    main = kinds[np.bincount(kind_of.ravel(), weights[some]).argmax()]
    # Indoor materials are brightened for their dim light, some of them beyond white.
    rgb = np.minimum(main[2::-1] * (_FLOOR_LIGHT if asset.lower().startswith("floor_") else 1), 255)
    return outline.astype(float), corners[..., 2].min(), rgb.tolist(), bool(main[PAINTED])
