"""From the values of `--sim` to vehicles. Making one does not yet connect to anything."""

from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from .. import user_code
from ..core.camera import PAPER_CAMERA, Camera
from ..core.errors import InputError
from ..core.vehicle import Vehicle
from .checked import CheckedVehicle
from .config import SimulatorConfig, VehicleFactory

if TYPE_CHECKING:
    from .airsim.simulator import AirSimSimulator


def make_vehicle(config: SimulatorConfig, camera: Camera = PAPER_CAMERA) -> Vehicle:
    """Return the one vehicle that a configuration names."""
    if len(config.sim) > 1:
        raise InputError("give --sim once here")
    if config.simulator_kind == "airsim":
        return airsims(config, camera)[0]
    if config.embedded:
        from .embedded import EmbeddedSimulator  # importing numba is slow

        return EmbeddedSimulator(camera)
    return _own_vehicle(config.sim[0], camera)


def airsims(config: SimulatorConfig, camera: Camera = PAPER_CAMERA) -> list[AirSimSimulator]:
    """Return a client for each AirSim that a configuration names."""
    instances = [_airsim(str(url), config, camera) for url in config.sim]
    if len({instance.address for instance in instances}) < len(instances):
        raise InputError("--sim names the same AirSim twice")
    return instances


def _airsim(url: str, config: SimulatorConfig, camera: Camera) -> AirSimSimulator:
    from .airsim.rpc import DEFAULT_PORT, Address
    from .airsim.scenery import Textures
    from .airsim.simulator import AirSimSimulator

    try:
        parts = urlsplit(url)
        if parts.scheme != "airsim" or not parts.hostname or parts.path.strip("/") or parts.query:
            raise ValueError
        address = Address(parts.hostname, parts.port or DEFAULT_PORT)
    except ValueError:
        raise InputError(
            f"--sim takes embedded, airsim://HOST:PORT or module:attr, not {url!r}"
        ) from None
    if config.textures_as and not config.textures:
        raise InputError("--textures-as needs --textures, the same folder's path on this machine")
    textures = Textures(config.textures, config.textures_as)
    return AirSimSimulator(address, textures, config.sim_timeout_s, camera)


def _own_vehicle(given: str | VehicleFactory, camera: Camera) -> Vehicle:
    factory, name = user_code.load(given, "--sim"), user_code.name_of(given)
    try:
        vehicle: Vehicle = factory(camera)
    except Exception as error:  # this runs the user's code
        raise InputError(
            f"--sim {name} was called with the camera, and raised {type(error).__name__}: {error}"
        ) from error
    if lacking := missing_methods(vehicle, Vehicle):
        raise InputError(f"--sim {name} is not a Vehicle: it lacks {', '.join(lacking)}")
    return cast(Vehicle, CheckedVehicle(vehicle, name, camera))


def missing_methods(thing: object, protocol: type) -> list[str]:
    """Return the methods of a protocol that an object lacks."""
    return [name for name in dir(protocol) if not (name.startswith("_") or hasattr(thing, name))]
