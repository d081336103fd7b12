"""Cutting a flat polygon into triangles, by clipping its ears."""

import numpy as np
from numpy.typing import NDArray

from ..assets.mesh import Floats
from ..kernel import helper, kernel

Indices = NDArray[np.int32]
MAX_CORNERS = 2000  # the time grows with the square of this number at least


@kernel
def triangulate(points: Floats) -> Indices:
    """Return triangles that cover a polygon in space, as rows of `points`, in its own winding.

    A fan from one corner would also cover the notches of a concave polygon, such as a doorway.
    """
    count, area = len(points), np.zeros(3)
    for k in range(count):
        for axis in range(3):
            i, j, after = (axis + 1) % 3, (axis + 2) % 3, (k + 1) % count
            area[axis] += (points[k, i] - points[after, i]) * (points[k, j] + points[after, j])
    axis = 0
    for other in (1, 2):
        axis = other if abs(area[other]) > abs(area[axis]) else axis
    flat = np.empty((count, 2))  # seen from the side on which it runs anticlockwise
    following = np.empty(count, np.int32)
    for k in range(count):
        flat[k, 0] = points[k, (axis + 1) % 3] * np.sign(area[axis])
        flat[k, 1], following[k] = points[k, (axis + 2) % 3], (k + 1) % count
    triangles, a = np.empty((count - 2, 3), np.int32), 0
    for done in range(count - 2):
        for _ in range(count - done):  # a polygon that crosses itself may have no ear
            if _is_ear(flat, following, a):
                break
            a = following[a]
        b = following[a]
        triangles[done, 0], triangles[done, 1], triangles[done, 2] = a, b, following[b]
        following[a] = following[b]
    return triangles


@helper
def _is_ear(flat: Floats, following: Indices, a: int) -> bool:
    """Return whether the three corners from `a` on turn left, with no other corner among them."""
    b = following[a]
    c = following[b]
    if _turn(flat, a, b, c) < 0:
        return False
    other = following[c]
    while other != a:
        turns = (_turn(flat, a, b, other), _turn(flat, b, c, other), _turn(flat, c, a, other))
        # A corner that repeats one of the three, as at the cut to a hole, lies on two sides.
        if min(turns) >= 0 and (turns[0] > 0) + (turns[1] > 0) + (turns[2] > 0) > 1:
            return False
        other = following[other]
    return True


@helper
def _turn(flat: Floats, a: int, b: int, c: int) -> float:
    """Return twice the area of a triangle, which is negative if it runs clockwise."""
    across, up = flat[b, 0] - flat[a, 0], flat[b, 1] - flat[a, 1]
    return float(across * (flat[c, 1] - flat[a, 1]) - up * (flat[c, 0] - flat[a, 0]))
