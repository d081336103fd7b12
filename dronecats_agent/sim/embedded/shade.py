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
from .raster import ROW_SHIFT, SKY, TRIANGLE_MASK, Depths, Ids, blend
from .textures import LEVELS, TILE_GREY, Atlas, Texture

_SPAN_PX = 16
_WHITE = 0xFFFFFF
# Blue, green, red. The sky's light is cool and the sun's warm.
_SKYLIGHT = (0.66, 0.60, 0.56)
_SUNLIGHT = (0.50, 0.56, 0.61)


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
def shade_sky(pixels: NDArray[np.uint32], ids: Ids, rays: Rays, sky: Texture) -> None:
    height, width = ids.shape
    texels, log_w, log_h = sky.texels, sky.levels[0, 1], sky.levels[0, 2]
    for y in range(height):
        for x in range(0, width, _SPAN_PX):
            open_sky = False
            for k in range(_SPAN_PX):
                open_sky |= ids[y, np.uint32(x + k)] == SKY
            if not open_sky:
                continue
            u, v = _in_panorama(rays, x, y, log_h)
            u1, v1 = _in_panorama(rays, x + _SPAN_PX, y, log_h)
            du = (u1 - u + 1.5) % 1.0 - 0.5  # the short way round
            s, ds = int(u * (65536 << log_w)), int(du * (65536 << log_w) / _SPAN_PX)
            t, dt = int(v * 65536), int((v1 - v) * 65536 / _SPAN_PX)
            for k in range(_SPAN_PX):
                texel = _bilinear(texels, 0, log_w, log_h, s + k * ds, t + k * dt)
                pixels[y, np.uint32(x + k)] = texel


@helper
def _in_panorama(rays: Rays, x: int, y: int, log_h: int) -> tuple[float, float]:
    """The share of a full turn, and the row."""
    ray = mix(rays.corner, rays.across, rays.down, (1.0, float(x), float(y)))
    row = -ray[2] / math.sqrt(dot(ray, ray)) * (1 << log_h)
    return math.atan2(ray[1], ray[0]) / (2 * math.pi), min(max(row, 0.0), (1 << log_h) - 1.01)


@helper
def _bilinear(
    texels: NDArray[np.uint32], offset: int, log_w: int, log_h: int, s: int, t: int
) -> int:
    """At texel coordinates with 16 fractional bits, wrapping round."""
    mask_x, mask_y = (1 << log_w) - 1, (1 << log_h) - 1
    x0, x1 = s >> 16 & mask_x, (s >> 16) + 1 & mask_x
    y0 = offset + ((t >> 16 & mask_y) << log_w)
    y1 = offset + (((t >> 16) + 1 & mask_y) << log_w)
    upper = blend(texels[np.uint64(y0 + x0)], texels[np.uint64(y0 + x1)], s >> 8 & 255)
    lower = blend(texels[np.uint64(y1 + x0)], texels[np.uint64(y1 + x1)], s >> 8 & 255)
    return blend(upper, lower, t >> 8 & 255)


@kernel
def shade_surfaces(
    pixels: NDArray[np.uint32],
    ids: Ids,
    rays: Rays,
    light: Light,
    shadows: Depths,
    mesh: Mesh,
    atlas: Atlas,
    spans: NDArray[np.int64],
    matrices: Floats,
    paints: Floats,
) -> None:
    height, width = ids.shape
    corners, normals, uv, materials = mesh
    texels, levels = atlas
    for y in range(height):
        end = 0
        while end < width:
            x, mark = end, ids[y, end]
            while end < width and ids[y, np.uint32(end)] == mark:
                end += 1
            if mark == SKY:
                continue
            row = mark >> ROW_SHIFT
            triangle = spans[row, 0] + (mark & TRIANGLE_MASK)
            world = placed(corners, triangle, matrices, row)
            a, b, c = (
                subtract(world[0], rays.eye),
                subtract(world[1], rays.eye),
                subtract(world[2], rays.eye),
            )
            edges = (cross(b, c), cross(c, a), cross(a, b))
            facing = _world_normals(normals, triangle, matrices, row)
            colour, picture, us, vs = _surface(materials, uv, triangle, paints, row, world)
            inscribed = materials[triangle, PAINTED] > 0 and paints[row, 3] >= 0
            gloss = materials[triangle, GLOSS]
            # Barycentric weights, up to a factor, are linear in the pixel.
            across, down = _dots(edges, rays.across), _dots(edges, rays.down)
            first = add(_dots(edges, rays.corner), scaled(down, float(y)))

            weights = _weights(first, across, x)
            here = _lit(weights, (a, b, c), facing, colour, gloss, light, rays.eye)
            while x < end:
                count = min(_SPAN_PX, end - x)
                reach = count if x + count < end else count - 1  # never past the triangle
                after, there = weights, here
                if reach > 0:
                    after = _weights(first, across, x + reach)
                    there = _lit(after, (a, b, c), facing, colour, gloss, light, rays.eye)
                step = 1.0 / max(reach, 1)
                if picture < 0:
                    for k in range(count):
                        pixels[y, np.uint32(x + k)] = _WHITE
                else:
                    below = subtract(_weights(add(first, down), across, x), weights)
                    beside = subtract(_weights(first, across, x + 1), weights)
                    level = _mip_level(us, vs, beside, below, levels, picture, inscribed)
                    offset = levels[picture, level, 0]
                    log_w, log_h = levels[picture, level, 1], levels[picture, level, 2]
                    s, s1 = dot(us, weights) * (65536 << log_w), dot(us, after) * (65536 << log_w)
                    t, t1 = dot(vs, weights) * (65536 << log_h), dot(vs, after) * (65536 << log_h)
                    s0, ds = int(s) - 32768, int((s1 - s) * step)
                    t0, dt = int(t) - 32768, int((t1 - t) * step)
                    for k in range(count):
                        texel = _bilinear(texels, offset, log_w, log_h, s0 + k * ds, t0 + k * dt)
                        pixels[y, np.uint32(x + k)] = texel
                _light_span(pixels, y, x, count, step, here, there, shadows)
                x, weights, here = x + count, after, there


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
) -> tuple[Vec3, int, Vec3, Vec3]:
    """The colour per unit of texel, the texture if any, and u and v at the three corners."""
    painted = materials[triangle, PAINTED] > 0
    if painted and paints[row, 3] >= 0:
        us = (uv[triangle, 0, 0], uv[triangle, 1, 0], uv[triangle, 2, 0])
        vs = (uv[triangle, 0, 1], uv[triangle, 1, 1], uv[triangle, 2, 1])
        return (1.0, 1.0, 1.0), int(paints[row, 3]), us, vs
    colour = (materials[triangle, 0], materials[triangle, 1], materials[triangle, 2])
    if painted and paints[row, 0] >= 0:
        colour = (paints[row, 0], paints[row, 1], paints[row, 2])
    tile, per_m = int(materials[triangle, TILE]), materials[triangle, TILES_PER_M]
    if tile < 0:
        return scaled(colour, 1 / 255), tile, colour, colour
    # Tiles are laid in the world: level along a face, and up it.
    n = cross(subtract(world[1], world[0]), subtract(world[2], world[0]))
    level, whole = math.sqrt(n[0] * n[0] + n[1] * n[1]), math.sqrt(dot(n, n))
    along = (n[1] / level, -n[0] / level, 0.0) if level > 0.01 * whole else (0.0, 1.0, 0.0)
    up = scaled(cross(n, along), per_m / whole)
    return scaled(colour, 1 / TILE_GREY), tile, _dots(world, scaled(along, per_m)), _dots(world, up)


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
    sky = (0.98 - 0.12 * normal[2] + 0.1 * abs(normal[0])) * (1.3 - 0.3 * light.sunlight)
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


@helper
def _light_span(
    pixels: NDArray[np.uint32],
    y: int,
    x: int,
    count: int,
    step: float,
    here: Lit,
    there: Lit,
    shadows: Depths,
) -> None:
    """Replace the texels in a span by their lit colours."""
    sky, sun, added, spot = here
    d_sky, d_sun = scaled(subtract(there[0], sky), step), scaled(subtract(there[1], sun), step)
    d_added, d_spot = (
        scaled(subtract(there[2], added), step),
        scaled(subtract(there[3], spot), step),
    )
    sunward = sun[1] + there[1][1] > 0
    for k in range(count):
        sunny = _sunny(shadows, spot) if sunward else 0.0
        texel = np.int32(pixels[y, np.uint32(x + k)])
        b, g, r = add(sky, scaled(sun, sunny))
        pixels[y, np.uint32(x + k)] = (
            min(int((texel & 255) * b + added[0]), 255)
            | min(int((texel >> 8 & 255) * g + added[1]), 255) << 8
            | min(int((texel >> 16 & 255) * r + added[2]), 255) << 16
        )
        sky, sun, added, spot = (
            add(sky, d_sky),
            add(sun, d_sun),
            add(added, d_added),
            add(spot, d_spot),
        )


@helper
def _sunny(shadows: Depths, spot: Vec3) -> float:
    """From 0 in shadow to 1 in the sun, which is also the answer off the map's edge."""
    x, y, height_m = spot
    if not (min(x, y) >= 0 and max(x, y) < shadows.shape[0] - 1):
        return 1.0
    x0, y0 = np.uint32(x), np.uint32(y)
    x1, y1 = np.uint32(x0 + 1), np.uint32(y0 + 1)
    a, b, c, d = shadows[y0, x0], shadows[y0, x1], shadows[y1, x0], shadows[y1, x1]
    if max(a, b, c, d) < height_m:
        return 1.0
    right, low = x - x0, y - y0
    upper = (a < height_m) * (1 - right) + (b < height_m) * right
    return float(upper + ((c < height_m) * (1 - right) + (d < height_m) * right - upper) * low)
