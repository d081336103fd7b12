"""The served world, running against the wall clock."""

import threading
import time

from ...core.geometry import Pose
from ...vehicles.airsim import wire
from ...world.maps import load_map
from ...world.physics.contact import HULL_HALF_HEIGHT_M
from ...world.scene import Actor
from ...world.world import World
from .body import SimpleFlightBody
from .craft import STEP_S, Craft

SPAWN_SPACING_M = 4.0
_FRAME_S = 0.005
_MAX_STEPS_PER_FRAME = 5  # under load simulated time stretches, as AirSim's does


class Refusal(Exception):
    """What AirSim would have thrown."""


class Engine:
    """Hold `lock` to touch anything here."""

    def __init__(
        self, level: str, drones: int, ground_z: float | None, speed: float, runs_when_paused: bool
    ) -> None:
        """`runs_when_paused` is AirSim's ScalableClock: a pause stops nothing but the drawing."""
        self.speed, self._runs_when_paused = speed, runs_when_paused
        self.lock = threading.RLock()
        self.paused = False
        self.frozen = False
        self.unstepped = False  # a vehicle has been added since the last step
        self.teleported = False  # a vehicle has been moved, and is not drawn there yet
        self.clock_ns = time.time_ns()
        self.home_level, self._home_ground_z, self._drones = level, ground_z, drones
        self.crafts: dict[str, Craft] = {}
        self.load(level)

    def load(self, level: str) -> None:
        """A fresh world: spawned objects go, and the vehicles are back on the ground."""
        ground_z = self._home_ground_z if level == self.home_level else None
        self.level = level
        self.world = World(load_map(level), ground_z)
        for craft in self.crafts.values():
            craft.cancel()
        self.crafts = {}
        self.added_vehicles: set[str] = set()  # by simAddVehicle
        self.empty_actors: dict[str, Actor] = {}  # they have no mesh, so the scene lacks them
        for n in range(self._drones):
            spawn = Pose((0.0, SPAWN_SPACING_M * n, self.world.ground_z - HULL_HALF_HEIGHT_M))
            self.add_craft(f"Drone{n + 1}", spawn)
        self.step()

    def add_craft(self, name: str, spawn: Pose) -> None:
        self.world.add_drone(name, spawn)
        self.crafts[name] = Craft(self._new_body(name, spawn), spawn)
        self.unstepped = True

    def _new_body(self, name: str, spawn: Pose) -> SimpleFlightBody:
        body = self.world.bodies[name] = SimpleFlightBody(spawn.position, spawn.yaw_deg)
        return body

    def name_of(self, vehicle: str, sim_api: bool = False) -> str:
        """An empty name is the first vehicle's. Letter case matters."""
        name = vehicle or next(iter(self.crafts))
        if name in self.crafts:
            return name
        kind, cause = ("Sim-API", "not a simulation") if sim_api else ("API", "simulation-only API")
        raise Refusal(
            f"Vehicle {kind} for '{name}' is not available. This could either because this is "
            f"{cause} or this vehicle does not exist"
        )

    def craft(self, vehicle: str, sim_api: bool = False) -> Craft:
        return self.crafts[self.name_of(vehicle, sim_api)]

    def reset(self) -> None:
        if self.unstepped:
            self.frozen = True
            raise Refusal("Multiple reset() calls detected without call to update()")
        for name, old in self.crafts.items():
            old.cancel()
            body = self._new_body(name, old.spawn)
            self.crafts[name] = Craft(
                body, old.spawn, watched=old.watched, watch_radius_m=old.watch_radius_m
            )

    def step(self) -> None:
        self.clock_ns += round(STEP_S * 1e9)
        self.unstepped = False
        for name, craft in self.crafts.items():
            was_landed, goal = craft.landed, craft.goal()
            touch = self.world.fly(name, goal, STEP_S)
            craft.landed = touch is not None and touch.normal[2] < -0.9
            # Resting on something counts once; AirSim then locks the body in place.
            if touch and not (was_landed and craft.landed and craft.collision.time_stamp):
                at = wire.Vector.of(craft.local(craft.body.pose).position)
                craft.collision = wire.Collision(
                    has_collided=True,
                    time_stamp=self.clock_ns,
                    normal=wire.Vector.of(touch.normal),
                    impact_point=at,
                    position=at,
                    object_name=touch.name,
                )

    def draw_teleports(self) -> None:
        """Unreal takes a picture in its next frame, which shows a teleport unless it is paused."""
        if self.teleported and not self.paused:
            self._draw()

    def _draw(self) -> None:
        self.world.show_drones()
        self.teleported = False

    def run(self, stop: threading.Event) -> None:
        """The drawn actors catch up once a frame, so they trail a teleport as Unreal's do."""
        owed_s, before = 0.0, time.monotonic()
        while not stop.wait(_FRAME_S / max(self.speed / 4, 1)):
            with self.lock:
                now = time.monotonic()
                owed_s = min(owed_s + (now - before) * self.speed, _MAX_STEPS_PER_FRAME * STEP_S)
                before = now
                if self.frozen or (self.paused and not self._runs_when_paused):
                    owed_s = 0.0
                if owed_s >= STEP_S:
                    while owed_s >= STEP_S:
                        self.step()
                        owed_s -= STEP_S
                    if not self.paused:
                        self._draw()
