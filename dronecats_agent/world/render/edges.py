"""Anti-aliasing: smoothing the steps at the edges of triangles, without a larger frame."""

import numpy as np

from ..assets.textures import Words
from ..kernel import Singles, corner, helper
from ..scene import SPECK
from .facets import SIDES, Rays, SceneArrays, TriangleCache, slot_of
from .raster import SKY, Ids
from .simd import LANES, Lanes, bits, first_bit, load, maximum

_CONTRAST = 24  # summed over the channels; a fainter edge is not worth smoothing
_SPECK_SHARE = 24  # of 256, which a speck and its neighbour take from each other


@helper
def smooth_row(
    pixels: Words,
    ids: Ids,
    nearness: Singles,
    y: int,
    cache: TriangleCache,
    rays: Rays,
    scene: SceneArrays,
) -> None:
    """Blend each pixel with those beside and below it, by where the nearer triangle really ends.

    `pixels` and `ids` hold only this row and the next.
    """
    width = ids.shape[1]
    for first in range(0, width, LANES):
        beside, below = _steps(pixels, ids, first, 1), _steps(pixels, ids, first, width)
        if first + LANES == width:  # the last has no neighbour beside it
            beside &= (1 << LANES - 1) - 1
        pairs = beside | below << LANES
        while pairs:
            k, pairs = first_bit(pairs), pairs & pairs - 1
            x, down = first + (k & LANES - 1), int(k >= LANES)
            # p is the nearer; q lies `way` pixels from it.
            flip = int(nearness[y + down, x + 1 - down] > nearness[y, x])
            px, py, way = x + flip * (1 - down), flip * down, 1 - 2 * flip
            if ids[py, px] & SPECK:  # where it ends is not worth finding out
                p, q = pixels[0, x], pixels[down, x + 1 - down]
                pixels[0, x] = _blend(p, q, _SPECK_SHARE)
                pixels[down, x + 1 - down] = _blend(q, p, _SPECK_SHARE)
                continue
            for _ in range(2):
                qx, qy = px + way * (1 - down), py + way * down
                slot = slot_of(cache, ids[py, px], rays, scene)
                reach = _reach(cache.vectors, slot, px, y + py, qx - px, qy - py)
                if reach <= 1 or ids[qy, qx] == SKY:
                    break
                px, py, way = qx, qy, -way  # the other lies on it, as a line on a road
            if 0 <= reach <= 1:
                p, q, share = pixels[py, px], pixels[qy, qx], int((reach - 0.5) * 256)
                pixels[py, px] = _blend(p, q, max(-share, 0))
                pixels[qy, qx] = _blend(q, p, max(share, 0))


@helper
def _steps(pixels: Words, ids: Ids, x: int, step: int) -> int:
    """Return a bit for each of eight pairs of pixels that differ in both triangle and colour."""
    others = bits(load(ids, x) != load(ids, x + step))
    if not others:
        return 0
    a, b = load(pixels, x), load(pixels, x + step)
    contrast = _gap(a, b) + _gap(a >> 8, b >> 8) + _gap(a >> 16, b >> 16)
    return int(others & bits(contrast >= _CONTRAST))


@helper
def _gap(a: Lanes, b: Lanes) -> Lanes:
    """Return the absolute difference between the lowest bytes of two words."""
    return maximum((a & 255) - (b & 255), (b & 255) - (a & 255))


@helper
def _reach(cache: Singles, slot: int, x: int, y: int, dx: int, dy: int) -> float:
    """Return where a triangle ends, as a share of the way from a pixel to its neighbour.

    The share is over 1 if the triangle covers the neighbour too. It is negative if that edge is
    better smoothed along the other axis.
    """
    reach, square = np.float32(2), True
    for k in range(3):
        rest, across, down = corner(cache, slot, SIDES + k)
        here = across * np.float32(x) + down * np.float32(y) + rest
        falls = -(across * np.float32(dx) + down * np.float32(dy))
        ends = (here >= 0) & (here < falls) & (here / falls < reach)
        reach = here / falls if ends else reach
        square = (square & ~ends) | (ends & ((abs(across) >= abs(down)) == (dy == 0)))
    return float(reach) if square else -1.0


@helper
def _blend(a: int, b: int, share: int) -> int:
    """Blend two packed BGR colours. A `share` of 0 gives `a`, and one of 256 gives `b`."""
    blue_red = ((a & 0xFF00FF) * (256 - share) + (b & 0xFF00FF) * share) >> 8 & 0xFF00FF
    return blue_red | ((a & 0xFF00) * (256 - share) + (b & 0xFF00) * share) >> 8 & 0xFF00
