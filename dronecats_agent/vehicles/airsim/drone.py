"""One AirSim drone: placing it, keeping it commanded, and noticing when it does not obey."""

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

# `hover` does nothing, and left alone for 60 ms a drone swings back or circles.
IDLE = Setpoint(kind="hover", duration_s=CORRECTION_S)

_PLACED_M, _PLACED_DEG, _SETTLED_MPS = 0.2, 2.0, 0.15
_DRAWN_M = 1.0  # how far the drawn actor may trail the physics
# A drone that is told to go this far, and neither stirs nor touches anything, is not listening.
_IGNORED_M, _IGNORED_DEG = 2.0, 40.0
_STIRRED_M, _STIRRED_DEG = 0.1, 2.0
_GRACE_S = 1.0  # a fast move owes that distance before the drone has had time to lean into it


class AirSimDrone:
    def __init__(self, rpc: Connection, name: str) -> None:
        self._rpc, self.name = rpc, name
        self.origin: Vec3 = (0.0, 0.0, 0.0)  # a vehicle's own poses count from its spawn point
        self.scale = 1.0
        self._queue: deque[Setpoint] = deque()
        self._flying, self._sent_s, self._steered_s = IDLE, 0.0, 0.0
        self._pending: Pending | None = None
        self._replace = False
        self.preempted: Pending | None = None  # holds one of AirSim's few workers until it returns
        self._height: HeightHold | None = None  # without one, it is flown exactly as commanded
        self._stirred_at = Pose(self.origin)
        self._resting = False  # on the ground, or on a roof
        self._owed = (0.0, 0.0, 0.0)  # forward, down and yaw that were commanded since then
        self._overdue_s = math.inf  # when that became too much

    def take_control(self, scale: float) -> None:
        self._rpc.call("enableApiControl", True, self.name)
        self._rpc.call("armDisarm", True, self.name)
        self._rpc.call("simSetObjectScale", self.name, wire.Vector.of((scale, scale, scale)))
        self.scale = scale

    def find_origin(self) -> None:
        """This is exact only while the world is paused."""
        # Both poses are of the drawn actor, so their difference is the spawn point.
        local = self._rpc.read(wire.Pose, "simGetVehiclePose", self.name).position.xyz
        self.origin = subtract(actor_pose(self._rpc, self.name).position, local)

    def teleport(self, pose: Pose) -> None:
        self.find_origin()
        self.teleport_local(pose._replace(position=subtract(pose.position, self.origin)))

    def teleport_local(self, pose: Pose) -> None:
        # Setting the pose alone would keep the velocity.
        self._rpc.call("simSetKinematics", wire.Kinematics.of(pose), True, self.name)
        self._rpc.call("simSetVehiclePose", wire.Pose.of(pose), True, self.name)
        self._height = HeightHold(pose.position[2])
        self.command([])  # the command that it is flying may seek the old height

    def hold_present_height(self) -> None:
        self._height = HeightHold(self._kinematics().position.z_val)

    def stop(self) -> None:
        """Command exactly zero velocity, with no correction of the height."""
        self._height = None
        self.command([])

    def hovers_at(self, goal: Pose) -> bool:
        state = self._kinematics()
        physics = add(state.position.xyz, self.origin)
        drawn = actor_pose(self._rpc, self.name)
        return (
            max(math.dist(at, goal.position) for at in (physics, drawn.position)) < _PLACED_M
            and abs(wrap_deg(drawn.yaw_deg - goal.yaw_deg)) < _PLACED_DEG
            and math.hypot(*state.linear_velocity.xyz) < _SETTLED_MPS
        )

    def pose(self) -> Pose:
        local = self._kinematics().pose
        if not all(map(math.isfinite, (*local.position, *local[1:]))):
            raise Fault(f"{self._rpc.address} has no pose for {self.name}")
        return local._replace(position=add(local.position, self.origin))

    def drawn_pose(self) -> Pose:
        """The pose that the frame was taken from."""
        drawn = actor_pose(self._rpc, self.name)
        if (gap_m := math.dist(drawn.position, self.pose().position)) > _DRAWN_M:
            raise Fault(f"{self.name} is drawn {gap_m:.1f} m from where AirSim's physics has it")
        return drawn

    def _kinematics(self) -> wire.Kinematics:
        state = self._rpc.read(wire.MultirotorState, "getMultirotorState", self.name)
        return state.kinematics_estimated

    def command(self, setpoints: Sequence[Setpoint]) -> None:
        """Sent by the next `steer`: moves sent to a paused AirSim can block all of its workers."""
        self._queue, self._replace = deque(setpoints), True

    def steer(self, now_s: float) -> None:
        """Send the next setpoint if one is due. AirSim itself times each of them."""
        flying = self._flying
        dt_s = max(0.0, min(now_s, self._sent_s + flying.duration_s) - self._steered_s)
        rates = (flying.forward_mps, flying.down_mps, flying.yaw_rate_dps)
        self._owed = add(self._owed, (rates[0] * dt_s, rates[1] * dt_s, rates[2] * dt_s))
        self._steered_s = now_s
        if self._height:
            self._height.descend(flying.down_mps * dt_s)
        if self._pending and not self._replace:
            if not self._pending.done():
                return
            left_s = self._sent_s + flying.duration_s - now_s
            # Two moves sent close together can run in the wrong order, and the older one wins.
            if not self._pending.get() and left_s > 0.05:
                self._queue.appendleft(flying.model_copy(update={"duration_s": left_s}))
        self._flying = setpoint = self._queue.popleft() if self._queue else IDLE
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
        """Since the last time: reading it clears it."""
        return self._rpc.read(wire.Collision, "simGetCollisionInfo", self.name)

    def contact(self) -> str | None:
        """Name what the drone has touched since the last call, and check that it obeys."""
        # Without API control a move returns true and nothing happens.
        if not self._rpc.call("isApiControlEnabled", self.name):
            raise Fault(f"{self.name} ignores commands: it has lost API control")
        pose, collision = self.pose(), self.collision()
        if self._height:
            normal_z = collision.normal.z_val if collision.has_collided else None
            self._height.observe(pose.position[2] - self.origin[2], normal_z)
        self._check_obedience(pose, collision)
        return collision.object_name if collision.has_collided else None

    def _check_obedience(self, pose: Pose, collision: wire.Collision) -> None:
        """Raise `Fault` if the drone does not move, or does not turn, as it is told to."""
        forward_m, down_m, yaw_deg = self._owed
        stirred_at = self._stirred_at
        moved = math.dist(pose.position, stirred_at.position) > _STIRRED_M
        landed = collision.has_collided and collision.normal.z_val < -0.9
        # AirSim reports a landing only once. Lying on something excuses nothing but a descent.
        self._resting = landed or (self._resting and not moved)
        blocked = (collision.has_collided and not landed) or (self._resting and down_m > 0)
        if moved or blocked:
            forward_m, down_m, stirred_at = 0.0, 0.0, stirred_at._replace(position=pose.position)
        if blocked or abs(wrap_deg(pose.yaw_deg - stirred_at.yaw_deg)) > _STIRRED_DEG:
            yaw_deg, stirred_at = 0.0, stirred_at._replace(yaw_deg=pose.yaw_deg)
        self._owed, self._stirred_at = (forward_m, down_m, yaw_deg), stirred_at
        if math.hypot(forward_m, down_m) <= _IGNORED_M and abs(yaw_deg) <= _IGNORED_DEG:
            self._overdue_s = math.inf
            return
        self._overdue_s = min(self._overdue_s, self._steered_s)
        if self._steered_s >= self._overdue_s + _GRACE_S:
            raise Fault(f"{self.name} ignores commands: it stays where it is")
