"""A mistake in the user's own simulator is an error that names the method, and never a score."""

import runpy

import numpy as np
import pytest
from helpers import ROOT, episode, write

from dronecats_agent import DroneEnv, Episode, Frame, GroundTruth, Pose, Rotate, fly

BallWorld = runpy.run_path(str(ROOT / "examples" / "own_simulator.py"))["BallWorld"]


@pytest.mark.parametrize(
    ("method", "wrong", "cause"),
    [
        (
            "ground_truth",
            lambda self, drone: GroundTruth.of(self.drone, self.drone.position, (0, 0, 9, 9)),
            "ground_truth put the target at (0.0, 0.0, -1.5), but the episode's target is at (12.0",
        ),
        (
            "ground_truth",
            lambda self, drone: GroundTruth.of(Pose(self.target), self.target, (0, 0, 9, 9)),
            "ground_truth put Drone1 at (12.0",
        ),
        ("pose", lambda self, drone: Pose((0, 0, 1.5)), "reset left Drone1 at (0.0, 0.0, 1.5)"),
        ("pose", lambda self, drone: Pose((0, 0, np.nan)), "pose returned"),
        ("target_position", lambda self: None, "target_position returned None"),
        ("observe", lambda self, drones: BallWorld.observe(self, drones)[0], "observe must return"),
        ("contact", lambda self, drone: False, "contact returned False"),
    ],
)
def test_a_mistake_is_named(method, wrong, cause, tmp_path):
    sim = type("Mine", (BallWorld,), {method: wrong})
    score = fly(write(tmp_path, episode(5)), sim=sim, pilot="stop", out=tmp_path / "run")
    assert score.success_rate is None and cause in score.flights[0].error


def test_arrays_are_taken_and_a_reused_buffer_spoils_no_past_frame():
    class Mine(BallWorld):
        buffer = np.empty((36, 64, 3), np.uint8)

        def pose(self, drone):
            return Pose(np.float32(self.drone.position), self.drone.yaw_deg)

        def observe(self, drones):
            self.buffer[:] = super().observe(drones)[0].bgr
            return [Frame(self.buffer, self.pose("Drone1"))]

    with DroneEnv(sim=Mine, camera="64x36", past_frames=1) as env:
        env.reset(Episode(**episode()))
        view = env.step(Rotate(angle_deg=90)).views["Drone1"]
    assert np.ptp(view.past_frames[0].rgb) > 0 and np.ptp(view.image) == 0
