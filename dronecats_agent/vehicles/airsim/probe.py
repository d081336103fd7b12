"""Checks that an AirSim is set up as the benchmark needs.

An unknown name can crash Unreal, so the checks use only names that the server has listed.
"""

import math
import time
from collections.abc import Iterator

from ...core.camera import Camera
from ...core.episode import Prop
from ...core.errors import Finding
from ...core.geometry import Pose, axes, dot, scaled, to_world
from ...world.assets.surfaces import Look, surface
from . import images, wire
from .rpc import Connection
from .scenery import Scenery, actor_pose
from .settings import (
    FLEET,
    FOV_TOLERANCE_DEG,
    Settings,
    depth_suits,
    least_depth_size_px,
    settings_of,
)

_MOUNT_TOLERANCE_M = 0.2  # admits the stock forward camera
_CLOCK_READINGS, _CLOCK_PERIOD_S = 8, 0.02
_PAINT_TRIES = 15
_CLEAR_TINT = 0.08
_PATCH_SLOPE = 0.1  # the painted cube fills at least this much around the optical axis

TEXTURE_ADVICE = (
    "AirSim opens texture files on its own machine. Share a folder and give --textures with its "
    "path here and --textures-as with its path there; from WSL, "
    "--textures /mnt/c/Users/Public/dronecats --textures-as C:/Users/Public/dronecats"
)


def examine(
    rpc: Connection, scenery: Scenery, camera: Camera, drones: int, paint: bool
) -> Iterator[Finding]:
    """Check the server for this camera and this number of drones, and yield each finding.

    With `paint`, also check that the server can open our texture files.
    """
    settings = settings_of(rpc)
    served = ", as `dronecats serve` speaks it" if settings.levels else ""
    yield Finding("dialect", True, f"{rpc.dialect.name}: {rpc.dialect.title}{served}")
    usable, finding = _vehicles(rpc, settings, FLEET[:drones])
    yield finding
    if usable:
        yield _clock(rpc, usable[0])
    for name in usable:
        yield _camera(rpc, name, camera)
        yield _depth(settings, name, camera)
    if paint and usable:
        yield _paint(rpc, scenery, usable[0], camera)


def _vehicles(
    rpc: Connection, settings: Settings, needed: tuple[str, ...]
) -> tuple[list[str], Finding]:
    """Return those of the needed vehicles that can be flown, and the finding."""
    listed = rpc.call("listVehicles")
    lacking = [
        name
        for name in needed
        if name not in listed or settings.vehicle(name).vehicle_type.lower() != "simpleflight"
    ]
    # AirSim's object calls know only the vehicles that it started with. Others have no scale.
    added = [name for name in needed if name not in lacking and _scale(rpc, name) == 0]
    detail = f"has {', '.join(listed) or 'none'}"
    if lacking:
        detail += f"; needs SimpleFlight {', '.join(lacking)}"
    if added:
        detail += (
            f"; declare {', '.join(added)} in settings.json, since a vehicle from simAddVehicle "
            "has no pose in the world and no camera settings of its own"
        )
    usable = [name for name in needed if name not in lacking and name not in added]
    return usable, Finding("vehicles", len(usable) == len(needed), detail)


def _scale(rpc: Connection, drone: str) -> float:
    return rpc.read(wire.Vector, "simGetObjectScale", drone).x_val


def _clock(rpc: Connection, drone: str) -> Finding:
    """Check that a pause stops the clock, since every capture pauses the world."""

    def clock_ns() -> int:
        return rpc.read(wire.MultirotorState, "getMultirotorState", drone).timestamp

    rpc.call("simPause", True)
    try:
        readings_ns = set()
        for _ in range(_CLOCK_READINGS):
            readings_ns.add(clock_ns())
            time.sleep(_CLOCK_PERIOD_S)
    finally:
        rpc.call("simPause", False)
    if len(readings_ns) <= 2:  # one physics step may still end after the pause
        return Finding("clock", True, "stops while the world is paused")
    advice = 'set "ClockType": "SteppableClock"; with a PX4 vehicle declared it is not the default'
    return Finding("clock", False, f"runs on while the world is paused; {advice}")


def _camera(rpc: Connection, drone: str, camera: Camera) -> Finding:
    """Check the size, the field of view and the mount of a drone's forward camera."""
    height, width, _ = images.any_frame(rpc, drone).image.shape
    rpc.call("simPause", True)
    try:
        arguments = (wire.FORWARD_CAMERA, drone, *rpc.dialect.camera_arguments)
        info = rpc.read(wire.CameraInfo, "simGetCameraInfo", *arguments)
        body = rpc.read(wire.Pose, "simGetVehiclePose", drone).pose
    finally:
        rpc.call("simPause", False)
    # `info.fov` is that of another camera, which takes no pictures, and is always about 89.9.
    fov_deg = math.degrees(2 * math.atan2(1, info.proj_mat.matrix[0][1]))
    camera_pose = info.pose.pose
    wanted = camera._replace(mount_m=scaled(camera.mount_m, _scale(rpc, drone))).pose(body)
    off_m = math.dist(camera_pose.position, wanted.position)
    aligned = min(map(dot, axes(camera_pose), axes(wanted), strict=True)) > math.cos(
        math.radians(1)
    )
    mounted = aligned and off_m < _MOUNT_TOLERANCE_M
    same_fov = abs(fov_deg - camera.fov_deg) < FOV_TOLERANCE_DEG
    same_view = same_fov and (width, height) == camera.size_px
    detail = f"{width}x{height}, {round(fov_deg, 1):g}° field of view"
    if not (same_view and mounted):
        detail += f"; needs {camera.width_px}x{camera.height_px} and {camera.fov_deg:g}°"
    if not mounted:
        detail += f", facing forward from {camera.mount_m}"
    return Finding(f"{drone} camera", same_view and mounted, detail)


def _depth(settings: Settings, drone: str, camera: Camera) -> Finding:
    """Check the depth image by the settings, since no call gives its field of view."""
    capture = settings.capture(drone, wire.FORWARD_CAMERA, wire.DEPTH_PLANAR)
    ok = depth_suits(capture, camera)
    detail = f"{capture.width}x{capture.height}, {capture.fov_deg:g}° field of view"
    if not ok:
        width, height = least_depth_size_px(camera)
        detail += (
            f"; ImageType {wire.DEPTH_PLANAR} needs {camera.fov_deg:g}°, at {width}x{height} "
            "or finer, in a shape that is at least as tall as the frame's"
        )
    return Finding(f"{drone} depth", ok, detail)


def _paint(rpc: Connection, scenery: Scenery, drone: str, camera: Camera) -> Finding:
    """Hold a cube before the camera, and see whether it turns red and then blue."""
    if "cube" not in scenery.assets:
        return Finding("textures", True, "not checked: the map has no Cube to paint")
    try:
        name = scenery.spawn(Prop(asset="Cube", position=_ahead_of_camera(rpc, drone).position))
        seen = [
            _colour_after_painting(rpc, scenery, drone, camera, name, each)
            for each in ("red", "blue")
        ]
    finally:
        scenery.clear()
    if seen == ["red", "blue"]:
        return Finding("textures", True, "a painted cube shows its colour")
    if seen == ["blue", "red"]:
        detail = f"red and blue are swapped, so this is not the {rpc.dialect.name} that we know"
        return Finding("colours", False, detail)
    return Finding("textures", False, f"paint does not show. {TEXTURE_ADVICE}")


def _colour_after_painting(
    rpc: Connection, scenery: Scenery, drone: str, camera: Camera, cube: str, colour: str
) -> str | None:
    """Paint the cube, wait for that colour to show, and return the colour that it has then."""
    picture = surface(Look(colour))
    assert picture is not None
    scenery.paint(cube, picture)
    seen = None
    for _ in range(_PAINT_TRIES):
        # The drone may still be coasting, or falling.
        rpc.call("simSetObjectPose", cube, wire.Pose.of(_ahead_of_camera(rpc, drone)), True)
        if (seen := _red_or_blue(rpc, drone, camera)) == colour:
            break
        time.sleep(0.2)
    return seen


def _ahead_of_camera(rpc: Connection, drone: str) -> Pose:
    body = actor_pose(rpc, drone)
    return body._replace(position=to_world(body, (1.8, 0, -0.1)))


def _red_or_blue(rpc: Connection, drone: str, camera: Camera) -> str | None:
    """Return the colour of the middle of the frame, if it is clearly red or blue."""
    image = images.any_frame(rpc, drone).image
    height, width, _ = image.shape
    reach_px = math.ceil(_PATCH_SLOPE * camera.focal_px * width / camera.width_px)
    top, left = max(height // 2 - reach_px, 0), max(width // 2 - reach_px, 0)
    patch = image[top : height // 2 + 1, left : width // 2 + reach_px]
    blue, green, red = patch.mean((0, 1))
    redness = (red - blue) / (blue + green + red + 1)
    if abs(redness) < _CLEAR_TINT:
        return None
    return "red" if redness > 0 else "blue"
