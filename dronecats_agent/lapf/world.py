"""What the agent needs of a world, and the closed loop, in which waypoints are really flown."""

import math
import random
from typing import NamedTuple, Protocol

import numpy as np

from ..core import avoidance
from ..core.controller import Setpoint, duration_s, turn
from ..core.episode import Episode, Prop, Start, Target
from ..core.geometry import Pose, Vec3, add, heading_deg, subtract, wrap_deg
from ..core.log import TICK_S, rounded
from ..core.pictures import as_jpeg
from ..core.vehicle import Scanner
from . import lidar
from .records import Constants, Lidar, Route

FRAME_SIZE_PX = (1024, 768)
ROUTE_M = 500.0
_DRONE = "Drone1"
_AIM_S, _STOP_S = 1.5, 4.0  # for a turn, and a move, to die away


class Sensed(NamedTuple):
    """The observation at one step: a frame, the pose of the sensors, and a LiDAR summary."""

    jpeg: bytes
    pose: Pose
    lidar: Lidar


class World(Protocol):
    """What the agent senses and moves in: a recording, or a simulator."""

    leg_m: float  # the furthest that one waypoint may lie
    ends_on_arrival: bool

    def sense(self, step: int) -> Sensed:
        """Return the observation for this step. Steps count from 1."""

    def clearance_m(self, origin: Vec3, waypoint: Vec3) -> float | None:
        """Return the clearance that the obstacle checker finds in the last scan, if any."""

    def correction(self, origin: Vec3, wanted: Vec3) -> Vec3:
        """Return the waypoint that is flown in place of a hazardous one."""

    def travel(self, waypoint: Vec3) -> tuple[list[Vec3], str | None]:
        """Fly to a waypoint. Return the positions passed, and what was hit, if anything."""


def draw_route(seed: str, constants: Constants, obstacles: bool) -> Route:
    """Return a random route north over the town.

    With `obstacles`, five towers stand on or near the straight line to the goal.
    """
    rng, z = random.Random(seed), -constants.height_m
    goal = (ROUTE_M, round(rng.uniform(-40, 25), 1), z)
    towers = []
    for share in (0.16, 0.33, 0.5, 0.67, 0.84) if obstacles else ():
        along = share + rng.uniform(-0.03, 0.03)
        size = (rng.uniform(6, 20), rng.uniform(6, 20), constants.height_m + rng.uniform(-2, 35))
        position = (along * goal[0], along * goal[1] + rng.uniform(-10, 10), 0)
        look = {"yaw_deg": rng.randrange(90), "colour": rng.choice(("grey", "white", "beige"))}
        centre = add(position, (0, 0, -size[2] / 2))
        towers.append(Prop(asset="Cube", position=rounded(centre), scale=rounded(size), **look))
    return Route(start=(0, 0, z), goal=goal, obstacles=tuple(towers))


def scene_of(route: Route, map_name: str) -> Episode:
    """Return the episode that sets up a route in a simulator, with a pad under the goal."""
    pad = Prop(asset="Cube", position=(*route.goal[:2], -0.1), scale=(6, 6, 0.2), colour="orange")
    # An episode needs a target that can be seen, and a map's terrain may cover the pad. A route
    # has nothing to look for, so its target is a speck in the sky.
    speck = Target(asset="Cube", position=add(route.start, (300, 0, -100)), scale=(0.01,) * 3)
    start = Start(position=(*route.start[:2], 0), height_m=-route.start[2])
    return Episode(
        id="route",
        task="approaching",
        map=map_name,
        instruction="Fly to the goal.",
        starts=(start,),
        target=speck,
        props=(*route.obstacles, pad),
    )


class ClosedLoop:
    """A world in which a simulated drone flies to each waypoint, and senses from there."""

    ends_on_arrival = True

    def __init__(self, simulator: Scanner, route: Route, constants: Constants) -> None:
        """Take a simulator that has already been reset to `scene_of(route, ...)`."""
        self._simulator, self._route, self._constants = simulator, route, constants
        self.leg_m, self._now_s = constants.leg_m, 0.0

    def sense(self, step: int) -> Sensed:
        """Take a frame, cropped to 4:3, and a LiDAR scan at the drone's current pose."""
        image, points = self._simulator.scan(_DRONE)
        self._pose = self._simulator.pose(_DRONE)
        self._offsets = points - self._pose.position
        height, width, _ = image.shape
        spare = max(0, width - height * 4 // 3) // 2
        jpeg = as_jpeg(np.ascontiguousarray(image[:, spare : width - spare]), FRAME_SIZE_PX)
        return Sensed(jpeg, self._pose, lidar.all_round_summary(self._offsets, self._pose.yaw_deg))

    def clearance_m(self, origin: Vec3, waypoint: Vec3) -> float | None:
        """Return how near the straight path to a waypoint comes to a return of the last scan."""
        return avoidance.clearance_m(self._offsets, subtract(waypoint, origin))

    def correction(self, origin: Vec3, wanted: Vec3) -> Vec3:
        """Go round the obstacle. The shield does not know the goal, so it cannot earn the score."""
        top_z = self._route.start[2] - self._constants.climb_m
        return lidar.swerve(self._offsets, origin, wanted, top_z, self._constants)

    def travel(self, waypoint: Vec3) -> tuple[list[Vec3], str | None]:
        """Turn to a waypoint, fly there and settle. Return the track, and the first contact."""
        here, yaw_deg = self._pose[:2]
        north, east, down = subtract(waypoint, here)
        level_m, move_s = (
            math.hypot(north, east),
            math.dist(here, waypoint) / self._constants.speed_mps,
        )
        setpoints: list[Setpoint] = []
        if level_m > 0.1 and abs(turn_deg := wrap_deg(heading_deg(here, waypoint) - yaw_deg)) > 0.1:
            setpoints += turn(turn_deg, _AIM_S)
        if move_s > 0.01:
            move = {"forward_mps": level_m / move_s, "down_mps": down / move_s}
            setpoints.append(Setpoint(kind="move", duration_s=move_s, **move))
        self._simulator.command(_DRONE, setpoints)
        track, contact = [], None
        for _ in range(math.ceil((duration_s(setpoints) + _STOP_S) / TICK_S)):
            self._now_s += TICK_S
            self._simulator.advance(self._now_s)
            track.append(rounded(self._simulator.pose(_DRONE).position))
            touched = self._simulator.contact(_DRONE)
            contact = contact or touched
        return track, contact
