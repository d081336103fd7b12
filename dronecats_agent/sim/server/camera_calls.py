"""The RPC methods for pictures and detections. Their names are AirSim's."""

import fnmatch
import math
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import cv2
import numpy as np
from pydantic import StrictBool as Bool
from pydantic import StrictFloat as Float
from pydantic import StrictInt as Int

from ...core.geometry import (
    CAMERA_MOUNT_M,
    FOCAL_PX,
    FOV_DEG,
    IMAGE_SIZE_PX,
    Box,
    Pose,
    add,
    downward_camera_pose,
    scaled,
    to_body,
    to_world,
    wrap_deg,
)
from ..airsim import wire
from ..embedded import lidar
from ..embedded.camera import Camera, Frame
from ..embedded.scene import Actor
from ..embedded.world import World
from .engine import Engine, Refusal
from .flight_calls import geo_point

_FORWARD_NAMES = ("", "0", "front_center", "fpv")
_DOWNWARD_NAMES = ("3", "bottom_center")
_DEPTH_PLANAR, _DEPTH_PERSPECTIVE = 1, 2
_FAR_M = 65504.0  # the sky, in Unreal's half floats
_WATCH_RADIUS_M = 200.0

Fields = dict[str, Any]
T = TypeVar("T")
Later = Callable[[], T]  # what is left of a call once the world need no longer stand still


class _Eye:
    """A vehicle's camera. It draws once for a picture and the detections that follow it."""

    def __init__(self) -> None:
        self._camera, self._lock = Camera(), threading.Lock()
        self._last: tuple[object, Frame] | None = None

    def shot(self, world: World, name: str, lens: Pose, read: Callable[[Frame], T]) -> Later[T]:
        state = (lens, world.scene, world.scene.revision, world.weather)
        packed, weather = world.scene.packed.still(), world.weather

        def develop() -> T:
            with self._lock:
                if self._last is None or self._last[0] != state:
                    self._last = state, self._camera.render(packed, lens, weather, hidden=name)
                return read(self._last[1])

        return develop


class CameraCalls:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._eyes: dict[str, _Eye] = defaultdict(_Eye)

    def _camera(self, camera: str, vehicle: str, external: bool) -> tuple[str, Pose]:
        """The vehicle's name, and the pose of its camera in the world."""
        served = camera in (*_FORWARD_NAMES, *_DOWNWARD_NAMES) and not external
        if not served or (vehicle and vehicle not in self._engine.crafts):
            raise Refusal(
                f"There is no camera '{camera}' on '{vehicle}'; this call would crash Unreal. "
                "Only each vehicle's forward and downward cameras are served"
            )
        name = self._engine.name_of(vehicle)
        actor = self._engine.world.scene.actors[name]
        if camera in _DOWNWARD_NAMES:
            return name, downward_camera_pose(actor.pose)
        lens = to_world(actor.pose, scaled(CAMERA_MOUNT_M, actor.scale[0]))
        return name, actor.pose._replace(position=lens)

    def getLidarData(self, lidar_name: str, vehicle: str) -> Fields:
        name, scene = self._engine.name_of(vehicle), self._engine.world.scene
        if lidar_name not in ("", wire.LIDAR):
            raise Refusal(f"No lidar with name {lidar_name} exist on vehicle")
        craft = self._engine.crafts[name]
        points = lidar.returns(scene, craft.body.position, name) - craft.spawn.position
        return {
            "time_stamp": self._engine.clock_ns,
            "point_cloud": points[::3].astype(np.float32).ravel().tolist(),  # as many as AirSim's
            "pose": wire.Pose.of(craft.local(craft.body.pose)),
            "segmentation": [],
        }

    def simGetCameraInfo(self, camera: str, vehicle: str, external: Bool) -> Fields:
        name, lens = self._camera(camera, vehicle, external)
        across, down = (2 * FOCAL_PX / side for side in IMAGE_SIZE_PX)
        matrix = [[0, across, 0, 0], [0, 0, -down, 0], [0, 0, 0, 10], [-1, 0, 0, 0]]
        return {
            "pose": wire.Pose.of(self._engine.crafts[name].local(lens)),
            "fov": FOV_DEG,
            "proj_mat": {"matrix": np.array(matrix, float).tolist()},
        }

    def simGetImages(
        self, requests: list[wire.ImageRequest], vehicle: str, external: Bool
    ) -> Later[list[Fields]]:
        images = [self._image(request, vehicle, external) for request in requests]
        return lambda: [image() for image in images]

    def simGetImage(self, camera: str, image_type: Int, vehicle: str, external: Bool) -> Later[Any]:
        request = wire.ImageRequest(camera_name=camera, image_type=image_type, compress=True)
        image = self._image(request, vehicle, external)
        return lambda: image()["image_data_uint8"]

    def _image(self, request: wire.ImageRequest, vehicle: str, external: bool) -> Later[Fields]:
        self._engine.draw_teleports()
        name, lens = self._camera(request.camera_name, vehicle, external)
        local = wire.Pose.of(self._engine.crafts[name].local(lens))
        about = {
            "camera_position": local.position,
            "camera_name": request.camera_name,
            "camera_orientation": local.orientation,
            "time_stamp": self._engine.clock_ns,
            "message": "",
            "pixels_as_float": request.pixels_as_float,
            "compress": request.compress,
            "width": IMAGE_SIZE_PX[0],
            "height": IMAGE_SIZE_PX[1],
            "image_type": request.image_type,
        }
        return self._eyes[name].shot(
            self._engine.world, name, lens, lambda frame: _pixels(request, frame) | about
        )

    def simAddDetectionFilterMeshName(
        self, camera: str, image_type: Int, wildcard: str, vehicle: str, external: Bool
    ) -> None:
        name, _ = self._camera(camera, vehicle, external)
        self._engine.crafts[name].watched.setdefault(image_type, []).append(wildcard)

    def simClearDetectionMeshNames(
        self, camera: str, image_type: Int, vehicle: str, external: Bool
    ) -> None:
        name, _ = self._camera(camera, vehicle, external)
        self._engine.crafts[name].watched.pop(image_type, None)

    def simSetDetectionFilterRadius(
        self, camera: str, image_type: Int, radius_cm: Float, vehicle: str, external: Bool
    ) -> None:
        name, _ = self._camera(camera, vehicle, external)
        self._engine.crafts[name].watch_radius_m[image_type] = radius_cm / 100

    def simGetDetections(
        self, camera: str, image_type: Int, vehicle: str, external: Bool
    ) -> Later[list[Fields]]:
        """A wildcard matches an actor's name or its mesh's."""
        name, lens = self._camera(camera, vehicle, external)
        craft, world = self._engine.crafts[name], self._engine.world
        wildcards = [
            fnmatch.translate(w.replace("[", "[[]")) for w in craft.watched.get(image_type, [])
        ]
        wanted = re.compile("|".join(wildcards), re.IGNORECASE).fullmatch
        radius_m = craft.watch_radius_m.get(image_type, _WATCH_RADIUS_M)
        near = [
            (row, other, replace(actor))
            for row, (other, actor) in enumerate(world.scene.actors.items())
            if (wanted(other) or wanted(actor.asset))
            and math.dist(actor.pose.position, lens.position) <= radius_m
        ]

        def detect(frame: Frame) -> list[Fields]:
            return [
                _detection(other, actor, lens, box)
                for row, other, actor in near
                if (box := frame.box_px(row))
            ]

        return self._eyes[name].shot(world, name, lens, detect) if near else list


def _pixels(request: wire.ImageRequest, frame: Frame) -> Fields:
    kind, data, floats = request.image_type, b"", []
    if kind == wire.SCENE_IMAGE and not request.pixels_as_float:
        data = (cv2.imencode(".png", frame.image)[1] if request.compress else frame.image).tobytes()
    elif kind in (_DEPTH_PLANAR, _DEPTH_PERSPECTIVE) and request.pixels_as_float:
        depth_m = 1 / np.maximum(frame.nearness, 1 / _FAR_M)
        if kind == _DEPTH_PERSPECTIVE:
            x, y = (np.arange(side) - (side - 1) / 2 for side in IMAGE_SIZE_PX)
            depth_m *= np.sqrt(1 + (x[None] ** 2 + y[:, None] ** 2) / FOCAL_PX**2)
        floats = np.minimum(depth_m, _FAR_M).ravel().tolist()
    else:
        raise Refusal("Only Scene as bytes, and DepthPlanar or DepthPerspective as floats")
    return {"image_data_uint8": data, "image_data_float": floats}


def _detection(name: str, actor: Actor, lens: Pose, box_px: Box) -> Fields:
    origin, (left, top, right, bottom) = actor.pose.position, map(float, box_px)
    low, high = (wire.Vector.of(to_body(lens, add(origin, corner))) for corner in actor.extent)
    seen = Pose(to_body(lens, origin), wrap_deg(actor.pose.yaw_deg - lens.yaw_deg))
    return {
        "name": name,
        "geo_point": geo_point(origin),
        "box2D": {"min": {"x_val": left, "y_val": top}, "max": {"x_val": right, "y_val": bottom}},
        "box3D": {"min": low, "max": high},
        "relative_pose": wire.Pose.of(seen),
    }
