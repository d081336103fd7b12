"""A depth image as points in the world."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.camera import Camera
from ...core.geometry import Pose, axes
from ...core.vehicle import DepthImage

_SAMPLE_DEG = 0.36  # between samples; this still finds a lamp post at 15 m
FARTHEST_M = 200.0  # the sky, and a pixel with no reading, are put here


class Cloud(NamedTuple):
    """A grid of samples from a depth image. Each array has the grid's rows and columns."""

    depth_m: DepthImage
    rays: NDArray[np.float32]  # forward, right and down from the camera, at a depth of 1 m
    positions: NDArray[np.float32]  # north, east and down

    @classmethod
    def of(cls, depth_m: DepthImage, camera: Camera, camera_pose: Pose) -> Cloud:
        """Place the samples of a depth image that was taken from this pose."""
        stride_px, rays = _rays(camera)
        sampled_m = depth_m[::stride_px, ::stride_px]
        # Real depth cameras give 0 or NaN where they have no reading.
        known_m = np.where((sampled_m > 0) & (sampled_m < FARTHEST_M), sampled_m, FARTHEST_M)
        directions = rays.reshape(-1, 3) @ np.array(axes(camera_pose), np.float32)
        positions = directions.reshape(rays.shape) * known_m[..., None]
        return cls(known_m, rays, positions + np.array(camera_pose.position, np.float32))


@lru_cache(maxsize=4)
def _rays(camera: Camera) -> tuple[int, NDArray[np.float32]]:
    """Return the distance between samples in pixels, and the ray through each sample."""
    stride_px = max(1, round(math.radians(_SAMPLE_DEG) * camera.focal_px))
    right, down = np.meshgrid(
        *(
            (np.arange(0, side_px, stride_px) + 0.5 - side_px / 2) / camera.focal_px
            for side_px in camera.size_px
        )
    )
    return stride_px, np.dstack([np.ones_like(right), right, down]).astype(np.float32)
