"""Checking an episode in full: its layout, and whether the oracle can solve it."""

from collections.abc import Sequence

import numpy as np

from ..authoring.check import Checked, check
from ..core.episode import Episode
from ..core.errors import Fault, SimulatorLost
from ..core.geometry import POINT_SCALE
from ..core.log import GroundTruth
from ..core.observation import PILOT
from ..core.vehicle import Frame, Simulator
from ..env.config import EnvConfig
from ..env.driver import CrewMember, fly_to_end
from ..env.drone_env import DroneEnv
from ..pilots.oracle import Oracle
from ..vehicles.embedded import EmbeddedSimulator

_WHOLE_FRAME = (0.0, 0.0, POINT_SCALE, POINT_SCALE)


class _WithoutPictures(EmbeddedSimulator):
    """The embedded simulator for the oracle, which never looks at a frame. Its frames are black.

    Whether the goal is in view matters only within the radius, so it is worked out only there.
    """

    def observe(self, drones: Sequence[str]) -> list[Frame]:
        black = np.zeros((*self._camera.size_px[::-1], 3), np.uint8)
        return [Frame(black, self.pose(drone)) for drone in drones]

    def ground_truth(self, drone: str) -> GroundTruth:
        episode, pose, target = self._episode, self.pose(drone), self.target_position()
        truth = GroundTruth.of(pose, target, None)
        is_near = episode.distance_m(truth.position, truth.target) <= episode.limits.radius_m
        if is_near and self.sees_target([drone])[0]:
            return GroundTruth.of(pose, target, _WHOLE_FRAME)
        return truth


def examine(episode: Episode, simulator: Simulator) -> Checked:
    """Return every problem that an episode has on this simulator."""
    checked = check(episode, simulator)
    if checked.first_frames and not checked.refused and (why := _unsolved(episode, simulator)):
        checked.problems.append(why)
    return checked


def is_valid(episode: Episode, simulator: Simulator) -> bool:
    """Return whether an episode has no problem. A wrong layout spares the oracle's flight."""
    return not check(episode, simulator).problems and not _unsolved(episode, simulator)


def _unsolved(episode: Episode, simulator: Simulator) -> str | None:
    if isinstance(simulator, EmbeddedSimulator):
        simulator = _WithoutPictures()
    env = DroneEnv(EnvConfig(clock="step"), vehicle=simulator)
    crew = {PILOT: CrewMember(Oracle(episode, env).decide)}
    try:
        fly_to_end(env, episode, crew)
    except SimulatorLost:
        raise
    except Fault as fault:
        return f"the oracle's flight ended in an error: {fault}"
    assert env.verdict is not None
    if env.verdict.failure_mode == "collided":
        return "the oracle touches something, which fails this episode"
    return None if env.verdict.status == "success" else "the oracle cannot solve it within the cap"
