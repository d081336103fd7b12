"""Whether an AirSim is set up as the benchmark needs. No call names what it has not listed."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.episode import Prop
from ...core.errors import Finding
from ...core.geometry import (
    CAMERA_MOUNT_M,
    FOV_DEG,
    IMAGE_SIZE_PX,
    Pose,
    axes,
    dot,
    scaled,
    to_world,
)
from ..surfaces import Look, surface
from . import camera, wire
from .rpc import Connection
from .scenery import Scenery, actor_pose

DEFAULT_PORT = 41451
SERVER_VERSION = 1  # all that AirSim 1.8.1 says of its version
LEVELS_KEY = "DronecatsLevels"  # in the settings of `dronecats serve`, which can load our maps
FLEET = ("Drone1", "Drone2", "Drone3", "Drone4")
_MOUNT_TOLERANCE_M = 0.2  # admits the stock forward camera
_PAINT_LOOKS = 15

# One whole sweep for each update, with points measured from the vehicle's spawn point.
LIDAR_SETTINGS = {
    "SensorType": 6,
    "Enabled": True,
    "DataFrame": "VehicleInertialFrame",
    "Range": 60,
    "NumberOfChannels": 64,
    "RotationsPerSecond": 10,
    "PointsPerSecond": 128_000,
    "VerticalFOVUpper": 50,
    "VerticalFOVLower": -90,
}

TEXTURE_ADVICE = (
    "AirSim opens texture files on its own machine. Share a folder and give --textures with its "
    "path here and --textures-as with its path there; from WSL, "
    "--textures /mnt/c/Users/Public/dronecats --textures-as C:/Users/Public/dronecats"
)


def needed_settings(
    port: int, vehicles: Sequence[str] = FLEET, spacing_m: float = 8.0, lidar: bool = False
) -> dict[str, Any]:
    width, height = IMAGE_SIZE_PX
    capture = {"ImageType": 0, "Width": width, "Height": height, "FOV_Degrees": FOV_DEG}
    mount = dict(zip("XYZ", CAMERA_MOUNT_M, strict=True)) | {"Pitch": 0, "Roll": 0, "Yaw": 0}
    below = {"X": 0, "Y": 0, "Z": 0.2, "Pitch": -90, "Roll": 0, "Yaw": 0}
    cameras = {
        wire.FORWARD_CAMERA: {**mount, "CaptureSettings": [capture]},
        wire.DOWNWARD_CAMERA: {**below, "CaptureSettings": [capture]},
    }
    return {
        "SettingsVersion": 1.2,
        "SimMode": "Multirotor",
        "LocalHostIp": "127.0.0.1",
        "ApiServerPort": port,
        "Vehicles": {
            name: {
                "VehicleType": "SimpleFlight",
                "X": 0,
                "Y": spacing_m * n,
                "Z": 0,
                "Cameras": cameras,
                **({"Sensors": {wire.LIDAR: LIDAR_SETTINGS}} if lidar and n == 0 else {}),
            }
            for n, name in enumerate(vehicles)
        },
    }


def settings_of(rpc: Connection) -> dict[str, Any]:
    return dict(json.loads(rpc.call("getSettingsString").removeprefix("\ufeff") or "{}"))


def examine(rpc: Connection, scenery: Scenery, drones: int, paint: bool) -> Iterator[Finding]:
    version = rpc.call("getServerVersion")
    expected = f"AirSim 1.8.1 reports {SERVER_VERSION}"
    yield Finding("version", version == SERVER_VERSION, f"server version {version}; {expected}")
    if version != SERVER_VERSION:
        return
    listed, declared = rpc.call("listVehicles"), settings_of(rpc).get("Vehicles", {})
    usable = [
        name
        for name in FLEET[:drones]
        if name in listed
        and declared.get(name, {}).get("VehicleType", "SimpleFlight").lower() == "simpleflight"
    ]
    lacking = ", ".join(name for name in FLEET[:drones] if name not in usable)
    detail = f"has {', '.join(listed) or 'none'}"
    yield Finding("vehicles", not lacking, detail + (lacking and f"; needs SimpleFlight {lacking}"))
    for name in usable:
        yield _camera(rpc, name)
    if paint and usable:
        yield _paint(rpc, scenery, usable[0])


def _camera(rpc: Connection, drone: str) -> Finding:
    height, width, _ = camera.any_frame(rpc, drone).shape
    rpc.call("simPause", True)
    try:
        info = rpc.call("simGetCameraInfo", wire.FORWARD_CAMERA, drone, False)
        body = wire.Pose(**rpc.call("simGetVehiclePose", drone)).pose
    finally:
        rpc.call("simPause", False)
    lens, scale = wire.Pose(**info["pose"]).pose, rpc.call("simGetObjectScale", drone)["x_val"]
    off_m = math.dist(lens.position, to_world(body, scaled(CAMERA_MOUNT_M, scale)))
    aligned = min(map(dot, axes(lens), axes(body))) > math.cos(math.radians(1))
    mounted = aligned and off_m < _MOUNT_TOLERANCE_M
    ok = mounted and (width, height) == IMAGE_SIZE_PX and abs(info["fov"] - FOV_DEG) < 0.1
    detail = f"{width}x{height}, {info['fov']:g}° field of view"
    if not ok:
        detail += "; needs {}x{} and {:g}°".format(*IMAGE_SIZE_PX, FOV_DEG)
    if not mounted:
        detail += f", facing forward from {CAMERA_MOUNT_M}"
    return Finding(f"{drone} camera", ok, detail)


def _paint(rpc: Connection, scenery: Scenery, drone: str) -> Finding:
    """Hold a cube before the camera, and see whether it takes two colours in turn."""
    if "cube" not in scenery.assets:
        return Finding("textures", True, "not checked: the map has no Cube to paint")
    cube = Prop(asset="Cube", position=_before_camera(rpc, drone).position)
    try:
        name = scenery.spawn(cube)
        for colour, greener in (("green", 1), ("magenta", -1)):
            picture = surface(Look(colour))
            assert picture is not None
            scenery.paint(name, picture)
            for _ in range(_PAINT_LOOKS):
                # The drone may still be coasting, or falling.
                rpc.call("simSetObjectPose", name, wire.Pose.of(_before_camera(rpc, drone)), True)
                if _greenness(rpc, drone) * greener > 0.08:
                    break
                time.sleep(0.2)
            else:
                return Finding("textures", False, f"paint does not show. {TEXTURE_ADVICE}")
    finally:
        scenery.clear()
    return Finding("textures", True, "a painted cube shows its colour")


def _before_camera(rpc: Connection, drone: str) -> Pose:
    body = actor_pose(rpc, drone)
    return body._replace(position=to_world(body, (1.8, 0, -0.1)))


def _greenness(rpc: Connection, drone: str) -> float:
    image = camera.any_frame(rpc, drone)
    height, width, _ = image.shape
    patch = image[height * 2 // 5 : height // 2, width * 9 // 20 : width * 11 // 20 + 1]
    blue, green, red = patch.mean((0, 1))
    return float((green - (red + blue) / 2) / (blue + green + red + 1))
