"""Whether a frame shows any part of the target.

AirSim detects an actor if a corner of its bounds is on the screen, and a ray towards those bounds
hits the actor. So it misses a target that fills the frame, and it reports one whose only uncovered
part is off the screen. Where the detection can be wrong, a depth image decides: the target is
visible if some pixel lies inside the target's bounds.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core.camera import Camera
from ...core.geometry import POINT_SCALE, Box, Extent, Pose, Vec3, axes, to_body
from ...core.vehicle import Points

# Unreal gives depths as half floats, which are right to about one part in a thousand.
_MARGIN_M, _MARGIN_SHARE = 0.01, 0.002


class Bounds(NamedTuple):
    """The bounding box of an actor. It follows the actor's own axes, so it turns with the actor."""

    pose: Pose
    low: Vec3
    high: Vec3

    @classmethod
    def of(cls, pose: Pose, unscaled: Extent, scale: Vec3) -> Self:
        """Return the bounds of an asset that has this pose and this scale."""
        low, high = (tuple(np.multiply(corner, scale).tolist()) for corner in unscaled)
        return cls(pose, low, high)

    @property
    def corners(self) -> Points:
        """The eight corners in the world."""
        own = np.array(list(itertools.product(*zip(self.low, self.high, strict=True))))
        return np.asarray(own @ axes(self.pose) + self.pose.position)

    @property
    def extent(self) -> Extent:
        """The box along the world's axes that contains it, measured from the actor's origin."""
        offsets = self.corners - self.pose.position
        return tuple(offsets.min(0).tolist()), tuple(offsets.max(0).tolist())

    @property
    def reach_m(self) -> float:
        """The distance from the actor's origin to the farthest corner."""
        return math.hypot(*map(max, map(abs, self.low), map(abs, self.high), strict=True))

    def contains(self, points: Points, seen_from: Vec3) -> NDArray[np.bool_]:
        """Return, for each point of a depth image, whether it is inside the box or on a face."""
        own = _in_frame_of(self.pose, points)
        range_m = math.dist(seen_from, self.pose.position) + self.reach_m
        margin_m = _MARGIN_M + _MARGIN_SHARE * range_m
        low, high = np.subtract(self.low, margin_m), np.add(self.high, margin_m)
        # From above, whatever shows at the very bottom of the box is the ground that it stands on.
        if to_body(self.pose, seen_from)[2] < self.high[2]:
            high[2] = self.high[2] - min(margin_m, (self.high[2] - self.low[2]) / 2)
        return np.asarray(((low <= own) & (own <= high)).all(axis=1))


def visible_box(
    camera: Camera,
    camera_pose: Pose,
    target: Bounds,
    props: Sequence[Bounds],
    detect: Callable[[], Box | None],
    depth_m: Callable[[], NDArray[np.float64]] | None,
) -> Box | None:
    """Return the box around what the frame shows of the target, or None if it shows nothing.

    `detect` and `depth_m` ask the simulator, and are called only if they are needed. There is no
    `depth_m` for a target that depth images do not show, such as one of glass.
    """
    beyond = _beyond_frame_edges(_in_frame_of(camera_pose, target.corners), camera)
    if beyond.all(axis=0).any():
        return None
    detected = detect()
    if depth_m is None or (detected and not beyond.any()):
        return detected

    depths_m = depth_m()
    ahead = points_ahead(depths_m, camera)
    ahead = ahead[~_beyond_frame_edges(ahead, camera).any(axis=1)]
    points = ahead @ axes(camera_pose) + camera_pose.position
    on_target = target.contains(points, camera_pose.position)
    ahead, points = ahead[on_target], points[on_target]
    if not detected:
        # A prop that hides the target may reach into the target's bounds.
        for prop in props:
            if math.dist(prop.pose.position, target.pose.position) < prop.reach_m + target.reach_m:
                uncovered = ~prop.contains(points, camera_pose.position)
                ahead, points = ahead[uncovered], points[uncovered]
    return _box_around(ahead, depths_m.shape[1], camera) if len(ahead) else None


def _in_frame_of(pose: Pose, points: Points) -> Points:
    return np.asarray((points - pose.position) @ np.transpose(axes(pose)))


def half_frame(camera: Camera) -> NDArray[np.float64]:
    """Return half the width and half the height of the frame, in metres at a depth of 1 m."""
    return np.array(camera.back_project((POINT_SCALE, POINT_SCALE), 1.0)[1:])


def _beyond_frame_edges(ahead: Points, camera: Camera) -> NDArray[np.bool_]:
    """Return whether each point is beyond the frame's right, bottom, left and top edge."""
    edges = ahead[:, :1] * half_frame(camera)
    return np.hstack([ahead[:, 1:] > edges, ahead[:, 1:] < -edges])


def _pixel_size(width_px: int, camera: Camera) -> float:
    """Return the side of a depth image's pixel, in metres at a depth of 1 m."""
    return 2 * math.tan(math.radians(camera.fov_deg) / 2) / width_px


def points_ahead(depths_m: NDArray[np.float64], camera: Camera) -> Points:
    """Return how far forward, right and down the surface in each pixel of a depth image is."""
    height, width = depths_m.shape
    rows, columns = np.nonzero(np.isfinite(depths_m) & (depths_m > 0))
    right = (columns - (width - 1) / 2) * _pixel_size(width, camera)
    down = (rows - (height - 1) / 2) * _pixel_size(width, camera)
    rays = np.column_stack([np.ones(len(rows)), right, down])
    return np.asarray(rays * depths_m[rows, columns, None])


def _box_around(ahead: Points, width_px: int, camera: Camera) -> Box:
    """Return the box, in image points, around the depth pixels that show these points."""
    slopes, half_pixel = ahead[:, 1:] / ahead[:, :1], _pixel_size(width_px, camera) / 2
    corners = np.array([slopes.min(0) - half_pixel, slopes.max(0) + half_pixel])
    shares = np.clip((corners / half_frame(camera) + 1) / 2, 0, 1)
    left, top, right, bottom = (shares * POINT_SCALE).ravel().tolist()
    return (left, top, right, bottom)
