"""A SimpleFlight vehicle as AirSim's API shows it, quirks included."""

import math
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future
from dataclasses import dataclass, field

from ...core.geometry import Pose, Vec3, scaled, subtract, wrap_deg
from ...vehicles.airsim import wire
from ...world.physics.dynamics import Goal, in_world
from .body import DIP_M, SimpleFlightBody

STEP_S = 0.01
# Fitted to recordings of AirSim 1.8.1, as the dynamics are.
HOLD_AFTER_S = 0.07
OVERRUN_S = 0.01  # a timed move returns this much late
HOLD_GAIN_PER_S = 1.577
HEADING_GAIN_PER_S = 5.4
HEIGHT_GAIN_PER_S = 2.0
TAKEOFF_MPS, TAKEOFF_M = 0.485, 1.5
LANDING_MPS = 0.2
LOOKAHEAD_S = 0.6  # on a path, it heads for the next point this long before it reaches one
ARRIVED_M = 0.1
STILL_MPS, STILL_DPS = 0.05, 0.573  # what AirSim counts as not moving, and not turning

Task = Generator[Goal, None, bool]  # it yields a goal for each step, and returns the call's result


@dataclass
class Multirotor:
    """One served vehicle. It runs one task at a time, and each step of a task gives a goal."""

    body: SimpleFlightBody
    spawn: Pose  # its own poses count from this position
    controlled: bool = False
    armed: bool = True
    landed: bool = True
    collision: wire.Collision = field(default_factory=wire.Collision)
    detection_filters: dict[int, list[str]] = field(default_factory=dict)
    detection_radius_m: dict[int, float] = field(default_factory=dict)
    _running: tuple[Task, Future[bool]] | None = None
    _last: Goal | None = None
    _idle_s: float = 0.0
    _held: Vec3 | None = None
    _holds_height: bool = True  # otherwise it follows a vertical speed

    def local(self, pose: Pose) -> Pose:
        """Return a pose in the world as one that is measured from the spawn point."""
        return pose._replace(position=subtract(pose.position, self.spawn.position))

    def begin(self, task: Task) -> Future[bool]:
        """Replace the running task, and return the future result of the new one."""
        self.cancel()
        self._running = task, Future()
        return self._running[1]

    def cancel(self) -> None:
        """End the running task, if there is one. Its call then returns false."""
        if self._running:
            self._running[1].set_result(False)
            self._running = None

    def goal(self) -> Goal | None:
        """Return the goal for the next step, or None if the motors are off.

        Without API control a task still runs to its end, but nothing moves.
        """
        if self._running:
            task, result = self._running
            try:
                self._last, self._idle_s, self._held = next(task), 0.0, None
            except StopIteration as stop:
                result.set_result(stop.value)
                self._running = None
        if not (self.controlled and self.armed and self._last):
            self._last = None
            return None
        self._idle_s += STEP_S
        if self._idle_s <= HOLD_AFTER_S + 1.5 * STEP_S:
            return self._last
        # AirSim's own position hold is faulty: it fades at a heading of 90°, and circles at 45°.
        self._held = self._held or self.body.position
        self._control_height(holds=True)
        yaw_deg = self.body.yaw_deg
        error = subtract(self._held, self.body.position)
        x, y, _ = scaled(
            in_world(error, yaw_deg), HOLD_GAIN_PER_S * math.cos(math.radians(yaw_deg))
        )
        return Goal((x, y, HEIGHT_GAIN_PER_S * error[2]))

    def _control_height(self, holds: bool) -> None:
        """Choose between holding a height and following a speed. A change makes the drone dip."""
        if holds != self._holds_height:
            self._holds_height, self.body.dip_left_m = holds, DIP_M

    def _down_mps_towards(self, z: float) -> float:
        """Return the vertical speed towards a height that is measured from the spawn point."""
        error_m = z + self.spawn.position[2] - self.body.position[2]
        return max(-4.0, min(4.0, HEIGHT_GAIN_PER_S * error_m))

    def _yaw_rate_dps(self, mode: wire.YawMode) -> float:
        if mode.is_rate:
            return mode.yaw_or_rate
        return HEADING_GAIN_PER_S * wrap_deg(mode.yaw_or_rate - self.body.yaw_deg)

    def cruise(
        self, velocity_mps: Vec3, duration_s: float, yaw: wire.YawMode, z: float | None = None
    ) -> Task:
        """Fly at a velocity for some time. With `z`, seek that height, not a vertical speed."""
        self._control_height(holds=z is not None)
        for _ in _steps(duration_s + OVERRUN_S):
            if z is not None:
                velocity_mps = (*velocity_mps[:2], self._down_mps_towards(z))
            yield Goal(velocity_mps, self._yaw_rate_dps(yaw))
        return True

    def follow(
        self, path: list[Vec3], speed_mps: float, timeout_s: float, drive: int, yaw: wire.YawMode
    ) -> Task:
        """Fly through points that are measured from the spawn point, and stop at the last."""
        self._control_height(holds=False)
        points = deque(path)
        for _ in _steps(timeout_s):
            here = self.local(self.body.pose).position
            while len(points) > 1 and math.dist(here, points[0]) < LOOKAHEAD_S * speed_mps:
                points.popleft()
            ahead = subtract(points[0], here)
            if (left_m := math.hypot(*ahead)) < ARRIVED_M:
                return True
            wanted_mps = speed_mps if len(points) > 1 else min(speed_mps, left_m)
            # Near a point its direction swings round, so the heading stops following it.
            if math.hypot(*ahead[:2]) > 1.0 or drive != wire.FORWARD_ONLY:
                yaw_rate_dps = self._yaw_rate_dps(heading_for(ahead, drive, yaw))
            else:
                yaw_rate_dps = 0.0
            yield Goal(scaled(ahead, wanted_mps / left_m), yaw_rate_dps)
        return False

    def turn(self, rate_dps: float, duration_s: float) -> Task:
        """Turn at a rate for some time, and keep the height."""
        z = self.local(self.body.pose).position[2]
        return self.cruise((0.0, 0.0, 0.0), duration_s, wire.YawMode(yaw_or_rate=rate_dps), z)

    def take_off(self, timeout_s: float) -> Task:
        """Climb 1.5 m. As in AirSim, the result is false even when it works."""
        top_z = self.body.position[2] - TAKEOFF_M
        for _ in _steps(min(timeout_s, 3.4)):
            yield Goal((0.0, 0.0, -TAKEOFF_MPS if self.body.position[2] > top_z else 0.0))
        return False  # even though it worked

    def land(self, timeout_s: float) -> Task:
        """Descend slowly until the drone rests on something, or the time is over."""
        for _ in _steps(timeout_s):
            yield Goal((0.0, 0.0, LANDING_MPS))
            if self.landed:
                return True
        return False

    def face(self, yaw_deg: float, timeout_s: float, margin_deg: float) -> Task:
        """Turn to a heading, and keep the height."""
        mode = wire.YawMode(is_rate=False, yaw_or_rate=yaw_deg)
        z = self.local(self.body.pose).position[2]
        self._control_height(holds=True)
        for _ in _steps(timeout_s):
            near = abs(wrap_deg(yaw_deg - self.body.yaw_deg)) <= margin_deg
            if near and abs(self.body.yaw_rate_dps) <= STILL_DPS:
                return True
            velocity_mps = (0.0, 0.0, self._down_mps_towards(z))
            yield Goal(velocity_mps, 0.0 if near else self._yaw_rate_dps(mode))
        return False


def heading_for(course: Vec3, drive: int, yaw: wire.YawMode) -> wire.YawMode:
    """Return the yaw mode to fly. Under ForwardOnly, an angle is measured from the course."""
    if drive != wire.FORWARD_ONLY or yaw.is_rate or not any(course[:2]):
        return yaw
    course_deg = math.degrees(math.atan2(course[1], course[0]))
    return wire.YawMode(is_rate=False, yaw_or_rate=yaw.yaw_or_rate + course_deg)


def _steps(duration_s: float) -> range:
    return range(math.ceil(min(duration_s, 1e9) / STEP_S - 1e-6))
