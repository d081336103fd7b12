"""Spawning, painting and clearing away the props of an episode."""

import contextlib
import hashlib
import math
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple

import cv2

from ...core.episode import Prop
from ...core.errors import Fault
from ...core.geometry import Pose
from ...core.pictures import Image
from ...world.assets.surfaces import Look, surface
from . import wire
from .rpc import Connection

_PREFIX = "dronecats_"
# Weather parameters 0, 1 and 7 are rain, road wetness and fog; the values are the authors'.
_RAIN = {0: 0.5, 1: 0.9, 7: 0.015}


class Textures(NamedTuple):
    """The folder for texture files, which AirSim opens by a path on its own machine."""

    folder: Path | None = None  # where we write them; None for a temporary folder
    seen_as: str | None = None  # the same folder as AirSim sees it, if that differs


def actor_pose(rpc: Connection, name: str) -> Pose:
    """Return the pose in the world at which an actor is drawn."""
    pose = rpc.read(wire.Pose, "simGetObjectPose", name, *rpc.dialect.object_pose_arguments).pose
    if not all(map(math.isfinite, (*pose.position, *pose[1:]))):
        raise Fault(f"{rpc.address} has no pose for {name}")
    return pose


class Scenery:
    """The assets and actors of the loaded map, and the props that we have spawned in it."""

    def __init__(self, rpc: Connection, textures: Textures) -> None:
        self._rpc, self._textures = rpc, textures
        self._temporary = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
        # Unreal often runs as another user, since it refuses to run as root.
        Path(self._temporary.name).chmod(0o755)
        self.assets = {name.casefold(): name for name in rpc.call("simListAssets")}
        self.actors = {name.casefold(): name for name in rpc.call("simListSceneObjects", ".*")}
        # Props that a killed run left behind are removed together with our own.
        self._spawned = [name for key, name in self.actors.items() if key.startswith(_PREFIX)]

    def spawn(self, prop: Prop) -> str:
        """Spawn and paint a prop. Return its name, which Unreal may have changed."""
        asset = self.assets.get(prop.asset.casefold())
        if asset is None:  # Unreal would crash
            raise Fault(f"{self._rpc.address} has no asset {prop.asset}")
        # Never use a name twice: destroying is asynchronous, and a second spawn can crash Unreal.
        wanted = f"{_PREFIX}{secrets.token_hex(5)}_"
        pose, scale = wire.Pose.of(prop.pose), wire.Vector.of(prop.scale)
        name: str = self._rpc.call("simSpawnObject", wanted, asset, pose, scale, False, False)
        self._spawned.append(name)
        if math.dist(actor_pose(self._rpc, name).position, prop.position) > 0.1:
            raise Fault(f"{prop.asset} did not appear at {prop.position}")
        if (picture := surface(Look.of(prop))) is not None:
            self.paint(name, picture)
        return name

    def paint(self, name: str, picture: Image) -> None:
        """Give an actor a picture as its texture.

        AirSim reports success even when it cannot open the file, so the probe checks the pixels.
        """
        png = cv2.imencode(".png", picture)[1].tobytes()
        folder = self._textures.folder or Path(self._temporary.name)
        # Named by content: Unreal may keep what it has read, and a pool may share the folder.
        file = folder.absolute() / f"{_PREFIX}{hashlib.sha256(png).hexdigest()[:16]}.png"
        if not (file.exists() and file.read_bytes() == png):
            folder.mkdir(parents=True, exist_ok=True)
            file.write_bytes(png)
        seen_as = self._textures.seen_as
        path = seen_as.rstrip("/\\") + "/" + file.name if seen_as else str(file)
        if not self._rpc.call("simSetObjectMaterialFromTexture", name, path, 0):
            raise Fault(f"{self._rpc.address} could not paint {name}")

    def set_weather(self, weather: str) -> None:
        """Set every weather parameter that we use, since a reset does not clear them."""
        self._rpc.call("simEnableWeather", True)
        for parameter, value in _RAIN.items():
            self._rpc.call("simSetWeatherParameter", parameter, value if weather == "rain" else 0.0)
        self._rpc.call("simEnableWeather", weather != "clear")

    def destroy(self, name: str) -> None:
        """Remove one prop that we spawned."""
        self._spawned.remove(name)
        self._rpc.call("simDestroyObject", name)

    def clear(self) -> None:
        """Remove every prop that this run or an earlier one spawned."""
        while self._spawned:
            self.destroy(self._spawned[0])

    def close(self) -> None:
        """Remove our props if the server still answers, and delete the temporary textures."""
        with contextlib.suppress(Fault):
            self.clear()
        self._temporary.cleanup()
