"""Measuring the spot that a pilot points at, with a depth camera."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Point, Vec3
from .cloud import FARTHEST_M, Cloud
from .protocols import Sensed, Spot

Mask = NDArray[np.bool_]
Cell = tuple[int, int]  # row and column

_POINTING_ERROR_DEG = 4.0  # a point may miss its object by this much
_STEEPEST_GROUND = 0.45  # rise over run, about 24 degrees
_SLOPE_ROWS = 3  # AirSim's depth image is coarse, so neighbouring rows may repeat one reading
KERB_M = 0.2  # anything lower than this counts as ground
_SAME_SURFACE = 0.04  # neighbouring samples of one object differ by less than this share in depth


class DepthRangefinder:
    """Tells objects from open ground by their slope, and measures them."""

    def __init__(self, ground_z: float) -> None:
        self._ground_z = ground_z

    def measure(self, sensed: Sensed, point: Point) -> Spot | None:
        """Measure the nearest object at or just beside an image point, or else the ground there."""
        cloud = sensed.cloud
        is_object = _objects(cloud, self._ground_z)
        ray = np.array(sensed.camera.back_project(point, 1.0), np.float32)
        cosines = cloud.rays @ (ray / np.linalg.norm(ray)) / _lengths(cloud.rays)
        is_beside = is_object & (cosines > math.cos(math.radians(_POINTING_ERROR_DEG)))
        if not is_beside.any():
            cell = _least(-cosines, np.ones_like(is_object))
            return Spot(_position(cloud, cell), None) if cloud.depth_m[cell] < FARTHEST_M else None
        body = _body_at(_least(cloud.depth_m, is_beside), cloud, is_object)
        return Spot(_position(cloud, _least(-cosines, body)), _width_m(cloud, body))

    def find_again(self, sensed: Sensed, position: Vec3, within_m: float) -> Spot | None:
        """Measure the object that is now nearest to a place."""
        cloud = sensed.cloud
        is_object = _objects(cloud, self._ground_z)
        gaps_m = _lengths(cloud.positions - np.array(position, np.float32))
        if not (is_near := is_object & (gaps_m < within_m)).any():
            return None
        body = _body_at(_least(gaps_m, is_near), cloud, is_object)
        # Its edge would be nearest if it has moved, so take the middle of the part that is near.
        middle = cloud.positions[body & is_near].mean(axis=0)
        cell = _least(_lengths(cloud.positions - middle), body)
        return Spot(_position(cloud, cell), _width_m(cloud, body))


def _objects(cloud: Cloud, ground_z: float) -> Mask:
    """Return which samples lie on a steep surface above the ground."""
    step = cloud.positions[_SLOPE_ROWS:] - cloud.positions[:-_SLOPE_ROWS]
    is_steep = np.abs(step[..., 2]) > _STEEPEST_GROUND * _lengths(step[..., :2])
    is_object = np.zeros(cloud.depth_m.shape, bool)
    is_object[_SLOPE_ROWS:] = is_steep
    is_object[:-_SLOPE_ROWS] |= is_steep
    is_kerb = np.abs(cloud.positions[..., 2] - ground_z) < KERB_M
    return np.asarray(is_object & ~is_kerb & (cloud.depth_m < FARTHEST_M))


def _body_at(cell: Cell, cloud: Cloud, is_object: Mask) -> Mask:
    """Return the samples that are joined to this one with no jump in depth."""
    blocked = np.pad(~is_object, 1, constant_values=True).astype(np.uint8)
    filled = 2
    flags = 8 | filled << 8 | cv2.FLOODFILL_MASK_ONLY
    tolerance = (_SAME_SURFACE,)
    cv2.floodFill(np.log(cloud.depth_m), blocked, cell[::-1], (0,), tolerance, tolerance, flags)
    return np.asarray(blocked[1:-1, 1:-1] == filled)


def _width_m(cloud: Cloud, body: Mask) -> float:
    if body[0].any() and body[:, 0].any() and body[:, -1].any():
        return math.inf  # it goes on past the top and both sides of the frame, as a wall does
    return math.hypot(*np.ptp(cloud.positions[body][:, :2], axis=0))


def _least(values: NDArray[np.floating], among: Mask) -> Cell:
    row, column = np.unravel_index(np.where(among, values, np.inf).argmin(), values.shape)
    return int(row), int(column)


def _lengths(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def _position(cloud: Cloud, cell: Cell) -> Vec3:
    north, east, down = cloud.positions[cell].tolist()
    return (north, east, down)
