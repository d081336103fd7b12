"""Frames and detections from a drone's forward camera."""

import math
from typing import Any

import numpy as np

from ...core.errors import Fault
from ...core.geometry import IMAGE_SIZE_PX, Box, Extent, Pose, box_from_pixels, subtract, to_world
from ...core.pictures import Image
from . import wire
from .rpc import Connection

_FILTER = (wire.FORWARD_CAMERA, wire.SCENE_IMAGE)
_DETECTION_RADIUS_CM = 100_000.0
# A request now and then returns no pixels, and detection uses random rays, so it flickers.
_TRIES = 3


def any_frame(rpc: Connection, drone: str, name: str = wire.FORWARD_CAMERA) -> Image:
    """At whatever size the camera is set to."""
    for _ in range(_TRIES):
        for response in rpc.call(
            "simGetImages", [wire.ImageRequest(camera_name=name)], drone, False
        ):
            shape = (response["height"], response["width"], 3)
            pixels = np.frombuffer(response["image_data_uint8"] or b"", np.uint8)
            if pixels.size == math.prod(shape) and pixels.size and pixels.max():
                return pixels.reshape(shape)
    raise Fault(f"{rpc.address} keeps returning an empty image for {drone}")


def frame(rpc: Connection, drone: str) -> Image:
    image = any_frame(rpc, drone)
    if image.shape[1::-1] != IMAGE_SIZE_PX:
        raise Fault(f"{rpc.address} returned a frame of {image.shape[1]}x{image.shape[0]}")
    return image


def watch_for(rpc: Connection, drone: str, names: list[str]) -> None:
    rpc.call("simSetDetectionFilterRadius", *_FILTER, _DETECTION_RADIUS_CM, drone, False)
    rpc.call("simClearDetectionMeshNames", *_FILTER, drone, False)
    for name in names:
        rpc.call("simAddDetectionFilterMeshName", *_FILTER, name, drone, False)


def detect(rpc: Connection, drone: str, actor: str) -> dict[str, Any] | None:
    """By the actor's name: the filter also lets through look-alikes of the same mesh."""
    for _ in range(_TRIES):
        for detection in rpc.call("simGetDetections", *_FILTER, drone, False):
            if detection["name"].casefold() == actor.casefold():
                return dict(detection)
    return None


def box(detection: dict[str, Any]) -> Box:
    low, high = detection["box2D"]["min"], detection["box2D"]["max"]
    return box_from_pixels((low["x_val"], low["y_val"], high["x_val"], high["y_val"]))


def extent(detection: dict[str, Any], drone: Pose) -> Extent:
    """`box3D` is two opposite corners of the world's box, in the camera's frame and unsorted."""
    origin = wire.Pose(**detection["relative_pose"]).position.xyz
    attitude = drone._replace(position=(0, 0, 0))
    corners = [
        to_world(attitude, subtract(wire.Vector(**corner).xyz, origin))
        for corner in detection["box3D"].values()
    ]
    return tuple(np.min(corners, 0).tolist()), tuple(np.max(corners, 0).tolist())
