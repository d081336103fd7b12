"""What every stand-in has: one drone in the embedded world, a battery, and faults to rehearse."""

import math
import time
from typing import Literal, NamedTuple, get_args

from ...core.camera import Camera
from ...core.episode import Prop
from ...core.errors import InputError
from ...core.geometry import Pose, Vec3, add, subtract, to_world
from ...core.pictures import Image
from ...world.maps import load_map
from ...world.physics.contact import HULL_HALF_HEIGHT_M
from ...world.physics.dynamics import Goal
from ...world.render.renderer import Renderer
from ...world.world import World

FaultKind = Literal["battery", "video", "frozen", "link", "takeover", "wind"]

_DRONE = "Drone1"
_CUBE_FROM_START_M: Vec3 = (7.0, 2.0, -0.5)  # forward, right and down, to a cube's middle
_BATTERY_LASTS_S = 600.0
_LOW_BATTERY_PERCENT = 18.0
_WIND_MPS: Vec3 = (0.0, -1.0, 0.0)
_AIRBORNE_M = 0.02
_LEAST_UPWARDS = -0.5  # of a normal; a drone can stand on such a surface


class PlannedFault(NamedTuple):
    """A fault that begins some time after the drone has left the ground."""

    kind: FaultKind
    after_s: float

    @classmethod
    def named(cls, text: str) -> PlannedFault:
        """Read `KIND` or `KIND:SECONDS`."""
        kind, _, seconds = text.strip().lower().partition(":")
        kinds: tuple[FaultKind, ...] = get_args(FaultKind)
        if kind not in kinds or not (seconds or "0").replace(".", "", 1).isdecimal():
            raise InputError(f"--fault takes KIND[:SECONDS], with one of {', '.join(kinds)}")
        return cls(kinds[kinds.index(kind)], float(seconds or 10))


class Airframe:
    """A drone that stands at a map's start. The map `open` gets a red cube to fly to."""

    def __init__(self, map_name: str, camera: Camera, planned: PlannedFault | None = None) -> None:
        place = load_map(map_name)
        self.camera, self._world = camera, World(place, camera=Renderer(camera))
        start = Pose(place.start.position, place.start.yaw_deg)
        if map_name == "open":
            cube = {"asset": "Cube", "position": to_world(start, _CUBE_FROM_START_M)}
            self._world.add_prop("cube", Prop.model_validate(cube | {"colour": "red"}))
        self._home = add(start.position, (0.0, 0.0, -HULL_HALF_HEIGHT_M))
        self._world.add_drone(_DRONE, start._replace(position=self._home))
        self.body = self._world.bodies[_DRONE]
        self.battery_percent, self._surface_m = 100.0, 0.0
        self.faults: set[FaultKind] = set()  # those that have begun
        self._planned, self._airborne_since_s = planned, math.inf
        self._seen: tuple[Pose, Image] | None = None
        self.picture()  # the kernels compile now, and not in the middle of a flight
        self._world.overlap(_DRONE)

    @property
    def position(self) -> Vec3:
        """North, east and down from where it first stood."""
        return subtract(self.body.position, self._home)

    @property
    def height_m(self) -> float:
        """The height above the ground."""
        return -self.position[2]

    @property
    def is_on_ground(self) -> bool:
        """Whether it touches the ground, or the top of a prop that it came down on."""
        return abs(self.height_m - self._surface_m) < _AIRBORNE_M or self.height_m < _AIRBORNE_M

    def step(self, goal: Goal | None, dt_s: float, at_once: bool = False) -> None:
        """Fly towards a velocity, or reach it at once. With no goal the motors are off."""
        if goal is None and self.is_on_ground:
            self.body.velocity_mps, self.body.level_mps2 = (0.0, 0.0, 0.0), (0.0, 0.0)
            self.body.yaw_rate_dps = 0.0
            return
        if goal and "wind" in self.faults and not self.is_on_ground:
            goal = goal._replace(velocity_mps=add(goal.velocity_mps, _WIND_MPS))
        if goal and at_once:
            self.body.velocity_mps, self.body.yaw_rate_dps = goal
        touch = self._world.fly(_DRONE, goal, dt_s)
        if touch and touch.normal[2] < _LEAST_UPWARDS:
            self._surface_m = self.height_m
        elif not self.is_on_ground:
            self._surface_m = 0.0
        self.battery_percent = max(self.battery_percent - 100 * dt_s / _BATTERY_LASTS_S, 0.0)
        self._begin_faults()

    def picture(self) -> Image:
        """Return what the camera sees. Call this from one thread only."""
        pose = self.body.pose
        if self._seen is None or (pose != self._seen[0] and "frozen" not in self.faults):
            self._world.show_drones()
            self._seen = (pose, self._world.look(_DRONE).image)
        return self._seen[1]

    def _begin_faults(self) -> None:
        if not self.is_on_ground:
            self._airborne_since_s = min(self._airborne_since_s, time.monotonic())
        if self._planned and time.monotonic() - self._airborne_since_s >= self._planned.after_s:
            self.faults.add(self._planned.kind)
            self._planned = None
        if "battery" in self.faults:
            self.battery_percent = min(self.battery_percent, _LOW_BATTERY_PERCENT)
