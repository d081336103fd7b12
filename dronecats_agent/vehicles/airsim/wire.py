"""AirSim's structs, with their fields in the order of its source.

As in its server, a missing field takes its default and an unknown one is ignored.
"""

import math
from typing import Any, Self

from pydantic import BaseModel, StrictBool, StrictFloat, StrictInt, ValidationInfo, model_validator

from ...core import geometry
from ...core.geometry import Vec3

SCENE_IMAGE, DEPTH_PLANAR, DEPTH_PERSPECTIVE = 0, 1, 2
FORWARD_CAMERA = "0"
DOWNWARD_CAMERA = "3"
LIDAR = "Lidar"
FREE_HEADING = 0  # the drivetrain under which the heading is independent of the course
FORWARD_ONLY = 1  # the drivetrain under which the drone faces its course


class Struct(BaseModel):
    """A value in AirSim's messages. It can be read from a map or from an array.

    A validation context of `dict` or `list` makes it refuse the other form, as a real server does.
    """

    @model_validator(mode="before")
    @classmethod
    def _from_either_form(cls, value: Any, info: ValidationInfo) -> Any:
        if info.context and not isinstance(value, info.context):
            raise ValueError("the struct is in another dialect's form")
        if isinstance(value, list):
            return dict(zip(cls.model_fields, value, strict=False))
        return value


class Vector(Struct):
    """A position, a velocity or a scale in three dimensions."""

    x_val: StrictFloat = 0.0
    y_val: StrictFloat = 0.0
    z_val: StrictFloat = 0.0

    @classmethod
    def of(cls, xyz: Vec3) -> Self:
        """Make a vector from a tuple."""
        return cls(x_val=xyz[0], y_val=xyz[1], z_val=xyz[2])

    @property
    def xyz(self) -> Vec3:
        """The vector as a tuple."""
        return (self.x_val, self.y_val, self.z_val)


class Quaternion(Struct):
    """An orientation. The default is level and faces north."""

    w_val: StrictFloat = 1.0
    x_val: StrictFloat = 0.0
    y_val: StrictFloat = 0.0
    z_val: StrictFloat = 0.0

    @classmethod
    def of(cls, yaw_deg: float, pitch_deg: float, roll_deg: float) -> Self:
        """Make the quaternion for a yaw, then a pitch, and then a roll."""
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
        """The orientation as yaw, pitch and roll."""
        w, x, y, z = self.w_val, self.x_val, self.y_val, self.z_val
        return (
            math.degrees(math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)),
            math.degrees(math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x))))),
            math.degrees(math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)),
        )


class Pose(Struct):
    """A position and an orientation."""

    position: Vector = Vector()
    orientation: Quaternion = Quaternion()

    @classmethod
    def of(cls, pose: geometry.Pose) -> Self:
        """Make AirSim's pose from one of ours."""
        return cls(position=Vector.of(pose.position), orientation=Quaternion.of(*pose[1:]))

    @property
    def pose(self) -> geometry.Pose:
        """The same pose in our own type."""
        return geometry.Pose(self.position.xyz, *self.orientation.angles_deg)


class Kinematics(Pose):
    """A pose with its velocities and accelerations."""

    linear_velocity: Vector = Vector()
    angular_velocity: Vector = Vector()  # rad/s
    linear_acceleration: Vector = Vector()
    angular_acceleration: Vector = Vector()


class YawMode(Struct):
    """How a move turns the drone: at a rate in degrees per second, or to a heading in degrees."""

    is_rate: StrictBool = True
    yaw_or_rate: StrictFloat = 0.0


class ImageRequest(Struct):
    """A request for one kind of image from one camera."""

    camera_name: str = ""
    image_type: StrictInt = SCENE_IMAGE
    pixels_as_float: StrictBool = False
    compress: StrictBool = False


class Collision(Struct):
    """A vehicle's latest collision. `has_collided` is true only the first time it is read."""

    has_collided: bool = False
    penetration_depth: float = 0.0
    time_stamp: int = 0
    normal: Vector = Vector()
    impact_point: Vector = Vector()
    position: Vector = Vector()
    object_name: str = ""
    object_id: int = -1


class GeoPoint(Struct):
    """A place on the Earth, in degrees and metres."""

    latitude: float = 0.0
    longitude: float = 0.0
    altitude: float = 0.0


class RemoteControl(Struct):
    """The state of a handheld controller. We never use it, but it is part of a vehicle's state."""

    timestamp: int = 0
    pitch: float = 0.0
    roll: float = 0.0
    throttle: float = 0.0
    yaw: float = 0.0
    left_z: float = 0.0
    right_z: float = 0.0
    switches: int = 0
    vendor_id: str = ""
    is_initialized: bool = False
    is_valid: bool = False


class MultirotorState(Struct):
    """The motion of a vehicle, measured from its spawn point, and the simulator's time."""

    collision: Collision = Collision()  # AirSim never fills it
    kinematics_estimated: Kinematics
    gps_location: GeoPoint
    timestamp: int  # nanoseconds
    landed_state: int  # 0 on the ground
    rc_data: RemoteControl = RemoteControl()


class ImageResponse(Struct):
    """An image, and the pose of the camera that took it."""

    image_data_uint8: bytes = b""
    image_data_float: list[float] = []
    camera_position: Vector = Vector()
    camera_name: str = ""
    camera_orientation: Quaternion = Quaternion()
    time_stamp: int = 0
    message: str = ""
    pixels_as_float: bool = False
    compress: bool = False
    width: int = 0
    height: int = 0
    image_type: int = SCENE_IMAGE


class ProjectionMatrix(Struct):
    """A camera's 4x4 projection matrix, from which its true field of view can be read."""

    matrix: list[list[float]]


class CameraInfo(Struct):
    """A camera's pose and projection. Its `fov` does not follow the settings."""

    pose: Pose
    fov: float
    proj_mat: ProjectionMatrix


class Pixel(Struct):
    """A position in an image, in pixels from the top left."""

    x_val: float = 0.0
    y_val: float = 0.0


class Box2D(Struct):
    """A rectangle in an image."""

    min: Pixel
    max: Pixel


class Box3D(Struct):
    """Two opposite corners of a box in space."""

    min: Vector
    max: Vector


class Detection(Struct):
    """An actor that a camera has detected, with its boxes and its pose relative to the camera."""

    name: str
    geo_point: GeoPoint
    box2D: Box2D
    box3D: Box3D
    relative_pose: Pose


class LidarData(Struct):
    """One sweep of a LiDAR. `point_cloud` lists x, y and z of each point in turn."""

    time_stamp: int
    point_cloud: list[float]
    pose: Pose
