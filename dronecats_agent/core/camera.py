"""The pinhole camera of a drone.

Image points are [x, y] on a 0-1000 scale from the top left, whatever the frame's size.
"""

import math
import re
from typing import NamedTuple

from .geometry import POINT_SCALE, Box, Point, Pose, Vec3, angles_deg, to_world

MIN_SIDE_PX, MAX_SIDE_PX = 32, 4096
MIN_FOV_DEG, MAX_FOV_DEG = 20.0, 150.0

_NAME = re.compile(r"([0-9]{1,5})[x*\u00d7]([0-9]{1,5})(?::([0-9]{1,3}(?:\.[0-9]{1,3})?))?")


class Camera(NamedTuple):
    """A camera with square pixels.

    The defaults are the paper's camera (appendix A.2) and its mount in the authors' release.
    """

    width_px: int = 1280
    height_px: int = 720
    fov_deg: float = 90.0  # across the frame
    mount_m: Vec3 = (0.5, 0.0, 0.1)  # forward, right and down from the drone's centre
    tilt_deg: float = 0.0  # positive looks up

    @classmethod
    def named(cls, name: str) -> Camera:
        """Read `WxH` or `WxH:FOV`, as `--camera` takes it. Raise `ValueError` for anything else."""
        found = _NAME.fullmatch("".join(name.lower().split()))
        if found is None:
            raise ValueError(f"give WxH or WxH:FOV, such as 640x360:90, and not {name!r}")
        camera = cls(int(found[1]), int(found[2]), float(found[3] or cls().fov_deg))
        if not all(MIN_SIDE_PX <= side_px <= MAX_SIDE_PX for side_px in camera.size_px):
            raise ValueError(f"each side must have {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels")
        if not MIN_FOV_DEG <= camera.fov_deg <= MAX_FOV_DEG:
            raise ValueError(f"the field of view must be {MIN_FOV_DEG:g}° to {MAX_FOV_DEG:g}°")
        return camera

    @property
    def name(self) -> str:
        """The size and the field of view, as `--camera` takes them."""
        return f"{self.width_px}x{self.height_px}:{self.fov_deg:g}"

    @property
    def size_px(self) -> tuple[int, int]:
        """The frame's width and height."""
        return (self.width_px, self.height_px)

    @property
    def focal_px(self) -> float:
        """The focal length, which is the same across and down."""
        return self.width_px / (2 * math.tan(math.radians(self.fov_deg) / 2))

    def pose(self, drone: Pose) -> Pose:
        """Return the camera's pose in the world, when its drone has this pose."""
        position = to_world(drone, self.mount_m)
        if not self.tilt_deg:
            return drone._replace(position=position)
        attitude = drone._replace(position=(0.0, 0.0, 0.0))
        forward = to_world(attitude, self.direction((POINT_SCALE / 2, POINT_SCALE / 2)))
        right = to_world(attitude, (0.0, 1.0, 0.0))
        return Pose(position, *angles_deg(forward, right))

    def back_project(self, point: Point, depth_m: float) -> Vec3:
        """Return forward, right and down to an image point, at a depth along the optical axis."""
        right_px = (point[0] / POINT_SCALE - 0.5) * self.width_px
        down_px = (point[1] / POINT_SCALE - 0.5) * self.height_px
        focal_px = self.focal_px
        return (depth_m, right_px * depth_m / focal_px, down_px * depth_m / focal_px)

    def direction(self, point: Point) -> Vec3:
        """Return the way to an image point at a depth of 1 m, along the axes of the drone."""
        ahead = self.back_project(point, 1.0)
        return to_world(Pose((0.0, 0.0, 0.0), pitch_deg=self.tilt_deg), ahead)

    def project(self, ahead: Vec3) -> Point:
        """Return the image point of something ahead of the camera. It may be outside the frame."""
        forward, right, down = ahead
        return (
            (0.5 + right / forward * self.focal_px / self.width_px) * POINT_SCALE,
            (0.5 + down / forward * self.focal_px / self.height_px) * POINT_SCALE,
        )

    def box_from_pixels(self, box_px: Box) -> Box:
        """Turn a box in this camera's pixels into image points."""
        across, down = (POINT_SCALE / side_px for side_px in self.size_px)
        return (box_px[0] * across, box_px[1] * down, box_px[2] * across, box_px[3] * down)


PAPER_CAMERA = Camera()


def downward_camera_pose(drone: Pose) -> Pose:
    """Return the pose of a camera that looks straight down, with the heading at its top."""
    return Pose(drone.position, drone.yaw_deg, -90.0)
