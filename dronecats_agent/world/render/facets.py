"""What a triangle's surface is like at each of its pixels: its normal, its colour and its gloss.

Anything that varies evenly over a triangle, times the nearness, varies evenly over the frame. So it
is kept as a *plane*: its value at the frame's corner, and its change with each column and each row.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets import mesh
from ..assets.mesh import Floats
from ..assets.textures import LEVELS, TILE_GREY, Words
from ..kernel import Singles, corner, cross, dot, helper, placed, scaled, subtract
from .raster import ROW_SHIFT, SKY, TRIANGLE_MASK, Ids, Spans
from .simd import LANES, Lanes, convert, floor, gather, lane_indices, load, prefetch, store

Triple = tuple[Vec3, Vec3, Vec3]
LanesTriple = tuple[Lanes, Lanes, Lanes]

# The rows of `surfaces`, which has a column for each pixel of a row of the frame, and eight spare.
DEPTH, NORMAL, COLOUR, GLOSS, ROWS = 0, 1, 4, 7, 8
# The cached vectors of a triangle. The first three are its normal's planes; the last three are
# planes that are zero along its sides.
_U, _V, _NEARNESS, _COLOUR, _FINISH, SIDES, _VECTORS = 3, 4, 5, 6, 7, 8, 11
_CACHE_SLOTS = 2048


class Rays(NamedTuple):
    """The ray through a pixel, in the world, is corner + x * across + y * down."""

    eye: Vec3
    corner: Vec3
    across: Vec3
    down: Vec3


class SceneArrays(NamedTuple):
    """The arrays of a packed scene that are needed to find a triangle from its id."""

    mesh: mesh.Mesh
    spans: Spans
    matrices: Floats
    paints: Floats


@helper
def flat_index(surfaces: Singles, row: int, x: int) -> int:
    """Return the flat index of a row and a column of a two-dimensional array."""
    return int(row * surfaces.shape[1] + x)


@helper
def load_three(rows: Singles, row: int, x: int) -> LanesTriple:
    """Load eight columns from each of three successive rows, starting at `row` and `x`."""
    first, step = flat_index(rows, row, x), rows.shape[1]
    return load(rows, first), load(rows, first + step), load(rows, first + 2 * step)


@helper
def store_three(rows: Singles, row: int, x: int, values: LanesTriple) -> None:
    """Store eight columns in each of three successive rows, starting at `row` and `x`."""
    for k in range(3):
        store(rows, flat_index(rows, row + k, x), values[k])


@helper
def dots(vectors: Triple, v: Vec3) -> Vec3:
    """Return the dot products of three vectors with a fourth."""
    return (dot(vectors[0], v), dot(vectors[1], v), dot(vectors[2], v))


class TriangleCache(NamedTuple):
    """A cache of the planes of recent triangles, since the next rows show the same triangles."""

    pixel_ids: Ids
    vectors: Singles


def new_triangle_cache() -> TriangleCache:
    """Return an empty cache of triangles, for one frame."""
    pixel_ids = np.full(_CACHE_SLOTS, SKY, np.int32)
    return TriangleCache(pixel_ids, np.empty((_CACHE_SLOTS, _VECTORS, 3), np.float32))


@helper
def _slot(pixel_id: int) -> int:
    return (pixel_id + (pixel_id >> ROW_SHIFT) * 977) & _CACHE_SLOTS - 1


@helper
def prefetch_triangle(cache: TriangleCache, pixel_id: int, scene: SceneArrays) -> None:
    """Prefetch what `slot_of` will read, so that the waits for memory in one row overlap."""
    if pixel_id != SKY and cache.pixel_ids[_slot(pixel_id)] != pixel_id:
        triangle = scene.spans[pixel_id >> ROW_SHIFT, 0] + (pixel_id & TRIANGLE_MASK)
        corners, normals, _, materials = scene.mesh
        for end in (0, 1):
            prefetch(corners, 9 * (triangle + end) - end)
            prefetch(normals, 9 * (triangle + end) - end)
            prefetch(materials, materials.shape[1] * (triangle + end) - end)


@helper
def slot_of(cache: TriangleCache, pixel_id: int, rays: Rays, scene: SceneArrays) -> int:
    """Return a triangle's slot in the cache, after computing its planes if they are missing."""
    slot = _slot(pixel_id)
    if cache.pixel_ids[slot] != pixel_id:
        cache.pixel_ids[slot] = pixel_id
        _compute_planes(cache.vectors, slot, pixel_id, rays, scene)
    return slot


@helper
def _compute_planes(
    cache: Singles, slot: int, pixel_id: int, rays: Rays, scene: SceneArrays
) -> None:
    (corners, normals, uv, materials), spans, matrices, paints = scene
    row = pixel_id >> ROW_SHIFT
    triangle = spans[row, 0] + (pixel_id & TRIANGLE_MASK)
    world = placed(corners, triangle, matrices, row)
    a, b, c = (
        subtract(world[0], rays.eye),
        subtract(world[1], rays.eye),
        subtract(world[2], rays.eye),
    )
    share = 1 / dot(a, cross(b, c))
    edges = (scaled(cross(b, c), share), scaled(cross(c, a), share), scaled(cross(a, b), share))
    weights = (dots(edges, rays.corner), dots(edges, rays.across), dots(edges, rays.down))
    # By the cofactor matrix, which keeps normals square to a surface that is scaled unevenly.
    x, y, z = corner(matrices, row, 0), corner(matrices, row, 1), corner(matrices, row, 2)
    own = (corner(normals, triangle, 0), corner(normals, triangle, 1), corner(normals, triangle, 2))
    size = 1 / math.sqrt(dot(x, x) * dot(y, y) + dot(z, z) * (dot(x, x) + dot(y, y)))
    colour, us, vs, finish = _surface(materials, uv, triangle, paints, row, world)
    vectors = (
        dots(weights, dots(own, scaled(cross(y, z), size))),
        dots(weights, dots(own, scaled(cross(z, x), size))),
        dots(weights, dots(own, scaled(cross(x, y), size))),
        dots(weights, us),
        dots(weights, vs),
        dots(weights, (1.0, 1.0, 1.0)),
        colour,
        finish,
        dots(weights, (1.0, 0.0, 0.0)),
        dots(weights, (0.0, 1.0, 0.0)),
        dots(weights, (0.0, 0.0, 1.0)),
    )
    for k, vector in enumerate(vectors):
        cache[slot, k, 0], cache[slot, k, 1], cache[slot, k, 2] = vector


@helper
def _surface(
    materials: Floats, uv: Floats, triangle: int, paints: Floats, row: int, world: Triple
) -> tuple[Vec3, Vec3, Vec3, Vec3]:
    """Return the colour, the corners' u, their v, and (gloss, texture, number of channels)."""
    painted, gloss = materials[triangle, mesh.PAINTED] > 0, materials[triangle, mesh.GLOSS]
    if painted and paints[row, 3] >= 0:
        us = (uv[triangle, 0, 0], uv[triangle, 1, 0], uv[triangle, 2, 0])
        vs = (uv[triangle, 0, 1], uv[triangle, 1, 1], uv[triangle, 2, 1])
        return (1.0, 1.0, 1.0), us, vs, (gloss, paints[row, 3], 3.0)
    colour = (materials[triangle, 0], materials[triangle, 1], materials[triangle, 2])
    if painted and paints[row, 0] >= 0:
        colour = (paints[row, 0], paints[row, 1], paints[row, 2])
    tile, per_m = materials[triangle, mesh.TILE], materials[triangle, mesh.TILES_PER_M]
    if tile < 0:
        return colour, colour, colour, (gloss, tile, 0.0)
    # Tiles are laid in the world: level along a face, and up it.
    n = cross(subtract(world[1], world[0]), subtract(world[2], world[0]))
    level, whole = math.sqrt(n[0] * n[0] + n[1] * n[1]), math.sqrt(dot(n, n))
    along = (n[1] / level, -n[0] / level, 0.0) if level > 0.01 * whole else (0.0, 1.0, 0.0)
    us, vs = dots(world, scaled(along, per_m)), dots(world, scaled(cross(n, along), per_m / whole))
    return scaled(colour, 1 / TILE_GREY), us, vs, (gloss, tile, 1.0)


@helper
def paint(
    surfaces: Singles,
    first: int,
    end: int,
    y: int,
    cache: Singles,
    slot: int,
    texels: Words,
    levels: NDArray[np.int64],
    span_px: int,
) -> None:
    """Write the normals, colours and gloss of a run of pixels that show one triangle.

    Up to seven pixels after the run's end are written too. The next run overwrites them.
    """
    gloss, picture, planes = corner(cache, slot, _FINISH)
    b, g, r = corner(cache, slot, _COLOUR)
    north, east, down = corner(cache, slot, 0), corner(cache, slot, 1), corner(cache, slot, 2)
    for x in range(first, end, LANES):
        xs = lane_indices(np.float32) + x
        store_three(
            surfaces,
            NORMAL,
            x,
            (_plane_at(north, xs, y), _plane_at(east, xs, y), _plane_at(down, xs, y)),
        )
        store_three(surfaces, COLOUR, x, (b, g, r))
        store(surfaces, flat_index(surfaces, GLOSS, x), gloss)
    us, vs = corner(cache, slot, _U), corner(cache, slot, _V)
    for span in range(first, end if planes else first, span_px):
        level = _mip_level(cache, slot, span, y, surfaces[DEPTH, span], levels)
        offset, log_w, log_h = corner(levels, int(picture), level)
        for x in range(span, min(span + span_px, end), LANES):
            xs, depth_m = (
                lane_indices(np.float32) + x,
                load(surfaces, flat_index(surfaces, DEPTH, x)),
            )
            s, t = (
                _texel(_plane_at(us, xs, y) * depth_m, log_w),
                _texel(_plane_at(vs, xs, y) * depth_m, log_h),
            )
            blue = green = red = _bilinear(texels, offset, log_w, log_h, s, t)
            if planes > 1:
                green = _bilinear(texels, offset + (1 << log_w + log_h), log_w, log_h, s, t)
                red = _bilinear(texels, offset + (2 << log_w + log_h), log_w, log_h, s, t)
            store_three(surfaces, COLOUR, x, (blue * b, green * g, red * r))


@helper
def _plane_at(plane: Vec3, x: Lanes, y: int) -> Lanes:
    return plane[0] + plane[2] * np.float32(y) + plane[1] * x


@helper
def _texel(u: Lanes, log_size: int) -> Lanes:
    """Return a texture coordinate in texels from the first centre, with eight fractional bits."""
    return convert((u - floor(u)) * (256 << log_size), np.int32) - 128


@helper
def tiled(x: Lanes, y: Lanes, log_w: int) -> Lanes:
    """Return the index at which a texel is stored, since four rows are interleaved."""
    return (y & -4) << log_w | x << 2 | y & 3


@helper
def _bilinear(texels: Words, offset: int, log_w: int, log_h: int, s: Lanes, t: Lanes) -> Lanes:
    """Sample a texture with bilinear filtering. One word holds all four neighbouring texels."""
    x, y = s >> 8 & (1 << log_w) - 1, t >> 8 & (1 << log_h) - 1
    four, right, low = gather(texels, offset, tiled(x, y, log_w)), s & 255, t & 255
    two = (four & 0xFF00FF) * (256 - right) + (four >> 8 & 0xFF00FF) * right
    return convert((two & 0xFFFF) * (256 - low) + (two >> 16 & 0xFFFF) * low, np.float32) / 65536


@helper
def _mip_level(
    cache: Singles, slot: int, x: int, y: int, depth_m: float, levels: NDArray[np.int64]
) -> int:
    """Choose the mipmap level. Slanted ground keeps more detail than text, which would alias."""
    _, picture, planes = corner(cache, slot, _FINISH)
    nearness, across, down = corner(cache, slot, _NEARNESS), np.float32(0), np.float32(0)
    for k in range(2):
        plane = corner(cache, slot, _U + k)
        here = _plane_at(plane, np.float32(x), y) * depth_m
        size = np.float32(1 << levels[int(picture), 0, 1 + k]) * depth_m
        across += ((plane[1] - here * nearness[1]) * size) ** 2
        down += ((plane[2] - here * nearness[2]) * size) ** 2
    squared = max(min(across, down), max(across, down) * np.float32(1 if planes > 1 else 0.25))
    # The power of four that brings it under 3, read off its exponent.
    exponent = int(np.float32(squared * np.float32(1 / 3)).view(np.int32) >> 23) - 127
    return min(max(exponent + 2 >> 1, 0), LEVELS - 1)
