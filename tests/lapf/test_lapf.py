"""LAPF: its operators for any proposals, its requests, both worlds, and its results."""

import json
import math
import random

import cv2
import numpy as np
import pytest
from helpers import REAL_MODEL, dronecats, records
from playwright.sync_api import expect
from pytest import approx

from dronecats_agent import InputError
from dronecats_agent.core.avoidance import clearance_m
from dronecats_agent.core.camera import downward_camera_pose
from dronecats_agent.core.geometry import Pose
from dronecats_agent.lapf import lidar, uavscenes
from dronecats_agent.lapf.agent import navigate
from dronecats_agent.lapf.operators import TOOLS, efficiency, projected_m
from dronecats_agent.lapf.planners import parse_proposal
from dronecats_agent.lapf.records import Constants, Lidar, Proposal, Route
from dronecats_agent.lapf.run import run_lapf
from dronecats_agent.lapf.world import Sensed
from dronecats_agent.report.lapf import as_html
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.render.lidar import returns
from dronecats_agent.world.world import World


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Five frames from our renderer, 30 m up and heading east, in the layout of UAVScenes."""
    root = tmp_path_factory.mktemp("uavscenes")
    home = root / "interval5_CAM_LIDAR" / "interval5_CAM_LIDAR" / "interval5_AMtown03"
    for part in ("CAM", "LIDAR"):
        (home / f"interval5_{part}").mkdir(parents=True)
    world, samples = World(load_map("open")), []
    world.add_drone("d", Pose((0.0, 0.0, -99.0)))
    for n in range(21):
        stamp, east = f"16581{n:02d}.500000000", 20.0 * n
        # East-north-up; the camera's right is south, its down is west, and it looks at the ground.
        matrix = [[0, -1, 0, east], [-1, 0, 0, 7], [0, 0, -1, 30], [0, 0, 0, 1]]
        samples.append({"OriginalImageName": f"{stamp}.jpg", "SortedImageID": n, "T4x4": matrix})
        if n % 5 == 0:
            pose = Pose((7.0, east, -30.0), 90)
            cv2.imwrite(
                str(home / "interval5_CAM" / f"{stamp}.jpg"),
                world.look("d", downward_camera_pose(pose)).image,
            )
            points = (returns(world.scene, pose.position, "d") - pose.position)[::50, ::-1]
            np.savetxt(
                home / "interval5_LIDAR" / f"image{stamp}_lidar1.2.txt", [*points, (0, 0, 0)]
            )
    (home / "sampleinfos_interpolated.json").write_text(json.dumps(samples[::-1]))
    return root


class Wild:
    def __init__(self, rng):
        self.rng = rng

    def propose(self, situation):
        rng = self.rng
        around, spread = (
            rng.choice((situation.goal, situation.position)),
            rng.choice((0, 3, 30, 900)),
        )
        waypoint = tuple(value + rng.uniform(-spread, spread) for value in around)
        return Proposal(
            thought="", waypoint=waypoint, tools=rng.sample(TOOLS, rng.randrange(2))
        ), []

    def reflect(self, step):
        return None


def test_the_papers_properties_hold_for_any_proposals():
    rng, constants, sources = random.Random(11), Constants(steps=40), set()
    frames = [Sensed(b"", Pose((0, 0, 0)), Lidar(returns=1, clearance_m=20))]
    for _ in range(150):
        route = Route(start=(0, 0, 0), goal=tuple(rng.uniform(-300, 300) for _ in range(3)))
        injected = {rng.randint(1, 40): rng.choice((1, 5, 5.01)) for _ in range(8)}
        world, path, goal = uavscenes.Replay(frames, route, injected), [route.start], route.goal
        for step, _ in navigate(route, world, Wild(rng), constants, shield=True):
            before_m = projected_m(path, goal)
            path.append(step.waypoint)
            sources.add((step.source, math.dist(step.origin, goal) < 15))
            assert math.dist(route.start, goal) <= projected_m(path, goal) + 1e-9  # efficiency <= 1
            assert (
                step.hazard == (injected.get(step.number, 20) <= 5) == (step.source == "correction")
            )
            if step.hazard:  # exactly halfway, so never clamped, and free by the metric
                assert step.waypoint == approx(
                    [(a + b) / 2 for a, b in zip(step.origin, goal, strict=True)]
                )
                assert projected_m(path, goal) == approx(before_m)
            elif math.dist(step.origin, goal) <= 15:
                assert math.dist(step.origin, step.waypoint) <= 5 + 1e-6
        for stop in (1, rng.randint(2, 40)):  # stopping scores just as flying on perfectly does
            assert efficiency(path[:stop], goal) == approx(efficiency([*path[:stop], goal], goal))
    assert {("correction", True), ("clamp", True), ("hold", False)} <= sources


def test_efficiency_of_a_dog_leg():
    assert efficiency([(0, 0, 0), (3, 0, 0)], (3, 4, 0)) == approx(5 / 7)


def test_clearance_is_along_the_way_and_a_swerve_keeps_it():
    wall = np.array([(15, y, z) for y in range(-4, 9) for z in range(-40, 20)], float)
    assert clearance_m(wall, (8, 0, 0)) == approx(7)
    assert clearance_m(wall, (20, 0, 0)) == 0 and clearance_m(wall, (-9, 0, 0)) is None
    way = lidar.swerve(wall, (0, 0, 0), (99, 0, 0), -20, Constants())
    assert way[1] < 0 and math.hypot(*way) == approx(20) and clearance_m(wall, way) > 5
    low = np.array([(15, y, z) for y in range(-90, 90) for z in range(20)], float)
    assert -20 < lidar.swerve(low, (0, 0, 0), (99, 0, 0), -20, Constants())[2] < -5


@pytest.mark.parametrize(
    "text", ['{"waypoint": [1, 2]}', '{"waypoint": [1, NaN, 3]}', '{"waypoint": "123"}', "go"]
)
def test_a_waypoint_is_never_invented(text):
    assert parse_proposal(text) is None


def test_a_recording_is_joined_by_name_and_straight_scores_everything(recording, tmp_path):
    frames = uavscenes.load_sequence(recording)
    assert [frame.pose.position for frame in frames] == [(7, 100 * n, -30) for n in range(5)]
    assert frames[0].pose[1:] == approx((90, 0, 0)) and frames[0].lidar.clearance_m == approx(
        30, abs=0.02
    )
    for obstacles, hazards in ((True, 4), (False, 0)):
        (trial,) = run_lapf(
            uavscenes=recording, obstacles=obstacles, out=tmp_path / str(hazards)
        ).trials
        m = trial.measures
        assert (trial.status, m.steps, m.hazards, m.responses, m.clamp_events) == (
            "success",
            110,
            hazards,
            hazards,
            0,
        )
        assert (m.travelled_m, m.efficiency) == approx((400, 1))
    with pytest.raises(InputError, match="sampleinfos"):
        uavscenes.load_sequence(tmp_path)


def test_only_lapf_carries_memory_and_feedback_on_the_same_observations(
    recording, endpoint, tmp_path
):
    def respond(request):
        said = {"thought": "East.", "waypoint": [9, 40, -30], "tool_calls": ["localisation"]}
        return (
            f"```json\n{json.dumps(said)}\n```"
            if request.jpegs
            else f"Lesson {request.number // 2 + 1}."
        )

    plans = {}
    for method in ("lapf", "cot", "pure"):
        server, constants = endpoint(respond), {"steps": 7, "injected_m": {7: 2}}
        score = run_lapf(
            method=method,
            uavscenes=recording,
            constants=constants,
            out=tmp_path / method,
            **server.options,
        )
        plans[method] = [request for request in server.requests if request.jpegs]
        assert (len(server.requests), score.trials[0].measures.responses) == (
            (14, 1) if method == "lapf" else (7, 0)
        )
    for lapf, cot, pure in zip(*plans.values(), strict=True):
        assert lapf.jpegs == cot.jpegs == pure.jpegs and lapf.images[0].shape == (768, 1024, 3)
        assert lapf.text.startswith(cot.text) and cot.text == pure.text
        assert "Memory" not in cot.text and "Feedback" not in cot.text
        assert "step by step" in cot.system and "step by step" not in pure.system
    last = plans["lapf"][-1].text
    assert [n for n in range(1, 7) if f"Lesson {n}." in last] == [
        4,
        5,
        6,
    ] and "now at [9.0, 40.0" in last
    assert last.splitlines()[-1].count("400.1") == 5  # hypot(2, 40) + hypot(2, 360)


@pytest.mark.parametrize("fallback", [False, True])
def test_bad_replies_are_retried_then_counted(fallback, recording, endpoint, tmp_path):
    server = endpoint(lambda r: {"waypoint": [7, 9, -30]} if r.number == 1 else "Hm.")
    options = {"uavscenes": recording, "constants": {"steps": 2}, **server.options}
    (trial,) = run_lapf(method="pure", fallback=fallback, out=tmp_path, **options).trials
    assert (len(server.requests), trial.measures.unusable_steps) == (2 + 3, 1)
    assert trial.measures.fallback_steps == fallback
    assert (trial.measures.travelled_m > 9.01) == fallback


def test_the_shield_does_not_fly_for_a_model_that_never_answers(recording, endpoint, tmp_path):
    constants = {"steps": 9, "injected_m": dict.fromkeys(range(1, 10), 2)}
    options = {"uavscenes": recording, "constants": constants, **endpoint(lambda _: "Hm.").options}
    (trial,) = run_lapf(out=tmp_path, **options).trials
    assert (trial.status, trial.measures.hazards, trial.measures.travelled_m) == ("failure", 9, 0)


@pytest.mark.long
def test_the_shield_does_not_fly_the_route_for_a_model_that_aims_at_the_ground(endpoint, tmp_path):
    options = {"constants": {"steps": 6}, **endpoint(lambda _: {"waypoint": [0, 0, 100]}).options}
    (trial,) = run_lapf(method="pure", shield=True, routes=1, out=tmp_path, **options).trials
    steps = records(tmp_path, trial.id, "step")
    assert trial.measures.responses > 0 and trial.measures.collisions == 0
    # Six corrections towards the goal would have flown 120 m north.
    assert max(step["track"][-1][0] for step in steps) < 20


@pytest.mark.parametrize("routes", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.long
def test_the_shield_takes_a_straight_pilot_round_real_obstacles(routes, tmp_path):
    for trial in run_lapf(routes=routes, seed=5, out=tmp_path / "on").trials:
        m = trial.measures
        assert (trial.status, m.collisions) == ("success", 0) and 0.95 <= m.efficiency < 1
        assert m.responses == m.hazards > 0
    bare = run_lapf(
        routes=routes, seed=5, shield=False, constants={"steps": 26}, out=tmp_path / "off"
    )
    assert sum(trial.measures.collisions > 0 for trial in bare.trials) > routes / 2


@pytest.mark.long
def test_it_flies_on_airsim_with_its_downward_camera_and_lidar(fast_airsim, tmp_path):
    sim = f"airsim://127.0.0.1:{fast_airsim}"
    (trial,) = run_lapf(
        sim=sim, routes=1, seed=5, constants={"steps": 6, "speed_mps": 8}, out=tmp_path
    ).trials
    steps = records(tmp_path, "route-01", "step")
    assert (
        steps[0]["lidar"]["clearance_m"] == approx(20, abs=0.3) and steps[-1]["track"][-1][0] > 95
    )
    assert trial.measures.responses > 0 and trial.measures.collisions == 0


@pytest.mark.long
def test_the_commands_print_verify_report_and_replay(page, tmp_path):
    label = "<img src=x onerror=alert(1)>"
    out = dronecats("lapf", "--routes", 2, "--label", label, "--out", "a", cwd=tmp_path).stdout
    assert "2/2" in out and " ± " in out and "No model flew this" in out
    assert len(json.loads(dronecats("verify", tmp_path / "a", "--json").stdout)["trials"]) == 2
    dronecats("lapf", "--routes", 1, "--open-field", "--set", "steps=2", "--out", "b", cwd=tmp_path)
    assert (
        "Not comparable"
        in dronecats("report", "a", "b", "--csv", "r.csv", "--html", "r.html", cwd=tmp_path).stdout
    )
    assert (tmp_path / "r.csv").read_text().count("route-0") == 3
    assert "needs --model" in dronecats("lapf", "--method", "cot", status=2).stderr
    dronecats("replay", "a", "--html", "p.html", cwd=tmp_path)
    page.goto((tmp_path / "p.html").as_uri())
    expect(page.locator("svg.plot")).to_have_count(2)
    page.get_by_text(f"{label} (straight, a script) · route-01 · reached the goal").click()
    expect(page.get_by_text("replaced by a correction").first).to_be_visible()


def test_a_recordings_page_shows_its_frames_and_no_town(page, recording, tmp_path):
    score = run_lapf(uavscenes=recording, constants={"steps": 3}, out=tmp_path / "run")
    (tmp_path / "p.html").write_text(as_html([score], tmp_path / "p.html"), "utf-8")
    page.goto((tmp_path / "p.html").as_uri())
    expect(page.locator("svg.plot")).to_be_visible()
    expect(page.locator("use")).to_have_count(0)
    page.locator("figure > details > summary").click()
    expect(page.locator(".step img")).to_have_count(3)
    page.wait_for_function("document.images[0].naturalWidth > 0")


@pytest.mark.skipif(not REAL_MODEL["base_url"], reason="needs a real model")
def test_a_real_model_plans_some_steps(tmp_path):
    (trial,) = run_lapf(routes=1, constants={"steps": 2}, out=tmp_path, **REAL_MODEL).trials
    assert trial.measures, trial.error
    assert all(step["reflection"] for step in records(tmp_path, "route-01", "step"))
