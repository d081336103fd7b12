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

from ...vehicles.airsim import wire
from ...vehicles.airsim.dialects import Dialect
from ...vehicles.airsim.settings import LEVELS_KEY
from ...world.assets import props
from ...world.maps import map_names
from ...world.scene import Actor, Scene
from ...world.world import GROUND_NAME
from .engine import Engine, Refusal

# AirSim lists its Blueprints too. One that is spawned as a mesh is an actor with nothing to see.
_BLUEPRINT = "BP_FlyingPawn"
_ASSETS = [*props.ASSETS, *props.STAND_INS, _BLUEPRINT]
_NOWHERE = wire.Pose(
    position=wire.Vector.of((math.nan,) * 3), orientation=wire.Quaternion.of(*(math.nan,) * 3)
)
_RAIN = 0  # the weather parameter
_MAX_TEXTURE_BYTES = 64 << 20


class WorldCalls:
    def __init__(self, engine: Engine, dialect: Dialect, settings_text: str) -> None:
        self._engine, self._dialect, self._settings_text = engine, dialect, settings_text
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
        return self._dialect.server_versions[-1]

    def getMinRequiredClientVersion(self) -> int:
        return self._dialect.server_versions[-1]

    def getSettingsString(self) -> str:
        """The text as it was written, as in AirSim, but with our own keys put first."""
        engine = self._engine
        levels = {"Home": engine.home_level, "Loaded": engine.level, "All": map_names()}
        ours = json.dumps({LEVELS_KEY: levels, "ClockSpeed": engine.speed}).removesuffix("}")
        theirs = self._settings_text.partition("{")[2] or "}"
        return ours + (theirs if theirs.lstrip().startswith("}") else f",{theirs}")

    def listVehicles(self) -> list[str]:
        return list(self._engine.crafts)

    def simAddVehicle(self, name: str, kind: str, pose: wire.Pose, pawn_path: str) -> bool:
        if kind.lower() != "simpleflight" or name in self._scene.actors:
            return False
        self._engine.add_craft(name, pose.pose)
        self._engine.added_vehicles.add(name)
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
        names = [*self._scene.actors, *self._engine.empty_actors]
        return [name for name in names if re.fullmatch(name_regex, name)]

    def simSpawnObject(
        self,
        name: str,
        asset: str,
        pose: wire.Pose,
        scale: wire.Vector,
        physics: Bool,
        is_blueprint: Bool,
    ) -> str:
        if is_blueprint:
            raise Refusal("Blueprints are not served")
        if not props.known(asset) and asset != _BLUEPRINT:
            raise Refusal(f"There is no asset '{asset}'; this call would crash Unreal")
        if similar := [other for other in self.simListSceneObjects(".*") if name in other]:
            numbers = (other[len(other.rstrip("0123456789")) :] for other in similar)
            name += str(max(int(number or 0) for number in numbers) + 1)
        actor = Actor(asset, pose.pose, scale.xyz)
        if asset == _BLUEPRINT:
            self._engine.empty_actors[name] = actor
        else:
            self._scene.spawn(name, actor)
        return name

    def _is_prop(self, name: str) -> bool:
        fixed = name == GROUND_NAME or name in self._engine.crafts
        return name in self._scene.actors and not fixed

    def _object(self, name: str) -> Actor | None:
        """AirSim's object calls do not know the vehicles that were added after it started."""
        if name in self._engine.added_vehicles:
            return None
        return self._scene.actors.get(name) or self._engine.empty_actors.get(name)

    def simDestroyObject(self, name: str) -> bool:
        if self._is_prop(name):
            self._scene.destroy(name)
            return True
        return self._engine.empty_actors.pop(name, None) is not None

    def simGetObjectPose(self, name: str) -> wire.Pose:
        actor = self._object(name)
        return wire.Pose.of(actor.pose) if actor else _NOWHERE

    def simSetObjectPose(self, name: str, pose: wire.Pose, teleport: Bool) -> bool:
        if self._is_prop(name):
            self._scene.move(name, pose.pose)
            return True
        if empty := self._engine.empty_actors.get(name):
            empty.pose = pose.pose
        return empty is not None

    def simGetObjectScale(self, name: str) -> wire.Vector:
        actor = self._object(name)
        return wire.Vector.of(actor.scale) if actor else wire.Vector()

    def simSetObjectScale(self, name: str, scale: wire.Vector) -> bool:
        if actor := self._object(name):
            actor.scale = scale.xyz
            if name in self._scene.actors:
                self._scene.move(name, actor.pose)
        return actor is not None

    def simSetObjectMaterialFromTexture(self, name: str, path: str, component: Int) -> bool:
        """True even if the file cannot be read, or the actor has no mesh, as in AirSim."""
        if name not in self._scene.actors:
            return name in self._engine.empty_actors
        file = Path(path)
        if file.is_file() and 0 < file.stat().st_size <= _MAX_TEXTURE_BYTES:
            image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)
            if image is not None:
                self._scene.paint(name, image.astype(np.uint8))
        return True
