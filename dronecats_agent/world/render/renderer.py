"""Frames of a scene: the picture, and which actor each of its pixels shows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.camera import PAPER_CAMERA, Camera
from ...core.conditions import Conditions
from ...core.geometry import Box, Pose, Vec3, axes
from ...core.pictures import Image
from ..assets import skies, textures
from ..assets.mesh import Floats
from ..daylight import Daylight, daylight
from ..kernel import Singles
from ..scene import BLOCK_SHIFT, Packed, Spans
from . import facets, raster, shade, shadows
from .simd import LANES

# The sky's direction and a texture's level of detail are computed once for each span of pixels.
_SPAN_RAD, _MAX_SPAN_PX = 0.1, 64
_CLEAR_DAY = daylight("clear", Conditions())
_USUAL_SKIES = {daylight(name, Conditions()): each for name, each in textures.WEATHER.items()}


class Rendering(NamedTuple):
    """One rendered frame. `ids` and `nearness` are buffers, which later frames overwrite."""

    image: Image
    boxes: raster.Ids  # left, top, right and bottom, for each actor
    ids: raster.Ids  # meaningless where the sky shows
    nearness: Singles  # one over the depth along the optical axis; 0 for the sky
    blocks: Spans  # of the scene

    @property
    def rows(self) -> raster.Ids:
        """The row of the actor at each pixel, or -1 for the sky."""
        rows = self.blocks[:, 0].astype(np.int32).take(self.ids >> BLOCK_SHIFT, mode="clip")
        return np.where(self.nearness > 0, rows, raster.SKY)

    def box_px(self, row: int) -> Box | None:
        """Return the box round an actor's pixels, or None if it has none or fog hides it."""
        left, top, right, bottom = self.boxes[row].tolist()
        return (left, top, right, bottom) if left < right else None


class Renderer:
    """Draws frames for one camera. It reuses its buffers, so use it from one thread at a time."""

    def __init__(self, camera: Camera = PAPER_CAMERA) -> None:
        self.camera = camera
        # The kernels need whole groups of eight pixels, so spare columns are drawn and cut off.
        padded_width_px = math.ceil(camera.width_px / LANES) * LANES
        self._ids = np.empty((camera.height_px, padded_width_px), np.int32)
        self._nearness = self.new_depth_buffer()
        span_px = LANES * round(_SPAN_RAD * camera.focal_px / LANES)
        self._span_px = min(max(span_px, LANES), _MAX_SPAN_PX)
        self._shadows = shadows.ShadowMaps(camera.focal_px)
        self._last_sky: tuple[Daylight, textures.Words] | None = None

    def new_depth_buffer(self) -> Singles:
        """Return a buffer in which `render` can keep a frame's depths past the next frame."""
        return np.empty(self._ids.shape, np.float32)

    def render(
        self,
        packed: Packed,
        pose: Pose,
        day: Daylight = _CLEAR_DAY,
        hidden: str | None = None,
        zoom: tuple[float, float] = (1.0, 1.0),
        depth_buffer: Singles | None = None,
    ) -> Rendering:
        """Draw a scene from a camera pose in the world.

        `hidden` names the drone that carries the camera. It is not drawn, but casts its shadow.
        `zoom` multiplies the focal length across and down. The depths go into `depth_buffer`, if
        one from `new_depth_buffer` is given.
        """
        camera, ids = self.camera, self._ids
        image = np.empty((*ids.shape, 3), np.uint8)
        nearness = self._nearness if depth_buffer is None else depth_buffer
        view = view_of(pose, camera, zoom)
        self._draw(nearness, packed, view, _in_view(view, camera, packed.spheres), hidden)

        across, down, corner = map(_vec, np.linalg.inv(view[:, :3]).T)
        rays = facets.Rays(_vec(pose.position), corner, across, down)
        sun = self._shadows.sun_view(pose.position, day.to_sun)
        light = shade.Light(
            day.to_light,
            day.level_dimming,
            day.sunshine,
            day.skylight,
            day.sunlight,
            _vec(day.horizon),
            day.haze_m,
            math.log(2) / day.fog_m,
            (_vec(sun[0]), _vec(sun[1]), _vec(sun[2])),
            _vec(sun @ (*pose.position, 1) + (0, 0, self._shadows.height_margin_m(day.to_sun))),
            1.3 * self._shadows.texel_m,
        )
        sky, library = self._sky(day), packed.library
        scene = facets.SceneArrays(
            library.mesh,
            packed.blocks,
            packed.matrices,
            packed.paints,
            packed.is_model,
            library.skins,
            library.specks,
        )
        boxes = np.tile(np.array([*camera.size_px, 0, 0], np.int32), (len(packed.names), 1))
        with self._shadows.drawn(packed, sun) as shadow_map:
            shade.shade(
                image,
                boxes,
                nearness,
                ids,
                rays,
                light,
                sky,
                shadow_map,
                packed.atlas,
                scene,
                facets.new_triangle_cache(),
                camera.width_px,
                self._span_px,
            )
        if day.sight_m < math.inf:
            boxes[_gaps_m(packed.spheres, pose) > day.sight_m] = (*camera.size_px, 0, 0)
        frame = np.s_[:, : camera.width_px]
        picture = np.ascontiguousarray(image[frame])
        return Rendering(picture, boxes, ids[frame], nearness[frame], packed.blocks)

    def shows(
        self, packed: Packed, pose: Pose, actor: str, hidden: str, sight_m: float = math.inf
    ) -> bool:
        """Return whether `render` would give the actor a box. This skips the shading."""
        view, row = view_of(pose, self.camera), packed.row(actor)
        if _gaps_m(packed.spheres[row], pose) > sight_m:
            return False
        if row not in (rows := _in_view(view, self.camera, packed.spheres)):
            return False
        self._draw(self._nearness, packed, view, rows, hidden)
        frame, (first, end) = np.s_[:, : self.camera.width_px], packed.first_blocks[row : row + 2]
        blocks = self._ids[frame] >> BLOCK_SHIFT
        return bool(
            ((blocks >= int(first)) & (blocks < int(end)) & (self._nearness[frame] > 0)).any()
        )

    def _sky(self, day: Daylight) -> textures.Words:
        """Return the panorama. It is kept here, since other flights push it out of the cache."""
        if weather := _USUAL_SKIES.get(day):
            return textures.sky(weather, self.camera.focal_px)
        if self._last_sky is None or self._last_sky[0] != day:
            self._last_sky = day, skies.sky(day, self.camera.focal_px)
        return self._last_sky[1]

    def _draw(
        self,
        nearness: Singles,
        packed: Packed,
        view: Floats,
        rows: NDArray[np.int64],
        hidden: str | None,
    ) -> None:
        nearness.view(np.int8).fill(0)  # filling bytes is twice as fast; old ids do no harm
        raster.draw_actors(nearness, self._ids, packed, view, rows[rows != packed.row(hidden)])


def _gaps_m(spheres: Floats, pose: Pose) -> Floats:
    """Return the distance from a pose to the surface of each of these spheres."""
    return np.asarray(np.linalg.norm(spheres[..., :3] - pose.position, axis=-1) - spheres[..., 3])


def _vec(values: Floats | Vec3) -> Vec3:
    return (float(values[0]), float(values[1]), float(values[2]))


def view_of(
    pose: Pose,
    camera: Camera = PAPER_CAMERA,
    zoom: tuple[float, float] = (1.0, 1.0),
) -> Floats:
    """Return the 3x4 matrix from the world to homogeneous pixels, centred on whole numbers."""
    centre_x, centre_y = ((side - 1) / 2 for side in camera.size_px)
    across_px, down_px = (camera.focal_px * factor for factor in zoom)
    turn = np.array([[centre_x, across_px, 0], [centre_y, 0, down_px], [1, 0, 0]]) @ axes(pose)
    return np.column_stack([turn, -turn @ pose.position])


def _in_view(view: Floats, camera: Camera, spheres: Floats) -> NDArray[np.int64]:
    """Return the rows of the actors that may be in view, nearest first to reduce overdraw."""
    x, y, w = view
    planes = np.array([x + w, camera.width_px * w - x, y + w, camera.height_px * w - y, w])
    planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
    inside_m = planes[:, :3] @ spheres[:, :3].T + planes[:, 3:] + spheres[:, 3]
    rows = np.flatnonzero(inside_m.min(0) > 0)
    return np.asarray(rows[np.argsort(inside_m[-1, rows], kind="stable")])
