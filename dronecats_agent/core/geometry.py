"""Positions, poses and the frames that they are given in.

World: NED metres (z down), yaw clockwise from north. Body: forward, right, down.
"""

import math
from typing import NamedTuple

Vec3 = tuple[float, float, float]
Matrix = tuple[Vec3, Vec3, Vec3]
Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom, as image points
Extent = tuple[Vec3, Vec3]  # lowest and highest corner of a box along the world's axes

POINT_SCALE = 1000.0  # image points run from 0 to this, across and down


class Pose(NamedTuple):
    """A position in the world, and an attitude as yaw, pitch and roll."""

    position: Vec3
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0


def add(a: Vec3, b: Vec3) -> Vec3:
    """Return the sum of two vectors."""
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Vec3, b: Vec3) -> Vec3:
    """Return the vector `a - b`."""
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def dot(a: Vec3, b: Vec3) -> float:
    """Return the dot product of two vectors."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def scaled(a: Vec3, factor: float) -> Vec3:
    """Return a vector multiplied by a number."""
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def angle_between_deg(a: Vec3, b: Vec3) -> float:
    """Return the angle between two directions."""
    cosine = dot(a, b) / math.sqrt(dot(a, a) * dot(b, b))
    return math.degrees(math.acos(max(-1.0, min(1.0, cosine))))


def wrap_deg(angle_deg: float) -> float:
    """Return the same direction as an angle in [-180, 180)."""
    return (angle_deg + 180.0) % 360.0 - 180.0


def heading_deg(origin: Vec3, towards: Vec3) -> float:
    """Return the heading from one point to another, clockwise from north."""
    return math.degrees(math.atan2(towards[1] - origin[1], towards[0] - origin[0]))


def axes(pose: Pose) -> Matrix:
    """Return the body's forward, right and down directions in the world.

    The rotations are applied in the order yaw, pitch, roll.
    """
    yaw, pitch, roll = map(math.radians, pose[1:])
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    return (
        (cy * cp, sy * cp, -sp),
        (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr),
        (cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr),
    )


def to_world(pose: Pose, body: Vec3) -> Vec3:
    """Convert a point from the frame of a body at this pose to the world frame."""
    point = pose.position
    for axis, length in zip(axes(pose), body, strict=True):
        point = add(point, scaled(axis, length))
    return point


def to_body(pose: Pose, world: Vec3) -> Vec3:
    """Convert a point from the world frame to the frame of a body at this pose."""
    forward, right, down = axes(pose)
    offset = subtract(world, pose.position)
    return (dot(offset, forward), dot(offset, right), dot(offset, down))


def angles_deg(forward: Vec3, right: Vec3) -> Vec3:
    """Return the yaw, pitch and roll of a body whose unit axes point these ways in the world."""
    down_z = forward[0] * right[1] - forward[1] * right[0]
    yaw = math.atan2(forward[1], forward[0])
    pitch = math.atan2(-forward[2], math.hypot(forward[0], forward[1]))
    roll = math.atan2(right[2], down_z)
    return (math.degrees(yaw), math.degrees(pitch), math.degrees(roll))


def distance_to_extent_m(point: Vec3, extent: Extent) -> float:
    """Return the distance from a point to an axis-aligned box, or 0 for a point inside it."""
    gaps = (max(low - p, 0.0, p - high) for p, low, high in zip(point, *extent, strict=True))
    return math.hypot(*gaps)
