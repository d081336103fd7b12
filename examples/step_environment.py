"""Step a flight from your own code. This pilot flies to whatever is red.

Run it with `python examples/step_environment.py`.
"""

from pathlib import Path

import numpy as np

from dronecats_agent import DroneEnv, Finished, Go, Observation, Rotate, load_episodes

TARGET_HEIGHT_M = 1.0


def fly_to_red(observation: Observation) -> Go | Rotate | Finished:
    """Point at the red pixels, and judge the distance from how tall they are."""
    camera = observation.camera
    red, green, blue = observation.views["Drone1"].image.astype(int).transpose(2, 0, 1)
    rows, columns = np.nonzero((red > 90) & (red > 2 * green) & (red > 2 * blue))
    if len(rows) < 10:
        return Rotate(angle_deg=60)
    depth_m = TARGET_HEIGHT_M * camera.focal_px / (np.ptp(rows) + 1)
    if depth_m < 3.2:
        return Finished()
    point = (1000 * columns.mean() / camera.width_px, 1000 * rows.mean() / camera.height_px)
    return Go(point=point, depth_m=depth_m)


with DroneEnv(camera="640x360") as env:
    for episode in load_episodes(Path(__file__).with_name("red_cubes.json")):
        observation = env.reset(episode)
        while not env.done:
            observation = env.step(fly_to_red(observation))
        print(f"{episode.id}: {env.verdict.status} after {env.verdict.steps} steps")
