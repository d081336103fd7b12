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
from .craft import STILL_MPS, Craft, heading_for
from .engine import Engine, Refusal

_HOME = wire.GeoPoint(latitude=47.641468, longitude=-122.140165, altitude=122.0)  # AirSim's default
_METRES_PER_DEG = 111_320.0
_COMMAND_PERIOD_S, _DISTANCE_ACCURACY_M = 0.02, 0.5  # SimpleFlightApi.hpp

Outcome = Future[bool] | bool  # a move is answered only when it is over


def geo_point(position: Vec3) -> wire.GeoPoint:
    east_per_deg_m = _METRES_PER_DEG * math.cos(math.radians(_HOME.latitude))
    return wire.GeoPoint(
        latitude=_HOME.latitude + position[0] / _METRES_PER_DEG,
        longitude=_HOME.longitude + position[1] / east_per_deg_m,
        altitude=_HOME.altitude - position[2],
    )


def _kinematics(craft: Craft) -> wire.Kinematics:
    body = craft.body
    return wire.Kinematics(
        **dict(wire.Pose.of(craft.local(body.pose))),
        linear_velocity=wire.Vector.of(body.velocity_mps),
        angular_velocity=wire.Vector(z_val=math.radians(body.yaw_rate_dps)),
        linear_acceleration=wire.Vector.of((*body.level_mps2, 0.0)),
    )


def _follow(
    craft: Craft,
    path: list[Vec3],
    speed_mps: float,
    timeout_s: float,
    drive: int,
    yaw: YawMode,
    lookahead_m: float,
) -> Outcome:
    """Every move to a position is a path in AirSim, and is refused for the same reasons."""
    craft.cancel()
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
    return craft.begin(craft.follow(path, speed_mps, timeout_s, drive, yaw))


def _unless_nan(given: Vec3, present: Vec3) -> Vec3:
    x, y, z = (old if math.isnan(new) else new for new, old in zip(given, present, strict=True))
    return (x, y, z)


def _cruise(
    craft: Craft, v: Vec3, duration_s: float, drivetrain: int, yaw: YawMode, z: float | None = None
) -> Outcome:
    if duration_s <= 0:
        craft.cancel()
        return z is None
    return craft.begin(craft.cruise(v, duration_s, heading_for(v, drivetrain, yaw), z))


class FlightCalls:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def enableApiControl(self, enabled: Bool, vehicle: str) -> None:
        self._engine.craft(vehicle).controlled = enabled

    def isApiControlEnabled(self, vehicle: str) -> bool:
        return self._engine.craft(vehicle).controlled

    def armDisarm(self, arm: Bool, vehicle: str) -> bool:
        craft = self._engine.craft(vehicle)
        if craft.controlled:
            craft.armed = arm
        return craft.controlled

    def takeoff(self, timeout_s: Float, vehicle: str) -> Outcome:
        craft = self._engine.craft(vehicle)
        if (speed_mps := math.hypot(*craft.body.velocity_mps)) > STILL_MPS:
            raise Refusal(
                "Cannot perform takeoff because vehicle is already moving with velocity "
                f"{speed_mps:f} m/s"
            )
        return craft.begin(craft.take_off(timeout_s))

    def land(self, timeout_s: Float, vehicle: str) -> Outcome:
        craft = self._engine.craft(vehicle)
        return craft.begin(craft.land(timeout_s))

    def hover(self, vehicle: str) -> bool:
        self._engine.craft(vehicle).cancel()
        return False

    def cancelLastTask(self, vehicle: str) -> None:
        self._engine.craft(vehicle).cancel()

    def moveByVelocity(
        self, vx: Float, vy: Float, vz: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> Outcome:
        return _cruise(self._engine.craft(vehicle), (vx, vy, vz), s, drive, yaw)

    def moveByVelocityBodyFrame(
        self, vx: Float, vy: Float, vz: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> Outcome:
        craft = self._engine.craft(vehicle)
        return _cruise(craft, in_world((vx, vy, vz), craft.body.yaw_deg), s, drive, yaw)

    def moveByVelocityZ(
        self, vx: Float, vy: Float, z: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> Outcome:
        return _cruise(self._engine.craft(vehicle), (vx, vy, 0.0), s, drive, yaw, z)

    def moveByVelocityZBodyFrame(
        self, vx: Float, vy: Float, z: Float, s: Float, drive: Int, yaw: YawMode, vehicle: str
    ) -> Outcome:
        craft = self._engine.craft(vehicle)
        return _cruise(craft, in_world((vx, vy, 0.0), craft.body.yaw_deg), s, drive, yaw, z)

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
    ) -> Outcome:
        craft = self._engine.craft(vehicle)
        return _follow(craft, [(x, y, z)], speed_mps, timeout_s, drive, yaw, lookahead)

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
    ) -> Outcome:
        craft, points = self._engine.craft(vehicle), [point.xyz for point in path]
        return _follow(craft, points, speed_mps, timeout_s, drive, yaw, lookahead)

    def moveToZ(
        self,
        z: Float,
        speed_mps: Float,
        timeout_s: Float,
        yaw: YawMode,
        lookahead: Float,
        adaptive_lookahead: Float,
        vehicle: str,
    ) -> Outcome:
        craft = self._engine.craft(vehicle)
        x, y, _ = craft.local(craft.body.pose).position
        return _follow(craft, [(x, y, z)], speed_mps, timeout_s, wire.FREE_HEADING, yaw, lookahead)

    def rotateByYawRate(self, rate_dps: Float, s: Float, vehicle: str) -> Outcome:
        craft = self._engine.craft(vehicle)
        craft.cancel()
        return s <= 0 or craft.begin(craft.turn(rate_dps, s))

    def rotateToYaw(self, yaw_deg: Float, timeout_s: Float, margin: Float, vehicle: str) -> Outcome:
        craft = self._engine.craft(vehicle)
        return craft.begin(craft.face(yaw_deg, timeout_s, margin))

    def getMultirotorState(self, vehicle: str) -> wire.MultirotorState:
        craft = self._engine.craft(vehicle)
        return wire.MultirotorState(
            kinematics_estimated=_kinematics(craft),
            gps_location=geo_point(craft.body.position),
            timestamp=self._engine.clock_ns,
            landed_state=int(not craft.landed),
        )

    def getHomeGeoPoint(self, vehicle: str) -> wire.GeoPoint:
        return geo_point(self._engine.craft(vehicle).spawn.position)

    def simGetGroundTruthKinematics(self, vehicle: str) -> wire.Kinematics:
        return _kinematics(self._engine.craft(vehicle, sim_api=True))

    def simGetCollisionInfo(self, vehicle: str) -> wire.Collision:
        craft = self._engine.craft(vehicle, sim_api=True)
        read = craft.collision
        craft.collision = read.model_copy(update={"has_collided": False})
        return read

    def simGetVehiclePose(self, vehicle: str) -> wire.Pose:
        name = self._engine.name_of(vehicle, sim_api=True)
        return wire.Pose.of(
            self._engine.crafts[name].local(self._engine.world.scene.actors[name].pose)
        )

    def simSetVehiclePose(self, pose: wire.Pose, ignore_collision: Bool, vehicle: str) -> None:
        """Whatever is given as NaN stays. So do the velocity, and the place that it holds."""
        craft = self._engine.craft(vehicle, sim_api=True)
        body = craft.body
        body.position = _unless_nan(add(pose.position.xyz, craft.spawn.position), body.position)
        if not any(map(math.isnan, dict(pose.orientation).values())):
            body.yaw_deg, pitch_deg, roll_deg = pose.orientation.angles_deg
            body.level_mps2, body.tilt_deg = (0.0, 0.0), (pitch_deg, roll_deg)
        self._engine.teleported = True

    def simSetKinematics(
        self, state: wire.Kinematics, ignore_collision: Bool, vehicle: str
    ) -> None:
        self.simSetVehiclePose(state, ignore_collision, vehicle)
        body = self._engine.craft(vehicle).body
        body.velocity_mps = state.linear_velocity.xyz
        body.level_mps2 = state.linear_acceleration.xyz[:2]
        body.yaw_rate_dps = math.degrees(state.angular_velocity.z_val)
