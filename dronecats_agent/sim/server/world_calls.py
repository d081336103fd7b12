"""The RPC methods for the session and for objects. Their names are AirSim's."""

import json
import math
import re
import threading
from concurrent.futures import Future
from pathlib import Path

import cv2
import numpy as np
from pydantic import StrictBool as Bool
from pydantic import StrictFloat as Float
from pydantic import StrictInt as Int

from ..airsim import probe, wire
from ..embedded import props
from ..embedded.scene import Actor, Scene
from ..embedded.world import GROUND_NAME
from ..maps import map_names
from .engine import SPAWN_SPACING_M, Engine, Refusal

_ASSETS = [*props.ASSETS, *props.STAND_INS]
_NOWHERE = wire.Pose(
    position=wire.Vector.of((math.nan,) * 3), orientation=wire.Quaternion.of(*(math.nan,) * 3)
)
_RAIN = 0  # the weather parameter
_MAX_TEXTURE_BYTES = 64 << 20


class WorldCalls:
    def __init__(self, engine: Engine, port: int) -> None:
        self._engine = engine
        self._settings = probe.needed_settings(
            port, list(engine.crafts), SPAWN_SPACING_M, lidar=True
        )
        self._settings["ClockSpeed"] = engine.speed
        self._weather_on, self._rain = False, 0.0

    @property
    def _scene(self) -> Scene:
        return self._engine.world.scene

    def simLoadLevel(self, name: str) -> bool:
        if found := name in map_names():
            self._engine.load(name)
        return found

    def ping(self) -> bool:
        return True

    def getServerVersion(self) -> int:
        return probe.SERVER_VERSION

    def getMinRequiredClientVersion(self) -> int:
        return 1

    def getSettingsString(self) -> str:
        engine = self._engine
        levels = {"Home": engine.home_level, "Loaded": engine.level, "All": map_names()}
        return json.dumps(self._settings | {probe.LEVELS_KEY: levels})

    def listVehicles(self) -> list[str]:
        return list(self._engine.crafts)

    def simAddVehicle(self, name: str, kind: str, pose: wire.Pose, pawn_path: str) -> bool:
        if kind.lower() != "simpleflight" or name in self._scene.actors:
            return False
        self._engine.add_craft(name, pose.pose)
        return True

    def reset(self) -> None:
        self._engine.reset()

    def simPause(self, paused: Bool) -> None:
        self._engine.paused = paused

    def simIsPaused(self) -> bool:
        return self._engine.paused

    def simContinueForTime(self, seconds: Float) -> Future[None]:
        """Counts wall time, as AirSim does."""
        done: Future[None] = Future()

        def pause() -> None:
            self._engine.paused = True
            done.set_result(None)

        self._engine.paused = False
        timer = threading.Timer(min(seconds, 1e6), pause)
        timer.daemon = True
        timer.start()
        return done

    def simContinueForFrames(self, frames: Int) -> Future[None]:
        return self.simContinueForTime(frames / 60)

    def simEnableWeather(self, enabled: Bool) -> None:
        self._weather_on = enabled
        self._engine.world.weather = "rain" if enabled and self._rain > 0 else "clear"

    def simSetWeatherParameter(self, parameter: Int, value: Float) -> None:
        if parameter == _RAIN:
            self._rain = value
        self.simEnableWeather(self._weather_on)

    def simListAssets(self) -> list[str]:
        return _ASSETS

    def simListSceneObjects(self, name_regex: str) -> list[str]:
        return [name for name in self._scene.actors if re.fullmatch(name_regex, name)]

    def simSpawnObject(
        self,
        name: str,
        asset: str,
        pose: wire.Pose,
        scale: wire.Vector,
        physics: Bool,
        is_blueprint: Bool,
    ) -> str:
        if not props.known(asset) or is_blueprint:
            raise Refusal(f"There is no asset '{asset}'; this call would crash Unreal")
        if similar := [other for other in self._scene.actors if name in other]:
            numbers = (other[len(other.rstrip("0123456789")) :] for other in similar)
            name += str(max(int(number or 0) for number in numbers) + 1)
        self._scene.spawn(name, Actor(asset, pose.pose, scale.xyz))
        return name

    def _is_prop(self, name: str) -> bool:
        fixed = name == GROUND_NAME or name in self._engine.crafts
        return name in self._scene.actors and not fixed

    def simDestroyObject(self, name: str) -> bool:
        if found := self._is_prop(name):
            self._scene.destroy(name)
        return found

    def simGetObjectPose(self, name: str) -> wire.Pose:
        actor = self._scene.actors.get(name)
        return wire.Pose.of(actor.pose) if actor else _NOWHERE

    def simSetObjectPose(self, name: str, pose: wire.Pose, teleport: Bool) -> bool:
        if found := self._is_prop(name):
            self._scene.move(name, pose.pose)
        return found

    def simGetObjectScale(self, name: str) -> wire.Vector:
        actor = self._scene.actors.get(name)
        return wire.Vector.of(actor.scale) if actor else wire.Vector()

    def simSetObjectScale(self, name: str, scale: wire.Vector) -> bool:
        if actor := self._scene.actors.get(name):
            actor.scale = scale.xyz
            self._scene.move(name, actor.pose)
        return actor is not None

    def simSetObjectMaterialFromTexture(self, name: str, path: str, component: Int) -> bool:
        """True even if the file cannot be read, as in AirSim."""
        if name not in self._scene.actors:
            return False
        file = Path(path)
        if file.is_file() and 0 < file.stat().st_size <= _MAX_TEXTURE_BYTES:
            image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)
            if image is not None:
                self._scene.paint(name, image.astype(np.uint8))
        return True
