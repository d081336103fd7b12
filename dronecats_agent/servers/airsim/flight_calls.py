"""The RPC methods that fly a vehicle and read its state. Their names are AirSim's."""

import math
from concurrent.futures import Future

from pydantic import StrictBool as Bool
from pydantic import StrictFloat as Float
from pydantic import StrictInt as Int

from ...core.geometry import Vec3, add
from ...vehicles.airsim import wire
from ...vehicles.airsim.wire import YawMode
from ...world.physics.dynamics import in_world
from .engine import Engine, Refusal
from .multirotor import STILL_MPS, Multirotor, heading_for

_HOME = wire.GeoPoint(latitude=47.641468, longitude=-122.140165, altitude=122.0)  # AirSim's default
_METRES_PER_DEG = 111_320.0
_COMMAND_PERIOD_S, _DISTANCE_ACCURACY_M = 0.02, 0.5  # SimpleFlightApi.hpp

MoveResult = Future[bool] | bool  # a move is answered only when it is over


def geo_point(position: Vec3) -> wire.GeoPoint:
    """Return the latitude, longitude and altitude of a position in the world."""
    east_per_deg_m = _METRES_PER_DEG * math.cos(math.radians(_HOME.latitude))
    return wire.GeoPoint(
        latitude=_HOME.latitude + position[0] / _METRES_PER_DEG,
        longitude=_HOME.longitude + position[1] / east_per_deg_m,
        altitude=_HOME.altitude - position[2],
    )


def _kinematics(multirotor: Multirotor) -> wire.Kinematics:
    body = multirotor.body
    return wire.Kinematics(
        **dict(wire.Pose.of(multirotor.local(body.pose))),
        linear_velocity=wire.Vector.of(body.velocity_mps),
        angular_velocity=wire.Vector(z_val=math.radians(body.yaw_rate_dps)),
        linear_acceleration=wire.Vector.of((*body.level_mps2, 0.0)),
    )


def _follow(
    multirotor: Multirotor,
    path: list[Vec3],
    speed_mps: float,
    timeout_s: float,
    drive: int,
    yaw: YawMode,
    lookahead_m: float,
) -> MoveResult:
    """Start flying a path. AirSim treats every move to a position as one, with these checks."""
    multirotor.cancel()
    if not path:
        return True
    if drive == wire.FORWARD_ONLY and yaw.is_rate:
        raise Refusal("Yaw cannot be specified as rate if drivetrain is ForwardOnly")
    if lookahead_m == 0:
        raise Refusal("lookahead distance cannot be 0")
    if 0 < lookahead_m < (least_m := speed_mps * _COMMAND_PERIOD_S):
        raise Refusal(
            f"lookahead value {lookahead_m:f} is too small for velocity {speed_mps:f}. "
            f"It must be at least {least_m:f}"
        )
    if 0 < lookahead_m < _DISTANCE_ACCURACY_M:
        raise Refusal(
            f"lookahead value {lookahead_m:f} is smaller than drone's distance accuracy "
            f"{_DISTANCE_ACCURACY_M:f}"
        )
    return multirotor.begin(multirotor.follow(path, speed_mps, timeout_s, drive, yaw))


def _unless_nan(given: Vec3, present: Vec3) -> Vec3:
    x, y, z = (old if math.isnan(new) else new for new, old in zip(given, present, strict=True))
    return (x, y, z)


def _cruise(
    multirotor: Multirotor,
    v: Vec3,
    duration_s: float,
    drivetrain: int,
    yaw: YawMode,
    z: float | None = None,
) -> MoveResult:
    if duration_s <= 0:
        multirotor.cancel()
        return z is None
    return multirotor.begin(multirotor.cruise(v, duration_s, heading_for(v, drivetrain, yaw), z))


class FlightCalls:
    """The RPC methods of the vehicles. Positions are measured from a vehicle's spawn point."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def enableApiControl(self, enabled: Bool, vehicle: str) -> None:
        """Give or take away the client's control of a vehicle."""
        self._engine.multirotor(vehicle).controlled = enabled

    def isApiControlEnabled(self, vehicle: str) -> bool:
        """Return whether the client has control of a vehicle."""
        return self._engine.multirotor(vehicle).controlled

    def armDisarm(self, arm: Bool, vehicle: str) -> bool:
        """Start or stop the motors. Without API control, do nothing and return false."""
        multirotor = self._engine.multirotor(vehicle)
        if multirotor.controlled:
            multirotor.armed = arm
        return multirotor.controlled

    def takeoff(self, timeout_s: Float, vehicle: str) -> MoveResult:
        """Climb 1.5 m. A vehicle that is already moving refuses."""
        multirotor = self._engine.multirotor(vehicle)
        if (speed_mps := math.hypot(*multirotor.body.velocity_mps)) > STILL_MPS:
            raise Refusal(
                "Cannot perform takeoff because vehicle is already moving with velocity "
                f"{speed_mps:f} m/s"
            )
        return multirotor.begin(multirotor.take_off(timeout_s))

    def land(self, timeout_s: Float, vehicle: str) -> MoveResult:
        """Descend until the vehicle rests on something."""
        multirotor = self._engine.multirotor(vehicle)
        return multirotor.begin(multirotor.land(timeout_s))

    def hover(self, vehicle: str) -> bool:
        """End the running move. As in AirSim, this does nothing else and returns false."""
        self._engine.multirotor(vehicle).cancel()
        return False

    def cancelLastTask(self, vehicle: str) -> None:
        """End the running move."""
        self._engine.multirotor(vehicle).cancel()

    def moveByVelocity(
        self, vx: Float, vy: Float, vz: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> MoveResult:
        """Fly for `s` seconds at a velocity along the world's axes."""
        return _cruise(self._engine.multirotor(vehicle), (vx, vy, vz), s, drive, yaw)

    def moveByVelocityBodyFrame(
        self, vx: Float, vy: Float, vz: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> MoveResult:
        """Fly for `s` seconds at a velocity that is relative to the present heading."""
        multirotor = self._engine.multirotor(vehicle)
        return _cruise(multirotor, in_world((vx, vy, vz), multirotor.body.yaw_deg), s, drive, yaw)

    def moveByVelocityZ(
        self, vx: Float, vy: Float, z: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> MoveResult:
        """Fly for `s` seconds at a level velocity along the world's axes, at the height `z`."""
        return _cruise(self._engine.multirotor(vehicle), (vx, vy, 0.0), s, drive, yaw, z)

    def moveByVelocityZBodyFrame(
        self, vx: Float, vy: Float, z: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> MoveResult:
        """Fly for `s` seconds at a level velocity relative to the heading, at the height `z`."""
        multirotor = self._engine.multirotor(vehicle)
        return _cruise(
            multirotor, in_world((vx, vy, 0.0), multirotor.body.yaw_deg), s, drive, yaw, z
        )

    def moveToPosition(
        self,
        x: Float,
        y: Float,
        z: Float,
        speed_mps: Float,
        timeout_s: Float,
        drive: Int,
        yaw: YawMode,
        lookahead: Float,
        adaptive_lookahead: Float,
        vehicle: str,
    ) -> MoveResult:
        """Fly straight to a position."""
        multirotor = self._engine.multirotor(vehicle)
        return _follow(multirotor, [(x, y, z)], speed_mps, timeout_s, drive, yaw, lookahead)

    def moveOnPath(
        self,
        path: list[wire.Vector],
        speed_mps: Float,
        timeout_s: Float,
        drive: Int,
        yaw: YawMode,
        lookahead: Float,
        adaptive_lookahead: Float,
        vehicle: str,
    ) -> MoveResult:
        """Fly through a list of positions."""
        multirotor, points = self._engine.multirotor(vehicle), [point.xyz for point in path]
        return _follow(multirotor, points, speed_mps, timeout_s, drive, yaw, lookahead)

    def moveToZ(
        self,
        z: Float,
        speed_mps: Float,
        timeout_s: Float,
        yaw: YawMode,
        lookahead: Float,
        adaptive_lookahead: Float,
        vehicle: str,
    ) -> MoveResult:
        """Fly straight up or down to a height."""
        multirotor = self._engine.multirotor(vehicle)
        x, y, _ = multirotor.local(multirotor.body.pose).position
        return _follow(
            multirotor, [(x, y, z)], speed_mps, timeout_s, wire.FREE_HEADING, yaw, lookahead
        )

    def rotateByYawRate(self, rate_dps: Float, s: Float, vehicle: str) -> MoveResult:
        """Turn at a rate for `s` seconds."""
        multirotor = self._engine.multirotor(vehicle)
        multirotor.cancel()
        return s <= 0 or multirotor.begin(multirotor.turn(rate_dps, s))

    def rotateToYaw(
        self, yaw_deg: Float, timeout_s: Float, margin: Float, vehicle: str
    ) -> MoveResult:
        """Turn until the heading is within `margin` degrees of the wanted one."""
        multirotor = self._engine.multirotor(vehicle)
        return multirotor.begin(multirotor.face(yaw_deg, timeout_s, margin))

    def getMultirotorState(self, vehicle: str) -> wire.MultirotorState:
        """Return a vehicle's motion, whether it has landed, and the simulator's time."""
        multirotor = self._engine.multirotor(vehicle)
        return wire.MultirotorState(
            kinematics_estimated=_kinematics(multirotor),
            gps_location=geo_point(multirotor.body.position),
            timestamp=self._engine.clock_ns,
            landed_state=int(not multirotor.landed),
        )

    def getHomeGeoPoint(self, vehicle: str) -> wire.GeoPoint:
        """Return where a vehicle's spawn point is on the Earth."""
        return geo_point(self._engine.multirotor(vehicle).spawn.position)

    def simGetGroundTruthKinematics(self, vehicle: str) -> wire.Kinematics:
        """Return a vehicle's pose, velocities and acceleration."""
        return _kinematics(self._engine.multirotor(vehicle, sim_api=True))

    def simGetCollisionInfo(self, vehicle: str) -> wire.Collision:
        """Return a vehicle's latest collision, and clear its `has_collided`."""
        multirotor = self._engine.multirotor(vehicle, sim_api=True)
        read = multirotor.collision
        multirotor.collision = read.model_copy(update={"has_collided": False})
        return read

    def simGetVehiclePose(self, vehicle: str) -> wire.Pose:
        """Return the pose at which a vehicle is drawn, which can lag behind a teleport."""
        name = self._engine.name_of(vehicle, sim_api=True)
        return wire.Pose.of(
            self._engine.multirotors[name].local(self._engine.world.scene.actors[name].pose)
        )

    def simSetVehiclePose(self, pose: wire.Pose, ignore_collision: Bool, vehicle: str) -> None:
        """Teleport a vehicle. Any part of the pose that is given as NaN is not changed.

        The velocity does not change, and neither does the position that an idle vehicle holds.
        """
        multirotor = self._engine.multirotor(vehicle, sim_api=True)
        body = multirotor.body
        body.position = _unless_nan(
            add(pose.position.xyz, multirotor.spawn.position), body.position
        )
        if not any(map(math.isnan, dict(pose.orientation).values())):
            body.yaw_deg, pitch_deg, roll_deg = pose.orientation.angles_deg
            body.level_mps2, body.tilt_deg = (0.0, 0.0), (pitch_deg, roll_deg)
        self._engine.teleported = True

    def simSetKinematics(
        self, state: wire.Kinematics, ignore_collision: Bool, vehicle: str
    ) -> None:
        """Teleport a vehicle, and set its velocities and its acceleration."""
        self.simSetVehiclePose(state, ignore_collision, vehicle)
        body = self._engine.multirotor(vehicle).body
        body.velocity_mps = state.linear_velocity.xyz
        body.level_mps2 = state.linear_acceleration.xyz[:2]
        body.yaw_rate_dps = math.degrees(state.angular_velocity.z_val)
