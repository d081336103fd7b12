"""Flies two scripted pilots with and without each assist, and prints the manual's tables.

uv run python benchmarks/assists.py [--episodes FILE] [--obstacles FILE]

The pilots imitate the faults of the paper's small models. They are scripts that are told where the
target is, so their scores say what an assist can do, and are not the scores of any model.
"""

import argparse
import math
import random
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from statistics import median
from typing import NamedTuple

from dronecats_agent import DroneEnv, Episode, Finished, Go, Rotate, load_episodes, to_body
from dronecats_agent.core.geometry import POINT_SCALE, Point

POINTING_NOISE_DEG = 2.0  # the standard deviation, both across and down
DEPTH_NOISE = 0.6  # of the logarithm, so one guess in four is wrong by over a factor of two
EARLY_SHARE = 0.6  # of the start distance; the paper's Qwen3.5-9B declares at 0.63 on average
SEARCH_TURN_DEG = 60
PILOTS = ("early", "never")


class ScriptedPilot:
    """Points at the target with noise, guesses its depth badly, and declares early or never.

    Once the early pilot is near enough for its liking, it declares at every sight of the target.
    After a full turn without seeing the target, both fly straight towards where it is hidden.
    """

    def __init__(self, kind: str, episode: Episode, env: DroneEnv) -> None:
        self._kind, self._episode, self._env = kind, episode, env
        self._rng = random.Random(f"{kind}/{episode.id}")
        self._start_m = episode.distance_m(episode.starts[0].hover.position, None)
        self._searched_deg = 0

    def decide(self) -> Go | Rotate | Finished:
        """Return the next action."""
        truth, camera = self._env.ground_truth(), self._env.config.camera
        distance_m = self._episode.distance_m(truth.position, truth.target)
        if truth.box:
            self._searched_deg = 0
            if self._kind == "early" and distance_m <= EARLY_SHARE * self._start_m:
                return Finished()
            left, top, right, bottom = truth.box
            return self._go(((left + right) / 2, (top + bottom) / 2), distance_m)
        if self._searched_deg < 360:
            self._searched_deg += SEARCH_TURN_DEG
            return Rotate(angle_deg=SEARCH_TURN_DEG)
        ahead = to_body(camera.pose(truth.pose), truth.target)
        bearing_deg = math.degrees(math.atan2(ahead[1], ahead[0]))
        if abs(bearing_deg) > 0.45 * camera.fov_deg:
            return Rotate(angle_deg=max(-90, min(90, bearing_deg)))
        return self._go(camera.project(ahead), distance_m)

    def _go(self, point: Point, distance_m: float) -> Go:
        camera, rng = self._env.config.camera, self._rng
        _, *slopes = camera.back_project(point, 1.0)
        noise = (math.radians(rng.gauss(0, POINTING_NOISE_DEG)) for _ in slopes)
        noisy = (math.tan(math.atan(slope) + n) for slope, n in zip(slopes, noise, strict=True))
        x, y = (min(max(round(v), 0), POINT_SCALE) for v in camera.project((1.0, *noisy)))
        return Go(point=(x, y), depth_m=round(distance_m * rng.lognormvariate(0, DEPTH_NOISE), 1))


class Outcome(NamedTuple):
    """What the tables need of one flight."""

    id: str
    moves: bool
    succeeded: bool
    collisions: int
    progress: float


@cache
def environment(assists: str) -> DroneEnv:
    """Return this process's environment, in which the first declaration decides."""
    return DroneEnv(assist=assists, declarations=1)


def fly(kind: str, assists: str, episode: Episode) -> Outcome:
    """Fly one episode."""
    env = environment(assists)
    env.reset(episode)
    pilot = ScriptedPilot(kind, episode, env)
    while not env.done:
        env.step(pilot.decide())
    verdict, moves = env.verdict, episode.target.motion is not None
    return Outcome(
        episode.id, moves, verdict.status == "success", verdict.collisions, verdict.progress
    )


def main() -> None:
    """Fly everything, and print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", default="benchmark")
    parser.add_argument("--obstacles", default="challenge")
    arguments = parser.parse_args()
    solo = [each for each in load_episodes(arguments.episodes) if len(each.starts) == 1]
    walled = [each for each in load_episodes(arguments.obstacles) if each.task == "obstacles"]
    with ProcessPoolExecutor() as pool:

        def flown(kind: str, assists: str, episodes: list[Episode]) -> list[Outcome]:
            return list(pool.map(partial(fly, kind, assists), episodes))

        print("| Pilot | Assist | Still | Moving | All |")
        for kind in PILOTS:
            for assists in ("", "range", "parallax"):
                outcomes = flown(kind, assists, solo)
                still, moving = ([o for o in outcomes if o.moves == m] for m in (False, True))
                cells = (
                    f"{sum(o.succeeded for o in g)}/{len(g)}" for g in (still, moving, outcomes)
                )
                print(f"| {kind} | {assists or 'none'} | {' | '.join(cells)} |", flush=True)
        print("\n| Pilot | Assists | Collisions | Median progress | Successes |")
        for kind in PILOTS:
            for assists in ("", "shield", "range,shield"):
                outcomes = flown(kind, assists, walled)
                print(
                    f"| {kind} | {assists or 'none'} | {sum(o.collisions for o in outcomes)} "
                    f"| {median(o.progress for o in outcomes):.0%} "
                    f"| {sum(o.succeeded for o in outcomes)}/{len(outcomes)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
