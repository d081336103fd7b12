"""Flying an episode for its states. The teacher labels each one, but is not always followed.

A student makes mistakes, and must know what to do after them. So the drone is sent astray on
purpose, and lingers where it matters most: just outside and just inside the radius.
"""

import random
from dataclasses import dataclass

from ..core.actions import Finished, Go, Rotate
from ..core.episode import Episode
from ..core.geometry import POINT_SCALE
from ..core.log import GroundTruth
from ..core.vehicle import Vehicle
from ..env.drone_env import DroneEnv
from ..pilots.teacher import EXPLORING_DEPTH_M, Label, Teacher
from ..runs.replies import ReplyFiles
from ..runs.simple_jobs import SimpleJob
from ..runs.workers import Ending, JobLog
from .config import DatasetConfig
from .rows import RowWriter

MOST_STEPS = 40  # so that a long search does not outweigh the other flights
# The chances of each kind of mistake, at each step.
_WRONG_TURN, _WRONG_POINT, _EARLY_DECLARATION = 0.08, 0.1, 0.02
_FLIES_ON = 0.6  # when it should declare
_SHORT_STEP, _NEAR_RADII = 0.6, 1.8  # within this many radii of the goal
# A student's history holds its own guesses of depth. With true ones it would learn to copy them.
_DEPTH_NOISE = 0.25


@dataclass(frozen=True)
class TeachingFlight(SimpleJob):
    """One flight of an episode, as a job that writes rows."""

    id: str
    episode: Episode
    config: DatasetConfig

    def run(self, world: Vehicle, log: JobLog, replies: ReplyFiles) -> Ending:
        """Fly the episode, and write a row for each step."""
        episode, config, rng = self.episode, self.config, random.Random(self.id)
        teacher = Teacher(episode, config.camera, config.history)
        writer = RowWriter(self.id, episode, log)
        with DroneEnv(config, vehicle=world) as env:
            observation = env.reset(episode)
            for _ in range(MOST_STEPS * len(episode.goals)):
                captures = {drone: env.capture(drone) for drone in observation.views}
                labels = teacher.labels(observation, captures)
                writer.write(observation, captures, labels)
                flown = [
                    _with_mistakes(label, capture.truth, episode, rng)
                    for label, capture in zip(labels, captures.values(), strict=True)
                ]
                observation = env.step(flown)
                if env.done:
                    break
        return "stopped"


def _with_mistakes(label: Label, truth: GroundTruth, episode: Episode, rng: random.Random) -> Label:
    """Return the action to fly in place of the teacher's."""
    limits, distance_m = episode.limits, episode.distance_m(truth.position, truth.target)
    short_m = round(rng.uniform(0.8, 1.6) * max(limits.stop_depth_m, 1.0), 1)
    if isinstance(label, Finished):
        if rng.random() >= _FLIES_ON:
            return label
        if rng.random() < 0.5:
            return Rotate(angle_deg=rng.randint(-35, 35))
        return Go(point=(rng.randint(200, 800), rng.randint(300, 700)), depth_m=short_m)
    if rng.random() < _WRONG_TURN:
        return Rotate(angle_deg=rng.randint(-89, 89))
    if rng.random() < _WRONG_POINT:
        point = (rng.randint(0, int(POINT_SCALE)), rng.randint(250, 750))
        return Go(point=point, depth_m=round(rng.uniform(3, 20), 1))
    if limits.declarations is None and rng.random() < _EARLY_DECLARATION:
        return Finished()
    if isinstance(label, Rotate) or label.depth_m == EXPLORING_DEPTH_M:
        return label
    if distance_m < _NEAR_RADII * limits.radius_m and rng.random() < _SHORT_STEP:
        return Go(point=label.point, depth_m=short_m)
    return Go(
        point=label.point, depth_m=round(label.depth_m * rng.lognormvariate(0, _DEPTH_NOISE), 1)
    )
