"""Whether a place is free: for laying out episodes, and for checking them."""

import numpy as np

from ...core.geometry import Vec3
from ..assets.mesh import Floats
from ..kernel import cross, dot, helper, kernel, placed, subtract
from ..render.raster import Spans, compose
from ..scene import Actor, Scene, bounds

_KERB_M = 0.16  # a thing on the ground may sink this far into roads and pavements
_RAY = (0.0123, 0.0357, -1.0)  # almost straight up, so that the ray runs along no edge
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def solid_at(scene: Scene, point: Vec3, half_m: Vec3) -> str | None:
    """Name a solid that overlaps or encloses a box along the world's axes, if there is one."""
    return _solid_in(scene, np.array(point, float), np.diag(half_m), None)


def solid_in_way(
    scene: Scene, actor: Actor, margin_m: float = 0.0, skip: str | None = None
) -> str | None:
    """Name a solid in an actor's box, which is widened by the margin and lifted off the ground."""
    centre, half = bounds(actor.asset)
    matrix, half_m = actor.matrix, half * actor.scale
    lift_m = min(_KERB_M / 2, half_m[2] / 2)
    half_m = half_m + np.array([margin_m, margin_m, -lift_m])
    return _solid_in(
        scene, matrix @ centre - (0, 0, lift_m), matrix[:, :3] / actor.scale * half_m, skip
    )


def _solid_in(scene: Scene, centre: Floats, half_axes: Floats, skip: str | None) -> str | None:
    packed, to_box = scene.packed, np.linalg.inv(half_axes)
    rows = packed.near(centre, float(np.linalg.norm(half_axes)), but=skip)
    rows = rows[packed.solid[rows]]
    matrices = compose(np.column_stack([to_box, -to_box @ centre]), packed.matrices[rows])
    found = _first_in_unit_box(packed.mesh.corners, packed.spans[rows], matrices)
    return packed.names[rows[found]] if found >= 0 else None


@kernel
def _first_in_unit_box(corners: Floats, spans: Spans, matrices: Floats) -> int:
    """Return the row of the first actor that overlaps or encloses the unit box, or -1."""
    for row in range(len(spans)):
        exits = 0  # a ray from inside closed solids leaves them more often than it enters
        for triangle in range(spans[row, 0], spans[row, 1]):
            a, b, c = placed(corners, triangle, matrices, row)
            if _meets_unit_box(a, b, c):
                return row
            ab, bc, ca = (
                dot(cross(a, b), _RAY),
                dot(cross(b, c), _RAY),
                dot(cross(c, a), _RAY),
            )
            volume = dot(cross(a, b), c)
            exits += int(min(ab, bc, ca, volume) > 0) - int(max(ab, bc, ca, volume) < 0)
        if exits > 0:
            return row
    return -1


@helper
def _meets_unit_box(a: Vec3, b: Vec3, c: Vec3) -> bool:
    """Return whether a triangle overlaps the unit box, by the separating axis theorem."""
    for k in range(3):
        if min(a[k], b[k], c[k]) >= 1 or max(a[k], b[k], c[k]) <= -1:
            return False
    for edge in (subtract(b, a), subtract(c, b), subtract(a, c)):
        for axis in _AXES:
            if _separates(cross(edge, axis), a, b, c):
                return False
    return not _separates(cross(subtract(b, a), subtract(c, a)), a, b, c)


@helper
def _separates(axis: Vec3, a: Vec3, b: Vec3, c: Vec3) -> bool:
    along, reach = (
        (dot(axis, a), dot(axis, b), dot(axis, c)),
        abs(axis[0]) + abs(axis[1]) + abs(axis[2]),
    )
    return min(along) > reach or max(along) < -reach
