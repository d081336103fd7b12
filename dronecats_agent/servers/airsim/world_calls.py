"""The RPC methods for the session and for objects. Their names are AirSim's."""

import json
import math
import re
import threading
import time
from concurrent.futures import Future
from datetime import UTC
from pathlib import Path

import cv2
import numpy as np
from pydantic import StrictBool as Bool
from pydantic import StrictFloat as Float
from pydantic import StrictInt as Int

from ...core.conditions import Conditions
from ...vehicles.airsim import wire
from ...vehicles.airsim.dialects import Dialect
from ...vehicles.airsim.settings import LEVELS_KEY, UTC_OFFSET_KEY, parse_settings
from ...vehicles.airsim.time_of_day import DEG_PER_HOUR, EQUINOX, TIME_FORMAT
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
_SKY_SPHERE = "SkySphere"  # listed, since AirSim moves the sun only in a map that has one
_MAX_TEXTURE_BYTES = 64 << 20


class WorldCalls:
    """The RPC methods of the whole world. Positions of objects are in the world's frame."""

    def __init__(self, engine: Engine, dialect: Dialect, settings_text: str) -> None:
        self._engine, self._dialect, self._settings_text = engine, dialect, settings_text
        self._weather_on, self._rain = False, 0.0

    @property
    def _scene(self) -> Scene:
        return self._engine.world.scene

    def simLoadLevel(self, name: str) -> bool:
        """Load one of our maps, and return whether there is one with this name."""
        if found := name in map_names():
            self._engine.load(name)
        return found

    def ping(self) -> bool:
        """Return true, to show that the server answers."""
        return True

    def getServerVersion(self) -> int:
        """Return the newest version that a server of this dialect reports."""
        return self._dialect.server_versions[-1]

    def getMinRequiredClientVersion(self) -> int:
        """Return the oldest client version that this dialect accepts."""
        return self._dialect.server_versions[-1]

    def getSettingsString(self) -> str:
        """Return the settings.json as it was written, with our own keys added at its start."""
        engine = self._engine
        levels = {"Home": engine.home_level, "Loaded": engine.level, "All": map_names()}
        keys = {LEVELS_KEY: levels, UTC_OFFSET_KEY: -time.timezone / 3600}
        ours = json.dumps(keys | {"ClockSpeed": engine.speed}).removesuffix("}")
        theirs = self._settings_text.partition("{")[2] or "}"
        return ours + (theirs if theirs.lstrip().startswith("}") else f",{theirs}")

    def listVehicles(self) -> list[str]:
        """Return the names of all vehicles."""
        return list(self._engine.multirotors)

    def simAddVehicle(self, name: str, kind: str, pose: wire.Pose, pawn_path: str) -> bool:
        """Add a SimpleFlight vehicle. Return false for another kind, or for a name in use."""
        if kind.lower() != "simpleflight" or name in self._scene.actors:
            return False
        self._engine.add_multirotor(name, pose.pose)
        self._engine.added_vehicles.add(name)
        return True

    def reset(self) -> None:
        """Put each vehicle back at its spawn point. Spawned objects stay."""
        self._engine.reset()

    def simPause(self, paused: Bool) -> None:
        """Pause the world, or let it run again."""
        self._engine.paused = paused

    def simIsPaused(self) -> bool:
        """Return whether the world is paused."""
        return self._engine.paused

    def simContinueForTime(self, seconds: Float) -> Future[None]:
        """Let the world run for some seconds of wall time, as AirSim does, and then pause it."""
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
        """Let the world run for some frames of 1/60 s, and then pause it."""
        return self.simContinueForTime(frames / 60)

    def simEnableWeather(self, enabled: Bool) -> None:
        """Turn the weather's effects on or off."""
        self._weather_on = enabled
        self._engine.world.weather = "rain" if enabled and self._rain > 0 else "clear"

    def simSetWeatherParameter(self, parameter: Int, value: Float) -> None:
        """Set one weather parameter. Only rain has an effect here."""
        if parameter == _RAIN:
            self._rain = value
        self.simEnableWeather(self._weather_on)

    def simSetTimeOfDay(
        self,
        enabled: Bool,
        start: str,
        is_dst: Bool,
        clock_speed: Float,
        update_interval_s: Float,
        move_sun: Bool,
    ) -> None:
        """Put the sun where it is at a time, or back in its usual place. It then stands still.

        As in AirSim, the time is read in this machine's zone, and the sun is the one over the
        settings' longitude. Every day is taken for an equinox, at AirSim's default latitude.
        """
        if not enabled:
            self._engine.world.conditions = Conditions()
        elif move_sun:
            hour = self._solar_hour(start, is_dst)
            if not 5.9 < hour < 18.1:
                raise Refusal(f"'{start}' is at night, at {hour:.1f} by the sun; it is not served")
            self._engine.world.conditions = Conditions(hour=min(max(hour, 6.0), 18.0))

    def _solar_hour(self, start: str, is_dst: bool) -> float:
        """Return the solar time at a local date and time. An empty one means now."""
        epoch_s = time.time()
        if start:
            try:
                epoch_s = time.mktime((*time.strptime(start, TIME_FORMAT)[:8], int(is_dst)))
            except ValueError, OverflowError:
                raise Refusal(f"'{start}' is not a time such as 2025-03-20 09:30:00") from None
        longitude_deg = parse_settings(self._settings_text, "settings").origin_geopoint.longitude
        past_midnight_h = (epoch_s - EQUINOX.replace(tzinfo=UTC).timestamp()) / 3600
        return (past_midnight_h + longitude_deg / DEG_PER_HOUR) % 24

    def simListAssets(self) -> list[str]:
        """Return the names of the assets that can be spawned."""
        return _ASSETS

    def simListSceneObjects(self, name_regex: str) -> list[str]:
        """Return the actors' names that match a regular expression."""
        names = [*self._scene.actors, *self._engine.empty_actors, _SKY_SPHERE]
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
        """Spawn an asset and return its name, which gets a number if a similar one is in use."""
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
        fixed = name == GROUND_NAME or name in self._engine.multirotors
        return name in self._scene.actors and not fixed

    def _object(self, name: str) -> Actor | None:
        """Return an actor. AirSim's object calls do not know vehicles from `simAddVehicle`."""
        if name in self._engine.added_vehicles:
            return None
        return self._scene.actors.get(name) or self._engine.empty_actors.get(name)

    def simDestroyObject(self, name: str) -> bool:
        """Remove an object, and return whether there was one. The ground and vehicles stay."""
        if self._is_prop(name):
            self._scene.destroy(name)
            return True
        return self._engine.empty_actors.pop(name, None) is not None

    def simGetObjectPose(self, name: str) -> wire.Pose:
        """Return an object's pose. Every number is NaN if the name is unknown."""
        actor = self._object(name)
        return wire.Pose.of(actor.pose) if actor else _NOWHERE

    def simSetObjectPose(self, name: str, pose: wire.Pose, teleport: Bool) -> bool:
        """Move an object, and return whether it could be moved."""
        if self._is_prop(name):
            self._scene.move(name, pose.pose)
            return True
        if empty := self._engine.empty_actors.get(name):
            empty.pose = pose.pose
        return empty is not None

    def simGetObjectScale(self, name: str) -> wire.Vector:
        """Return an object's scale, or zeros if the name is unknown."""
        actor = self._object(name)
        return wire.Vector.of(actor.scale) if actor else wire.Vector()

    def simSetObjectScale(self, name: str, scale: wire.Vector) -> bool:
        """Set an object's scale, and return whether the name is known."""
        if actor := self._object(name):
            actor.scale = scale.xyz
            if name in self._scene.actors:
                self._scene.move(name, actor.pose)
        return actor is not None

    def simSetObjectMaterialFromTexture(self, name: str, path: str, component: Int) -> bool:
        """Paint an actor with a picture file.

        As in AirSim, this returns true even if the file cannot be read or the actor has no mesh.
        """
        if name not in self._scene.actors:
            return name in self._engine.empty_actors
        file = Path(path)
        if file.is_file() and 0 < file.stat().st_size <= _MAX_TEXTURE_BYTES:
            image = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)
            if image is not None:
                self._scene.paint(name, image.astype(np.uint8))
        return True
