"""`fly --vehicle` and `probe --vehicle` from the command line, against `serve` on loopback."""

import contextlib
import math
import shlex
import socket
import threading
import time
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import cv2
import numpy as np
import pytest
from helpers import FINISHED, dronecats, go, plan_of, records, script, start
from pymavlink.dialects.v20 import common as mavlink
from rehearsal import Rehearsal, rehearse_at_once
from typer.testing import CliRunner

from dronecats_agent.cli.main import app
from dronecats_agent.core.errors import Fault, InputError
from dronecats_agent.flight.logs import camera_of
from dronecats_agent.report.shown_runs import open_replay
from dronecats_agent.report.video import write_video
from dronecats_agent.runs.folder import RunFolder
from dronecats_agent.vehicles.config import RealDroneConfig
from dronecats_agent.vehicles.real.connect import make_real_drone
from dronecats_agent.vehicles.real.probe import examine

CUBE = (7.0, 2.0)  # north and east, as the manual says
SERVED = {
    "tello": (("--as", "tello"), 56.4),
    "px4": (("--as", "mavlink"), 70.0),
    "ardupilot": (("--as", "mavlink", "--autopilot", "ardupilot"), 70.0),
}


@contextlib.contextmanager
def stand_in(kind):
    with start("serve", "--port", 0, *SERVED[kind][0]) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            options = shlex.split(line.removeprefix("Serving ").partition(" (")[0])
            assert "://127.0.0.1:" in options[1]
            yield options
        finally:
            process.kill()


def steering(fov_deg, depth_m=None):
    """Fly to the red thing, judging its distance as if it were a metre wide, or not at all."""

    def respond(request):
        (image,) = request.images
        blue, green, red = cv2.split(image.astype(np.int16))
        rows, columns = np.nonzero((red > 90) & (red > 2 * green) & (red > 2 * blue))
        height, width, _ = image.shape
        judged_m = width / 2 / math.tan(math.radians(fov_deg / 2)) / (np.ptp(columns) + 1)
        if judged_m < 3 and depth_m is None:
            return FINISHED
        return go(columns.mean() * 1000 / width, rows.mean() * 1000 / height, depth_m or judged_m)

    return respond


def fly_to_the_cube(kind, model, run, *more):
    with stand_in(kind) as options:
        say = ("--say", "Fly to the red cube.", "--yes")
        done = dronecats("fly", *say, *options, *model.args, "--out", run, *more)
    assert "No real flight has been tried" in done.stdout and "on the ground" in done.stderr
    assert plan_of(run)["settings"]["simulator"] == f"embedded-over-{kind}"
    assert "127.0.0.1:" + options[1].split(":")[-1] not in (run / "run.json").read_text()
    last = records(run, "say", "decision")[-1]["drones"]["Drone1"]
    assert last["action"] == FINISHED
    return math.dist(last["capture"]["position"][:2], CUBE), last


@pytest.mark.parametrize(
    "kinds", [("tello", "px4"), pytest.param(("ardupilot",), marks=pytest.mark.slow)], ids="+".join
)
@pytest.mark.long
def test_a_model_that_steers_by_pixels_reaches_the_cube_and_the_run_replays(
    kinds, endpoint, tmp_path
):
    def fly(kind):
        return fly_to_the_cube(kind, endpoint(steering(SERVED[kind][1])), tmp_path / kind)

    with ThreadPoolExecutor() as pool:
        assert all(1 < distance_m < 3.9 for distance_m, _ in pool.map(fly, kinds))
    for run in (tmp_path / kind for kind in kinds):
        assert "sent: land" in (run / "flights" / "say" / "vehicle.log").read_text("utf-8")
        page = CliRunner().invoke(app, ["replay", str(run), "--html", str(run / "a.html")])
        assert page.exit_code == 0 and "Fly to the red cube." in (run / "a.html").read_text("utf-8")
    write_video(open_replay([run]), ["say"], tmp_path / "a.mp4")
    if "tello" in kinds:
        camera = camera_of(RunFolder(tmp_path / "tello").plan())
        assert camera == (960, 720, 56.4, (0, 0, 0), -12.6)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["tello", "px4"])
def test_parallax_declares_for_a_model_that_cannot_judge_distance(kind, endpoint, tmp_path):
    model, run = endpoint(steering(SERVED[kind][1], depth_m=30)), tmp_path / "run"
    distance_m, last = fly_to_the_cube(kind, model, run, "--assist", "parallax")
    assert last["proposed"]["action"] == "go" and 1 < distance_m < {"tello": 2.5, "px4": 6}[kind]
    # The assist measures to the cube's near face.
    assert last["assists"][0]["depth_m"] == pytest.approx(distance_m - 0.5, rel=0.3)


def test_a_free_flight_can_be_watched(tmp_path, monkeypatch):
    pages = []
    monkeypatch.setattr(webbrowser, "open", lambda url: pages.append(urlopen(url).read()))
    arguments = ["--pilot", "stop", "--camera", "64x64", "--map", "open", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, ["fly", "--say", "Stay.", "--watch", *arguments])
    assert result.exit_code == 0 and b"DroneCATS" in pages[0]


def probe_measures_the_delay_and_arms_nothing(rehearsal):
    is_over, body = threading.Event(), rehearsal.airframe.body

    def turn_by_hand():
        while not is_over.wait(0.01):
            body.yaw_deg = 15 + 12 * math.sin(2 * time.monotonic())

    threading.Thread(target=turn_by_hand, daemon=True).start()
    with contextlib.closing(rehearsal.make_drone(video_delay_s=1.5)) as drone:
        findings = {each.subject: each for each in examine(drone, print)}
    is_over.set()
    assert [name for name, each in findings.items() if not each.ok] == ["delay"]
    assert float(findings["delay"].detail.split()[3]) == pytest.approx(0.25, abs=0.2)
    assert all(each.startswith(("command", "port", "streamon", "sn?")) for each in rehearsal.events)


def another_system_is_left_alone(rehearsal):
    options = rehearsal.stand_in.options
    options[1] += "?system=2"
    result = CliRunner().invoke(app, ["fly", "--say", "Fly.", "--pilot", "stop", "--yes", *options])
    assert isinstance(result.exception, Fault) and "system id 2" in str(result.exception)
    assert rehearsal.events == []


def named_system_is_found(rehearsal):
    """Other messages reach MAVSDK before the first heartbeat does."""
    _, url, _, video, _, camera = rehearsal.stand_in.options
    config = RealDroneConfig(vehicle=url + "?system=1", video=video)
    with contextlib.closing(make_real_drone(config, camera, print)) as drone:
        drone.connect()
        assert drone.aircraft.name == "embedded-over-px4"


def two_autopilots_are_refused(rehearsal):
    other, send = mavlink.MAVLink(None, 2, 1), rehearsal.stand_in.send
    heartbeat = other.heartbeat_encode(2, 12, 1, 0, 3).pack(other)  # of a PX4 quadrotor
    rehearsal.stand_in.send = lambda data, to: (send(data, to), send(heartbeat, to))
    with pytest.raises(Fault, match="share this link"):
        rehearsal.fly(script(FINISHED))
    assert rehearsal.events == []


@pytest.mark.long
def test_the_probe_and_the_system_id(tmp_path, subtests):
    cases = [(probe_measures_the_delay_and_arms_nothing, kind) for kind in ("tello", "ardupilot")]
    cases += [(another_system_is_left_alone, "px4"), (named_system_is_found, "px4")]
    cases += [(two_autopilots_are_refused, "px4")]
    rehearse_at_once(cases, tmp_path, subtests)


@pytest.mark.slow
def test_the_probe_prints_its_findings(tmp_path):
    rehearsal = Rehearsal("px4", tmp_path / "a")
    rehearsal.airframe.battery_percent = 30
    with rehearsal.stand_in:
        out = dronecats("probe", *rehearsal.arguments(), status=1).stdout
    assert "FAIL battery        30%" in out and "ok   picture" in out and rehearsal.events == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--say Go --pilot stop --vehicle tello://ADDRESS", "confirmed at a terminal"),
        ("--say Go --pilot stop --yes", "need --vehicle"),
        ("quick --pilot stop --yes --vehicle tello://ADDRESS", "only a free instruction"),
        ("--say Go --pilot stop --yes --vehicle tello://ADDRESS --dry-run", "--dry-run"),
        ("--say Go --yes --vehicle tello://ADDRESS", "needs --model"),
        ("--say Go --pilot teacher --yes --vehicle tello://ADDRESS", "needs --model"),
        ("--say Go --pilot nobody --yes --vehicle tello://ADDRESS", "--pilot takes"),
        ("--say Go --pilot stop --yes --vehicle tello://ADDRESS --sim embedded", "--sim"),
        ("--say Go --pilot stop --yes --vehicle tello://ADDRESS --clock step", "paused"),
        ("--say Go --pilot stop --yes --vehicle tello://ADDRESS --assist shield", "depth camera"),
        ("--say Go --pilot stop --yes --vehicle tello://ADDRESS --withhold image", "its picture"),
        ("--say Go --pilot stop --yes --vehicle tello://ADDRESS --camera 480x360", "field of view"),
        ("--say Go --pilot stop --yes --vehicle mavlink://ADDRESS", "give --video"),
        ("--say Go --pilot stop --yes --vehicle mavlink://ADDRESS --video rtsp://ADDRESS", "FOV"),
    ],
)
def test_a_wrong_call_sends_nothing(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(type=socket.SOCK_DGRAM) as ours:
        ours.bind(("127.0.0.1", 0))
        ours.setblocking(False)
        arguments = arguments.replace("ADDRESS", f"127.0.0.1:{ours.getsockname()[1]}")
        error = CliRunner().invoke(app, ["fly", *arguments.split()]).exception
        assert isinstance(error, InputError) and cause in str(error)
        with pytest.raises(BlockingIOError):
            ours.recv(100)
    assert list(tmp_path.iterdir()) == []
