"""The RPC methods for pictures and detections. Their names are AirSim's."""

import fnmatch
import math
import random
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from pydantic import StrictFloat as Float
from pydantic import StrictInt as Int

from ...core.camera import PAPER_CAMERA, downward_camera_pose
from ...core.geometry import Pose, axes, scaled, to_world
from ...vehicles.airsim import wire
from ...vehicles.airsim.dialects import Dialect
from ...vehicles.airsim.settings import Capture, Settings
from ...world.render import lidar
from ...world.render.renderer import Renderer, Rendering
from ...world.world import World
from .detection import Viewer, detect, focal_px
from .engine import Engine, Refusal

_FORWARD_NAMES = ("", "0", "front_center", "fpv")
_DOWNWARD_NAMES = ("3", "bottom_center")
_FAR_M = 65504.0  # the sky, in Unreal's half floats
_DETECTION_RADIUS_M = 200.0
_MAX_SIDE_PX = 4096
# What simGetCameraInfo reports, whatever the settings: an 11.9 mm lens on a 23.76 mm film.
_CINE_CAMERA_FOV_DEG = math.degrees(2 * math.atan(23.76 / 2 / 11.9))
_LIDAR_BEAMS = 64 * 200  # of the LiDAR in the settings that we ask for

type Deferred[T] = Callable[[], T]  # the slow part of a call, which runs after the lock is released


class _View(NamedTuple):
    """The present pose and the settings of one camera, for one kind of image."""

    vehicle: str
    camera_pose: Pose  # in the world
    capture: Capture


class _CameraRenderer:
    """The renderer of one vehicle. A picture and its depth share one rendering if they can."""

    def __init__(self) -> None:
        self._renderer, self._lock = Renderer(), threading.Lock()
        self._last: tuple[object, Rendering] | None = None

    def prepare[T](self, world: World, view: _View, read: Callable[[Rendering], T]) -> Deferred[T]:
        """Copy the world's present state, and return a function that draws it and calls `read`.

        The rendering has the renderer's own size, but covers the same view as the wanted image.
        """
        capture = view.capture
        across = math.tan(math.radians(PAPER_CAMERA.fov_deg) / 2) / math.tan(
            math.radians(capture.fov_deg) / 2
        )
        stretch = (capture.width * PAPER_CAMERA.size_px[1]) / (
            capture.height * PAPER_CAMERA.size_px[0]
        )
        zoom = (across, across * stretch)
        state = (view.camera_pose, zoom, world.scene, world.scene.revision, world.daylight)
        packed, day = world.scene.packed.still(), world.daylight

        def draw() -> T:
            with self._lock:
                if self._last is None or self._last[0] != state:
                    frame = self._renderer.render(packed, view.camera_pose, day, view.vehicle, zoom)
                    self._last = state, frame
                return read(self._last[1])

        return draw


class CameraCalls:
    """The RPC methods of the cameras and the LiDAR.

    The server removes the last arguments of these calls, which depend on the dialect.
    """

    def __init__(self, engine: Engine, dialect: Dialect, settings: Settings) -> None:
        self._engine, self._dialect, self._settings = engine, dialect, settings
        self._renderers: dict[str, _CameraRenderer] = defaultdict(_CameraRenderer)
        self._rng = random.Random(0)

    def _view(self, camera: str, image_type: int, vehicle: str) -> _View:
        served = camera in (*_FORWARD_NAMES, *_DOWNWARD_NAMES)
        if not served or (vehicle and vehicle not in self._engine.multirotors):
            raise Refusal(
                f"There is no camera '{camera}' on '{vehicle}'; this call would crash Unreal. "
                "Only each vehicle's forward and downward cameras are served"
            )
        name = self._engine.name_of(vehicle)
        actor = self._engine.world.scene.actors[name]
        if camera in _DOWNWARD_NAMES:
            aliases: tuple[str, ...] = _DOWNWARD_NAMES
            camera_pose = downward_camera_pose(actor.pose)
        else:
            aliases = _FORWARD_NAMES
            mount = to_world(actor.pose, scaled(PAPER_CAMERA.mount_m, actor.scale[0]))
            camera_pose = actor.pose._replace(position=mount)
        declared = self._settings.vehicle(name).cameras
        key = next((alias for alias in aliases if alias in declared), camera)
        capture = self._settings.capture(name, key, image_type)
        sides_px = (capture.width, capture.height)
        if min(sides_px) < 1 or max(sides_px) > _MAX_SIDE_PX or not 0 < capture.fov_deg < 180:
            raise Refusal(
                f"The settings ask for {capture.width}x{capture.height} at {capture.fov_deg:g} "
                f"degrees. Sides of up to {_MAX_SIDE_PX} and under 180 degrees are served"
            )
        return _View(name, camera_pose, capture)

    def _local_pose(self, view: _View) -> wire.Pose:
        return wire.Pose.of(self._engine.multirotors[view.vehicle].local(view.camera_pose))

    def getLidarData(self, lidar_name: str, vehicle: str) -> wire.LidarData:
        """Return one sweep of a vehicle's LiDAR, along the axes that the dialect uses."""
        name, scene = self._engine.name_of(vehicle), self._engine.world.scene
        if lidar_name not in ("", wire.LIDAR):
            raise Refusal(f"No lidar with name {lidar_name} exist on vehicle")
        multirotor = self._engine.multirotors[name]
        body = multirotor.body.pose
        points = lidar.returns(scene, body.position, name)[::3]  # about as many as AirSim's
        if self._dialect.lidar_in_sensor_frame:
            misses = np.zeros((max(_LIDAR_BEAMS - len(points), 0), 3))
            points = np.vstack([(points - body.position) @ np.transpose(axes(body)), misses])
            pose = wire.Pose()  # its mount on the body
        else:
            points, pose = points - multirotor.spawn.position, wire.Pose.of(multirotor.local(body))
        cloud = points.astype(np.float32).ravel().tolist()
        return wire.LidarData(time_stamp=self._engine.clock_ns, point_cloud=cloud, pose=pose)

    def simGetCameraInfo(self, camera: str, vehicle: str) -> wire.CameraInfo:
        """Return a camera's pose and projection. As in AirSim, `fov` is always 89.9°."""
        view = self._view(camera, wire.SCENE_IMAGE, vehicle)
        across = 2 * focal_px(view.capture) / view.capture.width
        down = 2 * focal_px(view.capture) / view.capture.height
        matrix = [[0, across, 0, 0], [0, 0, -down, 0], [0, 0, 0, 10], [-1, 0, 0, 0]]
        return wire.CameraInfo(
            pose=self._local_pose(view),
            fov=_CINE_CAMERA_FOV_DEG,
            proj_mat=wire.ProjectionMatrix(matrix=np.array(matrix, float).tolist()),
        )

    def simGetImages(
        self, requests: list[wire.ImageRequest], vehicle: str
    ) -> Deferred[list[wire.ImageResponse]]:
        """Take an image for each request, all at one instant."""
        images = [self._image(request, vehicle) for request in requests]
        return lambda: [image() for image in images]

    def simGetImage(self, camera: str, image_type: Int, vehicle: str) -> Deferred[bytes]:
        """Take one picture, and return it as a PNG."""
        request = wire.ImageRequest(camera_name=camera, image_type=image_type, compress=True)
        image = self._image(request, vehicle)
        return lambda: image().image_data_uint8

    def _image(self, request: wire.ImageRequest, vehicle: str) -> Deferred[wire.ImageResponse]:
        self._engine.draw_teleports()
        view = self._view(request.camera_name, request.image_type, vehicle)
        local = self._local_pose(view)
        response = wire.ImageResponse(
            **dict(request),
            camera_position=local.position,
            camera_orientation=local.orientation,
            time_stamp=self._engine.clock_ns,
            width=view.capture.width,
            height=view.capture.height,
        )

        def read(frame: Rendering) -> wire.ImageResponse:
            return response.model_copy(update=self._pixels(request, view.capture, frame))

        return self._renderers[view.vehicle].prepare(self._engine.world, view, read)

    def _pixels(
        self, request: wire.ImageRequest, capture: Capture, frame: Rendering
    ) -> dict[str, Any]:
        kind, size_px = request.image_type, (capture.width, capture.height)
        if kind == wire.SCENE_IMAGE and not request.pixels_as_float:
            image = cv2.resize(frame.image, size_px, interpolation=cv2.INTER_AREA)
            if request.compress:
                image = cv2.imencode(".png", image)[1]
            elif self._dialect.frames_are_rgb:
                image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
            return {"image_data_uint8": image.tobytes()}
        if kind in (wire.DEPTH_PLANAR, wire.DEPTH_PERSPECTIVE) and request.pixels_as_float:
            nearness = cv2.resize(frame.nearness, size_px, interpolation=cv2.INTER_NEAREST_EXACT)
            depth_m = 1 / np.maximum(nearness, 1 / _FAR_M)
            if kind == wire.DEPTH_PERSPECTIVE:
                x, y = (np.arange(side) - (side - 1) / 2 for side in size_px)
                depth_m *= np.sqrt(1 + (x[None] ** 2 + y[:, None] ** 2) / focal_px(capture) ** 2)
            halves = np.minimum(depth_m, _FAR_M).astype(np.float16)
            return {"image_data_float": halves.ravel().tolist()}
        raise Refusal("Only Scene as bytes, and DepthPlanar or DepthPerspective as floats")

    def simAddDetectionFilterMeshName(
        self, camera: str, image_type: Int, wildcard: str, vehicle: str
    ) -> None:
        """Make a camera also detect the actors that match a wildcard."""
        name = self._view(camera, image_type, vehicle).vehicle
        self._engine.multirotors[name].detection_filters.setdefault(image_type, []).append(wildcard)

    def simClearDetectionMeshNames(self, camera: str, image_type: Int, vehicle: str) -> None:
        """Remove all wildcards of a camera, so that it detects nothing."""
        name = self._view(camera, image_type, vehicle).vehicle
        self._engine.multirotors[name].detection_filters.pop(image_type, None)

    def simSetDetectionFilterRadius(
        self, camera: str, image_type: Int, radius_cm: Float, vehicle: str
    ) -> None:
        """Set the distance beyond which a camera detects nothing."""
        name = self._view(camera, image_type, vehicle).vehicle
        self._engine.multirotors[name].detection_radius_m[image_type] = radius_cm / 100

    def simGetDetections(self, camera: str, image_type: Int, vehicle: str) -> list[wire.Detection]:
        """Return the detected actors whose name, or whose mesh's name, matches a wildcard."""
        view = self._view(camera, image_type, vehicle)
        multirotor, world = self._engine.multirotors[view.vehicle], self._engine.world
        wildcards = [
            fnmatch.translate(w.replace("[", "[[]"))
            for w in multirotor.detection_filters.get(image_type, [])
        ]
        wanted = re.compile("|".join(wildcards), re.IGNORECASE).fullmatch
        radius_m = multirotor.detection_radius_m.get(image_type, _DETECTION_RADIUS_M)
        viewer = Viewer(*view, multirotor.spawn.position)
        detections = (
            detect(world, name, viewer, self._rng)
            for name, actor in world.scene.actors.items()
            if (wanted(name) or wanted(actor.asset))
            and math.dist(actor.pose.position, view.camera_pose.position) <= radius_m
        )
        return [detection for detection in detections if detection]
