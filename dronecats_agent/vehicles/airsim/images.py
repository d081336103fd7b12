"""Frames, depth and detections from a drone's cameras."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.camera import Camera
from ...core.errors import Fault
from ...core.geometry import Box, Extent, Pose, Vec3, add, scaled, subtract, to_world
from ...core.pictures import Image
from ...core.vehicle import DepthImage
from . import wire
from .rpc import Connection

_FILTER = (wire.FORWARD_CAMERA, wire.SCENE_IMAGE)
_DETECTION_RADIUS_CM = 100_000.0
# A request now and then returns no pixels, and detection uses random rays, so it flickers.
_TRIES = 3
# AirSim gives the sky a finite depth, which is at most 65504 m, the largest half float.
_SKY_M = 10_000.0


class CameraFrame(NamedTuple):
    """A picture from a camera, and the camera's pose when it was taken."""

    image: Image  # BGR
    local_pose: Pose  # the camera's, from its vehicle's spawn point

    def pose(self, spawn_point: Vec3) -> Pose:
        """Return the camera's pose in the world."""
        return self.local_pose._replace(position=add(self.local_pose.position, spawn_point))


def _images(rpc: Connection, drone: str, request: wire.ImageRequest) -> list[wire.ImageResponse]:
    arguments = ([request], drone, *rpc.dialect.camera_arguments)
    return rpc.read(list[wire.ImageResponse], "simGetImages", *arguments)


def any_frame(rpc: Connection, drone: str, name: str = wire.FORWARD_CAMERA) -> CameraFrame:
    """Take a frame, at whatever size the server's camera is set to."""
    for _ in range(_TRIES):
        for response in _images(rpc, drone, wire.ImageRequest(camera_name=name)):
            shape = (response.height, response.width, 3)
            pixels = np.frombuffer(response.image_data_uint8, np.uint8)
            if pixels.size == math.prod(shape) and pixels.size and pixels.max():
                image = pixels.reshape(shape)
                if rpc.dialect.frames_are_rgb:
                    image = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), np.uint8)
                angles_deg = response.camera_orientation.angles_deg
                return CameraFrame(image, Pose(response.camera_position.xyz, *angles_deg))
    raise Fault(f"{rpc.address} keeps returning an empty image for {drone}")


def frame(rpc: Connection, drone: str, camera: Camera) -> CameraFrame:
    """Take a frame from the forward camera. Raise `Fault` unless it has this camera's size."""
    captured = any_frame(rpc, drone)
    height, width, _ = captured.image.shape
    if (width, height) != camera.size_px:
        raise Fault(
            f"{rpc.address} returned a frame of {width}x{height} for the camera {camera.name}"
        )
    return captured


def depth_m(rpc: Connection, drone: str) -> NDArray[np.float64]:
    """Return the depth along the forward camera's optical axis, at the size in the settings."""
    request = wire.ImageRequest(
        camera_name=wire.FORWARD_CAMERA, image_type=wire.DEPTH_PLANAR, pixels_as_float=True
    )
    for _ in range(_TRIES):
        for response in _images(rpc, drone, request):
            depths_m = np.array(response.image_data_float)
            if depths_m.size == response.height * response.width and depths_m.any():
                return depths_m.reshape(response.height, response.width)
    raise Fault(f"{rpc.address} keeps returning an empty depth image for {drone}")


def depth_at_frame_size(depths_m: NDArray[np.float64], camera: Camera) -> DepthImage:
    """Give each pixel of the frame the depth of the nearest pixel of AirSim's depth image.

    Both images have square pixels, the same centre and the same horizontal field of view. So a
    depth image of a taller shape is cropped, and not squeezed. The sky becomes infinite.
    """
    height, width = depths_m.shape
    if height * camera.width_px < width * camera.height_px:
        raise Fault(f"a depth image of {width}x{height} does not cover the camera {camera.name}")

    def nearest(frame_side_px: int, depth_side_px: int) -> NDArray[np.intp]:
        from_centre_px = np.arange(frame_side_px) + 0.5 - frame_side_px / 2
        return np.asarray(from_centre_px * width / camera.width_px + depth_side_px / 2, np.intp)

    with_sky = np.where(depths_m < _SKY_M, depths_m, np.inf).astype(np.float32)
    return with_sky[np.ix_(nearest(camera.height_px, height), nearest(camera.width_px, width))]


def set_detection_filter(rpc: Connection, drone: str, actor: str) -> None:
    """Make this actor the only one that the drone's forward camera detects."""
    last = (drone, *rpc.dialect.detection_arguments)
    rpc.call("simSetDetectionFilterRadius", *_FILTER, _DETECTION_RADIUS_CM, *last)
    rpc.call("simClearDetectionMeshNames", *_FILTER, *last)
    rpc.call("simAddDetectionFilterMeshName", *_FILTER, actor, *last)


def detect(rpc: Connection, drone: str, actor: str, tries: int = _TRIES) -> wire.Detection | None:
    """Return AirSim's detection of an actor, or None if it finds none in these tries.

    Call this straight after a frame. After 0.3 s, detection finds nothing and reports no error.
    """
    arguments = (*_FILTER, drone, *rpc.dialect.detection_arguments)
    for _ in range(tries):
        for detection in rpc.read(list[wire.Detection], "simGetDetections", *arguments):
            # The filter also lets through other actors whose mesh has this name.
            if detection.name.casefold() == actor.casefold():
                return detection
    return None


def box(detection: wire.Detection, camera: Camera) -> Box:
    """Return the 2-D box of a detection as image points."""
    low, high = detection.box2D.min, detection.box2D.max
    return camera.box_from_pixels((low.x_val, low.y_val, high.x_val, high.y_val))


def extent(detection: wire.Detection, camera_pose: Pose, drone_scale: float) -> Extent:
    """Return the actor's box along the world's axes, measured from the actor's origin.

    `box3D` has two opposite corners of that box, unsorted and along the camera's own axes. Those
    axes have the drone's scale, so a drone of half the size measures everything twice as large.
    """
    origin = detection.relative_pose.position.xyz
    attitude = camera_pose._replace(position=(0, 0, 0))
    corners = [
        to_world(attitude, scaled(subtract(corner.xyz, origin), drone_scale))
        for corner in (detection.box3D.min, detection.box3D.max)
    ]
    return tuple(np.min(corners, 0).tolist()), tuple(np.max(corners, 0).tolist())
