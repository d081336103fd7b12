"""Which triangle is nearest at each pixel, for the camera and for the sun.

Corners are homogeneous pixel coordinates (x * w, y * w, w). A pixel is inside a triangle where it
is on the inner side of the three planes through the eye and an edge, so nothing needs clipping.
"""

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, GROUP, Floats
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
from ..scene import BLOCK, SPECK, Packed, Spans
from .sampling import Skins, has_holes, is_solid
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

SKY = -1
_SPECK_PX = 3  # across and down
# For eight triangles at once: three edges, the plane of nearness, and the first and last row
# and column.
_PLANE, _ROWS, _COLUMNS, _PREPARED = 3, 4, 5, 6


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
    library, views = packed.library, compose(view, packed.matrices[rows])
    stretches = _stretches(packed, rows, views, nearest_first=ids.size > 0)
    _draw(nearness, ids, library.columns, library.clusters, library.skins, views, stretches)


def _stretches(packed: Packed, rows: Spans, views: Floats, nearest_first: bool) -> Spans:
    """List the runs of triangles to draw, in order.

    Each has its row of `views`, its first triangle, the one after its last, what to add to a
    triangle's index to number it in the scene, and 1 for a user's model. A shipped asset is one
    run. A model is cut into its groups, so that the near ones are drawn first and hide others.
    """
    spans, is_model = packed.spans[rows], packed.is_model[rows]
    id_offsets = packed.first_blocks[rows] * BLOCK - spans[:, 0]
    stretches = np.column_stack([np.arange(len(rows)), spans, id_offsets, is_model])
    if not (nearest_first and is_model.any()):
        return stretches
    counts = np.where(is_model, (spans[:, 1] - spans[:, 0] - 1) // GROUP + 1, 1)
    stretches = stretches.repeat(counts, axis=0)
    n, is_group = stretches[:, 0], stretches[:, 4] > 0
    stretches[:, 1] += (np.arange(len(n)) - (np.cumsum(counts) - counts)[n]) * GROUP
    stretches[is_group, 2] = np.minimum(stretches[:, 2], stretches[:, 1] + GROUP)[is_group]
    points = packed.library.clusters[stretches[:, 1] // CLUSTER, 0]
    depths = (views[n, 2, :3] * points).sum(1) + views[n, 2, 3]
    return np.asarray(stretches[np.argsort(depths, kind="stable")])


@kernel
def _draw(
    nearness: Singles,
    ids: Ids,
    columns: Floats,
    clusters: Floats,
    skins: Skins,
    views: Floats,
    stretches: Spans,
) -> None:
    """Do the work of `draw_actors`."""
    prepared, ends = np.empty((_PREPARED, 3, LANES)), np.empty((2, LANES), np.int32)
    for stretch in range(len(stretches)):
        n, start, end = stretches[stretch, 0], stretches[stretch, 1], stretches[stretch, 2]
        id_offset, is_model = stretches[stretch, 3], stretches[stretch, 4] > 0
        for cluster in range(start, end, CLUSTER):
            if ids.size and _hidden(nearness, clusters, cluster // CLUSTER, views, n):
                continue
            for first in range(cluster, min(cluster + CLUSTER, end), LANES):
                a = transform(views, n, _corners(columns, first, 0))
                b = transform(views, n, _corners(columns, first, 1))
                c = transform(views, n, _corners(columns, first, 2))
                shown = _prepare(prepared, a, b, c, nearness.shape, ids.size == 0, is_model)
                shown &= (1 << min(end - first, LANES)) - 1
                while shown:
                    k, shown = first_bit(shown), shown & shown - 1
                    pixel_id = first + k + id_offset << 1
                    if not is_model:
                        _fill(nearness, ids, prepared, k, ends, pixel_id, skins, -1)
                        continue
                    masked = first + k if has_holes(skins, first + k) else -1
                    if prepared[_COLUMNS, 1, k] - prepared[_COLUMNS, 0, k] < LANES:
                        _fill_narrow(nearness, ids, prepared, k, pixel_id, skins, masked)
                    else:
                        _fill(nearness, ids, prepared, k, ends, pixel_id, skins, masked)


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
    prepared: Floats,
    a: Lanes,
    b: Lanes,
    c: Lanes,
    shape: tuple[int, ...],
    parallel: bool,
    two_sided: bool,
) -> int:
    """Set up eight triangles for filling. Return a bit for each one that may cover a pixel."""
    one = convert(1, np.float64)
    values = (one, one, one)
    if parallel:
        values = (a[2], b[2], c[2])
        a, b, c = (a[0], a[1], one), (b[0], b[1], one), (c[0], c[1], one)
    e0 = cross(c, b)
    size = dot(a, e0)
    facing = bits(size != 0) if two_sided else bits(size > 0)
    shown = facing & bits(maximum(maximum(a[2], b[2]), c[2]) > 0)  # and not behind the camera
    if not shown:
        return 0
    top, bottom = _pixels_spanned(a, b, c, 1, shape[0])
    left, right = _pixels_spanned(a, b, c, 0, shape[1])
    shown &= bits((top <= bottom) & (left <= right))
    if shown:
        e1, e2 = cross(a, c), cross(b, a)
        if two_sided:
            sign = where(size > 0, one, -1)
            e0, e1, e2, size = scaled(e0, sign), scaled(e1, sign), scaled(e2, sign), size * sign
        _keep(prepared, 0, e0)
        _keep(prepared, 1, e1)
        _keep(prepared, 2, e2)
        _keep(prepared, _PLANE, mix(e0, e1, e2, scaled(values, 1 / size)))
        _keep(prepared, _ROWS, (top, bottom, one))
        if two_sided:
            _keep(prepared, _COLUMNS, (left, right, one))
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
def _fill(
    nearness: Singles,
    ids: Ids,
    prepared: Floats,
    k: int,
    ends: Ids,
    pixel_id: int,
    skins: Skins,
    masked: int,
) -> None:
    """Fill one triangle: find the spans of eight rows at once, then write eight pixels at once.

    `masked` is the triangle's index if it has holes, and otherwise -1.
    """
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
            for x in range(first & -LANES, last + 1, LANES):
                value = convert(_at_pixels(plane, x, y), np.float32)
                before = load(nearness, y * width + x)
                nearer = (value > before) & _between(x, first, last)
                if masked >= 0 and bits(nearer):
                    nearer = nearer & is_solid(skins, masked, _weights(prepared, k, x, y))
                _write(nearness, ids, y * width + x, nearer, where(nearer, value, before), pixel_id)


@helper
def _fill_narrow(
    nearness: Singles, ids: Ids, prepared: Floats, k: int, pixel_id: int, skins: Skins, masked: int
) -> None:
    """Fill a triangle that spans eight columns at most, as most of a detailed model's do.

    Testing each pixel against the edges takes less time here than finding the spans.
    """
    width, plane = nearness.shape[1], _kept(prepared, _PLANE, k)
    (top, bottom, _), (left, right, _) = _kept(prepared, _ROWS, k), _kept(prepared, _COLUMNS, k)
    x = min(int(left), width - LANES)
    spanned = _between(x, int(left), int(right))
    pixel_id |= SPECK * (max(bottom - top, right - left) < _SPECK_PX)
    for y in range(int(top), int(bottom) + 1):
        weights = _weights(prepared, k, x, y)
        inside = spanned & (minimum(minimum(weights[0], weights[1]), weights[2]) >= 0)
        value, before = convert(_at_pixels(plane, x, y), np.float32), load(nearness, y * width + x)
        nearer = inside & (value > before)
        if masked >= 0 and bits(nearer):
            nearer = nearer & is_solid(skins, masked, weights)
        _write(nearness, ids, y * width + x, nearer, where(nearer, value, before), pixel_id)


@helper
def _write(
    nearness: Singles, ids: Ids, at: int, nearer: Lanes, values: Lanes, pixel_id: int
) -> None:
    store(nearness, at, values)
    if ids.size:
        store(ids, at, where(nearer, pixel_id, load(ids, at)))


@helper
def _at_pixels(plane: Vec3, x: int, y: int) -> Lanes:
    """Return a plane's values at eight pixels of a row."""
    return plane[1] * y + plane[2] + plane[0] * (lane_indices(np.float64) + x)


@helper
def _weights(prepared: Floats, k: int, x: int, y: int) -> Vec3:
    """Return the weights of a triangle's corners at eight pixels, which its edges give."""
    a, b, c = _kept(prepared, 0, k), _kept(prepared, 1, k), _kept(prepared, 2, k)
    return _at_pixels(a, x, y), _at_pixels(b, x, y), _at_pixels(c, x, y)


@helper
def _clip(edge: Vec3, y: Lanes, left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    """Return the part of each row's span that is on the inner side of an edge."""
    across, rest = convert(edge[0], np.float64), edge[1] * y + edge[2]
    crossing = (0 - rest) / across
    left = where(across > 0, maximum(left, crossing), left)
    right = where(across < 0, minimum(right, crossing), right)
    return left, where((across != 0) | (rest >= 0), right, -1)
