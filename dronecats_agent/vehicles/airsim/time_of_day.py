"""Putting AirSim's sun where an episode's hour has it.

AirSim takes a date and a time, reads them in its own machine's time zone, and computes the sun for
the `OriginGeopoint` of its settings. No call tells that zone, so settings.json has to.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from ...world.daylight import LATITUDE_DEG
from .rpc import Connection
from .settings import UTC_OFFSET_KEY, Settings

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
# Midnight by the sun at Greenwich on the day of an equinox, in UTC.
EQUINOX = datetime(2025, 3, 20, 0, 7, 30)
DEG_PER_HOUR = 15.0
_LATITUDE_TOLERANCE_DEG = 2.0
# The usual names of a BP_Sky_Sphere. AirSim looks for that class, but no call tells an actor's.
_SKY_SPHERE = re.compile(r"sky_?sphere", re.IGNORECASE)


def why_no_hours(settings: Settings, actors: Iterable[str]) -> str | None:
    """Return why a server's sun cannot be set to an hour, or None if it can."""
    if not any(map(_SKY_SPHERE.search, actors)):
        return "the map has no actor named like SkySphere, without which AirSim leaves the sun"
    if settings.utc_offset_h is None:
        return (
            f'settings.json lacks "{UTC_OFFSET_KEY}", the hours by which standard time on '
            "AirSim's machine is ahead of UTC"
        )
    if abs(settings.origin_geopoint.latitude - LATITUDE_DEG) > _LATITUDE_TOLERANCE_DEG:
        return f"the Latitude of OriginGeopoint in settings.json is not near {LATITUDE_DEG:.1f}"
    return None


def set_hour(rpc: Connection, settings: Settings, hour: float) -> None:
    """Move the sun to an hour of solar time, and hold it there. It moves at the next frame."""
    assert settings.utc_offset_h is not None
    local_h = hour - settings.origin_geopoint.longitude / DEG_PER_HOUR + settings.utc_offset_h
    start = (EQUINOX + timedelta(hours=local_h)).strftime(TIME_FORMAT)
    # Without daylight saving time, on a clock that stands still and is read once a second.
    rpc.call("simSetTimeOfDay", True, start, False, 0.0, 1.0, True)


def restore(rpc: Connection, settings: Settings) -> None:
    """Give the sun the time of day that settings.json asks for, or else the map's own place."""
    own = settings.time_of_day
    rpc.call(
        "simSetTimeOfDay",
        own.enabled,
        own.start_date_time,
        own.start_date_time_dst,
        own.celestial_clock_speed,
        own.update_interval_secs,
        own.move_sun,
    )
