"""Frames and the pinhole camera.

World: NED metres (z down), yaw clockwise from north. Body: forward, right, down.
Image points are [x, y] on a 0-1000 scale from the top left, whatever the frame's size.
"""

import math
from typing import NamedTuple

Vec3 = tuple[float, float, float]
Matrix = tuple[Vec3, Vec3, Vec3]
Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom, as image points
Extent = tuple[Vec3, Vec3]  # lowest and highest corner of a box along the world's axes

# The paper's camera (appendix A.2) and its mount in the authors' release.
IMAGE_SIZE_PX = (1280, 720)
FOV_DEG = 90.0
CAMERA_MOUNT_M: Vec3 = (0.5, 0.0, 0.1)
FOCAL_PX = IMAGE_SIZE_PX[0] / (2 * math.tan(math.radians(FOV_DEG) / 2))
POINT_SCALE = 1000.0


class Pose(NamedTuple):
    position: Vec3
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0


def add(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Vec3, b: Vec3) -> Vec3:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def scaled(a: Vec3, factor: float) -> Vec3:
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def wrap_deg(angle_deg: float) -> float:
    """The same direction in [-180, 180)."""
    return (angle_deg + 180.0) % 360.0 - 180.0


def heading_deg(origin: Vec3, towards: Vec3) -> float:
    return math.degrees(math.atan2(towards[1] - origin[1], towards[0] - origin[0]))


def axes(pose: Pose) -> Matrix:
    """The body's forward, right and down directions in the world (yaw, then pitch, then roll)."""
    yaw, pitch, roll = map(math.radians, pose[1:])
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    return (
        (cy * cp, sy * cp, -sp),
        (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr),
        (cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr),
    )


def to_world(pose: Pose, body: Vec3) -> Vec3:
    point = pose.position
    for axis, length in zip(axes(pose), body, strict=True):
        point = add(point, scaled(axis, length))
    return point


def to_body(pose: Pose, world: Vec3) -> Vec3:
    forward, right, down = axes(pose)
    offset = subtract(world, pose.position)
    return (dot(offset, forward), dot(offset, right), dot(offset, down))


def camera_pose(drone: Pose) -> Pose:
    return drone._replace(position=to_world(drone, CAMERA_MOUNT_M))


def downward_camera_pose(drone: Pose) -> Pose:
    """Level whatever the body does, with the heading at the top of its picture."""
    return Pose(drone.position, drone.yaw_deg, -90.0)


def back_project(point: Point, depth_m: float) -> Vec3:
    """Forward, right and down to an image point at a depth along the optical axis."""
    right_px = (point[0] / POINT_SCALE - 0.5) * IMAGE_SIZE_PX[0]
    down_px = (point[1] / POINT_SCALE - 0.5) * IMAGE_SIZE_PX[1]
    return (depth_m, right_px * depth_m / FOCAL_PX, down_px * depth_m / FOCAL_PX)


def project(ahead: Vec3) -> Point:
    """The image point of something ahead of the camera. It may lie outside the frame."""
    forward, right, down = ahead
    return (
        (0.5 + right / forward * FOCAL_PX / IMAGE_SIZE_PX[0]) * POINT_SCALE,
        (0.5 + down / forward * FOCAL_PX / IMAGE_SIZE_PX[1]) * POINT_SCALE,
    )


def box_from_pixels(box_px: Box) -> Box:
    across, down = (POINT_SCALE / side for side in IMAGE_SIZE_PX)
    return (box_px[0] * across, box_px[1] * down, box_px[2] * across, box_px[3] * down)


def distance_to_extent_m(point: Vec3, extent: Extent) -> float:
    gaps = (max(low - p, 0.0, p - high) for p, low, high in zip(point, *extent, strict=True))
    return math.hypot(*gaps)
