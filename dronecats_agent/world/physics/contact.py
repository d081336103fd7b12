"""Collisions and ray casts against the same triangles that are drawn."""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, Floats
from ..kernel import (
    add,
    corner,
    cross,
    dot,
    helper,
    kernel,
    placed,
    reach_along,
    scaled,
    subtract,
    transform,
)

# A drone's hull is an ellipsoid that holds its rotors and, however it leans, its camera:
# a camera that could poke through a wall would see the target behind it.
HULL_RADIUS_M = 0.65
HULL_HALF_HEIGHT_M = 0.25
_STRETCH = HULL_RADIUS_M / HULL_HALF_HEIGHT_M  # z times this makes the hull a sphere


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


@kernel
def deepest_contact(
    centre: Vec3,
    corners: Floats,
    clusters: Floats,
    spans: NDArray[np.int64],
    matrices: Floats,
    spheres: Floats,
    solid: NDArray[np.bool_],
) -> tuple[int, Vec3]:
    """Return the row of the actor that reaches deepest into a hull, or -1, and the gap to it.

    The gap is the stretched offset from the actor's nearest point to the hull's centre.
    """
    found, gap, least = -1, (0.0, 0.0, 0.0), (HULL_RADIUS_M - 1e-6) ** 2
    for row in range(len(spans)):
        apart = subtract(centre, (spheres[row, 0], spheres[row, 1], spheres[row, 2]))
        if not solid[row] or dot(apart, apart) > (spheres[row, 3] + HULL_RADIUS_M) ** 2:
            continue
        for first in range(spans[row, 0], spans[row, 1], CLUSTER):
            if _cluster_beyond_hull(centre, clusters, first // CLUSTER, matrices, row):
                continue
            for triangle in range(first, min(first + CLUSTER, spans[row, 1])):
                a, b, c = placed(corners, triangle, matrices, row)
                a, b = stretched(subtract(a, centre)), stretched(subtract(b, centre))
                c = stretched(subtract(c, centre))
                if _beyond_hull(a, b, c):
                    continue
                nearest = _nearest_on_triangle(a, b, c)
                if dot(nearest, nearest) < least:
                    found, gap, least = row, scaled(nearest, -1.0), dot(nearest, nearest)
    return found, gap


@helper
def _cluster_beyond_hull(
    centre: Vec3, clusters: Floats, cluster: int, matrices: Floats, row: int
) -> bool:
    """Return whether the box round a cluster of triangles is clear of the box round the hull."""
    x, y, z = subtract(transform(matrices, row, corner(clusters, cluster, 0)), centre)
    half = corner(clusters, cluster, 1)
    return (
        abs(z) > reach_along(corner(matrices, row, 2), half) + HULL_HALF_HEIGHT_M
        or abs(x) > reach_along(corner(matrices, row, 0), half) + HULL_RADIUS_M
        or abs(y) > reach_along(corner(matrices, row, 1), half) + HULL_RADIUS_M
    )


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


@kernel
def first_hit(
    origin: Vec3,
    direction: Vec3,
    ignored: int,
    corners: Floats,
    spans: NDArray[np.int64],
    matrices: Floats,
    spheres: Floats,
) -> tuple[int, float]:
    """Return the row of the first actor along a unit direction, or -1, and its distance."""
    found, least_m = -1, math.inf
    for row in range(len(spans)):
        ahead = subtract((spheres[row, 0], spheres[row, 1], spheres[row, 2]), origin)
        along_m = max(dot(ahead, direction), 0.0)
        if row == ignored or dot(ahead, ahead) - along_m**2 > spheres[row, 3] ** 2:
            continue
        for triangle in range(spans[row, 0], spans[row, 1]):
            a, b, c = placed(corners, triangle, matrices, row)
            a, b, c = subtract(a, origin), subtract(b, origin), subtract(c, origin)
            u, v = dot(direction, cross(b, c)), dot(direction, cross(c, a))
            w = dot(direction, cross(a, b))
            if min(u, v, w) >= 0 or max(u, v, w) <= 0:
                distance_m = dot(a, cross(b, c)) / (u + v + w)
                if 0 <= distance_m < least_m:
                    found, least_m = row, distance_m
    return found, least_m
