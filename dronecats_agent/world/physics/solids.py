"""Whether a place is free: for laying out episodes, and for checking them."""

import numpy as np

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, Floats
from ..kernel import cross, dot, helper, kernel, placed, subtract
from ..render.raster import compose
from ..scene import Actor, Scene, Spans, bounds
from .boxes import are_apart, clusters_of, groups_of, placed_box

_KERB_M = 0.16  # a thing on the ground may sink this far into roads and pavements
_RAY = (0.0123, 0.0357, -1.0)  # almost straight up, so that the ray runs along no edge
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_UNIT_BOX = ((0.0, 0.0, 0.0), (1.0, 1.0, 1.0))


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
    library, spans, is_model = packed.library, packed.spans[rows], packed.is_model[rows]
    corners = library.mesh.corners
    found = _first_in_unit_box(corners, spans[~is_model], matrices[~is_model])
    if found >= 0:
        return packed.names[int(rows[~is_model][found])]
    if not is_model.any():
        return None
    # A user's model need not be closed, and may be a room, so it encloses nothing.
    found = _first_across_unit_box(
        corners, library.clusters, library.groups, spans[is_model], matrices[is_model]
    )
    return packed.names[rows[is_model][found]] if found >= 0 else None


@kernel
def _first_across_unit_box(
    corners: Floats, clusters: Floats, groups: Floats, spans: Spans, matrices: Floats
) -> int:
    """Return the row of the first actor that has a triangle in the unit box, or -1."""
    for row in range(len(spans)):
        for group in groups_of(spans, row):
            if are_apart(placed_box(groups, group, matrices, row), _UNIT_BOX):
                continue
            for first in clusters_of(spans, row, group):
                if are_apart(placed_box(clusters, first // CLUSTER, matrices, row), _UNIT_BOX):
                    continue
                for triangle in range(first, min(first + CLUSTER, spans[row, 1])):
                    a, b, c = placed(corners, triangle, matrices, row)
                    if _meets_unit_box(a, b, c):
                        return row
    return -1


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
