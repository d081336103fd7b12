"""AirSim's settings.json: the parts that we read, and the file that we ask for."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal

from ...core.camera import PAPER_CAMERA
from ...files import reading
from . import wire
from .dialects import Dialect
from .rpc import Connection

FLEET = ("Drone1", "Drone2", "Drone3", "Drone4")
LEVELS_KEY = "DronecatsLevels"


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class Capture(_Section):
    """One kind of image of one camera. The defaults are AirSim's."""

    image_type: int = wire.SCENE_IMAGE
    width: int = 256
    height: int = 144
    fov_deg: Annotated[float, Field(alias="FOV_Degrees")] = 90.0


class _Camera(_Section):
    capture_settings: list[Capture] = []


class VehicleSettings(_Section):
    vehicle_type: str = "SimpleFlight"
    cameras: dict[str, _Camera] = {}
    sensors: dict[str, dict[str, Any]] = {}


class Levels(_Section):
    """Our maps, which only `dronecats serve` has and can load."""

    home: str
    loaded: str
    all: list[str]


class Settings(_Section):
    clock_type: str = ""
    clock_speed: Annotated[float, Field(gt=0)] = 1.0
    camera_defaults: _Camera = _Camera()
    vehicles: dict[str, VehicleSettings] = {}
    levels: Annotated[Levels | None, Field(alias=LEVELS_KEY)] = None

    @property
    def clock_runs_when_paused(self) -> bool:
        """A ScalableClock does. It is the default as soon as any vehicle is a PX4."""
        if self.clock_type:
            return self.clock_type == "ScalableClock"
        return any(each.vehicle_type.lower() == "px4multirotor" for each in self.vehicles.values())

    def vehicle(self, name: str) -> VehicleSettings:
        return self.vehicles.get(name, VehicleSettings())

    def capture(self, vehicle: str, camera: str, image_type: int) -> Capture:
        """A camera's own entry for a kind of image replaces the whole of the default one."""
        own = self.vehicle(vehicle).cameras.get(camera, _Camera())
        entries = [*self.camera_defaults.capture_settings, *own.capture_settings]
        by_type = {entry.image_type: entry for entry in entries}
        return by_type.get(image_type, Capture())


def parse_settings(text: str, source: object) -> Settings:
    """Like AirSim, this reads the first JSON value and ignores whatever follows it."""
    with reading(source):
        value, _ = json.JSONDecoder().raw_decode(text.removeprefix("\ufeff").strip() or "{}")
        return Settings.model_validate(value)


def settings_of(rpc: Connection) -> Settings:
    return parse_settings(rpc.call("getSettingsString"), f"the settings.json of {rpc.address}")


def lidar_mode(dialect: Dialect) -> dict[str, Any]:
    """The settings without which we would misread a LiDAR's points, or get too few."""
    if dialect.lidar_in_sensor_frame:
        return {"MeasurementsPerCycle": 200, "LimitPoints": False}
    return {"DataFrame": "VehicleInertialFrame"}


def _lidar(dialect: Dialect) -> dict[str, Any]:
    """It makes one whole sweep for each update."""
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


def needed_settings(
    port: int,
    dialect: Dialect,
    vehicles: Sequence[str] = FLEET,
    spacing_m: float = 8.0,
    lidar: bool = False,
) -> dict[str, Any]:
    width, height = PAPER_CAMERA.size_px
    capture = {
        "ImageType": 0,
        "Width": width,
        "Height": height,
        "FOV_Degrees": PAPER_CAMERA.fov_deg,
    }
    mount = dict(zip("XYZ", PAPER_CAMERA.mount_m, strict=True)) | {"Pitch": 0, "Roll": 0, "Yaw": 0}
    below = {"X": 0, "Y": 0, "Z": 0.2, "Pitch": -90, "Roll": 0, "Yaw": 0}
    cameras = {
        wire.FORWARD_CAMERA: {**mount, "CaptureSettings": [capture]},
        wire.DOWNWARD_CAMERA: {**below, "CaptureSettings": [capture]},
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
