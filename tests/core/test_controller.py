import math
import random

import pytest
from pytest import approx

from dronecats_agent.core.actions import Finished, Go, Rotate, Think, Unusable
from dronecats_agent.core.camera import PAPER_CAMERA
from dronecats_agent.core.controller import plan
from dronecats_agent.core.episode import INDOOR, Limits
from dronecats_agent.core.geometry import Pose, to_body, to_world
from dronecats_agent.vehicles.airsim import wire

HIGH = Pose((0, 0, -10))
OUTDOOR = Limits()


def fly_to(x, y, depth_m, captured=HIGH, current=HIGH, limits=OUTDOOR):
    return plan(Go(point=(x, y), depth_m=depth_m), captured, current, limits, 0, PAPER_CAMERA)


def test_back_projection_follows_the_pinhole():
    # At 90 degrees the right edge is as far to the side as it is ahead; the frame is 16:9.
    assert PAPER_CAMERA.back_project((1000, 1000), 8) == approx((8, 8, 4.5))
    assert PAPER_CAMERA.back_project((250, 500), 8) == approx((8, -4, 0))


def test_frames_agree_with_ned():
    assert to_world(Pose((1, 2, 3), yaw_deg=90), (1, 0, 0)) == approx((1, 3, 3))  # east
    assert to_world(Pose((0, 0, 0), pitch_deg=90), (1, 0, 0)) == approx((0, 0, -1))  # nose up
    assert to_world(Pose((0, 0, 0), roll_deg=90), (0, 1, 0)) == approx((0, 0, 1))  # right side down


def test_transforms_undo_each_other():
    rng = random.Random(2)
    for _ in range(300):
        angles = rng.uniform(-179, 179), rng.uniform(-80, 80), rng.uniform(-80, 80)
        pose, point = Pose((rng.random(), 2, -3), *angles), (rng.uniform(0, 1000), rng.random())
        ahead = PAPER_CAMERA.back_project(point, rng.uniform(0.1, 99))
        assert PAPER_CAMERA.project(to_body(pose, to_world(pose, ahead))) == approx(point, abs=1e-6)
        assert wire.Pose.of(pose).pose[1:] == approx(angles)


@pytest.mark.parametrize(
    ("depth_m", "limits", "step_m"),
    [
        (1.99, OUTDOOR, 0),
        (2, OUTDOOR, 1.2),
        (4.9, OUTDOOR, 2.94),
        (5, OUTDOOR, 3),
        (1e308, OUTDOOR, 3),
        (0.99, INDOOR, 0),
        (2, INDOOR, 1.2),
        (9, INDOOR, 1.5),
    ],
)
def test_step_length(depth_m, limits, step_m):
    (move,) = fly_to(500, 500, depth_m, limits=limits)
    assert (move.duration_s, move.forward_mps * 2.5) == approx((2.5, step_m))


def test_it_turns_first_beyond_eight_degrees_and_rests():
    assert len(fly_to(500 + 500 * math.tan(math.radians(7.9)), 500, 9)) == 1
    assert len(fly_to(500 + 500 * math.tan(math.radians(8.1)), 500, 9)) == 3
    turn, rest, move = fly_to(0, 500, 9)
    assert (turn.yaw_rate_dps, turn.duration_s, rest.duration_s) == approx((-60, 0.75, 0.75))
    assert (turn.forward_mps, rest.forward_mps, move.yaw_rate_dps) == (0, 0, 0)


def test_it_allows_for_turning_since_the_capture():
    captured, current = HIGH._replace(yaw_deg=170), HIGH._replace(yaw_deg=-175)
    assert fly_to(1000, 500, 9, captured, current)[0].duration_s == approx((45 - 15) / 60)


def test_a_shallow_slope_is_dropped():
    def down_mps(slope):
        return fly_to(500, 500 + slope * 640 / 720 * 1000, 9)[0].down_mps

    assert down_mps(0.149) == 0
    assert down_mps(0.151) == approx(1.2 * 0.151 / math.hypot(1, 0.151))


def test_rotate_and_hover():
    turn, _ = plan(Rotate(angle_deg=90), HIGH, HIGH, OUTDOOR, 0, PAPER_CAMERA)
    assert (turn.yaw_rate_dps, turn.duration_s) == (60, 1.5)
    for action in (Think(), Finished(), Unusable(reason="x"), Rotate(angle_deg=0)):
        (hover,) = plan(action, HIGH, HIGH, OUTDOOR, 0, PAPER_CAMERA)
        assert (hover.duration_s, hover.forward_mps, hover.yaw_rate_dps) == (2.5, 0, 0)


def test_no_move_is_too_fast_or_ends_under_the_floor():
    rng = random.Random(3)
    for _ in range(2000):
        ground_z = rng.uniform(-5, 5)
        pose = Pose((0, 0, ground_z - rng.uniform(0.3, 4)), rng.uniform(-180, 180))
        action = Go(point=(rng.uniform(0, 1000), rng.uniform(0, 1000)), depth_m=rng.uniform(2, 40))
        move = plan(action, pose, pose, OUTDOOR, ground_z, PAPER_CAMERA)[-1]
        assert math.hypot(move.forward_mps, move.down_mps) <= 1.2 + 1e-9
        assert pose.position[2] + move.down_mps * 2.5 <= ground_z - 1 + 1e-9
