"""Stepping a flight by hand, and the options that change what a pilot is shown."""

import dataclasses
import json
import math
import time

import cv2
import numpy as np
import pytest
from helpers import FINISHED, THINK, episode, fleet, go, records, rotate, write
from mock_endpoint import steer_by_pixels
from pytest import approx

from dronecats_agent import (
    Camera,
    DroneEnv,
    Episode,
    Fault,
    Finished,
    Frame,
    FreeFlight,
    Go,
    InputError,
    ModelPilot,
    Pose,
    Rotate,
    Start,
    Think,
    Vehicle,
    dry_run,
    fly,
    to_body,
    to_world,
)
from dronecats_agent.flight.reflight import audit

CUBE = Episode(**episode())
AHEAD = Go(point=(500, 500), depth_m=20)
SMALL = {"camera": "320x180"}


def without_timing(record):
    dropped = ("latency_s", "prompt", "sent", "tokens")
    return {key: value for key, value in record.items() if key not in dropped}


@pytest.mark.parametrize(
    ("flown", "options"),
    [
        (episode(20), {}),
        (episode(20), {"latency_s": 1.3, "history": 2, "past_frames": 2, "points": "yx:pixels"}),
        (fleet(cap_s=12), {"crew": "commander"}),
    ],
)
def test_a_flight_stepped_by_hand_equals_fly(flown, options, endpoint, tmp_path):
    def respond(request):
        if "You command" in request.system:
            return {f"drone_{n}": "Fly to the red cube." for n in range(1, 5)}
        return [THINK, go(80, 170), "no JSON", rotate(-20), go(95, 150)][len(request.text) % 5]

    server, run, options = endpoint(respond), tmp_path / "run", options | SMALL
    score = fly(write(tmp_path, flown), out=run, **server.options, **options)
    replies = {
        json.dumps(sent.body["messages"]): respond(sent) for sent in server.requests
    }  # so a step whose messages differ from fly's finds no reply
    with DroneEnv(**options) as env:
        observation = env.reset(Episode(**flown))
        while not env.done:
            reply = replies[json.dumps(observation.messages)]
            observation = env.step(reply if isinstance(reply, str) else json.dumps(reply))
    for kind, ours in (("tick", env.log.ticks), ("decision", env.log.decisions)):
        dumped = [without_timing(each.model_dump(mode="json", exclude_none=True)) for each in ours]
        assert dumped == [without_timing(each) for each in records(run, flown["id"], kind)]
    assert env.verdict.path_length_m == score.flights[0].path_length_m > 0
    assert list(audit(run, [flown["id"]])) == [(flown["id"], None)]


def test_typed_actions_fly_and_earn_the_sparse_reward():
    with DroneEnv(points="yx:unit", **SMALL) as env:
        env.reset(CUBE)
        rewards = []
        for action in (Finished(), AHEAD, AHEAD, AHEAD, Think(), Finished()):
            assert env.verdict is None
            env.step(action)
            rewards.append(env.reward)
        assert rewards == [0, 0, 0, 0, 0, 1] and env.done and env.verdict.status == "success"
        with pytest.raises(InputError, match="call reset"):
            env.step(AHEAD)


def test_the_shaped_reward_adds_up_to_the_net_progress():
    with DroneEnv(reward="shaped", **SMALL) as env:
        env.reset(CUBE)
        total, back = 0.0, [Rotate(angle_deg=90)] * 2
        for action in (Finished(), AHEAD, AHEAD, *back, AHEAD, Think()):
            env.step(action)
            total += env.reward
        left_m = math.dist(env.log.ticks[-1].drones["Drone1"].position, (12, 0, -1.5))
    assert total == approx((12 - left_m) / 12 - 0.1) and left_m == approx(9, abs=0.7)


def test_an_observation_holds_no_ground_truth_and_makes_no_jpeg(monkeypatch):
    monkeypatch.setattr(cv2, "imencode", None)
    with DroneEnv(**SMALL) as env:
        env.reset(CUBE)
        observation = env.step(AHEAD)
    view = observation.views["Drone1"]
    red, green, blue = view.image[90, 160].astype(int)
    assert view.image.shape == (180, 320, 3) and red > 2 * max(green, blue)
    assert view.pose is None and view.depth_m is None
    assert "GroundTruth" not in repr(dataclasses.asdict(view))


def test_sense_gives_depth_and_pose():
    with DroneEnv(sense="Pose, depth", **SMALL) as env:
        view = env.reset(CUBE).views["Drone1"]
    assert view.pose == Pose((0, 0, -1.5))
    # The cube's face is 11.5 m from the drone, and the camera is 0.5 m ahead of that.
    assert view.depth_m[90, 160] == approx(11, abs=0.05) and view.depth_m[0, 0] == math.inf


@pytest.mark.parametrize(("camera", "turn_deg"), [("320x180", 45), ("200x200:60", 30)])
def test_a_point_at_the_edge_turns_by_half_the_field_of_view(camera, turn_deg):
    with DroneEnv(camera=camera) as env:
        env.reset(CUBE)
        (past,) = env.step(Go(point=(1000, 500), depth_m=1)).views["Drone1"].history
    assert past.turned_deg == approx(turn_deg, abs=3)


def test_a_tilted_camera_sees_what_it_points_at():
    camera, random = Camera(960, 720, 56, tilt_deg=-12.6), np.random.default_rng(1)
    for _ in range(50):
        drone = Pose((1, 2, -3), *random.uniform(-40, 40, 3))
        point = tuple(random.uniform(0, 1000, 2))
        in_body = np.add(camera.mount_m, np.multiply(camera.direction(point), 7))
        seen = to_body(camera.pose(drone), to_world(drone, tuple(in_body)))
        assert camera.project(seen) == approx(point) and seen[0] == approx(7)
    assert camera.direction((500, 500))[2] == approx(math.sin(math.radians(12.6)))


def test_the_ablations_change_what_the_model_is_sent(endpoint, tmp_path):
    def requests(name, reply=None, **options):
        server = endpoint(lambda _: reply or rotate(30))
        options |= server.options | SMALL | {"out": tmp_path / name, "endpoint": "vllm"}
        most = dry_run(write(tmp_path, episode(8)), **options)
        fly(write(tmp_path, episode(8)), **options)
        return server.requests, most

    usual, usual_most = requests("usual")
    assert usual[0].images[0].shape == (180, 320, 3) and "5. rotate" in usual[-1].text
    assert "think" in usual[0].system and "think" in str(usual[0].body["response_format"])

    sent, _ = requests("history", history=0)
    assert sent[-1].text == "Instruction: Fly to the red cube." and "last few" not in sent[0].system

    sent, most = requests("frames", past_frames=2)
    assert [len(each.jpegs) for each in sent[:4]] == [1, 2, 3, 3]
    assert sent[3].jpegs == [each.jpegs[-1] for each in sent[1:4]]
    assert sent[3].text.startswith("Picture from 2 turns ago:\nPicture from the last turn:\n")
    assert most.prompt_tokens > usual_most.prompt_tokens

    sent, _ = requests("think", THINK, no_think=True)
    assert "think" not in sent[0].system + json.dumps(sent[0].body["response_format"])
    assert "one of go, rotate and finished" in sent[1].text and "asked to think" not in sent[1].text

    sent, _ = requests("image", withhold="image")
    assert all(np.ptp(each.images[0]) == 0 for each in sent)
    sent, _ = requests("instruction", withhold="instruction")
    assert not any("cube" in each.text + each.system for each in sent)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"camera": "big"}, "WxH"),
        ({"camera": "9000x9000"}, "4096"),
        ({"camera": "640x360:179"}, "field of view"),
        ({"sense": "smell", "pilot": print}, "depth"),
        ({"sense": "depth", "model": "m"}, "a model gets only the frames"),
        ({"withhold": "image"}, "oracle"),
        ({"sim": "no_such_module:World"}, "No module named"),
        ({"sim": lambda camera: object()}, "lacks advance"),
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        fly(out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_wrapped_model_flies_as_fly_does_and_shares_its_budget(endpoint, tmp_path):
    server, episodes = endpoint(steer_by_pixels), write(tmp_path, episode())
    fly(episodes, out=tmp_path / "plain", **server.options)
    plain = [sent.body for sent in server.requests]
    with ModelPilot("mock", server.url) as model:

        def wrapped(observation):
            return model(observation)

        options = {"pilot": wrapped, "out": tmp_path / "wrapped"}
        assert fly(episodes, max_calls=2, **options).flights[0].status == "missing"
        assert len(server.requests) == len(plain) + 2
        assert fly(episodes, **options).success_rate == 1
    assert [sent.body for sent in server.requests] == plain + plain


def test_a_model_with_other_points_is_not_misread(tmp_path):
    (tmp_path / "yx.toml").write_text('point_order = "yx"')
    pilot = ModelPilot("m", "http://127.0.0.1:1/v1", endpoint=str(tmp_path / "yx.toml"))
    with DroneEnv(**SMALL) as env, pytest.raises(InputError, match='points="yx:thousandths"'):
        pilot(env.reset(CUBE))


class Toy(Vehicle):
    """It knows no truth and cannot be paused, like a real drone. It never moves."""

    closed = 0

    def __init__(self, camera):
        self.shape = (camera.height_px, camera.width_px, 3)

    def take_off(self, flight):
        return Start(position=(0, 0, 0))

    def observe(self, drones):
        return [Frame(np.zeros(self.shape, np.uint8), self.pose("Drone1"))]

    def pose(self, drone):
        return Pose((0, 0, -1.5))

    def command(self, drone, setpoints):
        self.setpoints = setpoints

    def advance(self, t_s):
        self.t_s = t_s

    def close(self):
        self.closed += 1


def test_a_bare_vehicle_flies_a_free_instruction_but_is_never_scored(tmp_path):
    from dronecats_agent.flight.config import FlyConfig
    from dronecats_agent.flight.free_flight import fly_instruction
    from dronecats_agent.runs.progress import Watcher

    def slow_pilot(observation):
        time.sleep(0.4)
        return json.dumps(FINISHED)

    config = FlyConfig(sim=Toy, pilot=slow_pilot, out=tmp_path / "say", **SMALL)
    assert fly_instruction("Land.", config, Watcher()).ending == "finished"
    (decision,) = records(tmp_path / "say", "say", "decision")
    # Its clock must not race ahead while the pilot thinks.
    assert decision["reply_t"] == approx(decision["latency_s"], abs=0.3)
    with pytest.raises(InputError, match="not an episode: it lacks ground_truth"):
        fly(sim=Toy, pilot="stop", out=tmp_path / "run")
    with pytest.raises(InputError, match="cannot be paused"):
        DroneEnv(sim=Toy, clock="step")


def test_a_frame_of_the_wrong_size_is_a_fault_and_the_vehicle_is_closed():
    toy = Toy(Camera())
    with (
        pytest.raises(Fault, match=r"needs \(180, 320, 3\)"),
        DroneEnv(vehicle=toy, **SMALL) as env,
    ):
        env.reset(FreeFlight(instruction="Wait."))
    assert toy.closed == 1
