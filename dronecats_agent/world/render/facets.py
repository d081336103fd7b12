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
from ..scene import BLOCK, BLOCK_SHIFT, SPECK, Spans
from .raster import SKY, Ids
from .sampling import PICTURE, Skins, bilinear, corner_uv, texel
from .simd import LANES, Lanes, lane_indices, load, minimum, prefetch, store, where

Triple = tuple[Vec3, Vec3, Vec3]
LanesTriple = tuple[Lanes, Lanes, Lanes]

# The rows of `surfaces`, which has a column for each pixel of a row of the frame, and eight spare.
DEPTH, NORMAL, COLOUR, GLOSS, ROWS = 0, 1, 4, 7, 8
# The cached vectors of a triangle. The first three are its normal's planes; the last three are
# planes that are zero along its sides.
_U, _V, _NEARNESS, _COLOUR, _FINISH, SIDES, _VECTORS = 3, 4, 5, 6, 7, 8, 11
_CACHE_SLOTS = 2048
# The kinds of texture that a triangle may have. A tile is grey, and the others have colours.
_PLAIN, _TILE, _INSCRIPTION, _SKIN = 0.0, 1.0, 2.0, 3.0


class Rays(NamedTuple):
    """The ray through a pixel, in the world, is corner + x * across + y * down."""

    eye: Vec3
    corner: Vec3
    across: Vec3
    down: Vec3


class SceneArrays(NamedTuple):
    """The arrays of a packed scene that are needed to find a triangle from its id."""

    mesh: mesh.Mesh
    blocks: Spans
    matrices: Floats
    paints: Floats
    is_model: NDArray[np.bool_]
    skins: Skins
    specks: Singles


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
    return ((pixel_id >> 1) + (pixel_id >> BLOCK_SHIFT) * 977) & _CACHE_SLOTS - 1


@helper
def row_and_triangle(blocks: Spans, pixel_id: int) -> tuple[int, int]:
    """Return the row of the actor that an id belongs to, and the index of its triangle."""
    block = pixel_id >> BLOCK_SHIFT
    return blocks[block, 0], blocks[block, 1] + (pixel_id >> 1 & BLOCK - 1)


@helper
def prefetch_triangle(cache: TriangleCache, pixel_id: int, scene: SceneArrays) -> None:
    """Prefetch what `slot_of` will read, so that the waits for memory in one row overlap."""
    if pixel_id != SKY and cache.pixel_ids[_slot(pixel_id)] != pixel_id:
        row, triangle = row_and_triangle(scene.blocks, pixel_id)
        if pixel_id & SPECK:
            prefetch(scene.specks, scene.specks.shape[1] * triangle)
            return
        corners, normals, uv, materials = scene.mesh
        for end in (0, 1):
            prefetch(corners, 9 * (triangle + end) - end)
            prefetch(normals, 9 * (triangle + end) - end)
            prefetch(materials, materials.shape[1] * (triangle + end) - end)
        if scene.is_model[row]:
            prefetch(uv, 6 * triangle)
            prefetch(uv, 6 * triangle + 5)
            prefetch(scene.skins[0], 2 * triangle)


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
    (corners, normals, uv, materials), blocks, matrices, paints, is_model, skins, _ = scene
    row, triangle = row_and_triangle(blocks, pixel_id)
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
    picture = -1
    if is_model[row]:
        picture = skins[0][triangle, PICTURE]
        if share > 0:  # it is seen from behind
            size = -size
    colour, us, vs, finish = _surface(materials, uv, triangle, picture, paints, row, world)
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
    materials: Floats,
    uv: Floats,
    triangle: int,
    picture: int,
    paints: Floats,
    row: int,
    world: Triple,
) -> tuple[Vec3, Vec3, Vec3, Vec3]:
    """Return the colour, the corners' u, their v, and (gloss, texture, kind of texture)."""
    painted, gloss = materials[triangle, mesh.PAINTED] > 0, materials[triangle, mesh.GLOSS]
    if painted and paints[row, 3] >= 0:
        us, vs = corner_uv(uv, triangle)
        return (1.0, 1.0, 1.0), us, vs, (gloss, paints[row, 3], _INSCRIPTION)
    colour = (materials[triangle, 0], materials[triangle, 1], materials[triangle, 2])
    if painted and paints[row, 0] >= 0:
        colour = (paints[row, 0], paints[row, 1], paints[row, 2])
    elif picture >= 0:
        us, vs = corner_uv(uv, triangle)
        return scaled(colour, 1 / 255), us, vs, (gloss, float(picture), _SKIN)
    tile, per_m = materials[triangle, mesh.TILE], materials[triangle, mesh.TILES_PER_M]
    if tile < 0:
        return colour, colour, colour, (gloss, tile, _PLAIN)
    # Tiles are laid in the world: level along a face, and up it.
    n = cross(subtract(world[1], world[0]), subtract(world[2], world[0]))
    level, whole = math.sqrt(n[0] * n[0] + n[1] * n[1]), math.sqrt(dot(n, n))
    along = (n[1] / level, -n[0] / level, 0.0) if level > 0.01 * whole else (0.0, 1.0, 0.0)
    us, vs = dots(world, scaled(along, per_m)), dots(world, scaled(cross(n, along), per_m / whole))
    return scaled(colour, 1 / TILE_GREY), us, vs, (gloss, tile, _TILE)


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
    skins: Skins,
    span_px: int,
) -> None:
    """Write the normals, colours and gloss of a run of pixels that show one triangle.

    Up to seven pixels after the run's end are written too. The next run overwrites them.
    """
    gloss, picture, kind = corner(cache, slot, _FINISH)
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
    if kind == _SKIN:
        _, _, texels, levels = skins
    for span in range(first, first if kind == _PLAIN else end, span_px):
        level = _mip_level(cache, slot, span, y, surfaces[DEPTH, span], levels)
        offset, log_w, log_h = corner(levels, int(picture), level)
        for x in range(span, min(span + span_px, end), LANES):
            xs, depth_m = (
                lane_indices(np.float32) + x,
                load(surfaces, flat_index(surfaces, DEPTH, x)),
            )
            if kind == _SKIN:  # pixels past a small triangle would read far parts of its texture
                xs, depth_m = (
                    minimum(xs, end - 1),
                    where(xs < end, depth_m, surfaces[DEPTH, end - 1]),
                )
            s, t = (
                texel(_plane_at(us, xs, y) * depth_m, log_w),
                texel(_plane_at(vs, xs, y) * depth_m, log_h),
            )
            blue = green = red = bilinear(texels, offset, log_w, log_h, s, t)
            if kind != _TILE:
                green = bilinear(texels, offset + (1 << log_w + log_h), log_w, log_h, s, t)
                red = bilinear(texels, offset + (2 << log_w + log_h), log_w, log_h, s, t)
            store_three(surfaces, COLOUR, x, (blue * b, green * g, red * r))


@helper
def _plane_at(plane: Vec3, x: Lanes, y: int) -> Lanes:
    return plane[0] + plane[2] * np.float32(y) + plane[1] * x


@helper
def _mip_level(
    cache: Singles, slot: int, x: int, y: int, depth_m: float, levels: NDArray[np.int64]
) -> int:
    """Choose the mipmap level. Slanted ground keeps more detail than text, which would alias."""
    _, picture, kind = corner(cache, slot, _FINISH)
    nearness, across, down = corner(cache, slot, _NEARNESS), np.float32(0), np.float32(0)
    for k in range(2):
        plane = corner(cache, slot, _U + k)
        here = _plane_at(plane, np.float32(x), y) * depth_m
        size = np.float32(1 << levels[int(picture), 0, 1 + k]) * depth_m
        across += ((plane[1] - here * nearness[1]) * size) ** 2
        down += ((plane[2] - here * nearness[2]) * size) ** 2
    slant_share = np.float32(1 if kind == _INSCRIPTION else 0.25)
    squared = max(min(across, down), max(across, down) * slant_share)
    # The power of four that brings it under 3, read off its exponent.
    exponent = int(np.float32(squared * np.float32(1 / 3)).view(np.int32) >> 23) - 127
    return min(max(exponent + 2 >> 1, 0), LEVELS - 1)
