"""The sky for an hour, a fog and a seed.

A suite has many of these, so each must be quick to paint. What is smooth is painted small and then
enlarged, and a seed shifts and mixes patterns that are made only once. The sky of an episode with
no such conditions is `textures.sky`, whose pixels published scores depend on.
"""

import math
import random
from functools import lru_cache

import cv2
import numpy as np

from ...core.geometry import Vec3
from ...core.pictures import Image
from ..cache import cached
from ..daylight import FOG_DEPTH_M, Daylight
from . import textures
from .textures import Field, Words

_GLOW_SIZE_PX, _CLOUD_SIZE_PX = (512, 128), (1024, 384)  # azimuth; sine of the elevation
_FINER = 2  # the patterns are enlarged by this, so that linear sampling leaves no facets
# For the far and the near hills: the sine of their elevation, their darkness, and their distance.
_HILLS = ((0.03, 0.22, 1600.0), (0.013, 0.42, 800.0))
_HILL_COLOUR = np.array([80, 95, 50], np.float32)


@lru_cache(maxsize=4)  # of up to 16 MB each
def sky(light: Daylight, focal_px: float) -> Words:
    """Return a panorama in the same form as `textures.sky` gives."""
    scale = textures.sky_scale(focal_px)
    width_px, height_px = (round(side * scale) for side in textures.SKY_SIZE_PX)
    # Unlike numpy's generators, `random()` is promised to stay the same in later releases.
    chance = None if light.seed is None else random.Random(light.seed)
    shrinks = width_px < _CLOUD_SIZE_PX[0]
    image: Field = cv2.resize(
        _clouded(light, chance),
        (width_px, height_px),
        interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR,
    )
    _add_hills(image, light, chance)
    # The rows are interleaved in fours, as for every texture. OpenCV does it faster than numpy.
    words = image.view(np.int32)[..., 0]
    tiled: Field = cv2.merge([words[row::4] for row in range(4)])
    return np.asarray(tiled, np.int32)


def _directions(size_px: tuple[int, int]) -> tuple[Field, Field, Field]:
    """Return the north, east and upward parts of the direction of each texel of a panorama."""
    width_px, height_px = size_px
    rise = ((np.arange(height_px, dtype=np.float32) + 0.5) / height_px)[:, None]
    azimuth = (np.arange(width_px, dtype=np.float32) + 0.5) * (2 * math.pi / width_px)
    level = np.sqrt(1 - rise**2)
    return level * np.cos(azimuth), level * np.sin(azimuth), rise


@cached
def _cloud_sheet() -> tuple[Field, Field, Field]:
    """Return where each texel's ray meets a level sheet of cloud, and the sine of its elevation."""
    north, east, rise = _directions(_CLOUD_SIZE_PX)
    reach = 75 * _FINER / (rise + 0.12)
    return north * reach, east * reach, rise


@cached
def _cloud_pattern(number: int) -> Field:
    pattern = np.pad(textures.noise(number, 110, slope=2.0), 2, "wrap")
    finer = cv2.resize(pattern, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_CUBIC)
    return finer[2 * _FINER : -2 * _FINER, 2 * _FINER : -2 * _FINER].copy()


@cached
def _ridges(row: int) -> Field:
    return textures.noise(13, 90, slope=2.0 - 0.4 * row)


def _cloud_depth(cloud_cover: float, chance: random.Random | None) -> Field:
    """Return how thick the cloud is at each texel. The sky is open where that is below zero."""
    north, east, _ = _cloud_sheet()

    def sampled(number: int, north: Field, east: Field) -> Field:
        pattern = _cloud_pattern(number)
        return cv2.remap(pattern, north, east, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)

    if chance is None:
        return sampled(12, north, east) + cloud_cover
    turn = 2 * math.pi * chance.random()
    size, stretch = 0.6 + 0.6 * chance.random(), 0.55 + 0.45 * chance.random()
    along = cv2.addWeighted(north, math.cos(turn), east, math.sin(turn), 0) * (size * stretch)
    across = cv2.addWeighted(north, -math.sin(turn), east, math.cos(turn), 0) * size
    along += 512 * _FINER * chance.random()
    across += 512 * _FINER * chance.random()
    depth = sampled(12 + int(3 * chance.random()), along, across)
    return depth + (cloud_cover + 1.9 * (chance.random() - 0.5))


def _clouded(light: Daylight, chance: random.Random | None) -> Image:
    """Return the sky with its clouds, as seen through the fog. It has a fourth, unused channel."""
    rise = _cloud_sheet()[2]
    depth = _cloud_depth(light.cloud_cover, chance)
    through_fog = _through_fog(light, rise)
    cover = np.clip(depth, 0, 1) * np.clip(rise * 9, 0, 0.92)
    shade = np.clip(depth - 0.6, 0, 3) * (13 * through_fog)
    planes = []
    for open_sky, cloud in zip(*_open_sky_and_cloud(light), strict=True):
        plane = cv2.resize(open_sky, _CLOUD_SIZE_PX)
        plane += (cv2.resize(cloud, _CLOUD_SIZE_PX) - shade - plane) * cover
        planes.append(cv2.convertScaleAbs(plane))
    return np.asarray(cv2.merge([*planes, planes[0]]), np.uint8)


def _through_fog(light: Daylight, rise: Field) -> Field:
    """Return the share of the sky's colour that comes through the fog, at each elevation."""
    return 0.5 ** np.minimum(FOG_DEPTH_M / light.fog_m / rise, 20)


def _open_sky_and_cloud(light: Daylight) -> tuple[Field, Field]:
    """Return the colour planes of a cloudless sky and of a wholly clouded one, with the sun."""
    north, east, rise = _directions(_GLOW_SIZE_PX)
    sun_north, sun_east, sun_down = light.to_sun
    # One less the cosine of the angle from the sun.
    away = np.maximum(1 - (north * sun_north + east * sun_east - rise * sun_down), 0)
    strength = 0.35 + 0.55 * (1 + sun_down) ** 2  # the glow round a low sun is the brighter
    glow = light.sunshine * strength / (1 + 9 * away) ** 2
    disc = light.sunshine**2 / (1 + (900 * away) ** 2)
    horizon, through_fog = _planes(light.horizon), _through_fog(light, rise)

    def lit(colour: Field, disc_share: float) -> Field:
        colour = colour + (_planes(light.glow) - colour) * glow
        colour += (255 - colour) * (disc_share * disc)
        return horizon + (colour - horizon) * through_fog

    gradient = horizon + (_planes(light.zenith) - horizon) * (1 - np.exp(-3.2 * rise))
    return lit(gradient, 1.0), lit(_planes(light.cloud), 0.5)


def _planes(colour: Vec3) -> Field:
    return np.array(colour, np.float32)[:, None, None]


def _add_hills(image: Image, light: Daylight, chance: random.Random | None) -> None:
    """Paint two ranges of hills into the first rows of a panorama, which are at the horizon."""
    height_px, width_px = image.shape[:2]
    horizon = np.array(light.horizon, np.float32)
    for row, (height, darkness, distance_m) in enumerate(_HILLS):
        ridge = _ridges(row)[row * 200]
        if chance:
            ridge = np.roll(_ridges(row)[int(512 * chance.random())], int(512 * chance.random()))
            height *= 0.6 + 0.9 * chance.random()
        places = np.arange(width_px) * (len(ridge) / width_px)
        ridge = np.interp(places, np.arange(len(ridge)), ridge, period=len(ridge))
        top_px = (height * height_px * (1 + 0.33 * ridge)).astype(np.float32)
        band = image[: max(math.ceil(top_px.max()), 1)]
        hill = np.clip(top_px - np.arange(len(band), dtype=np.float32)[:, None], 0, 1)
        share = darkness * min(1.0, light.haze_m / 600) * 0.5 ** (distance_m / light.fog_m)
        colour = np.rint([*(horizon + (_HILL_COLOUR - horizon) * share), 0]).astype(np.uint8)
        plain = np.tile(colour, (*hill.shape, 1))
        band[:] = cv2.blendLinear(plain, band, hill, 1 - hill)
