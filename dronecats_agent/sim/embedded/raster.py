"""Which triangle is nearest at each pixel, for the camera and for the sun.

Corners are homogeneous pixel coordinates (x * w, y * w, w). A pixel is inside a triangle where it
is on the inner side of the three planes through the eye and an edge, so nothing needs clipping.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from .kernel import corner, cross, dot, helper, kernel, mix, placed, scaled, subtract, transform
from .mesh import CLUSTER, Floats

Ids = NDArray[np.int32]
Spans = NDArray[np.int64]
Depths = NDArray[np.float32]

SKY = -1
ROW_SHIFT = 16  # an id is an actor's row, then a triangle's number within the actor
TRIANGLE_MASK = (1 << ROW_SHIFT) - 1


@kernel
def draw(
    nearness: Depths,
    ids: Ids,
    corners: Floats,
    spans: Spans,
    views: Floats,
    clusters: Floats,
    rows: NDArray[np.int64],
) -> None:
    """Keep the greatest nearness at each pixel: for the camera, one over the depth.

    With empty `ids` the view is the sun's: parallel, with nearness as its third coordinate.
    """
    for row in rows:
        for first in range(spans[row, 0], spans[row, 1], CLUSTER):
            if ids.size and _hidden(nearness, clusters, first // CLUSTER, views, row):
                continue
            for triangle in range(first, min(first + CLUSTER, spans[row, 1])):
                a, b, c = placed(corners, triangle, views, row)
                _fill(nearness, ids, a, b, c, row << ROW_SHIFT | triangle - spans[row, 0])


@helper
def _hidden(nearness: Depths, clusters: Floats, cluster: int, views: Floats, row: int) -> bool:
    """Whether a cluster's box is surely off the frame, or behind what is drawn already."""
    x, y, w = transform(views, row, corner(clusters, cluster, 0))
    half, ahead = corner(clusters, cluster, 1), corner(views, row, 2)
    reach = _reach_along(ahead, half)
    if w <= reach:
        return w + reach <= 0
    x, y, nearest = x / w, y / w, 1 / (w - reach)
    dx = _reach_along(subtract(corner(views, row, 0), scaled(ahead, x)), half) * nearest
    dy = _reach_along(subtract(corner(views, row, 1), scaled(ahead, y)), half) * nearest
    left, right = max(np.ceil(x - dx), 0.0), min(np.floor(x + dx), nearness.shape[1] - 1.0)
    top, bottom = max(np.ceil(y - dy), 0.0), min(np.floor(y + dy), nearness.shape[0] - 1.0)
    if left > right or top > bottom:
        return True
    for py in range(np.uint32(top), np.uint32(bottom + 1)):
        open_pixels = 0
        for px in range(np.uint32(left), np.uint32(right + 1)):
            open_pixels += nearness[py, px] <= np.float32(nearest)
        if open_pixels:
            return False
    return True


@helper
def _reach_along(direction: Vec3, half: Vec3) -> float:
    return dot((abs(direction[0]), abs(direction[1]), abs(direction[2])), half)


@helper
def _fill(nearness: Depths, ids: Ids, a: Vec3, b: Vec3, c: Vec3, mark: int) -> None:
    height, width = nearness.shape
    values, parallel = (1.0, 1.0, 1.0), ids.size == 0
    if parallel:
        values = (a[2], b[2], c[2])
        a, b, c = (a[0], a[1], 1.0), (b[0], b[1], 1.0), (c[0], c[1], 1.0)
    e0 = cross(c, b)
    size = dot(a, e0)
    if size <= 0 or max(a[2], b[2], c[2]) <= 0:  # facing away, or behind
        return
    top, bottom = 0.0, height - 1.0
    if min(a[2], b[2], c[2]) > 0:
        top, bottom = _pixels_spanned(a, b, c, 1, height)
        left, right = _pixels_spanned(a, b, c, 0, width)
        if top > bottom or left > right:
            return
    e1, e2 = cross(a, c), cross(b, a)
    plane = mix(e0, e1, e2, scaled(values, 1 / size))
    for y in range(int(top), int(bottom) + 1):
        left, right = _clip(e0, y, 0.0, width - 1.0)
        left, right = _clip(e1, y, left, right)
        left, right = _clip(e2, y, left, right)
        if left > right:
            continue
        base, line = plane[1] * y + plane[2], np.uint32(y)
        for x in range(np.uint32(math.ceil(left)), np.uint32(math.floor(right) + 1)):
            value = np.float32(base + plane[0] * x)
            if value > nearness[line, x]:
                nearness[line, x] = value
                if not parallel:
                    ids[line, x] = mark


@helper
def _pixels_spanned(a: Vec3, b: Vec3, c: Vec3, axis: int, size: int) -> tuple[float, float]:
    """The first and the last, of a triangle that is wholly ahead. Many a far one spans none."""
    pa, pb, pc = a[axis] / a[2], b[axis] / b[2], c[axis] / c[2]
    return max(np.ceil(min(pa, pb, pc)), 0.0), min(np.floor(max(pa, pb, pc)), size - 1.0)


@helper
def _clip(edge: Vec3, y: int, left: float, right: float) -> tuple[float, float]:
    """The part of a row's span that is on the inner side of an edge."""
    rest = edge[1] * y + edge[2]
    if edge[0] > 0:
        return max(left, -rest / edge[0]), right
    if edge[0] < 0:
        return left, min(right, -rest / edge[0])
    return left, right if rest >= 0 else -1.0
