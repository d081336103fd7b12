"""AirSim's structs. As in its server, a missing key takes its default and others are ignored."""

import math
from typing import Any, Self

from pydantic import BaseModel, StrictBool, StrictFloat, StrictInt

from ...core import geometry
from ...core.geometry import Vec3

SCENE_IMAGE = 0
FORWARD_CAMERA = "0"
DOWNWARD_CAMERA = "3"
LIDAR = "Lidar"
FREE_HEADING = 0  # the drivetrain under which the heading is independent of the course
FORWARD_ONLY = 1  # the drivetrain under which the drone faces its course


class Vector(BaseModel):
    x_val: StrictFloat = 0.0
    y_val: StrictFloat = 0.0
    z_val: StrictFloat = 0.0

    @classmethod
    def of(cls, xyz: Vec3) -> Self:
        return cls(x_val=xyz[0], y_val=xyz[1], z_val=xyz[2])

    @property
    def xyz(self) -> Vec3:
        return (self.x_val, self.y_val, self.z_val)


class Quaternion(BaseModel):
    w_val: StrictFloat = 1.0
    x_val: StrictFloat = 0.0
    y_val: StrictFloat = 0.0
    z_val: StrictFloat = 0.0

    @classmethod
    def of(cls, yaw_deg: float, pitch_deg: float, roll_deg: float) -> Self:
        halves = [math.radians(angle) / 2 for angle in (yaw_deg, pitch_deg, roll_deg)]
        (cy, cp, cr), (sy, sp, sr) = map(math.cos, halves), map(math.sin, halves)
        return cls(
            w_val=cy * cp * cr + sy * sp * sr,
            x_val=cy * cp * sr - sy * sp * cr,
            y_val=cy * sp * cr + sy * cp * sr,
            z_val=sy * cp * cr - cy * sp * sr,
        )

    @property
    def angles_deg(self) -> Vec3:
        """Yaw, pitch and roll."""
        w, x, y, z = self.w_val, self.x_val, self.y_val, self.z_val
        return (
            math.degrees(math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)),
            math.degrees(math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x))))),
            math.degrees(math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)),
        )


class Pose(BaseModel):
    position: Vector = Vector()
    orientation: Quaternion = Quaternion()

    @classmethod
    def of(cls, pose: geometry.Pose) -> Self:
        return cls(position=Vector.of(pose.position), orientation=Quaternion.of(*pose[1:]))

    @property
    def pose(self) -> geometry.Pose:
        return geometry.Pose(self.position.xyz, *self.orientation.angles_deg)


class Kinematics(Pose):
    linear_velocity: Vector = Vector()
    angular_velocity: Vector = Vector()  # rad/s
    linear_acceleration: Vector = Vector()
    angular_acceleration: Vector = Vector()


class YawMode(BaseModel):
    is_rate: StrictBool = True
    yaw_or_rate: StrictFloat = 0.0


class ImageRequest(BaseModel):
    camera_name: str = ""
    image_type: StrictInt = SCENE_IMAGE
    pixels_as_float: StrictBool = False
    compress: StrictBool = False


class Collision(BaseModel):
    has_collided: bool = False
    penetration_depth: float = 0.0
    time_stamp: int = 0
    normal: Vector = Vector()
    impact_point: Vector = Vector()
    position: Vector = Vector()
    object_name: str = ""
    object_id: int = -1


def plain(value: Any) -> Any:
    """Structs as maps, ready for msgpack."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list) and value and not isinstance(value[0], float):
        return [plain(item) for item in value]
    return value
