"""A baseline that never looks at its frames. Its score is what a suite gives away for no sight.

It knows where the generators tend to put targets, but nothing about any one episode or map.
A place is a complex number of metres from the start: the real part is ahead, and the imaginary
part is to the right.
"""

import cmath
import math
import random
import re
from collections.abc import Iterator
from typing import NamedTuple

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
_COASTING_M = 1.0  # what is left of a full step when the next frame is taken
_FLEET_GAP_M = 2.5
_ABOVE_WALLS_M, _PAST_WALLS_M = 12.5, 17.0

_GUESSES = 800
_HEADINGS_DEG = np.arange(-180, 180, 15)
_LAST_TURNS_DEG = np.array([0, -70, 70])
_MOST_STEPS = 8
_MISS_CHANCE = 0.1  # that a target is still there, where a declaration should have found it
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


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
            step_m = history[-1].moved_m - self.is_coasting * _COASTING_M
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


class Belief(NamedTuple):
    """Many guesses at the target, each with a first place, a velocity and a weight."""

    places: Places
    velocities_mps: Places
    weights: NDArray[np.float64]


class Blind(Scripted):
    """Searches where targets tend to be: by declaring if that is free, and otherwise by touch."""

    _belief: Belief | None = None  # a fleet shares it

    def _script(self, drone: Reckoning) -> Script:
        words = set(re.findall(r"[a-z]+", self._observation.instruction.lower()))
        rng = np.random.default_rng(self._rng.getrandbits(64))
        if drone.rules.wrong_declarations is None:
            self._belief = self._belief or _paper_belief(words, drone.in_fleet, rng)
            return declare_everywhere(drone, self._belief, self._rng)
        if not drone.may_declare:
            return iter(())
        return self._declare_with_care(drone, words, _challenge_places(words, drone, rng))

    def _declare_with_care(self, drone: Reckoning, words: set[str], places: Places) -> Script:
        """Declare at the first thing that the drone touches, since that is often a candidate."""
        if drone.rules.contact_fails:  # so it can only guess
            yield from drone.hop_over_walls()
            yield from drone.fly_to(self._rng.choice(places[abs(places) > 40]), 2.5)
            yield Finished()
        height_m = 2.1 if "sign" in words else 1.2
        while True:
            if drone.rules.goals_done == 1:
                yield from drone.declare_at_the_start()
            yield from drone.fly_to(self._rng.choice(places), height_m)
            if not drone.is_blocked:
                yield drone.step_to_height(height_m)
            if drone.is_blocked:
                if "behind" in words:
                    yield from _look_behind_the_wall(drone)
                yield Finished()


def declare_everywhere(drone: Reckoning, belief: Belief, rng: random.Random) -> Script:
    """Keep flying to the declaration that has the best chance for the time that it takes."""
    while True:
        turn_deg, steps, last_turn_deg, found = _best_declaration(drone, belief)
        belief.weights[found] *= _MISS_CHANCE  # now, so that other drones go elsewhere
        yield from drone.turn(turn_deg)
        for _ in range(steps):
            yield drone.step()
            if drone.is_blocked:
                belief.weights[found] /= math.sqrt(_MISS_CHANCE)
                yield Finished()
                yield from drone.sidestep(rng)
                break
        else:
            yield from drone.turn(last_turn_deg)
            yield Finished()


def _look_behind_the_wall(drone: Reckoning) -> Script:
    """Cross a low wall that faces the start, and look back at it from the other side."""
    wall, outwards = drone.place, drone.place / (abs(drone.place) or 1)
    yield from drone.fly_to(wall - 6 * outwards, 5.5)
    yield from drone.fly_to(wall + 3 * outwards, 5.5)
    yield from drone.fly_to(wall + 7 * outwards)
    yield from drone.fly_to(wall + 5 * outwards)


def _best_declaration(
    drone: Reckoning, belief: Belief
) -> tuple[float, int, float, NDArray[np.bool_]]:
    """Return a turn, a number of steps and a last turn, and which guesses they would find."""
    grid = np.meshgrid(_HEADINGS_DEG, np.arange(_MOST_STEPS + 1), _LAST_TURNS_DEG)
    turn_deg, steps, last_turn_deg = (each.ravel() for each in grid)
    took_s = _turning_s(turn_deg) + (steps + 1) * controller.MOVE_S + _turning_s(last_turn_deg)
    course = np.exp(1j * np.radians(drone.heading_deg + turn_deg))
    coasts = (last_turn_deg == 0) & ((steps > 0) | (turn_deg == 0) & drone.is_coasting)
    there = drone.place + course * (steps * drone.limits.step_cap_m - coasts * _COASTING_M)
    facing = course * np.exp(1j * np.radians(last_turn_deg))
    targets = belief.places + belief.velocities_mps * (drone.time_s + took_s[:, None])
    seen_at = (targets - there[:, None]) / facing[:, None]
    # A target is wide, so it shows even when its middle is a little outside the frame.
    half_width_m = (seen_at.real + 0.3) * math.tan(math.radians(drone.camera.fov_deg / 2))
    found = (abs(seen_at) < 0.92 * drone.rules.radius_m) & (abs(seen_at.imag) < half_width_m)
    best = np.argmax((found @ belief.weights + 1e-12 * steps**2) / took_s)
    return float(turn_deg[best]), int(steps[best]), float(last_turn_deg[best]), found[best]


def _turning_s(angles_deg: NDArray[np.int64]) -> NDArray[np.float64]:
    rests = np.ceil(abs(angles_deg) / MAX_ROTATE_DEG)
    return abs(angles_deg) / controller.YAW_RATE_DPS + rests * (controller.REST_S + 0.25)


def _fan(rng: np.random.Generator, distance_m: tuple[float, float], fan_deg: float) -> Places:
    """Return random places between two distances, in a fan round the start's heading."""
    angles = np.radians(rng.uniform(-fan_deg / 2, fan_deg / 2, _GUESSES))
    return np.asarray(rng.uniform(*distance_m, _GUESSES) * np.exp(1j * angles), np.complex128)


def standing_belief(in_fleet: bool, rng: np.random.Generator) -> Belief:
    """Return where the suites that follow the paper put a target that stands still."""
    ahead, aside = (_paper_belief(words, in_fleet, rng) for words in (set(), {"find"}))
    places = np.where(rng.random(_GUESSES) < 0.5, ahead.places, aside.places)
    return Belief(places, np.zeros_like(places), np.ones(_GUESSES))


def _paper_belief(words: set[str], in_fleet: bool, rng: np.random.Generator) -> Belief:
    """Return where the suites that follow the paper put a target of which these words speak."""
    places = _fan(rng, (16, 31), 95) if in_fleet else _fan(rng, (14.5, 17.5), 54)
    if "find" in words and not in_fleet:
        on_a_street = words & {"car", "suv", "van", "cyclist", "sofa"}
        turns_deg = (90, -90) if on_a_street else (90, -90, 90, -90, 135, -135, 180)
        places *= np.exp(1j * np.radians(rng.choice(turns_deg, _GUESSES)))
    speeds_mps: tuple[float, ...] = (0, 0.3)
    if in_fleet or words & {"beside", "sofa"}:
        speeds_mps = (0,)
    elif words & {"ball", "drone", "cube"}:
        speeds_mps = (0.1, 0.15, 0.25)
    velocities_mps = rng.choice(speeds_mps, _GUESSES) * _fan(rng, (1, 1), 360)
    return Belief(places, velocities_mps, np.ones(_GUESSES))


def _challenge_places(words: set[str], drone: Reckoning, rng: np.random.Generator) -> Places:
    """Return places at which the families of `challenge` might put the target of these words."""
    if drone.rules.contact_fails:
        return _fan(rng, (24, 54), 96)
    if drone.rules.goals > 1:
        return _fan(rng, (10, 28), 330)
    ranks = [rank for rank, word in enumerate(_ORDINALS) if word in words]
    if ranks and words & {"left", "right"}:
        from_the_left_deg = (ranks[0] - 3.5) * 10.5
        turn_deg = from_the_left_deg if "left" in words else -from_the_left_deg
        return _fan(rng, (20, 76), 7) * bearing(turn_deg)
    for keywords, distance_m, fan_deg in (
        ({"sign"}, (24, 42), 140),
        ({"behind"}, (20, 40), 360),
        ({"moving"}, (20, 36), 90),
        ({"larger", "smaller"}, (14, 56), 84),
        ({"not", "neither"}, (10, 48), 150),
    ):
        if words & keywords:
            return _fan(rng, distance_m, fan_deg)
    return _fan(rng, (10, 38), 240)
