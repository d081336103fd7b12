"""Ray casts against the same triangles that are drawn."""

import math
from typing import NamedTuple

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, Floats
from ..kernel import (
    add,
    cross,
    dot,
    helper,
    kernel,
    placed,
    scaled,
    subtract,
)
from ..render.sampling import Skins, is_solid_at
from ..scene import Packed, Spans
from .boxes import clusters_of, groups_of, placed_box


class RayHit(NamedTuple):
    """The first triangle along a ray: its actor's row, its distance, and which side was met."""

    row: int
    distance_m: float
    is_from_behind: bool


def first_hit(packed: Packed, rows: Spans, origin: Vec3, direction: Vec3) -> RayHit | None:
    """Return what a ray meets first, among the actors in these rows. It passes through holes."""
    library = packed.library
    row, distance_m, is_from_behind = _first_hit(
        add(origin, (0.0, 0.0, 0.0)),
        scaled(direction, dot(direction, direction) ** -0.5),
        rows,
        library.mesh.corners,
        library.clusters,
        library.groups,
        library.skins,
        packed.spans,
        packed.matrices,
        packed.spheres,
    )
    return RayHit(row, distance_m, is_from_behind) if row >= 0 else None


@kernel
def _first_hit(
    origin: Vec3,
    direction: Vec3,
    rows: Spans,
    corners: Floats,
    clusters: Floats,
    groups: Floats,
    skins: Skins,
    spans: Spans,
    matrices: Floats,
    spheres: Floats,
) -> tuple[int, float, bool]:
    found, least_m, is_from_behind = -1, math.inf, False
    for row in rows:
        ahead = subtract((spheres[row, 0], spheres[row, 1], spheres[row, 2]), origin)
        along_m = max(dot(ahead, direction), 0.0)
        if dot(ahead, ahead) - along_m**2 > spheres[row, 3] ** 2:
            continue
        for group in groups_of(spans, row):
            if _beside_ray(origin, direction, placed_box(groups, group, matrices, row)):
                continue
            for first in clusters_of(spans, row, group):
                box = placed_box(clusters, first // CLUSTER, matrices, row)
                if _beside_ray(origin, direction, box):
                    continue
                for triangle in range(first, min(first + CLUSTER, spans[row, 1])):
                    a, b, c = placed(corners, triangle, matrices, row)
                    a, b, c = subtract(a, origin), subtract(b, origin), subtract(c, origin)
                    u, v = dot(direction, cross(b, c)), dot(direction, cross(c, a))
                    w = dot(direction, cross(a, b))
                    if not (min(u, v, w) >= 0 or max(u, v, w) <= 0):
                        continue
                    distance_m = dot(a, cross(b, c)) / (u + v + w)
                    if 0 <= distance_m < least_m and is_solid_at(skins, triangle, (u, v, w)):
                        found, least_m, is_from_behind = row, distance_m, u + v + w > 0
    return found, least_m, is_from_behind


@helper
def _beside_ray(origin: Vec3, direction: Vec3, box: tuple[Vec3, Vec3]) -> bool:
    """Return whether the whole line of a ray passes a box, by the separating axis theorem."""
    (x, y, z), (dx, dy, dz) = add(box[1], (1e-6, 1e-6, 1e-6)), direction
    apart = cross(direction, subtract(box[0], origin))
    return (
        abs(apart[0]) > y * abs(dz) + z * abs(dy)
        or abs(apart[1]) > x * abs(dz) + z * abs(dx)
        or abs(apart[2]) > x * abs(dy) + y * abs(dx)
    )
