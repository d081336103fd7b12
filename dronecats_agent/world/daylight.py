"""Where the sun stands and what colours the light has, for a weather and an episode's conditions.

The sun follows its path on the day of an equinox: it rises in the east at 6, stands in the south at
12, and sets in the west at 18. Colours are blue, green, red.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.conditions import Conditions
from ..core.geometry import Vec3, add, scaled, subtract
from .assets.textures import WEATHER

LATITUDE_DEG = 47.641468  # AirSim's default, so that an hour has the same sun in both simulators
FOG_DEPTH_M = 60.0  # the sky is seen through a layer of fog as thick as this

_LOWEST_SUN_DEG = 5.0  # at the horizon, shadows would have no end
_WHITE_ABOVE_DEG = 32.0  # a lower sun is warmer and dimmer
# Surfaces are lit as if the sun were at least this high, or shadows on the ground would not show.
_LOWEST_LIGHT_DEG = 24.0
_FAINTEST_SHARE = 0.02  # of a colour that can still be seen, as in Koschmieder's visual range

_SOUTH_WEST = np.array([-0.5, -0.38, -0.78])
_north, _east, _down = (_SOUTH_WEST / np.linalg.norm(_SOUTH_WEST)).tolist()
USUAL_TO_SUN: Vec3 = (_north, _east, _down)


class _Colours(NamedTuple):
    """The colours that depend on the sun's height."""

    skylight: Vec3
    sunlight: Vec3
    zenith: Vec3
    horizon: Vec3
    cloud: Vec3  # as a share of white
    glow: Vec3  # of the sky round the sun


# The sky's light is cool and the sun's warm.
_HIGH_SUN = _Colours(
    skylight=(0.73, 0.70, 0.68),
    sunlight=(0.43, 0.47, 0.50),
    zenith=WEATHER["clear"].zenith,
    horizon=WEATHER["clear"].horizon,
    cloud=(1.0, 1.0, 1.0),
    glow=(250.0, 250.0, 250.0),
)
# Any warmer, and a purple thing in the sun would look magenta.
_LOW_SUN = _Colours(
    skylight=(0.72, 0.70, 0.72),
    sunlight=(0.27, 0.38, 0.45),
    zenith=(168.0, 108.0, 68.0),
    horizon=(166.0, 192.0, 228.0),
    cloud=(0.76, 0.81, 0.96),
    glow=(135.0, 205.0, 255.0),
)


class Daylight(NamedTuple):
    """All that the renderer needs to know of the sun, the sky and the air."""

    to_sun: Vec3  # which casts the shadows
    to_light: Vec3  # which lights the surfaces
    # Level surfaces get this much less skylight than upright ones. A low sun dims the ground in
    # this way, and leaves the shaded side of a thing bright enough for its colour to be named.
    level_dimming: float
    sunshine: float  # the share of the sun's light that clouds and fog let through
    skylight: Vec3
    sunlight: Vec3
    zenith: Vec3
    horizon: Vec3  # also the colour of the haze and the fog
    cloud: Vec3
    glow: Vec3
    cloud_cover: float
    haze_m: float
    fog_m: float  # infinite without fog
    seed: int | None

    @property
    def sight_m(self) -> float:
        """The distance beyond which fog leaves too little of a thing for it to be seen."""
        return -math.log2(_FAINTEST_SHARE) * self.fog_m


def daylight(weather: str, conditions: Conditions) -> Daylight:
    """Return the light in this weather, at the hour and in the fog that the conditions give."""
    return _daylight(weather, conditions.hour, conditions.fog_m or math.inf, conditions.seed)


@lru_cache(maxsize=256)
def _daylight(weather: str, hour: float | None, fog_m: float, seed: int | None) -> Daylight:
    usual = WEATHER[weather]
    to_sun = to_light = USUAL_TO_SUN
    lowness = 0.0
    if hour is not None:
        azimuth_deg, elevation_deg = _sun_deg(hour)
        to_sun = _towards(azimuth_deg, max(elevation_deg, _LOWEST_SUN_DEG))
        to_light = _towards(azimuth_deg, max(elevation_deg, _LOWEST_LIGHT_DEG))
        lowness = min(max((_WHITE_ABOVE_DEG - elevation_deg) / 26, 0.0), 1.1)
    colours = _Colours(*(_mixed(*pair, lowness) for pair in zip(_HIGH_SUN, _LOW_SUN, strict=True)))
    zenith, horizon, cloud = colours.zenith, colours.horizon, colours.cloud
    if weather != "clear":  # an overcast sky only dims, and takes a little of the sun's colour
        cloud = _mixed((1.0, 1.0, 1.0), (0.72, 0.75, 0.81), lowness)
        zenith, horizon = _filtered(usual.zenith, cloud), _filtered(usual.horizon, cloud)
    through_fog = 0.5 ** (FOG_DEPTH_M / fog_m)
    grey = 0.97 * sum(horizon) / 3
    return Daylight(
        to_sun,
        to_light,
        0.13 + 0.22 * lowness,
        usual.sunlight * through_fog**0.7,
        colours.skylight,
        colours.sunlight,
        zenith,
        _mixed(horizon, (grey, grey, grey), 0.8 * (1 - through_fog**3)),
        scaled(cloud, 195 + 57 * usual.sunlight),
        colours.glow,
        usual.cloud_cover,
        usual.haze_m,
        fog_m,
        seed,
    )


def _sun_deg(hour: float) -> tuple[float, float]:
    """Return the sun's azimuth from the north, and its elevation, at an hour of solar time."""
    past_noon, latitude = math.radians(15 * (hour - 12)), math.radians(LATITUDE_DEG)
    north, east = -math.sin(latitude) * math.cos(past_noon), -math.sin(past_noon)
    up = math.cos(latitude) * math.cos(past_noon)
    return math.degrees(math.atan2(east, north)), math.degrees(math.asin(up))


def _towards(azimuth_deg: float, elevation_deg: float) -> Vec3:
    azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
    level = math.cos(elevation)
    return (level * math.cos(azimuth), level * math.sin(azimuth), -math.sin(elevation))


def _mixed(first: Vec3, second: Vec3, share: float) -> Vec3:
    return add(first, scaled(subtract(second, first), share))


def _filtered(colour: Vec3, shares: Vec3) -> Vec3:
    return (colour[0] * shares[0], colour[1] * shares[1], colour[2] * shares[2])
