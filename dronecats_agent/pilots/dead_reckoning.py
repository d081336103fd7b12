"""Flying by a script, with each drone's place worked out from its own actions.

A place is a complex number of metres from the start: the real part is ahead, and the imaginary
part is to the right.
"""

import cmath
import math
import random
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..core import controller
from ..core.actions import MAX_ROTATE_DEG, Finished, Go, Rotate
from ..core.episode import INDOOR, Limits
from ..core.geometry import POINT_SCALE, Point, Pose, wrap_deg
from ..core.observation import PILOT, Observation, Reply
from .baselines import reply_with

Act = Go | Rotate | Finished
Script = Iterator[Act]  # a drone's actions; it is resumed once the last one has been flown
Places = NDArray[np.complex128]

MIDDLE = POINT_SCALE / 2
HOVER = Rotate(angle_deg=0)
_START_HEIGHT_M = 1.5
COASTING_M = 1.0  # what is left of a full step when the next frame is taken
_FLEET_GAP_M = 2.5
_ABOVE_WALLS_M, _PAST_WALLS_M = 12.5, 17.0


def bearing(angle_deg: float) -> complex:
    """Return the place that lies one metre away, this far to the right of straight ahead."""
    return cmath.rect(1.0, math.radians(angle_deg))


class Reckoning:
    """One drone's idea of where it is, from its own actions and history, and ways to steer by it.

    `place` is where the drone will come to rest. It never reads a frame or the instruction.
    """

    def __init__(self, drone: str, observation: Observation) -> None:
        self.drone, self.camera, self.rules = drone, observation.camera, observation.rules
        self.is_indoors = self.rules.radius_m <= INDOOR.radius_m
        self.limits = INDOOR if self.is_indoors else Limits()
        self.in_fleet = len(observation.views) > 1 or observation.seat != PILOT
        number = int(drone.removeprefix("Drone"))
        self.place = (number - 2.5) * _FLEET_GAP_M * 1j if self.in_fleet else 0j
        self.heading_deg, self.height_m, self.time_s = 0.0, _START_HEIGHT_M, 0.0
        self.is_blocked = self.is_coasting = False
        self._setpoints: tuple[controller.Setpoint, ...] = ()

    def begin(self, action: Act) -> None:
        """Note the action that the drone is about to fly."""
        pose = Pose((0.0, 0.0, -self.height_m))
        self._setpoints = controller.plan(action, pose, pose, self.limits, 0.0, self.camera)

    def update(self, observation: Observation) -> None:
        """Take in what became of the last action. Without a history, it went as planned."""
        setpoints, history = self._setpoints, observation.views[self.drone].history
        turned_deg = sum(each.yaw_rate_dps * each.duration_s for each in setpoints)
        step_m = sum(each.forward_mps * each.duration_s for each in setpoints)
        self.is_blocked = bool(history) and history[-1].blocked
        if history:
            turned_deg = history[-1].turned_deg
        if self.is_blocked and step_m:  # `place` already holds what was left of the step before
            step_m = history[-1].moved_m - self.is_coasting * COASTING_M
        self.heading_deg += turned_deg
        self.place += step_m * bearing(self.heading_deg)
        self.height_m -= sum(each.down_mps * each.duration_s for each in setpoints)
        self.time_s += math.ceil(2 * controller.duration_s(setpoints)) / 2
        self.is_coasting, self.rules = step_m > 0 and not self.is_blocked, observation.rules

    def turn_to_deg(self, place: complex) -> float:
        """Return the turn to the right that would face a place."""
        return wrap_deg(math.degrees(cmath.phase(place - self.place)) - self.heading_deg)

    def step(self, length_m: float = math.inf, point: Point = (MIDDLE, MIDDLE)) -> Go:
        """Return the action that flies as near to this far as it can, towards an image point."""
        limits = self.limits
        slowed_m = max(length_m / controller.SLOW_FACTOR, limits.stop_depth_m)
        return Go(point=point, depth_m=round(min(slowed_m, 2 * limits.slow_depth_m), 2))

    def step_to_height(self, height_m: float) -> Go:
        """Return a full step ahead that climbs or sinks towards a height."""
        _, y = self.camera.project((self.limits.step_cap_m, 0.0, self.height_m - height_m))
        return self.step(point=(MIDDLE, round(min(max(y, 0), POINT_SCALE))))

    def turn(self, angle_deg: float) -> Script:
        """Turn on the spot by any angle, unless it is too small to be worth the time."""
        if abs(angle_deg) > 4:
            turns = math.ceil(abs(angle_deg) / MAX_ROTATE_DEG)
            yield from [Rotate(angle_deg=round(angle_deg / turns))] * turns

    def fly_to(self, place: complex, height_m: float = _START_HEIGHT_M) -> Script:
        """Fly to within half a step of a place. Stop at anything that is in the way."""
        yield from self.turn(self.turn_to_deg(place))
        for _ in range(round(abs(place - self.place) / self.limits.step_cap_m)):
            yield self.step_to_height(height_m)
            if self.is_blocked:
                return

    def sidestep(self, rng: random.Random) -> Script:
        """Get away from what blocks the drone."""
        yield Rotate(angle_deg=rng.choice((-90, 90)))
        yield self.step_to_height(_START_HEIGHT_M)

    def hop_over_walls(self) -> Script:
        """Climb in a tight spiral until any wall is below, and fly on past the wall ahead."""
        for _ in range(20):  # a narrow camera cannot point steeply enough to climb at all
            if self.height_m > _ABOVE_WALLS_M:
                break
            yield self.step(point=(MIDDLE, 0))
            yield Rotate(angle_deg=90)
        yield from self.fly_to(_PAST_WALLS_M + 0j, self.height_m)

    def declare_at_the_start(self) -> Script:
        """Fly back and declare, since the start is the likeliest second goal of a mission."""
        yield from self.turn(self.turn_to_deg(0j))
        yield from self.fly_to(0j)
        yield Finished()

    @property
    def may_declare(self) -> bool:
        """Whether this drone declares. If a wrong one can end the flight, only the first does."""
        return self.rules.wrong_declarations is None or self.drone == "Drone1"


class Scripted:
    """A pilot that flies each drone by a script. A subclass says what the script is."""

    def __init__(self, seed: str) -> None:
        self._rng = random.Random(seed)
        self._flights: dict[str, tuple[Reckoning, Script]] = {}

    def decide(self, observation: Observation) -> Reply:
        """Return the next action of each drone's script."""
        self._observation, actions = observation, []
        for name in observation.views:
            if name not in self._flights:
                drone = Reckoning(name, observation)
                self._flights[name] = (drone, self._script(drone))
            drone, script = self._flights[name]
            drone.update(observation)
            action = next(script, HOVER)
            drone.begin(action)
            actions.append(action.model_dump(exclude_none=True))
        return reply_with(actions)

    def _script(self, drone: Reckoning) -> Script:
        raise NotImplementedError
