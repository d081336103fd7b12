"""The assists, judged by geometry: the cube's near face is 11.5 m north of the start."""

import json
import math
import random

import numpy as np
import pytest
from helpers import FINISHED, dronecats, episode, fleet, go, records, rotate, write
from pytest import approx

from dronecats_agent import DroneEnv, Episode, Finished, Go, InputError, Rotate, fly, to_body
from dronecats_agent.core.geometry import Pose
from dronecats_agent.env.assists.growth import VideoFrame, distances_m

CAMERA = "640x360"
FACE_M = 11.0  # from the camera, which is 0.5 m ahead of the drone's centre


def flown(assist, pilot, **changes):
    """Fly with one try. The pilot is a function of the environment."""
    with DroneEnv(camera=CAMERA, assist=assist, declarations=1) as env:
        env.reset(Episode(**episode(**changes)))
        while not env.done:
            env.step(pilot(env))
        return env.verdict, [decision.drones["Drone1"] for decision in env.log.decisions]


def pointing_at(place=None, depth_m=50):
    def pilot(env):
        truth, camera = env.ground_truth(), env.config.camera
        ahead = to_body(camera.pose(truth.pose), place or truth.target)
        if ahead[0] < 0.5:
            return Rotate(angle_deg=0)
        return Go(point=tuple(np.clip(camera.project(ahead), 0, 1000)), depth_m=depth_m)

    return pilot


def wall(north_m, width_m, east_m=0, height_m=4):
    position = [north_m, east_m, -height_m / 2]
    return {"asset": "Cube", "position": position, "scale": [0.4, width_m, height_m]}


def test_range_measures_the_spot_and_declares_for_a_pilot_that_never_does():
    assert flown("", pointing_at(), cap_s=20)[0].status == "failure"
    verdict, moves = flown("range", pointing_at())
    assert (verdict.status, verdict.collisions) == ("success", 0)
    assert moves[0].assists[0].depth_m == approx(FACE_M, abs=0.05)
    assert moves[0].proposed.depth_m == 50 and moves[0].action.depth_m == approx(FACE_M, abs=0.05)
    assert isinstance(moves[-1].proposed, Go) and moves[-1].action == Finished()
    assert verdict.depth_error_share > 3  # the metric is of the pilot's guess, not the measurement


@pytest.mark.parametrize("assist", ["range", "parallax"])
def test_an_early_declaration_is_held_back_until_the_drone_has_arrived(assist):
    def early(env):
        return Finished() if env.ground_truth().position[0] > 4 else pointing_at()(env)

    assert flown("", early)[0].failure_mode == "declared"
    verdict, moves = flown(assist, early)
    assert (verdict.status, verdict.declarations) == ("success", 1)
    assert any(m.proposed == Finished() and isinstance(m.action, Go) for m in moves)


@pytest.mark.parametrize("assist", ["range", "parallax"])
def test_pointing_at_open_ground_never_declares(assist):
    for seed in range(3):
        rng = random.Random(seed)  # each spot is 2 to 4 m ahead, and the way passes the cube
        verdict, moves = flown(
            assist,
            lambda env, rng=rng: Go(
                point=(rng.uniform(460, 540), rng.uniform(850, 990)), depth_m=4
            ),
            cap_s=25,
            starts=[{"position": [6, 1.8, 0], "height_m": 1}],
        )
        assert verdict.declarations == 0 and moves[-1].capture.position[0] > 12


def test_range_does_not_declare_at_a_wall_or_at_first_sight():
    assert flown("range", pointing_at(), cap_s=25, props=[wall(9, 20)])[0].declarations == 0
    _, moves = flown("range", pointing_at(), starts=[{"position": [9.5, 0, 0]}])
    assert [move.action.action for move in moves] == ["go", "finished"]


def test_a_declaration_at_the_start_and_one_at_nothing_are_let_through():
    stages = [episode()["target"]]
    home = {"asset": "Cube", "position": [0, 0, -0.01], "scale": 0.02, "must_be_seen": False}

    def there_and_back(env):
        truth = env.ground_truth()
        if truth.target[0] > 1:
            return pointing_at()(env)
        if math.dist(truth.position, (0, 0, 0)) < 4:
            return Finished()
        if abs(truth.yaw_deg) < 150:
            return Rotate(angle_deg=90)
        return pointing_at((-30, 0, -1.5))(env)

    far = {"asset": "Cube", "position": [-30, 0, -1.5], "scale": 3}
    verdict, _ = flown("range", there_and_back, stages=stages, target=home, props=[far])
    assert (verdict.status, verdict.declarations) == ("success", 2)
    verdict, (move,) = flown("range", lambda env: Finished())
    assert verdict.failure_mode == "declared" and "not checked" in move.assists[0].text


def test_parallax_says_when_it_does_not_know_and_then_measures():
    verdict, moves = flown("parallax", pointing_at())
    assert verdict.status == "success"
    assert moves[0].proposed is None and "not known" in moves[0].assists[0].text
    for move in moves[1:]:  # from close by the face is blank, so an earlier error carries over
        wanted_m = approx(FACE_M - move.capture.position[0], rel=0.2, abs=1)
        assert move.assists[0].depth_m == wanted_m


@pytest.mark.parametrize("seed", range(8))
def test_growth_gives_the_distance_of_a_drawn_square_despite_an_error_in_the_heading(seed):
    rng, focal_px = random.Random(seed), 320
    distance_m, colour = rng.uniform(2.5, 8), [rng.randrange(90) for _ in range(3)]

    def frame(back_m, error_deg=0.0):
        picture = np.full((360, 640, 3), 200, np.uint8)
        half_px = round(focal_px * 0.1 * distance_m / (distance_m + back_m))
        picture[180 - half_px : 180 + half_px, 320 - half_px : 320 + half_px] = colour
        return VideoFrame(picture, Pose((-back_m, 0, -2), error_deg), focal_px)

    earlier = [frame(back_m, rng.uniform(-1.5, 1.5)) for back_m in (1, 2)]
    found_m = distances_m(frame(0).pose, frame(0), earlier, 2, ground_z=0)
    assert min(found_m) == approx(distance_m, rel=0.2)
    blank = [each._replace(bgr=np.zeros_like(each.bgr)) for each in (frame(0), *earlier)]
    assert distances_m(blank[0].pose, blank[0], blank[1:], 2, ground_z=0) == []


@pytest.mark.parametrize(
    ("obstacle", "assists"),
    [
        (wall(6, 1), "shield"),
        (wall(6, 9, 1, 8), "shield"),
        (wall(8, 40, 0, 2.5), "shield"),
        (wall(6, 9, 1, 8), "range,shield"),
    ],
)
def test_the_shield_gets_a_pilot_past_what_it_would_hit(obstacle, assists):
    scene = {"props": [obstacle], "target": episode()["target"] | {"position": [18, 0, -1.5]}}

    def blundering(env):
        truth = env.ground_truth()
        forward_m, right_m, _ = to_body(truth.pose, truth.target)
        bearing_deg = math.degrees(math.atan2(right_m, forward_m))
        if math.dist(truth.position, truth.target) < 4.5 and truth.visible:
            return Finished()
        if abs(bearing_deg) > 40:
            return Rotate(angle_deg=max(-90, min(90, bearing_deg)))
        return pointing_at(depth_m=forward_m)(env)

    assert flown("", blundering, cap_s=20, **scene)[0].collisions == 1
    verdict, _ = flown(assists, blundering, cap_s=120, **scene)
    assert (verdict.status, verdict.collisions) == ("success", 0)


def test_the_shield_leaves_a_clear_step_alone():
    _, moves = flown("shield", pointing_at((40, 15, -1.5)), cap_s=15)
    assert all(move.proposed is None and move.assists is None for move in moves)


def test_assists_give_a_python_pilot_neither_depth_nor_pose_and_serve_each_drone():
    with DroneEnv(camera="320x180", assist=["shield", "range"]) as env:
        views = env.reset(Episode(**fleet())).views
        assert all(view.depth_m is None and view.pose is None for view in views.values())
        views = env.step([Go(point=(500, 900), depth_m=9)] * 4).views
        assert all("open ground" in view.history[0].notes[0] for view in views.values())


def test_an_assisted_run_tells_the_model_is_labelled_and_is_reproduced(endpoint, tmp_path):
    server, run = endpoint(lambda request: go(depth_m=40)), tmp_path / "run"
    options = ("--assist", " Range", "--assist", "shield", "--camera", CAMERA, "--label", "mine")
    flew = dronecats("fly", write(tmp_path, episode()), *server.args, *options, "--out", run)
    assert "assisted by range and shield" in flew.stdout and "Success: 1/1" in flew.stdout
    assert "What you pointed at was 11.0 m ahead." in server.requests[1].text
    last = records(run, kind="decision")[-1]["drones"]["Drone1"]
    assert (last["proposed"]["action"], last["action"]["action"]) == ("go", "finished")
    dronecats("report", run, "--csv", tmp_path / "table.csv")
    assert "assisted by range and shield" in (tmp_path / "table.csv").read_text()
    dronecats("replay", run, "--check")
    with pytest.raises(InputError, match="assist"):
        fly(tmp_path / "episodes.json", **server.options, camera=CAMERA, out=run)


def test_range_and_the_shield_work_on_airsim(fast_airsim, tmp_path):
    replies = iter([rotate(0), *[go(depth_m=40)] * 20, FINISHED])
    score = fly(
        write(tmp_path, episode()),
        pilot=lambda observation: json.dumps(next(replies)),
        sim=f"airsim://127.0.0.1:{fast_airsim}",
        clock="step",
        assist="range,shield",
        out=tmp_path / "run",
    )
    assert (score.success_rate, score.flights[0].collisions) == (1, 0)
    first = records(tmp_path / "run", kind="decision")[1]["drones"]["Drone1"]
    assert first["assists"][0]["depth_m"] == approx(FACE_M, abs=0.2)


def test_wrong_assists_are_refused():
    with pytest.raises(InputError, match="'range', 'parallax' or 'shield'"):
        DroneEnv(assist="radar")
    with pytest.raises(InputError, match="give one of them"):
        DroneEnv(assist="range,parallax")
