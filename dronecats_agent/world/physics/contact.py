"""Collisions with the same triangles that are drawn."""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, Floats
from ..kernel import (
    add,
    cross,
    dot,
    helper,
    kernel,
    mix,
    placed,
    scaled,
    subtract,
)
from ..render.sampling import Skins, has_holes, is_solid_at
from ..scene import Packed, Spans
from .boxes import are_apart, clusters_of, groups_of, placed_box

# A drone's hull is an ellipsoid that holds its rotors and, however it leans, its camera:
# a camera that could poke through a wall would see the target behind it.
HULL_RADIUS_M = 0.65
HULL_HALF_HEIGHT_M = 0.25
_STRETCH = HULL_RADIUS_M / HULL_HALF_HEIGHT_M  # z times this makes the hull a sphere
HULL_HALF_M = (HULL_RADIUS_M, HULL_RADIUS_M, HULL_HALF_HEIGHT_M)  # of the box round it
_LEAF_M = 0.3  # a smaller triangle is solid all over, whatever holes it has
_SPIRAL_POINTS = 400  # 6 cm apart
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@helper
def stretched(offset: Vec3) -> Vec3:
    """Return an offset with its z stretched, so that the drone's hull becomes a sphere."""
    return (offset[0], offset[1], offset[2] * _STRETCH)


@helper
def push_apart(gap: Vec3, clearance_m: float) -> tuple[Vec3, Vec3]:
    """Return the shift that widens a stretched gap to the clearance, and the contact's normal."""
    length = math.sqrt(dot(gap, gap))
    direction = scaled(gap, 1 / length) if length > 1e-9 else (0.0, 0.0, -1.0)
    x, y, z = scaled(direction, clearance_m - length)
    normal = stretched(direction)
    return (x, y, z / _STRETCH), scaled(normal, 1 / math.sqrt(dot(normal, normal)))


def deepest_contact(packed: Packed, centre: Vec3) -> tuple[int, Vec3]:
    """Return the row of the actor that reaches deepest into a hull, or -1, and the gap to it.

    The gap is the stretched offset from the actor's nearest point to the hull's centre.
    """
    library = packed.library
    return _deepest_contact(
        centre,
        library.mesh.corners,
        library.clusters,
        library.groups,
        library.skins,
        packed.spans,
        packed.matrices,
        packed.spheres,
        packed.solid,
    )


@kernel
def _deepest_contact(
    centre: Vec3,
    corners: Floats,
    clusters: Floats,
    groups: Floats,
    skins: Skins,
    spans: Spans,
    matrices: Floats,
    spheres: Floats,
    solid: NDArray[np.bool_],
) -> tuple[int, Vec3]:
    found, gap, least = -1, (0.0, 0.0, 0.0), (HULL_RADIUS_M - 1e-6) ** 2
    for row in range(len(spans)):
        apart = subtract(centre, (spheres[row, 0], spheres[row, 1], spheres[row, 2]))
        if not solid[row] or dot(apart, apart) > (spheres[row, 3] + HULL_RADIUS_M) ** 2:
            continue
        for group in groups_of(spans, row):
            if are_apart(placed_box(groups, group, matrices, row), (centre, HULL_HALF_M)):
                continue
            for first in clusters_of(spans, row, group):
                box = placed_box(clusters, first // CLUSTER, matrices, row)
                if are_apart(box, (centre, HULL_HALF_M)):
                    continue
                for triangle in range(first, min(first + CLUSTER, spans[row, 1])):
                    a, b, c = placed(corners, triangle, matrices, row)
                    a, b = stretched(subtract(a, centre)), stretched(subtract(b, centre))
                    c = stretched(subtract(c, centre))
                    if _beyond_hull(a, b, c):
                        continue
                    nearest = _nearest_on_triangle(a, b, c)
                    if dot(nearest, nearest) < least and has_holes(skins, triangle):
                        nearest = _nearest_solid(skins, triangle, (a, b, c), nearest)
                    if dot(nearest, nearest) < least:
                        found, gap, least = row, scaled(nearest, -1.0), dot(nearest, nearest)
    return found, gap


@helper
def _nearest_solid(
    skins: Skins, triangle: int, corners: tuple[Vec3, Vec3, Vec3], nearest: Vec3
) -> Vec3:
    """Return a near point of a triangle that is not in a hole, or a point beyond the hull.

    The clear corners of a large card of leaves must not stop a drone. Points are tried along a
    sunflower's spiral, which spreads them evenly and cannot fall in step with a wire mesh.
    """
    a, b, c = corners
    ab, bc, ca = subtract(b, a), subtract(c, b), subtract(a, c)
    if max(dot(ab, ab), dot(bc, bc), dot(ca, ca)) < _LEAF_M**2:
        return nearest
    normal = cross(ab, bc)
    along = scaled(ab, 1 / math.sqrt(dot(ab, ab)))
    across = scaled(cross(normal, along), 1 / math.sqrt(dot(normal, normal)))
    for n in range(_SPIRAL_POINTS):
        radius_m, angle = HULL_RADIUS_M * math.sqrt(n / _SPIRAL_POINTS), n * _GOLDEN_ANGLE
        point = mix(
            nearest, along, across, (1.0, radius_m * math.cos(angle), radius_m * math.sin(angle))
        )
        weights = (
            dot(cross(bc, subtract(point, b)), normal),
            dot(cross(ca, subtract(point, c)), normal),
            dot(cross(ab, subtract(point, a)), normal),
        )
        if min(weights) >= 0 and is_solid_at(skins, triangle, weights):
            return point
    return (HULL_RADIUS_M, 0.0, 0.0)


@helper
def _beyond_hull(a: Vec3, b: Vec3, c: Vec3) -> bool:
    low = max(min(a[0], b[0], c[0]), min(a[1], b[1], c[1]), min(a[2], b[2], c[2]))
    high = min(max(a[0], b[0], c[0]), max(a[1], b[1], c[1]), max(a[2], b[2], c[2]))
    return max(low, -high) > HULL_RADIUS_M


@helper
def _nearest_on_triangle(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """Return the point of a triangle that is nearest to the origin."""
    normal = cross(subtract(b, a), subtract(c, a))
    if min(dot(cross(a, b), normal), dot(cross(b, c), normal), dot(cross(c, a), normal)) > 0:
        return scaled(normal, dot(a, normal) / dot(normal, normal))
    best = a
    for start, end in ((a, b), (b, c), (c, a)):
        side = subtract(end, start)
        point = add(start, scaled(side, min(max(-dot(start, side) / dot(side, side), 0.0), 1.0)))
        if dot(point, point) < dot(best, best):
            best = point
    return best
