"""Which triangle is nearest at each pixel, for the camera and for the sun.

Corners are homogeneous pixel coordinates (x * w, y * w, w). A pixel is inside a triangle where it
is on the inner side of the three planes through the eye and an edge, so nothing needs clipping.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from .kernel import cross, dot, helper, kernel, mix, placed
from .mesh import Floats

Ids = NDArray[np.int32]
Depths = NDArray[np.float32]

SKY = -1
ROW_SHIFT = 16  # an id is an actor's row, then a triangle's number within the actor
TRIANGLE_MASK = (1 << ROW_SHIFT) - 1
_CONTRAST = 24  # summed over the channels; a fainter edge is not worth smoothing


@kernel
def draw(
    nearness: Depths,
    ids: Ids,
    corners: Floats,
    spans: NDArray[np.int64],
    views: Floats,
    rows: NDArray[np.int64],
) -> None:
    """Keep the greatest nearness at each pixel: for the camera, one over the depth.

    With empty `ids` the view is the sun's: parallel, with nearness as its third coordinate.
    """
    height, width = nearness.shape
    parallel = ids.size == 0
    for row in rows:
        for triangle in range(spans[row, 0], spans[row, 1]):
            a, b, c = placed(corners, triangle, views, row)
            values = (1.0, 1.0, 1.0)
            if parallel:
                values = (a[2], b[2], c[2])
                a, b, c = (a[0], a[1], 1.0), (b[0], b[1], 1.0), (c[0], c[1], 1.0)
            e0, e1, e2 = cross(c, b), cross(a, c), cross(b, a)
            size = dot(a, e0)
            if size <= 0 or max(a[2], b[2], c[2]) <= 0:  # facing away, or behind
                continue
            top, bottom = 0.0, height - 1.0
            if min(a[2], b[2], c[2]) > 0:
                ya, yb, yc = a[1] / a[2], b[1] / b[2], c[1] / c[2]
                top, bottom = max(top, min(ya, yb, yc)), min(bottom, max(ya, yb, yc))
            if top > bottom:
                continue
            plane = mix(e0, e1, e2, (values[0] / size, values[1] / size, values[2] / size))
            mark = np.int32(row << ROW_SHIFT | triangle - spans[row, 0])
            for y in range(math.ceil(top), math.floor(bottom) + 1):
                left, right = _clip(e0, y, 0.0, width - 1.0)
                left, right = _clip(e1, y, left, right)
                left, right = _clip(e2, y, left, right)
                if left > right:
                    continue
                base = plane[1] * y + plane[2]
                for x in range(np.uint32(math.ceil(left)), np.uint32(math.floor(right) + 1)):
                    value = np.float32(base + plane[0] * x)
                    if value > nearness[y, x]:
                        nearness[y, x] = value
                        if not parallel:
                            ids[y, x] = mark


@helper
def _clip(edge: Vec3, y: int, left: float, right: float) -> tuple[float, float]:
    """The part of a row's span that is on the inner side of an edge."""
    rest = edge[1] * y + edge[2]
    if edge[0] > 0:
        return max(left, -rest / edge[0]), right
    if edge[0] < 0:
        return left, min(right, -rest / edge[0])
    return left, right if rest >= 0 else -1.0


@kernel
def smooth_edges(
    pixels: NDArray[np.uint32],
    nearness: Depths,
    ids: Ids,
    corners: Floats,
    spans: NDArray[np.int64],
    views: Floats,
) -> None:
    """Blend neighbours by where the nearer one's triangle really ends between them."""
    height, width = ids.shape
    for y in range(height - 1):
        for x in range(width - 1):
            if ids[y, x] == ids[y, x + 1] and ids[y, x] == ids[y + 1, x]:
                continue
            for down in range(2):
                px, py, qx, qy = x, y, x + 1 - down, y + down
                if ids[py, px] == ids[qy, qx] or _alike(pixels[py, px], pixels[qy, qx]):
                    continue
                if nearness[qy, qx] > nearness[py, px]:
                    px, py, qx, qy = qx, qy, px, py
                row = ids[py, px] >> ROW_SHIFT
                triangle = spans[row, 0] + (ids[py, px] & TRIANGLE_MASK)
                a, b, c = placed(corners, triangle, views, row)
                reach, crosses = 1.0, False
                for edge in (cross(c, b), cross(a, c), cross(b, a)):
                    here = edge[0] * px + edge[1] * py + edge[2]
                    there = edge[0] * qx + edge[1] * qy + edge[2]
                    if there < 0 <= here and here / (here - there) < reach:
                        reach = here / (here - there)
                        crosses = abs(edge[down]) >= abs(edge[1 - down])
                if not crosses:  # the edge is smoothed along the other axis
                    continue
                if reach > 0.5:
                    px, py, qx, qy = qx, qy, px, py
                pixels[py, px] = blend(pixels[py, px], pixels[qy, qx], int(abs(reach - 0.5) * 256))


@helper
def _alike(a: int, b: int) -> bool:
    a, b = int(np.int32(a)), int(np.int32(b))
    difference = abs((a & 255) - (b & 255)) + abs((a >> 8 & 255) - (b >> 8 & 255))
    return difference + abs((a >> 16 & 255) - (b >> 16 & 255)) < _CONTRAST


@helper
def blend(a: int, b: int, share: int) -> int:
    """Between two packed BGR colours; `share` of 256 is all `b`. Blue and red go together."""
    blue_red = ((a & 0xFF00FF) * (256 - share) + (b & 0xFF00FF) * share) >> 8 & 0xFF00FF
    return blue_red | ((a & 0xFF00) * (256 - share) + (b & 0xFF00) * share) >> 8 & 0xFF00
