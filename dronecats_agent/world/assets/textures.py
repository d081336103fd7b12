"""Procedural textures and the sky, and their packing for the shader."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.pictures import Image
from ..cache import cached

Field = Any  # a float array, through more arithmetic than numpy's stubs can follow

Words = NDArray[np.int32]  # four bytes each: a pixel's blue, green and red, or four texels

TILE_GREY = 128  # a tile of this value leaves its material's colour as it is
_SIZE_PX = 512
SKY_SIZE_PX = (2048, 512)  # azimuth; sine of the elevation


class Weather(NamedTuple):
    """The sky's colours in BGR, and the amounts of cloud, sunlight and haze."""

    zenith: tuple[int, int, int]
    horizon: tuple[int, int, int]
    cloud_cover: float
    sunlight: float
    haze_m: float  # half of a colour is lost over this distance


WEATHER = {
    "clear": Weather((214, 132, 66), (240, 222, 200), -0.45, 1.0, 900.0),
    "rain": Weather((150, 142, 136), (190, 186, 180), 0.9, 0.25, 160.0),
}


def noise(seed: int, grain_px: float, stretch: float = 1.0, slope: float = 1.0) -> Field:
    """Return tileable noise with a standard deviation of 1, mostly finer than the grain."""
    across, down = np.fft.rfftfreq(_SIZE_PX)[None] * stretch, np.fft.fftfreq(_SIZE_PX)[:, None]
    gain = (across**2 + down**2 + grain_px**-2) ** (-slope / 2)
    phase = np.random.default_rng(seed).uniform(0, 2 * np.pi, gain.shape)
    gain[0, 0] = 0
    field = np.fft.irfft2((gain * np.exp(1j * phase)).astype(np.complex64))
    return np.asarray(field / field.std(), np.float32)


def _courses(rows: int, columns: int, joint_px: int, offset: float) -> tuple[Field, Field]:
    """Lay out bricks, slabs or shingles. Return the joints, and a random shade for each piece."""
    y, x = np.mgrid[:_SIZE_PX, :_SIZE_PX]
    high, wide = _SIZE_PX // rows, _SIZE_PX // columns
    x = (x + (y // high % 2) * int(offset * wide)) % _SIZE_PX
    shades = np.random.default_rng(rows).normal(size=(rows, columns))[y // high, x // wide]
    joints = (y % high < joint_px) | (x % wide < joint_px)
    return joints.astype(np.float32), shades.astype(np.float32)


def _grass() -> Field:
    return 1 + 0.10 * noise(2, 8) + 0.05 * noise(1, 150, slope=1.3)


def _paving() -> Field:
    joints, shades = _courses(4, 4, 2, 0.0)
    return 1 - 0.3 * joints + 0.025 * shades + 0.025 * noise(6, 40)


def _brick() -> Field:
    joints, shades = _courses(32, 8, 3, 0.5)
    return (0.95 + 0.06 * shades) * (1 - joints) + 1.25 * joints + 0.03 * noise(7, 12)


def _shingles() -> Field:
    joints, shades = _courses(16, 16, 3, 0.5)
    return 1.03 - 0.35 * joints + 0.07 * shades + 0.03 * noise(8, 30)


# Each tile's width in the world, and its brightness around 1.
TILES: dict[str, tuple[float, Callable[[], Field]]] = {
    "grass": (9.0, _grass),
    "asphalt": (7.0, lambda: 1 + 0.05 * noise(4, 4) + 0.035 * noise(5, 200, slope=1.3)),
    "paving": (5.0, _paving),
    "brick": (3.2, _brick),
    "shingles": (4.5, _shingles),
    "leaves": (6.0, lambda: 1 + 0.2 * noise(9, 26, slope=2.2)),
    "wood": (1.6, lambda: 1 + 0.09 * noise(10, 16, stretch=9)),
    "plaster": (6.0, lambda: 1 + 0.022 * noise(11, 90)),
}


class Texture(NamedTuple):
    """A picture with its mipmap levels, stored as the shader reads it."""

    texels: Words  # each mip level in turn, and in it each plane: grey, or B, G, R
    levels: NDArray[np.int64]  # for each: offset, log2 of the width, log2 of the height


class Atlas(NamedTuple):
    """Several textures in one array."""

    texels: Words
    levels: NDArray[np.int64]  # texture, level, as in `Texture`


LEVELS = 12


def _tiled(words: Words) -> Words:
    """Interleave each four rows, so that one line of the processor's cache holds a square."""
    return np.ascontiguousarray(words.reshape(-1, 4, words.shape[-1]).swapaxes(1, 2))


def texture(image: Image) -> Texture:
    """Build a picture's mipmaps, stretched to powers of two so that a bit mask wraps them."""
    log_h, log_w = np.clip(np.ceil(np.log2(image.shape[:2])), 2, LEVELS - 1).astype(int).tolist()
    level: Field = image
    texels, levels, offset = [], [], 0
    for _ in range(LEVELS):
        level = cv2.resize(level, (1 << log_w, 1 << log_h), interpolation=cv2.INTER_AREA)
        planes = np.moveaxis(np.atleast_3d(level), 2, 0).astype(np.int32)
        # A word is a texel and its neighbours to the right, below, and below right.
        pairs = planes | np.roll(planes, -1, axis=2) << 8
        texels.append(_tiled(pairs | np.roll(pairs, -1, axis=1) << 16).ravel())
        levels.append((offset, log_w, log_h))
        offset += texels[-1].size
        log_w, log_h = max(log_w - 1, 0), max(log_h - 1, 2)
    return Texture(np.concatenate(texels), np.array(levels))


def atlas(textures: Sequence[Texture]) -> Atlas:
    """Join textures into one array, in this order."""
    levels = np.stack([each.levels for each in textures])
    levels[1:, :, 0] += np.cumsum([each.texels.size for each in textures])[:-1, None]
    return Atlas(np.concatenate([each.texels for each in textures]), levels)


@cached
def tiles() -> list[Texture]:
    """Return the grey, repeating textures of `TILES`, in its order."""
    fields = (make() for _, make in TILES.values())
    return [texture(np.clip(field * TILE_GREY, 0, 255).astype(np.uint8)) for field in fields]


def sky_scale(focal_px: float) -> float:
    """Return the power of two by which `SKY_SIZE_PX` is multiplied for this focal length."""
    octaves = math.ceil(math.log2(2 * math.pi * focal_px / SKY_SIZE_PX[0]))
    return 2.0 ** min(max(octaves, -3), 1)


@cached
def sky(weather: Weather, focal_px: float) -> Words:
    """Return a panorama with clouds and distant hills, which show a pilot that it has turned.

    Its width is a power of two, with about one texel for each pixel at this focal length.
    """
    width_px, height_px = SKY_SIZE_PX
    rise = ((np.arange(height_px, dtype=np.float32) + 0.5) / height_px)[:, None]
    azimuth = np.linspace(0, 2 * np.pi, width_px, endpoint=False, dtype=np.float32)[None]
    horizon = np.array(weather.horizon, np.float32)

    def blend(under: Field, colour: Field, share: Field) -> Field:
        return under + (colour - under) * share[..., None]

    image = blend(horizon, np.array(weather.zenith, np.float32), 1 - np.exp(-3.2 * rise))
    reach = 75 * np.sqrt(1 - rise**2) / (rise + 0.12)  # to a level sheet of cloud
    sheet = reach * np.cos(azimuth), reach * np.sin(azimuth)
    density = cv2.remap(noise(12, 110, slope=2.0), *sheet, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
    depth = np.asarray(density + weather.cloud_cover, np.float32)
    white = 195 + 57 * weather.sunlight - 13 * np.clip(depth - 0.6, 0, 3)
    cover = np.clip(depth, 0, 1) * np.clip(rise * 9, 0, 0.92)
    image = blend(image, white[..., None], cover)
    for row, (height, nearness) in enumerate(((0.03, 0.22), (0.013, 0.42))):
        ridge = cv2.resize(noise(13, 90, slope=2.0 - 0.4 * row)[row * 200, None], (width_px, 1))
        hill = np.clip((height * (1 + 0.33 * ridge) - rise) * height_px + 0.5, 0, 1)
        share = nearness * min(1.0, weather.haze_m / 600)
        colour = horizon + (np.array([80, 95, 50], np.float32) - horizon) * share
        image = blend(image, colour, np.asarray(hill, np.float32))
    scale = sky_scale(focal_px)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    pixels = np.clip(image, 0, 255).astype(np.uint8)
    resized = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=interpolation)
    return _tiled(cv2.cvtColor(resized, cv2.COLOR_BGR2BGRA).view(np.int32)[..., 0])
