"""The innermost loops of the shader: filling a short run of pixels.

Blue, green and red travel together in one integer, as three 21-bit lanes with four fractional
bits, so that one addition steps a colour and one multiplication applies a texel to it.
"""

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from .kernel import helper
from .raster import Depths

Words = NDArray[np.uint32]
Ramp = tuple[int, int]  # a value at the span's first pixel, and its change from pixel to pixel

_LANE = 21
_ONES = 1 | 1 << _LANE | 1 << 2 * _LANE
_VALUE = 0x1FFF  # up to 511, since a colour may be too bright until it is clipped
_FULL_SUN = 256
_PARTLY = -1


@helper
def ramp(first: Vec3, last: Vec3, step: float) -> Ramp:
    """Colours up to 255 each."""
    start, change = 0, 0
    for lane, a, b in ((0, first[0], last[0]), (1, first[1], last[1]), (2, first[2], last[2])):
        low, high = int(min(a, 255.0) * 16), int(min(b, 255.0) * 16)
        start += low << lane * _LANE
        change += int((high - low) * step) << lane * _LANE
    return start, change


@helper
def _grey(texels: Words, offset: int, log_w: int, log_h: int, s: int, t: int) -> int:
    """Bilinear, at coordinates with 16 fractional bits. One word holds all four neighbours."""
    x, y = s >> 16 & (1 << log_w) - 1, t >> 16 & (1 << log_h) - 1
    four, right, low = (
        np.int64(texels[np.uint64(offset + (y << log_w) + x)]),
        s >> 8 & 255,
        t >> 8 & 255,
    )
    two = (four & 0xFF00FF) * (256 - right) + (four >> 8 & 0xFF00FF) * right
    return int(((two & 0xFFFF) * (256 - low) + (two >> 16) * low) >> 16)


@helper
def _clipped(colour: int) -> int:
    """As one BGR word."""
    whole = colour >> 4
    whole |= ((whole >> 8 | whole >> 9) & _ONES) * 255
    return whole & 0xFF | whole >> _LANE - 8 & 0xFF00 | whole >> 2 * _LANE - 16 & 0xFF0000


@helper
def fill(
    pixels: Words,
    start: int,
    count: int,
    light: tuple[Ramp, Ramp, Ramp],
    texels: Words,
    picture: tuple[int, int, int, int],
    place: tuple[Ramp, Ramp],
    shadows: Depths,
    spots: tuple[Vec3, Vec3],
    step: float,
) -> None:
    """`light` is the sky's and the sun's share, and what is added. `picture` is the count of
    planes (none, grey or three), the first one's offset, and log2 of the width and the height."""
    (sky, d_sky), (sun, d_sun), (added, d_added) = light
    planes, offset, log_w, log_h = picture
    (s, ds), (t, dt) = place
    near, far = spots
    sunny = _sun_over(shadows, near, far, count) if sun or d_sun else 0
    if sunny == _FULL_SUN:
        sky, d_sky = sky + sun, d_sky + d_sun
    dx, dy, dh = (far[0] - near[0]) * step, (far[1] - near[1]) * step, (far[2] - near[2]) * step
    for k in range(count):
        colour = sky
        if sunny == _PARTLY:
            share = _sun_at(shadows, near[0] + k * dx, near[1] + k * dy, near[2] + k * dh)
            colour += (sun + k * d_sun) * share >> 8 & _VALUE * _ONES
        if planes == 1:
            colour = colour * _grey(texels, offset, log_w, log_h, s, t) >> 7 & 0x3FFF * _ONES
        elif planes:
            lit, colour = colour, 0
            for lane in range(3):
                grey = _grey(texels, offset + (lane << log_w + log_h), log_w, log_h, s, t)
                colour += ((lit >> lane * _LANE & _VALUE) * grey >> 8) << lane * _LANE
        pixels[np.uint64(start + k)] = _clipped(colour + added)
        sky, added, s, t = sky + d_sky, added + d_added, s + ds, t + dt


@helper
def _sun_over(shadows: Depths, a: Vec3, b: Vec3, count: int) -> int:
    """For a whole span at once, where that is quicker than asking for each pixel."""
    left, right, top, bottom = min(a[0], b[0]), max(a[0], b[0]), min(a[1], b[1]), max(a[1], b[1])
    edge = shadows.shape[0] - 1
    if min(right, bottom) < 0 or max(left, top) >= edge:
        return _FULL_SUN
    inside = min(left, top) >= 0 and max(right, bottom) < edge
    if not inside or (right - left + 2) * (bottom - top + 2) > 5 * count:
        return _PARTLY
    lowest = highest = shadows[np.uint32(top), np.uint32(left)]
    for y in range(np.uint32(top), np.uint32(bottom + 2)):
        for x in range(np.uint32(left), np.uint32(right + 2)):
            lowest, highest = min(lowest, shadows[y, x]), max(highest, shadows[y, x])
    if highest < min(a[2], b[2]):
        return _FULL_SUN
    return 0 if lowest >= max(a[2], b[2]) else _PARTLY


@helper
def _sun_at(shadows: Depths, x: float, y: float, height_m: float) -> int:
    """From 0 in shadow to 256 in the sun, which is also the answer off the map's edge."""
    if not (min(x, y) >= 0 and max(x, y) < shadows.shape[0] - 1):
        return _FULL_SUN
    fine_x, fine_y = int(x * 16), int(y * 16)
    x0, y0, right, low = np.uint32(fine_x >> 4), np.uint32(fine_y >> 4), fine_x & 15, fine_y & 15
    x1, y1 = np.uint32(x0 + 1), np.uint32(y0 + 1)
    upper = (shadows[y0, x0] < height_m) * (16 - right) + (shadows[y0, x1] < height_m) * right
    lower = (shadows[y1, x0] < height_m) * (16 - right) + (shadows[y1, x1] < height_m) * right
    return int(upper * (16 - low) + lower * low)
