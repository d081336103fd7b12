"""Whether a place is free: for laying out episodes, and for checking them."""

from collections.abc import Iterator

import numpy as np

from ...core.geometry import Vec3
from .mesh import Floats
from .scene import Actor, Scene, bounds

_KERB_M = 0.16  # a thing on the ground may sink this far into roads and pavements
_ASLANT = np.array([0.0123, 0.0357, -1.0])  # up, but along no edge


def _near(scene: Scene, centre: Floats, radius_m: float, skip: str | None) -> Iterator[str]:
    packed = scene.packed
    gaps_m = np.linalg.norm(packed.spheres[:, :3] - centre, axis=1) - packed.spheres[:, 3]
    names = (packed.names[row] for row in np.flatnonzero(packed.solid & (gaps_m < radius_m)))
    return (name for name in names if name != skip)


def solid_at(scene: Scene, point: Vec3, half_m: Vec3) -> str | None:
    """A solid that reaches into, or wholly holds, a box along the world's axes."""
    return _solid_in(scene, np.array(point, float), np.diag(half_m), None)


def solid_in_way(
    scene: Scene, actor: Actor, margin_m: float = 0.0, skip: str | None = None
) -> str | None:
    """A solid in an actor's own box, widened by the margin and lifted off the ground."""
    centre, half = bounds(actor.asset)
    matrix, half_m = actor.matrix, half * actor.scale
    lift_m = min(_KERB_M / 2, half_m[2] / 2)
    half_m = half_m + np.array([margin_m, margin_m, -lift_m])
    return _solid_in(
        scene, matrix @ centre - (0, 0, lift_m), matrix[:, :3] / actor.scale * half_m, skip
    )


def _solid_in(scene: Scene, centre: Floats, half_axes: Floats, skip: str | None) -> str | None:
    to_box = np.linalg.inv(half_axes).T
    for name in _near(scene, centre, float(np.linalg.norm(half_axes)), skip):
        triangles = scene.actors[name].triangles() - centre
        if _meets_unit_box(triangles @ to_box) or _encloses_origin(triangles):
            return name
    return None


def _meets_unit_box(triangles: Floats) -> bool:
    """By separating axes: the box's three, each triangle's normal, and nine across their edges."""
    near = triangles[((triangles.min(1) < 1) & (triangles.max(1) > -1)).all(1)]
    if not len(near):
        return False
    edges = np.roll(near, 1, axis=1) - near
    across = np.cross(edges[:, :, None], np.eye(3)).reshape(-1, 9, 3)
    axes = np.concatenate([np.cross(edges[:, :1], edges[:, 1:2]), across], axis=1)
    spans, reach = axes @ near.transpose(0, 2, 1), np.abs(axes).sum(2)
    return bool(((spans.min(2) <= reach) & (spans.max(2) >= -reach)).all(1).any())


def _encloses_origin(triangles: Floats) -> bool:
    """A ray from inside closed solids leaves them more often than it enters."""
    if (triangles.min((0, 1)) > 0).any() or (triangles.max((0, 1)) < 0).any():
        return False
    planes = np.cross(triangles, np.roll(triangles, -1, axis=1))
    sides, volumes = planes @ _ASLANT, (planes[:, 0] * triangles[:, 2]).sum(1)
    leaves = (sides > 0).all(1) & (volumes > 0)
    enters = (sides < 0).all(1) & (volumes < 0)
    return bool(leaves.sum() > enters.sum())
