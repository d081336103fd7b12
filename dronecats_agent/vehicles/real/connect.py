"""From the options to a real drone. Making one sends nothing yet."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...core.errors import InputError, missing_extra
from ..config import RealDroneConfig
from .address import MavlinkAddress, TelloAddress, parse_vehicle, parse_video
from .journal import Journal
from .settings import MAVLINK_DEFAULTS, TELLO_DEFAULTS, DroneSettings, load_settings

if TYPE_CHECKING:
    from .drone import RealDrone


def make_real_drone(
    config: RealDroneConfig, camera: str | None, show: Callable[[str], None]
) -> RealDrone:
    """Return the drone that `--vehicle` names. `show` prints a line for the user."""
    address = parse_vehicle(config.vehicle)
    try:
        if isinstance(address, TelloAddress):
            if config.video:
                raise InputError("a Tello sends its own video, so leave out --video")
            return _tello(address, load_settings(TELLO_DEFAULTS, config.vehicle_file, camera), show)
        if not config.video:
            raise InputError("MAVLink carries no picture, so give --video")
        settings = load_settings(MAVLINK_DEFAULTS, config.vehicle_file, camera)
        return _multicopter(address, parse_video(config.video), settings, show)
    except ModuleNotFoundError:
        raise missing_extra("--vehicle", "vehicles") from None


def _tello(
    address: TelloAddress, settings: DroneSettings, show: Callable[[str], None]
) -> RealDrone:
    from .drone import RealDrone
    from .tello import Tello
    from .video import Video, h264_source

    journal = Journal(show)
    tello = Tello(address, settings, journal.note)
    video = Video(h264_source(tello.link.video_chunks), settings.camera.size_px)
    return RealDrone(tello, video, settings, journal)


def _multicopter(
    address: MavlinkAddress, where: str | int, settings: DroneSettings, show: Callable[[str], None]
) -> RealDrone:
    from .drone import RealDrone
    from .mavlink import Multicopter
    from .video import Video, local_camera_source, rtsp_source

    journal = Journal(show)
    source = local_camera_source(where) if isinstance(where, int) else rtsp_source(where)
    video = Video(source, settings.camera.size_px)
    return RealDrone(Multicopter(address, settings, journal.note), video, settings, journal)
