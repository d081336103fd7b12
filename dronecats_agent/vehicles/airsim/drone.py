"""One AirSim drone: placing it, sending its commands, and noticing when it ignores them."""

import math
from collections import deque
from collections.abc import Sequence

from ...core.controller import Setpoint
from ...core.errors import Fault
from ...core.geometry import Pose, Vec3, add, subtract, wrap_deg
from . import wire
from .height import CORRECTION_S, HeightHold
from .rpc import Connection, Pending
from .scenery import actor_pose

# AirSim's `hover` does nothing, and after 60 ms without a command a drone swings back or circles.
# So an idle drone is sent zero velocity again and again.
IDLE = Setpoint(kind="hover", duration_s=CORRECTION_S)

_PLACED_M, _PLACED_DEG, _SETTLED_MPS = 0.2, 2.0, 0.15
_DRAWN_M = 1.0  # how far the drawn actor may lag behind the physics
# A drone that is told to go this far, and neither moves nor touches anything, ignores commands.
_IGNORED_M, _IGNORED_DEG = 2.0, 40.0
_MOVED_M, _MOVED_DEG = 0.1, 2.0
_GRACE_S = 1.0  # a fast command reaches that distance before the drone has had time to speed up


class AirSimDrone:
    """One SimpleFlight vehicle of an AirSim server, which flies a queue of setpoints."""

    def __init__(self, rpc: Connection, name: str) -> None:
        self._rpc, self.name = rpc, name
        self.origin: Vec3 = (0.0, 0.0, 0.0)  # a vehicle's own poses count from its spawn point
        self.scale = 1.0
        self._queue: deque[Setpoint] = deque()
        self._setpoint, self._sent_s, self._steered_s = IDLE, 0.0, 0.0
        self._pending: Pending | None = None
        self._replace = False
        # The move that the last one replaced. It occupies one of AirSim's workers until it returns.
        self.preempted: Pending | None = None
        self._height: HeightHold | None = None  # without one, it is flown exactly as commanded
        self._last_moved_pose = Pose(self.origin)  # where it was when it last moved or turned
        self._resting = False  # on the ground, or on a roof
        self._commanded = (0.0, 0.0, 0.0)  # forward, down and yaw since it last moved or turned
        self._ignored_since_s = math.inf  # when those sums passed their limits

    def take_control(self, scale: float) -> None:
        """Turn on API control, arm the motors, and set the size of the drone."""
        self._rpc.call("enableApiControl", True, self.name)
        self._rpc.call("armDisarm", True, self.name)
        self._rpc.call("simSetObjectScale", self.name, wire.Vector.of((scale, scale, scale)))
        self.scale = scale

    def find_origin(self) -> None:
        """Measure the spawn point in the world. It is exact only while the world is paused."""
        # Both poses are of the drawn actor, so their difference is the spawn point.
        local = self._rpc.read(wire.Pose, "simGetVehiclePose", self.name).position.xyz
        self.origin = subtract(actor_pose(self._rpc, self.name).position, local)

    def teleport(self, pose: Pose) -> None:
        """Put the drone at rest at a pose in the world."""
        self.find_origin()
        self.teleport_local(pose._replace(position=subtract(pose.position, self.origin)))

    def teleport_local(self, pose: Pose) -> None:
        """Put the drone at rest at a pose that is measured from its spawn point."""
        # Setting the pose alone would keep the velocity.
        self._rpc.call("simSetKinematics", wire.Kinematics.of(pose), True, self.name)
        self._rpc.call("simSetVehiclePose", wire.Pose.of(pose), True, self.name)
        self._height = HeightHold(pose.position[2])
        self.command([])  # its present command may still aim at the old height

    def hold_present_height(self) -> None:
        """Make the present height the one that later commands are corrected towards."""
        self._height = HeightHold(self._kinematics().position.z_val)

    def stop(self) -> None:
        """Command exactly zero velocity, with no correction of the height."""
        self._height = None
        self.command([])

    def hovers_at(self, goal: Pose) -> bool:
        """Return whether the drone is at rest at this pose, and is also drawn there."""
        state = self._kinematics()
        physics = add(state.position.xyz, self.origin)
        drawn = actor_pose(self._rpc, self.name)
        return (
            max(math.dist(at, goal.position) for at in (physics, drawn.position)) < _PLACED_M
            and abs(wrap_deg(drawn.yaw_deg - goal.yaw_deg)) < _PLACED_DEG
            and math.hypot(*state.linear_velocity.xyz) < _SETTLED_MPS
        )

    def pose(self) -> Pose:
        """Return the drone's pose in the world, as AirSim's physics has it."""
        local = self._kinematics().pose
        if not all(map(math.isfinite, (*local.position, *local[1:]))):
            raise Fault(f"{self._rpc.address} has no pose for {self.name}")
        return local._replace(position=add(local.position, self.origin))

    def drawn_pose(self) -> Pose:
        """Return the pose at which Unreal draws the drone. Frames are taken from this pose."""
        drawn = actor_pose(self._rpc, self.name)
        if (gap_m := math.dist(drawn.position, self.pose().position)) > _DRAWN_M:
            raise Fault(f"{self.name} is drawn {gap_m:.1f} m from where AirSim's physics has it")
        return drawn

    def _kinematics(self) -> wire.Kinematics:
        state = self._rpc.read(wire.MultirotorState, "getMultirotorState", self.name)
        return state.kinematics_estimated

    def command(self, setpoints: Sequence[Setpoint]) -> None:
        """Replace the queue of setpoints. The next call of `steer` sends the first one.

        Nothing is sent now, because moves sent to a paused AirSim can block all of its workers.
        """
        self._queue, self._replace = deque(setpoints), True

    def steer(self, now_s: float) -> None:
        """Send the next setpoint if one is due. AirSim itself times each of them."""
        current = self._setpoint
        dt_s = max(0.0, min(now_s, self._sent_s + current.duration_s) - self._steered_s)
        rates = (current.forward_mps, current.down_mps, current.yaw_rate_dps)
        self._commanded = add(self._commanded, (rates[0] * dt_s, rates[1] * dt_s, rates[2] * dt_s))
        self._steered_s = now_s
        if self._height:
            self._height.descend(current.down_mps * dt_s)
        if self._pending and not self._replace:
            if not self._pending.done():
                return
            left_s = self._sent_s + current.duration_s - now_s
            # Two moves sent close together can run in the wrong order, and the older one wins.
            if not self._pending.get() and left_s > 0.05:
                self._queue.appendleft(current.model_copy(update={"duration_s": left_s}))
        self._setpoint = setpoint = self._queue.popleft() if self._queue else IDLE
        self.preempted, self._sent_s, self._replace = self._pending, now_s, False
        down_mps = setpoint.down_mps
        if self._height:
            z = self._kinematics().position.z_val
            down_mps += self._height.correction_mps(z, setpoint.duration_s)
        self._pending = self._rpc.send(
            "moveByVelocityBodyFrame",
            setpoint.forward_mps,
            0.0,
            down_mps,
            setpoint.duration_s,
            wire.FREE_HEADING,
            wire.YawMode(yaw_or_rate=setpoint.yaw_rate_dps),
            self.name,
        )

    def collision(self) -> wire.Collision:
        """Return the collision since the last call. AirSim clears it when it is read."""
        return self._rpc.read(wire.Collision, "simGetCollisionInfo", self.name)

    def contact(self) -> str | None:
        """Name what the drone has touched since the last call.

        Raise `Fault` if the drone has lost API control or does not follow its commands.
        """
        # Without API control a move returns true and nothing happens.
        if not self._rpc.call("isApiControlEnabled", self.name):
            raise Fault(f"{self.name} ignores commands: it has lost API control")
        pose, collision = self.pose(), self.collision()
        if self._height:
            normal_z = collision.normal.z_val if collision.has_collided else None
            self._height.observe(pose.position[2] - self.origin[2], normal_z)
        self._check_it_follows_commands(pose, collision)
        return collision.object_name if collision.has_collided else None

    def _check_it_follows_commands(self, pose: Pose, collision: wire.Collision) -> None:
        """Raise `Fault` if the drone does not move, or does not turn, as it is told to."""
        forward_m, down_m, yaw_deg = self._commanded
        last = self._last_moved_pose
        moved = math.dist(pose.position, last.position) > _MOVED_M
        landed = collision.has_collided and collision.normal.z_val < -0.9
        # AirSim reports a landing only once. A resting drone is blocked only from descending.
        self._resting = landed or (self._resting and not moved)
        blocked = (collision.has_collided and not landed) or (self._resting and down_m > 0)
        if moved or blocked:
            forward_m, down_m, last = 0.0, 0.0, last._replace(position=pose.position)
        if blocked or abs(wrap_deg(pose.yaw_deg - last.yaw_deg)) > _MOVED_DEG:
            yaw_deg, last = 0.0, last._replace(yaw_deg=pose.yaw_deg)
        self._commanded, self._last_moved_pose = (forward_m, down_m, yaw_deg), last
        if math.hypot(forward_m, down_m) <= _IGNORED_M and abs(yaw_deg) <= _IGNORED_DEG:
            self._ignored_since_s = math.inf
            return
        self._ignored_since_s = min(self._ignored_since_s, self._steered_s)
        if self._steered_s >= self._ignored_since_s + _GRACE_S:
            raise Fault(f"{self.name} ignores commands: it stays where it is")
