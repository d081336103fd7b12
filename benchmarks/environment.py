"""The speed of `DroneEnv`, and how a run of the benchmark scales over cores.

PyFlyt needs an older numpy, so it may live in another environment: name that environment's
interpreter in PYFLYT_PYTHON. If PyFlyt cannot be imported, its row says so.
"""

import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from timing import SEED, dronecats, heading, row, shown

from dronecats_agent import DroneEnv, Episode, Go, Rotate, load_episodes

WIDTH_PX, HEIGHT_PX = 320, 180
_PYFLYT_CAMERA = Path(__file__).resolve().with_name("pyflyt_camera.py")


def random_action(rng: random.Random) -> Go | Rotate:
    """Return a move towards a point near the frame's centre, or one time in four a turn."""
    if rng.random() < 0.25:
        return Rotate(angle_deg=rng.uniform(-90, 90))
    return Go(point=(rng.randint(300, 700), rng.randint(400, 550)), depth_m=rng.uniform(2, 10))


def fly_at_random(env: DroneEnv, episodes: Sequence[Episode]) -> tuple[int, float]:
    """Fly each episode to its end. Return the number of steps, and the CPU seconds with resets."""
    rng, count, began = random.Random(SEED), 0, time.process_time()
    for episode in episodes:
        observation = env.reset(episode)
        while not env.done:
            observation = env.step([random_action(rng) for _ in observation.views])
            count += 1
    return count, time.process_time() - began


def pyflyt_frames_per_s() -> float | None:
    """Return how many frames PyFlyt's camera takes in a CPU second, or None without PyFlyt."""
    python = os.environ.get("PYFLYT_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import PyFlyt"], capture_output=True, check=False).returncode:
        return None
    command = [python, str(_PYFLYT_CAMERA), str(WIDTH_PX), str(HEIGHT_PX), "pyflyt.txt"]
    subprocess.run(command, capture_output=True, check=True)
    return float(Path("pyflyt.txt").read_text("utf-8"))


def stepping() -> None:
    """Print the steps in a CPU second on the benchmark's `residential` episodes, with resets."""
    episodes = [episode for episode in load_episodes("benchmark") if episode.map == "residential"]
    with DroneEnv(camera=f"{WIDTH_PX}x{HEIGHT_PX}") as env:
        env.reset(episodes[0])  # loads the kernels and builds the meshes
        solo, solo_s = fly_at_random(env, [each for each in episodes if len(each.drones) == 1])
        fleet, fleet_s = fly_at_random(env, [each for each in episodes if len(each.drones) > 1])
    size, theirs = f"{WIDTH_PX}x{HEIGHT_PX}", pyflyt_frames_per_s()
    for which, rate in (
        ("all episodes", (solo + fleet) / (solo_s + fleet_s)),
        ("one drone", solo / solo_s),
        ("four drones, so four frames a step", fleet / fleet_s),
    ):
        ratio = f"{rate / theirs:.1f}x PyFlyt's frames" if theirs else ""
        row(
            f"`DroneEnv` at {size} on `residential`, {which}, CPU",
            f"{rate:.0f} steps/s",
            ratio,
        )
    measured = f"{theirs:.0f} frames/s" if theirs else "PyFlyt is not installed"
    row(f"PyFlyt's camera alone at {size} over bare ground, CPU", measured, "")


def scaling() -> None:
    """Print how much faster the oracle flies the benchmark on all cores than on one."""
    dronecats("fly", "quick", "--pilot", "oracle")  # compiles the kernels, if they are not cached
    for repeats in (1, 3):
        command = ("fly", "benchmark", "--pilot", "oracle", "--repeats", repeats)
        one_s, all_s = dronecats(*command, "--parallel", 1).seconds, dronecats(*command).seconds
        what = f"The oracle on {100 * repeats} flights of `benchmark`, on {os.cpu_count()} cores"
        row(what, shown(all_s), f"{one_s / all_s:.2f}x as fast as `--parallel 1`")


def environment() -> None:
    """Print the table of this module's figures."""
    heading("What", "Measured", "Ratio")
    stepping()
    scaling()
