"""Smoothing the stair-steps at the edges of triangles, without drawing the frame any larger."""

import numpy as np
from numpy.typing import NDArray

from .kernel import cross, helper, kernel, placed
from .mesh import Floats
from .raster import ROW_SHIFT, SKY, TRIANGLE_MASK, Depths, Ids, Spans

_CONTRAST = 24  # summed over the channels; a fainter edge is not worth smoothing


@kernel
def smooth_edges(
    pixels: NDArray[np.uint32],
    nearness: Depths,
    ids: Ids,
    corners: Floats,
    spans: Spans,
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
                if ids[py, px] == ids[qy, qx] or not _differ(pixels[py, px], pixels[qy, qx]):
                    continue
                if nearness[qy, qx] > nearness[py, px]:
                    px, py, qx, qy = qx, qy, px, py
                reach = _reach(ids[py, px], px, py, qx, qy, corners, spans, views)
                if reach > 1 and ids[qy, qx] != SKY:  # the other lies on it, as a line on a road
                    px, py, qx, qy = qx, qy, px, py
                    reach = _reach(ids[py, px], px, py, qx, qy, corners, spans, views)
                if not 0 <= reach <= 1:
                    continue
                if reach > 0.5:
                    px, py, qx, qy = qx, qy, px, py
                pixels[py, px] = _blend(pixels[py, px], pixels[qy, qx], int(abs(reach - 0.5) * 256))


@helper
def _reach(
    mark: int, px: int, py: int, qx: int, qy: int, corners: Floats, spans: Spans, views: Floats
) -> float:
    """How far from its pixel p towards q a triangle ends: over 1 if it goes on past q, and
    negative if that edge is better smoothed along the other axis."""
    row = mark >> ROW_SHIFT
    a, b, c = placed(corners, spans[row, 0] + (mark & TRIANGLE_MASK), views, row)
    reach, square = 2.0, True
    for edge in (cross(c, b), cross(a, c), cross(b, a)):
        here = edge[0] * px + edge[1] * py + edge[2]
        there = edge[0] * qx + edge[1] * qy + edge[2]
        if there < 0 <= here and here / (here - there) < reach:
            reach, square = here / (here - there), (abs(edge[0]) >= abs(edge[1])) == (py == qy)
    return reach if square else -1.0


@helper
def _differ(a: int, b: int) -> bool:
    a, b = int(np.int32(a)), int(np.int32(b))
    difference = abs((a & 255) - (b & 255)) + abs((a >> 8 & 255) - (b >> 8 & 255))
    return difference + abs((a >> 16 & 255) - (b >> 16 & 255)) >= _CONTRAST


@helper
def _blend(a: int, b: int, share: int) -> int:
    """Between two packed BGR colours; `share` of 256 is all `b`. Blue and red go together."""
    blue_red = ((a & 0xFF00FF) * (256 - share) + (b & 0xFF00FF) * share) >> 8 & 0xFF00FF
    return blue_red | ((a & 0xFF00) * (256 - share) + (b & 0xFF00) * share) >> 8 & 0xFF00
