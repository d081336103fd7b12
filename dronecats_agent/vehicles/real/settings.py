"""A real drone's camera and limits: our defaults for its kind, and the user's file over them."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from ...core.camera import Camera
from ...core.episode import INDOOR, Limits
from ...core.errors import InputError
from ...files import read_limited, reading, tidy_keys
from .limits import SafetyLimits

_MAX_FILE_BYTES = 1 << 20
_SLOW_DEPTHS = 2.5  # as in the paper's limits, both indoors and outdoors
_Offset = Annotated[float, Field(ge=-2, le=2)]

# The camera is as the paper's authors calibrated it. The advertised 82.6° is for photos.
TELLO_DEFAULTS: dict[str, Any] = {
    "camera": "960x720:56.4",
    "camera_tilt_deg": -12.6,
    "max_height_m": 2.2,
    "max_range_m": 8.0,
    "max_speed_mps": 0.5,
    "max_step_m": 1.5,
    "min_height_m": 0.5,
    "take_off_height_m": 1.2,
    "stop_depth_m": 1.0,
}
MAVLINK_DEFAULTS: dict[str, Any] = {
    "max_height_m": 5.0,
    "max_range_m": 20.0,
    "max_speed_mps": 1.0,
    "max_step_m": 2.0,
    "min_height_m": 1.0,
    "take_off_height_m": 2.0,
    "stop_depth_m": 3.0,
}


def camera_with_field_of_view(name: Any) -> Camera:
    """Read `WxH:FOV`. A real camera's field of view is never left to a default."""
    if ":" not in str(name):
        raise ValueError("give a real camera with its field of view across, as in 1280x720:70")
    return Camera.named(str(name))


class DroneSettings(SafetyLimits):
    """The keys of `--vehicle-file`."""

    camera: Annotated[Camera, PlainValidator(camera_with_field_of_view)]
    camera_tilt_deg: Annotated[float, Field(ge=-60, le=60)] = 0.0  # positive looks up
    camera_mount_m: tuple[_Offset, _Offset, _Offset] = (0.0, 0.0, 0.0)  # forward, right, down
    video_delay_s: Annotated[float, Field(ge=0, le=2)] = 0.25  # from the lens to this computer
    stop_depth_m: Annotated[float, Field(ge=0.5, le=20)]  # no step is flown towards a nearer point

    @property
    def mounted_camera(self) -> Camera:
        """The camera with its tilt and its place on the drone."""
        return self.camera._replace(mount_m=self.camera_mount_m, tilt_deg=self.camera_tilt_deg)

    @property
    def controller_limits(self) -> Limits:
        """The limits by which the controller plans. The supervisor does not rely on them."""
        return Limits(
            radius_m=max(INDOOR.radius_m, 2 * self.stop_depth_m),  # where an assist declares
            time_cap_s=self.max_flight_s,
            stop_depth_m=self.stop_depth_m,
            slow_depth_m=_SLOW_DEPTHS * self.stop_depth_m,
            step_cap_m=self.max_step_m,
            floor_m=self.min_height_m,
        )


def load_settings(defaults: dict[str, Any], path: Path | None, camera: str | None) -> DroneSettings:
    """Return the settings of a drone. `camera` is the value of `--camera`, which comes first."""
    fields = dict(defaults)
    with reading(path or "--camera"):
        if path:
            text = read_limited(path, _MAX_FILE_BYTES).decode("utf-8-sig")
            fields |= tidy_keys(list(tomllib.loads(text).items()))
        if camera:
            fields["camera"] = camera
        if "camera" not in fields:
            raise InputError(
                "the drone steers by its camera's field of view, so give --camera WxH:FOV, "
                "or `camera` in --vehicle-file"
            )
        return DroneSettings.model_validate(fields)
