"""From the id of the triangle at each pixel to its colour, a row at a time.

First each run of one triangle writes its normals and colours into `surfaces`. Then the whole row is
lit, eight pixels at once, whichever triangles they show, and the row above it is smoothed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ...core.pictures import Image
from ..assets.textures import Atlas, Words
from ..kernel import Singles, add, dot, helper, kernel, mix, scaled, subtract
from ..scene import SPECK
from . import edges, facets, specks
from .facets import COLOUR, DEPTH, GLOSS, NORMAL, LanesTriple, flat_index, load_three, store_three
from .raster import SKY, Ids
from .sampling import tiled
from .simd import (
    LANES,
    Lanes,
    absolute,
    bits,
    convert,
    first_bit,
    gather,
    gather_pairs,
    lane_indices,
    load,
    maximum,
    minimum,
    prefetch,
    sqrt,
    store,
    store_bgr,
    where,
)

# The rows of `lights`: the shares of skylight, sunlight and haze, and the place on the shadow map.
_SKY, _SUN, _HAZE, _SPOT, _LIGHTS = 0, 1, 2, 3, 6


class Light(NamedTuple):
    """The sun, the haze, and the way from the camera to the shadow map, for one frame."""

    to_sun: Vec3
    level_dimming: float
    sunshine: float
    # Blue, green, red.
    skylight: Vec3
    sunlight: Vec3
    haze: Vec3
    haze_m: float
    fog_per_m: float  # fog leaves exp(-fog_per_m * distance) of a colour
    # From the eye to the shadow map: x, y, height.
    shadow_axes: tuple[Vec3, Vec3, Vec3]
    shadow_origin: Vec3
    shadow_offset_m: float  # along the normal, so that a surface does not shade itself


@kernel
def shade(
    image: Image,
    boxes: Ids,
    nearness: Singles,
    ids: Ids,
    rays: facets.Rays,
    light: Light,
    sky: Words,
    shadows: Singles,
    atlas: Atlas,
    scene: facets.SceneArrays,
    cache: facets.TriangleCache,
    shown_width_px: int,
    span_px: int,
) -> None:
    """Colour the image, and grow each actor's box round the pixels that show it.

    Columns from `shown_width_px` on are padding, and belong to no box. The sky's direction and the
    mipmap level are computed once for every `span_px` pixels.
    """
    height, width = ids.shape
    (texels, levels), blocks, skins = atlas, scene.blocks, scene.skins
    surfaces = np.ones((facets.ROWS, width + LANES), np.float32)
    lights = np.zeros((_LIGHTS, width), np.float32)
    behind = np.zeros(width + LANES, np.int32)  # the sky
    starts = np.zeros(width + 1, np.int64)
    # BGR words and ids, of the row above and of this one. Whole frames would not stay in the cache.
    pixels, pixel_ids = np.zeros((2, width), np.int32), np.zeros((2, width), np.int32)
    for y in range(height):
        _take_row(pixels, pixel_ids, surfaces, nearness, ids, y)
        runs = _runs(pixel_ids, starts)
        for run in range(runs):
            facets.prefetch_triangle(cache, pixel_ids[1, starts[run]], scene)
        for run in range(runs):
            x, end = starts[run], starts[run + 1]
            pixel_id = pixel_ids[1, x]
            if pixel_id == SKY:
                _shade_sky(behind, x, end, y, rays, sky, span_px)
                continue
            row, _ = facets.row_and_triangle(blocks, pixel_id)
            if x < shown_width_px:
                boxes[row, 0], boxes[row, 1] = min(boxes[row, 0], x), min(boxes[row, 1], y)
                boxes[row, 2], boxes[row, 3] = max(boxes[row, 2], min(end, shown_width_px)), y + 1
            if pixel_id & SPECK:
                specks.paint(surfaces, x, y, pixel_id, rays, scene)
                continue
            slot = facets.slot_of(cache, pixel_id, rays, scene)
            facets.paint(surfaces, x, end, y, cache.vectors, slot, texels, levels, skins, span_px)
        # Three short loops, since a processor pipelines one long loop poorly.
        _light_row(lights, pixel_ids, y, surfaces, rays, light)
        _shadow_row(lights, shadows)
        _colour_row(pixels, pixel_ids, surfaces, lights, behind, light)
        if y:
            edges.smooth_row(pixels, pixel_ids, nearness, y - 1, cache, rays, scene)
            _put_row(image, y - 1, pixels, 0)
    _put_row(image, height - 1, pixels, 1)


@helper
def _take_row(
    pixels: Words, pixel_ids: Ids, surfaces: Singles, nearness: Singles, ids: Ids, y: int
) -> None:
    width = ids.shape[1]
    for x in range(0, width, LANES):
        store(pixels, x, load(pixels, width + x))
        store(pixel_ids, x, load(pixel_ids, width + x))
        near = load(nearness, y * width + x)
        prefetch(nearness, (y + 1) * width + x)
        if bits(near > 0):
            prefetch(ids, (y + 1) * width + x)
            store(pixel_ids, width + x, where(near > 0, load(ids, y * width + x), SKY))
            store(surfaces, flat_index(surfaces, DEPTH, x), 1 / near)
        else:
            store(pixel_ids, width + x, SKY)


@helper
def _put_row(image: Image, y: int, pixels: Words, row: int) -> None:
    for x in range(0, pixels.shape[1], LANES):
        store_bgr(image, 3 * (y * pixels.shape[1] + x), load(pixels, row * pixels.shape[1] + x))


@helper
def _runs(pixel_ids: Ids, starts: NDArray[np.int64]) -> int:
    """Count the runs of equal ids in a row. `starts` gets where each begins, and the row's end."""
    width, count = pixel_ids.shape[1], 1
    for x in range(1, width, LANES):
        first = width + min(x, width - LANES)
        changes = bits(load(pixel_ids, first) != load(pixel_ids, first - 1)) >> width + x - first
        while changes:
            starts[count] = x + first_bit(changes)
            count, changes = count + 1, changes & changes - 1
    starts[count] = width
    return count


@helper
def _shade_sky(
    behind: Words, x: int, end: int, y: int, rays: facets.Rays, sky: Words, span_px: int
) -> None:
    """Copy a run of sky from the panorama, taking the nearest texel for each pixel."""
    rows, columns = 4 * len(sky), sky.shape[1]
    u, v = _in_panorama(rays, x, y)
    while x < end:
        count = min(span_px, end - x)
        u1, v1 = _in_panorama(rays, x + count, y)
        du = u1 - u - np.rint(u1 - u)  # the short way round
        s, ds = int(u * columns * 65536), int(du * columns * 65536 / count)
        t, dt = int(v * (rows - 1) * 65536), int((v1 - v) * (rows - 1) * 65536 / count)
        for k in range(0, count, LANES):
            ks = minimum(lane_indices(np.int32) + k, count - 1)
            store(behind, x + k, gather(sky, 0, _in_sky(sky, s + ks * ds, t + ks * dt)))
            # The next rows of the frame read the panorama a little lower.
            prefetch(sky, _in_sky(sky, s + k * ds, t + k * dt - (4 << 16)) + 16 * (y & 1))
        x, u, v = x + count, u1, v1


@helper
def _in_sky(sky: Words, s: Lanes, t: Lanes) -> Lanes:
    """Return the index of a sky texel, from a column and a row with 16 fractional bits."""
    return tiled(s >> 16 & sky.shape[1] - 1, t >> 16, first_bit(sky.shape[1]))


@helper
def _in_panorama(rays: facets.Rays, x: int, y: int) -> tuple[float, float]:
    """Return a pixel's azimuth as a share of a full turn, and the sine of its elevation."""
    ray = mix(rays.corner, rays.across, rays.down, (1.0, float(x), float(y)))
    rise = max(-ray[2] / math.sqrt(dot(ray, ray)), 0.0)
    return math.atan2(ray[1], ray[0]) / (2 * math.pi), rise


@helper
def _light_row(
    lights: Singles, pixel_ids: Ids, y: int, surfaces: Singles, rays: facets.Rays, light: Light
) -> None:
    width, first = pixel_ids.shape[1], add(rays.corner, scaled(rays.down, float(y)))
    # The ray in the shadow map's frame is linear in x too.
    cast, step = facets.dots(light.shadow_axes, first), facets.dots(light.shadow_axes, rays.across)
    for x in range(0, width, LANES):
        solid = load(pixel_ids, width + x) != SKY
        if not bits(solid):
            store(lights, flat_index(lights, _SUN, x), 0)
            continue
        xs = lane_indices(np.float32) + x
        ray, depth_m = (
            add(first, scaled(rays.across, xs)),
            load(surfaces, flat_index(surfaces, DEPTH, x)),
        )
        normal = load_three(surfaces, NORMAL, x)
        normal = scaled(normal, 1 / sqrt(dot(normal, normal)))
        length = sqrt(dot(ray, ray))
        clear = light.haze_m / (light.haze_m + length * depth_m)
        if light.fog_per_m > 0:
            clear = clear * _decayed(length * depth_m * light.fog_per_m)
        hazy, gloss = 1 - clear, load(surfaces, flat_index(surfaces, GLOSS, x))
        if bits(solid & (gloss > 0)):
            sheen, glint = _reflected(scaled(ray, 1 / length), normal, light.to_sun)
            hazy = hazy + gloss * (sheen + 0.45 * light.sunshine * glint) * clear
            clear = clear * (1 - gloss * sheen)
        # Sunlight off the ground reaches the shaded side, so its paint and text can be made out.
        sky = 1.03 + 0.1 * (absolute(normal[0]) - maximum(normal[2], 0))
        sky = (sky - light.level_dimming * absolute(normal[2])) * (1.3 - 0.3 * light.sunshine)
        sun = maximum(dot(normal, light.to_sun), 0) * light.sunshine
        store_three(lights, _SKY, x, (sky * clear, where(solid, sun * clear, 0), hazy))
        spot = add(scaled(add(cast, scaled(step, xs)), depth_m), light.shadow_origin)
        lift = facets.dots(light.shadow_axes, scaled(normal, light.shadow_offset_m))
        store_three(lights, _SPOT, x, add(spot, lift))


@helper
def _decayed(x: Lanes) -> Lanes:
    """Return exp(-x) to within 0.002, as the eighth power of a series for an eighth of x."""
    part = minimum(x, 16) * 0.125
    grown = 1 + part * (1 + 0.5 * part)
    for _ in range(3):
        grown = grown * grown
    return 1 / grown


@helper
def _shadow_row(lights: Singles, shadows: Singles) -> None:
    """Take the sunlight from a row's shadowed pixels. Outside the shadow map the sun shines."""
    side = shadows.shape[0]
    for x in range(0, lights.shape[1], LANES):
        sun = load(lights, flat_index(lights, _SUN, x))
        u, v, height_m = load_three(lights, _SPOT, x)
        mapped = (sun > 0) & (u >= 0) & (v >= 0) & (maximum(u, v) < side - 1)
        if not bits(mapped):
            continue
        column, row = convert(u, np.int32), convert(v, np.int32)
        texel = where(mapped, row * side + column, 0)
        (a, b), (c, d) = gather_pairs(shadows, 0, texel), gather_pairs(shadows, side, texel)
        right, low = u - convert(column, np.float32), v - convert(row, np.float32)
        upper = where(a < height_m, 1 - right, 0) + where(b < height_m, right, 0)
        lower = where(c < height_m, 1 - right, 0) + where(d < height_m, right, 0)
        store(
            lights,
            flat_index(lights, _SUN, x),
            where(mapped, sun * (upper + (lower - upper) * low), sun),
        )


@helper
def _colour_row(
    pixels: Words, pixel_ids: Ids, surfaces: Singles, lights: Singles, behind: Words, light: Light
) -> None:
    width = pixel_ids.shape[1]
    for x in range(0, width, LANES):
        solid, word = load(pixel_ids, width + x) != SKY, load(behind, x)
        if bits(solid):
            (sky, sun, hazy), (b, g, r) = (
                load_three(lights, _SKY, x),
                load_three(surfaces, COLOUR, x),
            )
            shine = add(scaled(light.skylight, sky), scaled(light.sunlight, sun))
            b, g, r = add((b * shine[0], g * shine[1], r * shine[2]), scaled(light.haze, hazy))
            word = where(solid, _byte(b) | _byte(g) << 8 | _byte(r) << 16, word)
        store(pixels, width + x, word)


@helper
def _byte(value: Lanes) -> Lanes:
    return convert(minimum(value, 255), np.int32)


@helper
def _reflected(sight: LanesTriple, normal: LanesTriple, to_sun: Vec3) -> tuple[Lanes, Lanes]:
    """Return how much of the sky, and of the sun, a fully glossy surface reflects."""
    towards = dot(sight, normal)
    mirrored = subtract(sight, scaled(normal, 2 * towards))
    grazing = (1 + towards) * (1 + towards)
    sheen = (0.07 + 0.3 * grazing * grazing) * minimum(maximum(0.6 - 2 * mirrored[2], 0.2), 1.3)
    glint = maximum(dot(mirrored, to_sun), 0.1)  # any less would end in slow subnormal numbers
    for _ in range(5):
        glint = glint * glint
    return sheen, glint
