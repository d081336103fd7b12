"""From the options of `serve` to a stand-in."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...core.camera import Camera
from ...core.errors import InputError, missing_extra
from ...vehicles.real.address import TELLO_COMMAND_PORT
from ...vehicles.real.settings import TELLO_DEFAULTS, load_settings
from .airframe import Airframe, PlannedFault
from .firmware import ArduCopter, Firmware, Px4

if TYPE_CHECKING:
    from .stand_in import StandIn

FIRMWARES: dict[str, type[Firmware]] = {"px4": Px4, "ardupilot": ArduCopter}
_MAVLINK_PORT = 14600  # not one of those that ground stations and real autopilots use
_MAVLINK_CAMERA = Camera(640, 360, 70.0, mount_m=(0.0, 0.0, 0.0))


def make_stand_in(
    kind: str,
    map_name: str,
    port: int | None,
    loss: float,
    fault: PlannedFault | None,
    report: Callable[[str], None],
) -> StandIn:
    """Return a `tello`, or else a multicopter with one of the `FIRMWARES`."""
    if kind == "tello" and fault and fault.kind == "takeover":
        raise InputError("a Tello has no remote control that could take over")
    try:
        if kind == "tello":
            from .tello import TelloStandIn

            camera = load_settings(TELLO_DEFAULTS, None, None).mounted_camera
            port = TELLO_COMMAND_PORT if port is None else port
            return TelloStandIn(Airframe(map_name, camera, fault), port, loss, report)
        from .mavlink import MavlinkStandIn
    except ModuleNotFoundError:
        raise missing_extra("a stand-in", "vehicles") from None
    airframe = Airframe(map_name, _MAVLINK_CAMERA, fault)
    port = _MAVLINK_PORT if port is None else port
    return MavlinkStandIn(airframe, port, loss, report, FIRMWARES[kind])
