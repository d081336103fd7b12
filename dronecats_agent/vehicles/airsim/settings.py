"""AirSim's settings.json: the parts that we read, and the file that we ask for."""

import json
import math
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal

from ...core.camera import PAPER_CAMERA, Camera
from ...files import reading
from ...world.daylight import LATITUDE_DEG
from . import wire
from .dialects import Dialect
from .rpc import Connection

FLEET = ("Drone1", "Drone2", "Drone3", "Drone4")
LEVELS_KEY = "DronecatsLevels"
UTC_OFFSET_KEY = "DronecatsUtcOffsetHours"
FOV_TOLERANCE_DEG = 0.1
_LEAST_DEPTH_WIDTH_PX = 256  # AirSim's default


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class Capture(_Section):
    """The settings for one kind of image of one camera. The defaults are AirSim's."""

    image_type: int = wire.SCENE_IMAGE
    width: int = 256
    height: int = 144
    fov_deg: Annotated[float, Field(alias="FOV_Degrees")] = 90.0


class _Camera(_Section):
    capture_settings: list[Capture] = []


class VehicleSettings(_Section):
    """The type, the cameras and the sensors of one vehicle."""

    vehicle_type: str = "SimpleFlight"
    cameras: dict[str, _Camera] = {}
    sensors: dict[str, dict[str, Any]] = {}


class Levels(_Section):
    """The names of our maps. Only `dronecats serve` reports them and can load them."""

    home: str
    loaded: str
    all: list[str]


class _GeoPoint(_Section):
    latitude: float = LATITUDE_DEG
    longitude: Annotated[float, Field(ge=-360, le=360)] = -122.140165


class _TimeOfDay(_Section):
    enabled: bool = False
    start_date_time: str = ""
    start_date_time_dst: bool = False
    celestial_clock_speed: float = 1.0
    update_interval_secs: float = 60.0
    move_sun: bool = True


class Settings(_Section):
    """The parts of a settings.json that we read."""

    clock_type: str = ""
    clock_speed: Annotated[float, Field(gt=0)] = 1.0
    camera_defaults: _Camera = _Camera()
    vehicles: dict[str, VehicleSettings] = {}
    levels: Annotated[Levels | None, Field(alias=LEVELS_KEY)] = None
    origin_geopoint: _GeoPoint = _GeoPoint()
    time_of_day: _TimeOfDay = _TimeOfDay()
    # Ours, which AirSim ignores: how far standard time on its machine is ahead of UTC.
    utc_offset_h: Annotated[float | None, Field(alias=UTC_OFFSET_KEY, ge=-12, le=14)] = None

    @property
    def clock_runs_when_paused(self) -> bool:
        """Whether the clock is a ScalableClock, which is the default if any vehicle is a PX4."""
        if self.clock_type:
            return self.clock_type == "ScalableClock"
        return any(each.vehicle_type.lower() == "px4multirotor" for each in self.vehicles.values())

    def vehicle(self, name: str) -> VehicleSettings:
        """Return a vehicle's settings, or the defaults if it is not declared."""
        return self.vehicles.get(name, VehicleSettings())

    def capture(self, vehicle: str, camera: str, image_type: int) -> Capture:
        """Return the settings for one kind of image of a vehicle's camera.

        If the camera has its own entry for that kind, it replaces the whole default entry.
        """
        own = self.vehicle(vehicle).cameras.get(camera, _Camera())
        entries = [*self.camera_defaults.capture_settings, *own.capture_settings]
        by_type = {entry.image_type: entry for entry in entries}
        return by_type.get(image_type, Capture())


def parse_settings(text: str, source: object) -> Settings:
    """Read a settings.json. Like AirSim, ignore whatever follows the first JSON value."""
    with reading(source):
        value, _ = json.JSONDecoder().raw_decode(text.removeprefix("\ufeff").strip() or "{}")
        return Settings.model_validate(value)


def settings_of(rpc: Connection) -> Settings:
    """Fetch the settings that a server is running with."""
    return parse_settings(rpc.call("getSettingsString"), f"the settings.json of {rpc.address}")


def lidar_mode(dialect: Dialect) -> dict[str, Any]:
    """Return the settings without which we would misread a LiDAR's points, or get too few."""
    if dialect.lidar_in_sensor_frame:
        return {"MeasurementsPerCycle": 200, "LimitPoints": False}
    return {"DataFrame": "VehicleInertialFrame"}


def _lidar(dialect: Dialect) -> dict[str, Any]:
    """Return the settings of a LiDAR that makes one whole sweep for each update."""
    return {
        "SensorType": 6,
        "Enabled": True,
        "Range": 60,
        "NumberOfChannels": 64,
        "RotationsPerSecond": 10,
        "PointsPerSecond": 128_000,
        "VerticalFOVUpper": 50,
        "VerticalFOVLower": -90,
    } | lidar_mode(dialect)


def least_depth_size_px(camera: Camera) -> tuple[int, int]:
    """Return the size of the smallest depth image that is accepted for this camera."""
    width_px = min(_LEAST_DEPTH_WIDTH_PX, camera.width_px)
    return width_px, math.ceil(width_px * camera.height_px / camera.width_px)


def depth_suits(depth: Capture, camera: Camera) -> bool:
    """Return whether a depth image is fine enough, and covers the whole of the camera's frame."""
    return (
        abs(depth.fov_deg - camera.fov_deg) < FOV_TOLERANCE_DEG
        and depth.width >= least_depth_size_px(camera)[0]
        and depth.height * camera.width_px >= depth.width * camera.height_px
    )


def _capture_entry(image_type: int, size_px: tuple[int, int], fov_deg: float) -> dict[str, Any]:
    width, height = size_px
    return {"ImageType": image_type, "Width": width, "Height": height, "FOV_Degrees": fov_deg}


def needed_settings(
    port: int,
    dialect: Dialect,
    vehicles: Sequence[str] = FLEET,
    spacing_m: float = 8.0,
    lidar: bool = False,
    camera: Camera = PAPER_CAMERA,
) -> dict[str, Any]:
    """Return the settings.json that AirSim needs for flights with this forward camera.

    The downward camera is for LAPF, so it always has the paper's size and field of view.
    """
    forward = [_capture_entry(wire.SCENE_IMAGE, camera.size_px, camera.fov_deg)]
    if not depth_suits(Capture(), camera):
        size_px = least_depth_size_px(camera)
        forward.append(_capture_entry(wire.DEPTH_PLANAR, size_px, camera.fov_deg))
    downward = [_capture_entry(wire.SCENE_IMAGE, PAPER_CAMERA.size_px, PAPER_CAMERA.fov_deg)]
    mount = dict(zip("XYZ", camera.mount_m, strict=True))
    mount |= {"Pitch": camera.tilt_deg, "Roll": 0, "Yaw": 0}
    below = {"X": 0, "Y": 0, "Z": 0.2, "Pitch": -90, "Roll": 0, "Yaw": 0}
    cameras = {
        wire.FORWARD_CAMERA: {**mount, "CaptureSettings": forward},
        wire.DOWNWARD_CAMERA: {**below, "CaptureSettings": downward},
    }
    return {
        "SettingsVersion": dialect.settings_version,
        "SimMode": "Multirotor",
        "ClockType": "SteppableClock",
        "LocalHostIp": "127.0.0.1",
        "ApiServerPort": port,
        "Vehicles": {
            name: {
                "VehicleType": "SimpleFlight",
                "X": 0,
                "Y": spacing_m * n,
                "Z": 0,
                "Cameras": cameras,
                **({"Sensors": {wire.LIDAR: _lidar(dialect)}} if lidar and n == 0 else {}),
            }
            for n, name in enumerate(vehicles)
        },
    }
