"""Frames of a scene: the picture, and which actor each of its pixels shows."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.camera import PAPER_CAMERA, Camera
from ...core.geometry import Box, Pose, Vec3, axes
from ...core.pictures import Image
from ..assets import textures
from ..assets.mesh import Floats
from ..kernel import Singles
from ..scene import Packed
from . import facets, raster, shade
from .simd import LANES

_TO_SUN = np.array([-0.5, -0.38, -0.78]) / np.linalg.norm([-0.5, -0.38, -0.78])  # south-west
# Shadows are kept for a square round the camera, and drawn again when it leaves a cell.
_SHADOW_PX = 2048
_SHADOW_TEXEL_M = 0.07
_SHADOW_CELL_M = 256 * _SHADOW_TEXEL_M
# The sky's direction and a texture's level of detail are computed once for each span of pixels.
_SPAN_RAD, _MAX_SPAN_PX = 0.1, 64
_NO_IDS = np.empty((0, 0), np.int32)


class Rendering(NamedTuple):
    """`ids` and `nearness` hold only until the camera's next frame."""

    image: Image
    boxes: raster.Ids  # for each actor
    ids: raster.Ids  # meaningless where the sky shows
    nearness: Singles  # one over the depth along the optical axis; 0 for the sky

    @property
    def rows(self) -> raster.Ids:
        """The actor at each pixel, or -1."""
        return _rows(self.ids, self.nearness)

    def box_px(self, row: int) -> Box | None:
        """Round every pixel that shows this actor; None if there is not one."""
        left, top, right, bottom = self.boxes[row].tolist()
        return (left, top, right, bottom) if left < right else None


class Renderer:
    """One thread at a time: it keeps its buffers from frame to frame."""

    def __init__(self, camera: Camera = PAPER_CAMERA) -> None:
        self.camera = camera
        # The kernels need whole groups of eight pixels, so spare columns are drawn and cut off.
        padded_width_px = math.ceil(camera.width_px / LANES) * LANES
        self._ids = np.empty((camera.height_px, padded_width_px), np.int32)
        self._nearness = self.new_depth_buffer()
        span_px = LANES * round(_SPAN_RAD * camera.focal_px / LANES)
        self._span_px = min(max(span_px, LANES), _MAX_SPAN_PX)
        self._shadows = np.empty((_SHADOW_PX, _SHADOW_PX), np.float32)
        self._shadows_of: tuple[object, Floats] | None = None

    def new_depth_buffer(self) -> Singles:
        """Return a buffer in which `render` can keep a frame's depths past the next frame."""
        return np.empty(self._ids.shape, np.float32)

    def render(
        self,
        packed: Packed,
        pose: Pose,
        weather: str = "clear",
        hidden: str | None = None,
        zoom: tuple[float, float] = (1.0, 1.0),
        depth_buffer: Singles | None = None,
    ) -> Rendering:
        """`hidden` is the drone that carries the camera. It still casts its shadow.

        `zoom` multiplies the focal length across and down, for another field of view.
        """
        conditions = textures.WEATHER[weather]
        camera, ids = self.camera, self._ids
        image = np.empty((*ids.shape, 3), np.uint8)
        nearness = self._nearness if depth_buffer is None else depth_buffer
        view = view_of(pose, camera, zoom)
        self._draw(nearness, packed, view, _in_view(view, camera, packed.spheres), hidden)

        across, down, corner = map(_vec, np.linalg.inv(view[:, :3]).T)
        rays = facets.Rays(_vec(np.array(pose.position, float)), corner, across, down)
        sun = _sun_view(pose.position)
        light = shade.Light(
            _vec(_TO_SUN),
            conditions.sunlight,
            _vec(np.array(conditions.horizon, float)),
            conditions.haze_m,
            (_vec(sun[0]), _vec(sun[1]), _vec(sun[2])),
            _vec(sun @ (*pose.position, 1)),
            1.3 * _SHADOW_TEXEL_M,
        )
        sky, stage = (
            textures.sky(conditions),
            facets.Stage(packed.mesh, packed.spans, packed.matrices, packed.paints),
        )
        boxes = np.tile(np.array([*camera.size_px, 0, 0], np.int32), (len(packed.names), 1))
        with self._shadow_map(packed, sun) as shadows:
            shade.shade(
                image,
                boxes,
                nearness,
                ids,
                rays,
                light,
                sky,
                shadows,
                packed.atlas,
                stage,
                facets.known_table(),
                camera.width_px,
                self._span_px,
            )
        frame = np.s_[:, : camera.width_px]
        return Rendering(np.ascontiguousarray(image[frame]), boxes, ids[frame], nearness[frame])

    def shows(self, packed: Packed, pose: Pose, actor: str, hidden: str) -> bool:
        """Whether `render` would give the actor a pixel, without the work of colouring."""
        view, row = view_of(pose, self.camera), packed.row(actor)
        if row not in (rows := _in_view(view, self.camera, packed.spheres)):
            return False
        self._draw(self._nearness, packed, view, rows, hidden)
        return bool((_rows(self._ids, self._nearness)[:, : self.camera.width_px] == row).any())

    def _draw(
        self,
        nearness: Singles,
        packed: Packed,
        view: Floats,
        rows: NDArray[np.int64],
        hidden: str | None,
    ) -> None:
        nearness.view(np.int8).fill(0)  # as bytes it is twice as quick; stale ids stay
        geometry = packed.columns, packed.spans, compose(view, packed.matrices), packed.clusters
        raster.draw(nearness, self._ids, *geometry, rows[rows != packed.row(hidden)])

    @contextmanager
    def _shadow_map(self, packed: Packed, sun: Floats) -> Iterator[Singles]:
        """The fixed actors' shadows are kept. The movers' are drawn in, then taken out again."""
        shadows = self._shadows
        centres = packed.spheres[:, :3] @ sun[:2, :3].T + sun[:2, 3]
        reach = packed.spheres[:, 3:] * np.linalg.norm(sun[:2, :3], axis=1) + 2
        low, high = (np.clip(centres + s * reach, 0, _SHADOW_PX).astype(int) for s in (-1, 1))
        casts = (low < high).all(1) & (packed.solid | packed.moves)
        geometry = (
            packed.columns,
            packed.spans,
            compose(sun, packed.matrices),
            packed.clusters,
        )
        kept = self._shadows_of
        if kept is None or kept[0] is not packed.rows or not np.array_equal(kept[1], sun):
            shadows.fill(-np.inf)
            raster.draw(shadows, _NO_IDS, *geometry, np.flatnonzero(casts & ~packed.moves))
            self._shadows_of = packed.rows, sun  # which every `still` of it shares
        movers = np.flatnonzero(casts & packed.moves)
        patches = [np.s_[low[n, 1] : high[n, 1], low[n, 0] : high[n, 0]] for n in movers]
        saved = [shadows[patch].copy() for patch in patches]
        raster.draw(shadows, _NO_IDS, *geometry, movers)
        try:
            yield shadows
        finally:
            for patch, before in zip(patches, saved, strict=True):
                shadows[patch] = before


def _rows(ids: raster.Ids, nearness: Singles) -> raster.Ids:
    return np.where(nearness > 0, ids >> raster.ROW_SHIFT, raster.SKY)


def _vec(values: Floats) -> Vec3:
    return (float(values[0]), float(values[1]), float(values[2]))


def compose(view: Floats, matrices: Floats) -> Floats:
    views = view[:, :3] @ matrices
    views[:, :, 3] += view[:, 3]
    return views


def view_of(
    pose: Pose,
    camera: Camera = PAPER_CAMERA,
    zoom: tuple[float, float] = (1.0, 1.0),
) -> Floats:
    """3x4, from the world to homogeneous pixels, whose centres are at whole numbers."""
    centre_x, centre_y = ((side - 1) / 2 for side in camera.size_px)
    across_px, down_px = (camera.focal_px * factor for factor in zoom)
    turn = np.array([[centre_x, across_px, 0], [centre_y, 0, down_px], [1, 0, 0]]) @ axes(pose)
    return np.column_stack([turn, -turn @ pose.position])


def _in_view(view: Floats, camera: Camera, spheres: Floats) -> NDArray[np.int64]:
    """The actors that may be in the frame, nearest first so that fewer pixels are drawn twice."""
    x, y, w = view
    planes = np.array([x + w, camera.width_px * w - x, y + w, camera.height_px * w - y, w])
    planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
    inside_m = spheres[:, :3] @ planes[:, :3].T + planes[:, 3] + spheres[:, 3:]
    rows = np.flatnonzero((inside_m > 0).all(1))
    return np.asarray(rows[np.argsort(inside_m[rows, -1], kind="stable")])


def _sun_view(eye: Vec3) -> Floats:
    """3x4, from the world to where a point's shadow falls on the map, and the point's height."""
    slant = _TO_SUN[:2] / _TO_SUN[2]
    onto_level = np.array([[0, 1, -slant[1]], [-1, 0, slant[0]]])
    centre = np.round(onto_level @ eye / _SHADOW_CELL_M) * _SHADOW_CELL_M
    level = np.column_stack([onto_level, -centre]) / _SHADOW_TEXEL_M
    level[:, 3] += _SHADOW_PX / 2
    return np.vstack([level, [0, 0, -1, 0]])
