"""The options that name a real drone.

They are kept out of `FlyConfig`, so that no sweep, resumed run or Python keyword can reach one.
"""

from ..core.errors import InputError
from ..flight.config import FlyConfig
from ..vehicles.config import RealDroneConfig
from .config_options import Given


class FlyAndDroneOptions(RealDroneConfig, FlyConfig):
    """All the options that `fly` offers. It is never built."""


def names_a_drone(options: Given) -> bool:
    """Return whether any of the given options is about a real drone."""
    return bool(options.keys() & RealDroneConfig.options())


def split_drone_options(options: Given) -> tuple[RealDroneConfig, Given]:
    """Return the real drone's configuration, and the other options."""
    if "vehicle" not in options:
        raise InputError("--yes, --video and --vehicle-file need --vehicle")
    own = {name: options[name] for name in options.keys() & RealDroneConfig.options()}
    return RealDroneConfig.checked(own), {k: v for k, v in options.items() if k not in own}
