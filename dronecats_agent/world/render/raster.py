"""Which triangle is nearest at each pixel, for the camera and for the sun.

Corners are homogeneous pixel coordinates (x * w, y * w, w). A pixel is inside a triangle where it
is on the inner side of the three planes through the eye and an edge, so nothing needs clipping.
"""

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, Floats
from ..kernel import (
    Singles,
    corner,
    cross,
    dot,
    helper,
    kernel,
    mix,
    reach_along,
    scaled,
    subtract,
    transform,
)
from ..scene import Packed
from .simd import (
    LANES,
    Lanes,
    bits,
    ceil,
    convert,
    first_bit,
    floor,
    lane_indices,
    load,
    maximum,
    minimum,
    store,
    where,
)

Ids = NDArray[np.int32]
Spans = NDArray[np.int64]

SKY = -1
ROW_SHIFT = 16  # an id is an actor's row, then a triangle's number within the actor
TRIANGLE_MASK = (1 << ROW_SHIFT) - 1
# For eight triangles at once: three edges, the plane of nearness, and the first and last row.
_PLANE, _ROWS, _PREPARED = 3, 4, 5


def compose(view: Floats, matrices: Floats) -> Floats:
    """Return the 3x4 matrices that apply each of these matrices, and then the view."""
    views = view[:, :3] @ matrices
    views[:, :, 3] += view[:, 3]
    return views


def draw_actors(
    nearness: Singles, ids: Ids, packed: Packed, view: Floats, rows: NDArray[np.int64]
) -> None:
    """Draw the actors in these rows of a scene, and keep the greatest nearness at each pixel.

    For a camera, nearness is one over the depth. With empty `ids` the view is the sun's: it is
    parallel, and nearness is its third coordinate. The width must be a multiple of eight.
    """
    views = compose(view, packed.matrices[rows])
    _draw(nearness, ids, packed.columns, packed.spans, views, packed.clusters, rows)


@kernel
def _draw(
    nearness: Singles,
    ids: Ids,
    columns: Floats,
    spans: Spans,
    views: Floats,
    clusters: Floats,
    rows: NDArray[np.int64],
) -> None:
    """Do the work of `draw_actors`. `views` has one matrix for each of `rows`."""
    prepared, ends = np.empty((_PREPARED, 3, LANES)), np.empty((2, LANES), np.int32)
    for n, row in enumerate(rows):
        for cluster in range(spans[row, 0], spans[row, 1], CLUSTER):
            if ids.size and _hidden(nearness, clusters, cluster // CLUSTER, views, n):
                continue
            for first in range(cluster, min(cluster + CLUSTER, spans[row, 1]), LANES):
                a = transform(views, n, _corners(columns, first, 0))
                b = transform(views, n, _corners(columns, first, 1))
                c = transform(views, n, _corners(columns, first, 2))
                shown = _prepare(prepared, a, b, c, nearness.shape, ids.size == 0)
                shown &= (1 << min(spans[row, 1] - first, LANES)) - 1
                while shown:
                    k, shown = first_bit(shown), shown & shown - 1
                    pixel_id = row << ROW_SHIFT | first + k - spans[row, 0]
                    _fill(nearness, ids, prepared, k, ends, pixel_id)


@helper
def _corners(columns: Floats, first: int, k: int) -> Vec3:
    at = (first * 3 + k * LANES) * 3
    return load(columns, at), load(columns, at + LANES), load(columns, at + 2 * LANES)


@helper
def _hidden(nearness: Singles, clusters: Floats, cluster: int, views: Floats, row: int) -> bool:
    """Return whether a cluster's box is surely outside the frame, or behind what is drawn."""
    x, y, w = transform(views, row, corner(clusters, cluster, 0))
    half, ahead = corner(clusters, cluster, 1), corner(views, row, 2)
    reach = reach_along(ahead, half)
    if w <= reach:
        return w + reach <= 0
    x, y, nearest = x / w, y / w, 1 / (w - reach)
    dx = reach_along(subtract(corner(views, row, 0), scaled(ahead, x)), half) * nearest
    dy = reach_along(subtract(corner(views, row, 1), scaled(ahead, y)), half) * nearest
    left, right = max(np.ceil(x - dx), 0.0), min(np.floor(x + dx), nearness.shape[1] - 1.0)
    top, bottom = max(np.ceil(y - dy), 0.0), min(np.floor(y + dy), nearness.shape[0] - 1.0)
    if left > right or top > bottom:
        return True
    for py in range(int(top), int(bottom) + 1):
        for px in range(int(left) & -LANES, int(right) + 1, LANES):
            open_pixels = load(nearness, py * nearness.shape[1] + px) <= nearest
            if bits(open_pixels & _between(px, int(left), int(right))):
                return False
    return True


@helper
def _between(x: int, first: int, last: int) -> Lanes:
    xs = lane_indices(np.int32) + x
    return (xs >= first) & (xs <= last)


@helper
def _prepare(
    prepared: Floats, a: Lanes, b: Lanes, c: Lanes, shape: tuple[int, ...], parallel: bool
) -> int:
    """Set up eight triangles for filling. Return a bit for each one that may cover a pixel."""
    one = convert(1, np.float64)
    values = (one, one, one)
    if parallel:
        values = (a[2], b[2], c[2])
        a, b, c = (a[0], a[1], one), (b[0], b[1], one), (c[0], c[1], one)
    e0 = cross(c, b)
    size = dot(a, e0)
    shown = bits((size > 0) & (maximum(maximum(a[2], b[2]), c[2]) > 0))  # facing us, and not behind
    if not shown:
        return 0
    top, bottom = _pixels_spanned(a, b, c, 1, shape[0])
    left, right = _pixels_spanned(a, b, c, 0, shape[1])
    shown &= bits((top <= bottom) & (left <= right))
    if shown:
        e1, e2 = cross(a, c), cross(b, a)
        _keep(prepared, 0, e0)
        _keep(prepared, 1, e1)
        _keep(prepared, 2, e2)
        _keep(prepared, _PLANE, mix(e0, e1, e2, scaled(values, 1 / size)))
        _keep(prepared, _ROWS, (top, bottom, one))
    return int(shown)


@helper
def _keep(prepared: Floats, part: int, vector: Vec3) -> None:
    for axis in range(3):
        store(prepared, (part * 3 + axis) * LANES, vector[axis])


@helper
def _kept(prepared: Floats, part: int, k: int) -> Vec3:
    return prepared[part, 0, k], prepared[part, 1, k], prepared[part, 2, k]


@helper
def _pixels_spanned(a: Lanes, b: Lanes, c: Lanes, axis: int, size: int) -> tuple[Lanes, Lanes]:
    """Return the first and last pixel that each triangle spans along one axis.

    A distant triangle often spans none. One that reaches behind the camera is given all of them.
    """
    ahead = minimum(minimum(a[2], b[2]), c[2]) > 0
    pa, pb, pc = a[axis] / a[2], b[axis] / b[2], c[axis] / c[2]
    first = maximum(ceil(minimum(minimum(pa, pb), pc)), 0)
    last = minimum(floor(maximum(maximum(pa, pb), pc)), size - 1)
    return where(ahead, first, 0), where(ahead, last, size - 1)


@helper
def _fill(nearness: Singles, ids: Ids, prepared: Floats, k: int, ends: Ids, pixel_id: int) -> None:
    """Fill one triangle: find the spans of eight rows at once, then write eight pixels at once."""
    width, plane = nearness.shape[1], _kept(prepared, _PLANE, k)
    top, bottom, _ = _kept(prepared, _ROWS, k)
    for band in range(int(top), int(bottom) + 1, LANES):
        ys = lane_indices(np.float64) + band
        left, right = convert(0, np.float64), convert(width - 1, np.float64)
        for edge in range(3):
            left, right = _clip(_kept(prepared, edge, k), ys, left, right)
        left, right = ceil(left), floor(right)
        lines = bits((left <= right) & (ys <= bottom))
        store(ends, 0, convert(left, np.int32))
        store(ends, LANES, convert(right, np.int32))
        while lines:
            line, lines = first_bit(lines), lines & lines - 1
            y, first, last = band + line, ends[0, line], ends[1, line]
            base = plane[1] * y + plane[2]
            for x in range(first & -LANES, last + 1, LANES):
                value = convert(base + plane[0] * (lane_indices(np.float64) + x), np.float32)
                before = load(nearness, y * width + x)
                nearer = (value > before) & _between(x, first, last)
                store(nearness, y * width + x, where(nearer, value, before))
                if ids.size:
                    store(ids, y * width + x, where(nearer, pixel_id, load(ids, y * width + x)))


@helper
def _clip(edge: Vec3, y: Lanes, left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    """Return the part of each row's span that is on the inner side of an edge."""
    across, rest = convert(edge[0], np.float64), edge[1] * y + edge[2]
    crossing = (0 - rest) / across
    left = where(across > 0, maximum(left, crossing), left)
    right = where(across < 0, minimum(right, crossing), right)
    return left, where((across != 0) | (rest >= 0), right, -1)
