"""Reading textures inside the kernels, for eight points at once."""

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import Floats
from ..assets.textures import Words
from ..kernel import corner, dot, helper, scaled
from .simd import Lanes, bits, convert, floor, gather

# The textures of the user's models: each triangle's picture and mask (-1 for none), its texture
# coordinates, and the two arrays of an atlas. numba takes a plain tuple faster than a named one.
Skins = tuple[NDArray[np.int32], Floats, Words, NDArray[np.int64]]
PICTURE, MASK = 0, 1


@helper
def texel(u: Lanes, log_size: int) -> Lanes:
    """Return a texture coordinate in texels from the first centre, with eight fractional bits."""
    return convert((u - floor(u)) * (256 << log_size), np.int32) - 128


@helper
def tiled(x: Lanes, y: Lanes, log_w: int) -> Lanes:
    """Return the index at which a texel is stored, since four rows are interleaved."""
    return (y & -4) << log_w | x << 2 | y & 3


@helper
def bilinear(texels: Words, offset: int, log_w: int, log_h: int, s: Lanes, t: Lanes) -> Lanes:
    """Sample a texture with bilinear filtering. One word holds all four neighbouring texels."""
    x, y = s >> 8 & (1 << log_w) - 1, t >> 8 & (1 << log_h) - 1
    four, right, low = gather(texels, offset, tiled(x, y, log_w)), s & 255, t & 255
    two = (four & 0xFF00FF) * (256 - right) + (four >> 8 & 0xFF00FF) * right
    return convert((two & 0xFFFF) * (256 - low) + (two >> 16 & 0xFFFF) * low, np.float32) / 65536


@helper
def corner_uv(uv: Floats, triangle: int) -> tuple[Vec3, Vec3]:
    """Return the u of a triangle's three corners, and their v."""
    us = (uv[triangle, 0, 0], uv[triangle, 1, 0], uv[triangle, 2, 0])
    return us, (uv[triangle, 0, 1], uv[triangle, 1, 1], uv[triangle, 2, 1])


@helper
def has_holes(skins: Skins, triangle: int) -> bool:
    """Return whether a mask cuts holes in a triangle."""
    return bool(skins[0][triangle, MASK] >= 0)


@helper
def is_solid(skins: Skins, triangle: int, weights: Vec3) -> Lanes:
    """Return where a triangle's mask is solid, at points given by the weights of its corners.

    The weights may have any sum. The mask is always read at its full size, so that what a drone
    sees through leaves does not depend on how far away they are.
    """
    indices, uv, texels, levels = skins
    offset, log_w, log_h = corner(levels, indices[triangle, MASK], 0)
    (us, vs), share = corner_uv(uv, triangle), 1 / (weights[0] + weights[1] + weights[2])
    s, t = texel(dot(weights, us) * share, log_w), texel(dot(weights, vs) * share, log_h)
    return bilinear(texels, offset, log_w, log_h, s, t) > 127.5


@helper
def is_solid_at(skins: Skins, triangle: int, weights: Vec3) -> bool:
    """Return whether one point of any triangle is not in a hole."""
    if not has_holes(skins, triangle):
        return True
    return bool(bits(is_solid(skins, triangle, scaled(weights, convert(1, np.float64)))) != 0)
