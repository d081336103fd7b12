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
from .multirotor import STEP_S, Multirotor

SPAWN_SPACING_M = 4.0
_FRAME_S = 0.005
_MAX_STEPS_PER_FRAME = 5  # under load simulated time slows down, as AirSim's does


class Refusal(Exception):
    """The error of a call that AirSim would refuse, or that is not served."""


class Engine:
    """The served world, its vehicles and its clock. Hold `lock` while you use any of them."""

    def __init__(
        self, level: str, drones: int, ground_z: float | None, speed: float, runs_when_paused: bool
    ) -> None:
        """With `runs_when_paused`, a pause stops only the drawing, as under a ScalableClock."""
        self.speed, self._runs_when_paused = speed, runs_when_paused
        self.lock = threading.RLock()
        self.paused = False
        self.frozen = False
        self.added_since_step = False  # a vehicle has been added since the last step
        self.teleported = False  # a vehicle has been moved, and is not drawn there yet
        self.clock_ns = time.time_ns()
        self.home_level, self._home_ground_z, self._drones = level, ground_z, drones
        self.multirotors: dict[str, Multirotor] = {}
        self.load(level)

    def load(self, level: str) -> None:
        """Load a map afresh. Spawned objects are removed, and the vehicles are on the ground."""
        ground_z = self._home_ground_z if level == self.home_level else None
        self.level = level
        self.world = World(load_map(level), ground_z)
        for multirotor in self.multirotors.values():
            multirotor.cancel()
        self.multirotors = {}
        self.added_vehicles: set[str] = set()  # by simAddVehicle
        self.empty_actors: dict[str, Actor] = {}  # they have no mesh, so the scene lacks them
        for n in range(self._drones):
            spawn = Pose((0.0, SPAWN_SPACING_M * n, self.world.ground_z - HULL_HALF_HEIGHT_M))
            self.add_multirotor(f"Drone{n + 1}", spawn)
        self.step()

    def add_multirotor(self, name: str, spawn: Pose) -> None:
        """Add a vehicle at its spawn point."""
        self.world.add_drone(name, spawn)
        self.multirotors[name] = Multirotor(self._new_body(name, spawn), spawn)
        self.added_since_step = True

    def _new_body(self, name: str, spawn: Pose) -> SimpleFlightBody:
        body = self.world.bodies[name] = SimpleFlightBody(spawn.position, spawn.yaw_deg)
        return body

    def name_of(self, vehicle: str, sim_api: bool = False) -> str:
        """Return the vehicle's name that a call means. An empty name means the first vehicle.

        Letter case matters. `sim_api` chooses which of AirSim's two error texts a wrong name gets.
        """
        name = vehicle or next(iter(self.multirotors))
        if name in self.multirotors:
            return name
        kind, cause = ("Sim-API", "not a simulation") if sim_api else ("API", "simulation-only API")
        raise Refusal(
            f"Vehicle {kind} for '{name}' is not available. This could either because this is "
            f"{cause} or this vehicle does not exist"
        )

    def multirotor(self, vehicle: str, sim_api: bool = False) -> Multirotor:
        """Return the vehicle that a call names."""
        return self.multirotors[self.name_of(vehicle, sim_api)]

    def reset(self) -> None:
        """Put each vehicle back at its spawn point, without API control.

        As in AirSim, a reset before a new vehicle's first step freezes the physics.
        """
        if self.added_since_step:
            self.frozen = True
            raise Refusal("Multiple reset() calls detected without call to update()")
        for name, old in self.multirotors.items():
            old.cancel()
            body = self._new_body(name, old.spawn)
            self.multirotors[name] = Multirotor(
                body,
                old.spawn,
                detection_filters=old.detection_filters,
                detection_radius_m=old.detection_radius_m,
            )

    def step(self) -> None:
        """Advance the clock and the physics by one step, and record any collisions."""
        self.clock_ns += round(STEP_S * 1e9)
        self.added_since_step = False
        for name, multirotor in self.multirotors.items():
            was_landed, goal = multirotor.landed, multirotor.goal()
            touch = self.world.fly(name, goal, STEP_S)
            multirotor.landed = touch is not None and touch.normal[2] < -0.9
            # Resting on something counts once; AirSim then locks the body in place.
            if touch and not (was_landed and multirotor.landed and multirotor.collision.time_stamp):
                at = wire.Vector.of(multirotor.local(multirotor.body.pose).position)
                multirotor.collision = wire.Collision(
                    has_collided=True,
                    time_stamp=self.clock_ns,
                    normal=wire.Vector.of(touch.normal),
                    impact_point=at,
                    position=at,
                    object_name=touch.name,
                )

    def draw_teleports(self) -> None:
        """Show teleports before a picture is taken, as Unreal does unless it is paused."""
        if self.teleported and not self.paused:
            self._draw()

    def _draw(self) -> None:
        self.world.show_drones()
        self.teleported = False

    def run(self, stop: threading.Event) -> None:
        """Step the world at the chosen speed until `stop` is set.

        The drawn actors are updated once a frame, so they lag behind a teleport as Unreal's do.
        """
        backlog_s, before = 0.0, time.monotonic()
        while not stop.wait(_FRAME_S / max(self.speed / 4, 1)):
            with self.lock:
                now = time.monotonic()
                backlog_s = min(
                    backlog_s + (now - before) * self.speed, _MAX_STEPS_PER_FRAME * STEP_S
                )
                before = now
                if self.frozen or (self.paused and not self._runs_when_paused):
                    backlog_s = 0.0
                if backlog_s >= STEP_S:
                    while backlog_s >= STEP_S:
                        self.step()
                        backlog_s -= STEP_S
                    if not self.paused:
                        self._draw()
