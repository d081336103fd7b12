"""From the id of the triangle at each pixel to its colour.

Light and texture coordinates are worked out exactly at the ends of short spans and interpolated
between them; only the texture and the shadow are looked up for each pixel.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from .kernel import add, corner, cross, dot, helper, kernel, mix, placed, scaled, subtract
from .mesh import GLOSS, PAINTED, TILE, TILES_PER_M, Floats, Mesh
from .raster import ROW_SHIFT, SKY, TRIANGLE_MASK, Depths, Ids
from .spans import Ramp, Words, fill, ramp
from .textures import LEVELS, Atlas

_SPAN_PX = 16
_REMEMBERED = 2048
# Blue, green, red. The sky's light is cool and the sun's warm.
_SKYLIGHT = (0.73, 0.70, 0.68)
_SUNLIGHT = (0.43, 0.47, 0.50)


class Light(NamedTuple):
    to_sun: Vec3
    sunlight: float
    haze: Vec3
    haze_m: float
    # From the world to the shadow map: x, y, height.
    shadow_axes: tuple[Vec3, Vec3, Vec3]
    shadow_origin: Vec3
    shadow_offset_m: float  # along the normal, so that a surface does not shade itself


class Rays(NamedTuple):
    """The ray through a pixel, in the world, is corner + x * across + y * down."""

    eye: Vec3
    corner: Vec3
    across: Vec3
    down: Vec3


@kernel
def shade(
    pixels: Words,
    ids: Ids,
    rays: Rays,
    light: Light,
    sky: Words,
    shadows: Depths,
    mesh: Mesh,
    atlas: Atlas,
    spans: NDArray[np.int64],
    matrices: Floats,
    paints: Floats,
) -> None:
    """`pixels` is flat: one BGR word for each pixel, row after row."""
    height, width = ids.shape
    corners, normals, uv, materials = mesh
    texels, levels = atlas
    # What was worked out for a triangle on one row serves on the rows below.
    marks = np.full(_REMEMBERED, SKY, np.int32)
    facets = np.empty((_REMEMBERED, 13, 3))
    for y in range(height):
        end = 0
        while end < width:
            x, mark = end, ids[y, end]
            while end < width and ids[y, np.uint32(end)] == mark:
                end += 1
            if mark == SKY:
                _shade_sky(pixels, y * width, x, end, y, rays, sky)
                continue
            slot = (mark + (mark >> ROW_SHIFT) * 977) & _REMEMBERED - 1
            if marks[slot] != mark:
                marks[slot], row = mark, mark >> ROW_SHIFT
                triangle = spans[row, 0] + (mark & TRIANGLE_MASK)
                world = placed(corners, triangle, matrices, row)
                facing = _world_normals(normals, triangle, matrices, row)
                surface = _surface(materials, uv, triangle, paints, row, world)
                _remember(facets, slot, world, facing, surface, rays)
            _shade_run(
                pixels, y * width, x, end, y, facets, slot, rays, light, shadows, texels, levels
            )


@helper
def _shade_sky(pixels: Words, start: int, x: int, end: int, y: int, rays: Rays, sky: Words) -> None:
    """The panorama has about one texel for each pixel, so the nearest will do."""
    rows, columns = sky.shape
    u, v = _in_panorama(rays, x, y)
    while x < end:
        count = min(4 * _SPAN_PX, end - x)
        u1, v1 = _in_panorama(rays, x + count, y)
        du = (u1 - u + 1.5) % 1.0 - 0.5  # the short way round
        s, ds = int(u * columns * 65536), int(du * columns * 65536 / count)
        t, dt = int(v * (rows - 1) * 65536), int((v1 - v) * (rows - 1) * 65536 / count)
        for k in range(count):
            texel = sky[np.uint32(t + k * dt >> 16), np.uint32(s + k * ds >> 16 & columns - 1)]
            pixels[np.uint64(start + x + k)] = texel
        x, u, v = x + count, u1, v1


@helper
def _in_panorama(rays: Rays, x: int, y: int) -> tuple[float, float]:
    """The share of a full turn, and the sine of the elevation."""
    ray = mix(rays.corner, rays.across, rays.down, (1.0, float(x), float(y)))
    rise = max(-ray[2] / math.sqrt(dot(ray, ray)), 0.0)
    return math.atan2(ray[1], ray[0]) / (2 * math.pi), rise


Triple = tuple[Vec3, Vec3, Vec3]
Surface = tuple[Vec3, Vec3, Vec3, Vec3]


@helper
def _remember(
    facets: Floats, slot: int, world: Triple, facing: Triple, surface: Surface, rays: Rays
) -> None:
    eye = rays.eye
    a, b, c = subtract(world[0], eye), subtract(world[1], eye), subtract(world[2], eye)
    # Barycentric weights, up to a factor, are linear in the pixel.
    edges = (cross(b, c), cross(c, a), cross(a, b))
    slopes = (_dots(edges, rays.corner), _dots(edges, rays.across), _dots(edges, rays.down))
    for k, vector in enumerate((a, b, c) + facing + slopes + surface):  # noqa: RUF005 (numba)
        facets[slot, k, 0], facets[slot, k, 1], facets[slot, k, 2] = vector


@helper
def _triple(facets: Floats, slot: int, k: int) -> Triple:
    return corner(facets, slot, k), corner(facets, slot, k + 1), corner(facets, slot, k + 2)


@helper
def _shade_run(
    pixels: Words,
    start: int,
    x: int,
    end: int,
    y: int,
    facets: Floats,
    slot: int,
    rays: Rays,
    light: Light,
    shadows: Depths,
    texels: Words,
    levels: NDArray[np.int64],
) -> None:
    around_eye, facing = _triple(facets, slot, 0), _triple(facets, slot, 3)
    first, across, down = _triple(facets, slot, 6)
    colour, us, vs = _triple(facets, slot, 9)
    gloss, picture, planes = facets[slot, 12, 0], int(facets[slot, 12, 1]), int(facets[slot, 12, 2])
    first = add(first, scaled(down, float(y)))
    weights = _weights(first, across, x)
    here = _lit(weights, around_eye, facing, colour, gloss, light, rays.eye)
    while x < end:
        # A flat, matt surface changes slowly, unless it is seen at a slant.
        count = min(_SPAN_PX if gloss else 2 * _SPAN_PX, end - x)
        reach = count if x + count < end else count - 1  # never past the triangle
        after, there = weights, here
        if reach > 0:
            after = _weights(first, across, x + reach)
            there = _lit(after, around_eye, facing, colour, gloss, light, rays.eye)
        step = 1.0 / max(reach, 1)
        plane, place = (0, 0, 0, 0), ((0, 0), (0, 0))
        if planes:
            below = subtract(_weights(add(first, down), across, x), weights)
            beside = subtract(_weights(first, across, x + 1), weights)
            level = _mip_level(us, vs, beside, below, levels, picture, planes > 1)
            log_w, log_h = levels[picture, level, 1], levels[picture, level, 2]
            plane = (planes, levels[picture, level, 0], log_w, log_h)
            place = (
                _texel_ramp(dot(us, weights), dot(us, after), log_w, step),
                _texel_ramp(dot(vs, weights), dot(vs, after), log_h, step),
            )
        ramps = (
            ramp(here[0], there[0], step),
            ramp(here[1], there[1], step),
            ramp(here[2], there[2], step),
        )
        spots = (here[3], there[3])
        fill(pixels, start + x, count, ramps, texels, plane, place, shadows, spots, step)
        x, weights, here = x + count, after, there


@helper
def _texel_ramp(first: float, last: float, log_size: int, step: float) -> Ramp:
    """From texel centres, with 16 fractional bits."""
    return int(first * (65536 << log_size)) - 32768, int(
        (last - first) * (65536 << log_size) * step
    )


@helper
def _dots(vectors: tuple[Vec3, Vec3, Vec3], v: Vec3) -> Vec3:
    return (dot(vectors[0], v), dot(vectors[1], v), dot(vectors[2], v))


@helper
def _weights(first: Vec3, across: Vec3, x: int) -> Vec3:
    raw = add(first, scaled(across, float(x)))
    return scaled(raw, 1.0 / (raw[0] + raw[1] + raw[2]))


@helper
def _world_normals(
    normals: Floats, triangle: int, matrices: Floats, row: int
) -> tuple[Vec3, Vec3, Vec3]:
    """By the cofactor matrix, which keeps them square to a surface that is scaled unevenly."""
    x, y, z = corner(matrices, row, 0), corner(matrices, row, 1), corner(matrices, row, 2)
    cofactors = (cross(y, z), cross(z, x), cross(x, y))
    return (
        _dots(cofactors, corner(normals, triangle, 0)),
        _dots(cofactors, corner(normals, triangle, 1)),
        _dots(cofactors, corner(normals, triangle, 2)),
    )


@helper
def _surface(
    materials: Floats,
    uv: Floats,
    triangle: int,
    paints: Floats,
    row: int,
    world: tuple[Vec3, Vec3, Vec3],
) -> Surface:
    """The colour; u and v at the three corners; the gloss, the texture and its count of planes."""
    painted, gloss = materials[triangle, PAINTED] > 0, materials[triangle, GLOSS]
    if painted and paints[row, 3] >= 0:
        us = (uv[triangle, 0, 0], uv[triangle, 1, 0], uv[triangle, 2, 0])
        vs = (uv[triangle, 0, 1], uv[triangle, 1, 1], uv[triangle, 2, 1])
        return (255.0, 255.0, 255.0), us, vs, (gloss, paints[row, 3], 3.0)
    colour = (materials[triangle, 0], materials[triangle, 1], materials[triangle, 2])
    if painted and paints[row, 0] >= 0:
        colour = (paints[row, 0], paints[row, 1], paints[row, 2])
    tile, per_m = materials[triangle, TILE], materials[triangle, TILES_PER_M]
    if tile < 0:
        return colour, colour, colour, (gloss, tile, 0.0)
    # Tiles are laid in the world: level along a face, and up it.
    n = cross(subtract(world[1], world[0]), subtract(world[2], world[0]))
    level, whole = math.sqrt(n[0] * n[0] + n[1] * n[1]), math.sqrt(dot(n, n))
    along = (n[1] / level, -n[0] / level, 0.0) if level > 0.01 * whole else (0.0, 1.0, 0.0)
    up = scaled(cross(n, along), per_m / whole)
    return colour, _dots(world, scaled(along, per_m)), _dots(world, up), (gloss, tile, 1.0)


@helper
def _mip_level(
    us: Vec3,
    vs: Vec3,
    beside: Vec3,
    below: Vec3,
    levels: NDArray[np.int64],
    picture: int,
    text: bool,
) -> int:
    """Ground seen at a slant keeps some detail; text gives it up rather than break into noise."""
    wide, high = 1 << levels[picture, 0, 1], 1 << levels[picture, 0, 2]
    one = (dot(us, beside) * wide) ** 2 + (dot(vs, beside) * high) ** 2
    other = (dot(us, below) * wide) ** 2 + (dot(vs, below) * high) ** 2
    squared = max(min(one, other), max(one, other) * (1.0 if text else 0.25))
    level = 0
    while squared > 3.0 and level < LEVELS - 1:
        squared, level = squared / 4, level + 1
    return level


Lit = tuple[Vec3, Vec3, Vec3, Vec3]


@helper
def _lit(
    weights: Vec3,
    around_eye: tuple[Vec3, Vec3, Vec3],
    facing: tuple[Vec3, Vec3, Vec3],
    colour: Vec3,
    gloss: float,
    light: Light,
    eye: Vec3,
) -> Lit:
    """The sky's and the sun's factors on a texel, what is added to it, and its shadow map place."""
    sight = mix(around_eye[0], around_eye[1], around_eye[2], weights)
    normal = mix(facing[0], facing[1], facing[2], weights)
    normal = scaled(normal, 1 / math.sqrt(dot(normal, normal)))
    distance_m = math.sqrt(dot(sight, sight))
    clear = light.haze_m / (light.haze_m + distance_m)
    added = scaled(light.haze, 1 - clear)
    sun = max(dot(normal, light.to_sun), 0.0) * light.sunlight
    # Sunlight off the ground reaches the shaded side, so that its paint and text can be made out.
    sky = (1.03 + 0.1 * abs(normal[0]) - 0.13 * abs(normal[2]) + 0.1 * min(-normal[2], 0.0)) * (
        1.3 - 0.3 * light.sunlight
    )
    if gloss > 0:
        towards = dot(sight, normal) / distance_m
        mirrored = subtract(scaled(sight, 1 / distance_m), scaled(normal, 2 * towards))
        sheen = (
            gloss * (0.07 + 0.3 * (1 + towards) ** 4) * min(max(0.6 - 2 * mirrored[2], 0.2), 1.3)
        )
        glint = gloss * light.sunlight * max(dot(mirrored, light.to_sun), 0.0) ** 32
        added = add(added, scaled(light.haze, (sheen + 0.45 * glint) * clear))
        clear *= 1 - sheen
    b, g, r = scaled(colour, clear)
    spot = add(add(eye, sight), scaled(normal, light.shadow_offset_m))
    return (
        scaled((b * _SKYLIGHT[0], g * _SKYLIGHT[1], r * _SKYLIGHT[2]), sky),
        scaled((b * _SUNLIGHT[0], g * _SUNLIGHT[1], r * _SUNLIGHT[2]), sun),
        added,
        add(_dots(light.shadow_axes, spot), light.shadow_origin),
    )
