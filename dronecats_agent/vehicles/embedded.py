"""The simulator that runs inside this process, built on the `world` package."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.camera import PAPER_CAMERA, Camera, downward_camera_pose
from ..core.controller import Setpoint
from ..core.episode import Episode, FreeFlight, Prop, Start
from ..core.errors import Fault
from ..core.geometry import Pose, Vec3
from ..core.log import GroundTruth
from ..core.pictures import Image
from ..core.vehicle import DepthImage, Frame, Points
from ..world.kernel import Singles
from ..world.maps import load_map
from ..world.physics.dynamics import MAX_STEP_S, Goal, in_world
from ..world.render import lidar
from ..world.render.renderer import Renderer
from ..world.scene import Actor
from ..world.world import World
from .names import EMBEDDED
from .staging import (
    goal_name,
    spawned_by_name,
    stage,
    unsupported_reason,
)

_SLACK_S = 1e-9
_NEAR_TARGET_M = 2.0  # more than a drone's hull and the way that it flies in one step


@dataclass
class _Mover:
    """A prop that follows a path, and the time at which it was last put in its place."""

    name: str
    prop: Prop
    speed_mps: float
    moved_s: float = 0.0


@dataclass
class _Autopilot:
    """The setpoints that one drone has yet to fly, and what it last touched."""

    queue: deque[Setpoint] = field(default_factory=deque)
    goal: Goal = field(default_factory=Goal)
    until_s: float = math.inf
    contact: str | None = None

    def follow(self, now_s: float, yaw_deg: float) -> None:
        """Begin the next setpoint if the current one is over."""
        while self.until_s <= now_s + _SLACK_S:
            if not self.queue:
                self.goal, self.until_s = Goal(), math.inf
                return
            setpoint = self.queue.popleft()
            velocity_mps = in_world((setpoint.forward_mps, 0.0, setpoint.down_mps), yaw_deg)
            self.goal = Goal(velocity_mps, setpoint.yaw_rate_dps)
            self.until_s += setpoint.duration_s


class EmbeddedSimulator:
    """The embedded world as a simulator. Its time passes only in `advance`."""

    def __init__(self, camera: Camera = PAPER_CAMERA) -> None:
        self._camera, self._renderer = camera, Renderer(camera)
        # Each drone has its own buffer, so that its last frame's depths can be read at any time.
        self._depth_buffers: dict[str, Singles] = defaultdict(self._renderer.new_depth_buffer)
        self._actor: Actor | None = None  # of the present goal
        self._nearness: dict[str, Singles] = {}
        self._truths: dict[str, GroundTruth] = {}

    def name(self) -> str:
        """Return the name that runs and tables give this simulator."""
        return EMBEDDED

    def runs_in_real_time(self) -> bool:
        """Return False, since this world waits for the pilot."""
        return False

    def unsupported_reasons(self, episodes: Sequence[Episode]) -> dict[str, str]:
        """Return, by id, why episodes cannot be flown here."""
        return {episode.id: why for episode in episodes if (why := unsupported_reason(episode))}

    def reset(self, episode: Episode) -> None:
        """Build an episode's world, with each drone hovering above its start."""
        self._begin(stage(episode, self._renderer), spawned_by_name(episode))
        self._episode = episode
        self.select_goal(0)

    def select_goal(self, index: int) -> None:
        """Make this one of the episode's goals the target that the ground truth is about."""
        self._name = goal_name(self._episode, index)
        self._actor = self._world.scene.actors[self._name]

    def take_off(self, flight: FreeFlight) -> Start:
        """Build a free flight's map, with Drone1 hovering above the start that is returned."""
        place = load_map(flight.map)
        world = World(place, camera=self._renderer)
        world.add_drone("Drone1", place.start.hover)
        self._begin(world, {})
        return place.start

    def _begin(self, world: World, spawned: dict[str, Prop]) -> None:
        self._world = world
        self._actor = None
        self._movers = [
            _Mover(name, prop, prop.motion.speed_mps)
            for name, prop in spawned.items()
            if prop.motion
        ]
        self._autopilots = {drone: _Autopilot() for drone in world.bodies}
        self._now_s = 0.0
        for drone in world.bodies:
            if found := self._world.overlap(drone):
                raise Fault(f"{drone} would start in contact with {found[0].name}")

    def command(self, drone: str, setpoints: Sequence[Setpoint]) -> None:
        """Replace the setpoints that a drone is flying."""
        autopilot = self._autopilots[drone]
        autopilot.queue, autopilot.until_s = deque(setpoints), self._now_s

    def advance(self, t_s: float) -> None:
        """Run the physics until the flight's clock reaches this time."""
        world = self._world
        while self._now_s < t_s - _SLACK_S:
            next_s = min(t_s, self._now_s + MAX_STEP_S)
            for drone, autopilot in self._autopilots.items():
                autopilot.follow(self._now_s, world.bodies[drone].yaw_deg)
                next_s = min(next_s, autopilot.until_s)
            for mover in self._movers:
                self._move(mover, next_s, is_last_step=next_s >= t_s - _SLACK_S)
            for drone, autopilot in self._autopilots.items():
                if touch := world.fly(drone, autopilot.goal, next_s - self._now_s):
                    autopilot.contact = touch.name
            self._now_s = next_s

    def _move(self, mover: _Mover, t_s: float, is_last_step: bool) -> None:
        """Bring a moving prop to its place. Before the last step, only a near drone needs that."""
        actor = self._world.scene.actors[mover.name]
        near_m = actor.reach_m + mover.speed_mps * (t_s - mover.moved_s) + _NEAR_TARGET_M
        # Heights are left out, because the speed is measured over the ground.
        placed_at, bodies = actor.pose.position[:2], self._world.bodies.values()
        if is_last_step or any(math.dist(body.position[:2], placed_at) < near_m for body in bodies):
            self._world.scene.move(mover.name, mover.prop.pose_at(t_s))
            mover.moved_s = t_s

    def pause(self) -> None:
        """Do nothing, since the world moves only in `advance`."""

    def pose(self, drone: str) -> Pose:
        """Return the drone's exact pose."""
        return self._world.bodies[drone].pose

    def contact(self, drone: str) -> str | None:
        """Name what the drone has touched since the last call, if anything."""
        autopilot = self._autopilots[drone]
        touched, autopilot.contact = autopilot.contact, None
        return touched

    def target_position(self) -> Vec3 | None:
        """Return where the target's origin is now. A free flight has no target."""
        return self._actor.pose.position if self._actor else None

    def observe(self, drones: Sequence[str]) -> list[Frame]:
        """Render a frame for each of these drones, and keep its ground truth and depths."""
        world, target = self._world, self.target_position()
        world.show_drones()
        extent = self._actor.extent if self._actor else None
        frames = []
        for drone in drones:
            rendering = world.look(drone, depth_buffer=self._depth_buffers[drone])
            self._nearness[drone], pose = rendering.nearness, self.pose(drone)
            box_px = rendering.box_px(world.scene.row(self._name)) if self._actor else None
            box = box_px and self._camera.box_from_pixels(box_px)
            self._truths[drone] = GroundTruth.of(pose, target, box, extent)
            frames.append(Frame(rendering.image, pose))
        return frames

    def ground_truth(self, drone: str) -> GroundTruth:
        """Return the truth about the drone's last frame."""
        return self._truths[drone]

    def depth_m(self, drone: str) -> DepthImage:
        """Return the depth at each pixel of the drone's last frame. The sky's is infinite."""
        with np.errstate(divide="ignore"):
            return np.reciprocal(self._nearness[drone])

    def scan(self, drone: str) -> tuple[Image, Points]:
        """Return the downward camera's frame, and the LiDAR's returns in the world."""
        world, pose = self._world, self.pose(drone)
        world.show_drones()
        image = world.look(drone, downward_camera_pose(pose)).image
        return image, lidar.returns(world.scene, pose.position, drone)

    def sees_target(self, drones: Sequence[str]) -> list[bool]:
        """Return whether a frame taken now would show the target, for each of these drones."""
        self._world.show_drones()
        return [self._world.sees(drone, self._name) for drone in drones]

    def close(self) -> None:
        """Do nothing, since a flight holds no resources here."""
