"""Flying through `--sim airsim://`, with a tap on the wire that records or misbehaves."""

import json
import math
import signal
import sys
import time

import airsim
import pytest
from helpers import (
    closed_port,
    dronecats,
    episode,
    fleet,
    go,
    records,
    script,
    serving,
    start,
    tracking,
    write,
)
from makers_client import MOVE, assert_our_requests_equal_its_own
from mock_endpoint import Raw
from pytest import approx
from rpc_tap import HANG_UP, SWALLOW, Tap

from dronecats_agent import Fault, InputError, fly
from dronecats_agent.core.controller import Setpoint
from dronecats_agent.vehicles.airsim.drone import AirSimDrone
from dronecats_agent.vehicles.airsim.rpc import Address, Connection


@pytest.mark.long
def test_each_request_equals_the_official_clients(fast_airsim, tmp_path):
    assert_our_requests_equal_its_own(airsim, fast_airsim, tmp_path)


def in_flight(tap):
    """Whether set-up is over: only a flight asks for API control's state."""
    return bool(tap.sent("isApiControlEnabled"))


def no_pixels(tap, method, result):
    if method == "simGetImages" and in_flight(tap):
        result[0] |= {"image_data_uint8": b"", "width": 0, "height": 0}
    return result


def lost_pose(tap, method, result):
    if method == "simGetObjectPose" and in_flight(tap):
        result["position"]["x_val"] = math.nan
    return result


def stopped_clock(tap, method, result):
    return (
        result | {"timestamp": 0} if method == "getMultirotorState" and in_flight(tap) else result
    )


def deaf(tap, method, params):
    if method == MOVE:
        params[:3] = 0.0, 0.0, 0.0


def stuck_target(tap, method, params):
    if method == "simSetObjectPose":
        params[0] = "nothing"


def no_teleport(tap, method, params):
    if method in ("simSetKinematics", "simSetVehiclePose"):
        params[0] = {}


def hung(tap, method, params):
    return (
        SWALLOW if method == "simGetImages" and len(tap.sent("isApiControlEnabled")) > 2 else None
    )


def dead(tap, method, params):
    return HANG_UP if in_flight(tap) else None


@pytest.mark.parametrize(
    ("side", "fault", "cause"),
    [
        ("reply", no_pixels, "empty image"),
        ("reply", lost_pose, "no pose"),
        ("reply", stopped_clock, "has stopped"),
        ("request", deaf, "ignores commands"),
        ("request", stuck_target, "from where the episode has it"),
        ("request", no_teleport, "does not stay at its start"),
        ("request", hung, "did not answer simGetImages"),
        ("request", dead, "lost the connection"),
    ],
)
@pytest.mark.long
def test_a_simulator_fault_is_an_error_never_a_failure(fast_airsim, tmp_path, side, fault, cause):
    with Tap(fast_airsim, **{side: lambda *args: fault(tap, *args)}) as tap:
        score = fly(write(tmp_path, tracking()), sim=tap.url, sim_timeout_s=3, out=tmp_path / "run")
    assert (score.flights[0].status, score.success_rate) == ("error", None)
    assert cause in score.flights[0].error


def test_unreals_passing_quirks_are_survived(fast_airsim, tmp_path):
    def request(method, params):
        if method in ("simSetKinematics", "simSetVehiclePose") and len(tap.sent(method)) < 6:
            params[0] = {}  # early teleports are ignored
        if method == "simSpawnObject":
            params[0] = params[0].upper() + "7"

    def reply(method, result):
        odd = len(tap.sent(method)) % 2
        if method in ("simGetImages", "simGetDetections") and odd:
            return []
        return False if method == "simSetObjectPose" else result

    with Tap(fast_airsim, request, reply) as tap:
        assert fly(write(tmp_path, tracking()), sim=tap.url, out=tmp_path / "run").success_rate == 1
    # A spare drone that had missed its teleport would be climbing towards its place.
    assert max(abs(move[2]) for move in tap.sent(MOVE)[-12:] if move[-1] != "Drone1") < 0.5
    steps = records(tmp_path / "run", "moving", "decision")
    assert all(step["drones"]["Drone1"]["capture"]["visible"] for step in steps)
    assert (
        Connection(Address("127.0.0.1", fast_airsim), 5).call(
            "simListSceneObjects", "(?i)dronecats_.*"
        )
        == []
    )


def test_names_are_checked_before_any_call_that_would_crash(tmp_path):
    actor = episode(id="actor", target={"actor": "Mesh_bench", "position": [9, 0, 0]})
    yeti = episode(id="yeti", props=[{"asset": "Yeti", "position": [0, 9, 0]}])
    with serving("--drones", 1) as port, Tap(port) as tap:
        with pytest.raises(InputError, match="needs SimpleFlight Drone2, Drone3, Drone4"):
            fly(write(tmp_path, fleet()), sim=tap.url, out=tmp_path / "run")
        with pytest.raises(
            InputError, match=r'(?s)no actor Mesh_bench.*no asset Yeti.*--only "cube"'
        ):
            fly(write(tmp_path, actor, yeti, episode()), sim=tap.url, out=tmp_path / "run")
    assert not any(word in json.dumps(tap.calls) for word in ("Drone2", "Yeti", "Mesh_bench"))
    assert not (tmp_path / "run").exists()


def test_a_maps_own_actor_is_a_target(fast_airsim, tmp_path):
    rpc = Connection(Address("127.0.0.1", fast_airsim), 5)
    ones = {"x_val": 1, "y_val": 1, "z_val": 1}
    rpc.call(
        "simSpawnObject", "Mesh_bench_3", "bench", {"position": {"x_val": 11}}, ones, False, False
    )
    path = write(tmp_path, episode(target={"actor": "mesh_bench_3", "position": [11, 0, 0]}))
    score = fly(path, sim=f"airsim://127.0.0.1:{fast_airsim}", out=tmp_path / "run")
    assert rpc.call("simDestroyObject", "Mesh_bench_3") and score.success_rate == 1


def test_probe_passes_and_prints_the_settings(fast_airsim):
    out = dronecats("probe", "--sim", f"airsim://127.0.0.1:{fast_airsim}").stdout
    settings = json.loads(out[out.index("{") :])
    camera = settings["Vehicles"]["Drone4"]["Cameras"]["0"]
    assert "FAIL" not in out and (camera["X"], camera["Z"]) == (0.5, 0.1)
    assert camera["CaptureSettings"] == [
        {"ImageType": 0, "Width": 1280, "Height": 720, "FOV_Degrees": 90}
    ]


def test_probe_finds_a_dead_port():
    with closed_port() as port:
        assert (
            "cannot reach"
            in dronecats("probe", "--sim", f"airsim://127.0.0.1:{port}", status=1).stdout
        )


@pytest.mark.long
def test_textures_on_another_machine(fast_airsim, tmp_path):
    def windows(method, params):  # only its own paths open
        if method == "simSetObjectMaterialFromTexture":
            path = params[1] if params[1].startswith("C:") else ""
            params[1] = path.replace("C:/share", str(tmp_path / "share"), 1)

    path, share = (
        write(tmp_path, episode()),
        ("--textures", tmp_path / "share", "--textures-as", "C:/share"),
    )
    with Tap(fast_airsim, windows) as tap:
        command = ("fly", path, "--sim", tap.url, "--out", tmp_path / "run")
        assert "--textures-as" in dronecats(*command, status=2).stderr
        assert "1/1" in dronecats(*command, *share).stdout


def test_a_dead_instance_hands_its_flight_to_the_rest_of_the_pool(fast_airsim, tmp_path):
    path = write(tmp_path, episode(), tracking())
    with closed_port() as port:
        pool = [f"airsim://127.0.0.1:{each}" for each in (port, fast_airsim)]
        assert fly(path, sim=pool, clock="step", out=tmp_path / "pool").success_rate == 1
        alone = fly(path, sim=pool[0], out=tmp_path / "alone")
    assert [flight.status for flight in alone.flights] == ["error", "missing"]


@pytest.mark.long
def test_realtime_goes_on_while_the_model_thinks_but_not_for_a_fault(
    airsim_port, endpoint, tmp_path
):
    def slow(request):
        if request.number == 1:
            return Raw(429, "busy", [("Retry-After", "4")])
        time.sleep(1.2)
        return go()

    options = endpoint(slow).options | {"sim": f"airsim://127.0.0.1:{airsim_port}"}
    assert fly(write(tmp_path, tracking(cap_s=4)), out=tmp_path / "run", **options).complete
    for step in records(tmp_path / "run", "moving", "decision")[:2]:
        assert step["reply_t"] - step["t"] == approx(1.25, abs=0.4)
    last = records(tmp_path / "run", "moving", "tick")[-1]
    assert last["target"][1] == approx(1.2, abs=0.1) and last["drones"]["Drone1"]["position"][0] > 1


@pytest.mark.long
def test_time_lost_to_a_hung_call_in_a_live_world_is_an_error(airsim_port, endpoint, tmp_path):
    server = endpoint(lambda request: time.sleep(0 if request.number else 9) or go())
    sim = f"airsim://127.0.0.1:{airsim_port}"
    score = fly(
        write(tmp_path, episode()), sim=sim, timeout_s=4, out=tmp_path / "run", **server.options
    )
    assert "a failed call cost the flight" in score.flights[0].error


@pytest.mark.long
def test_step_stands_still_while_the_pilot_thinks(airsim_port, tmp_path):
    def slow(observation):
        time.sleep(1.5)
        return script(go())(observation)

    sim = f"airsim://127.0.0.1:{airsim_port}"
    fly(write(tmp_path, tracking(cap_s=3)), pilot=slow, sim=sim, clock="step", out=tmp_path / "run")
    second = records(tmp_path / "run", "moving", "decision")[1]["drones"]["Drone1"]["capture"]
    assert (second["position"][0], second["target"][1]) == approx((1.97, 0.75), abs=0.2)


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one child there")
@pytest.mark.parametrize("clock", ["realtime", "step"])
@pytest.mark.long
def test_ctrl_c_leaves_the_drones_at_zero_velocity(airsim_port, endpoint, tmp_path, clock):
    everyone = {f"drone_{n}": go() for n in (1, 2, 3, 4)}
    server = endpoint(lambda request: time.sleep(60 if request.number > 1 else 0) or everyone)
    with Tap(airsim_port) as tap:
        args = (*server.args, "--sim", tap.url, "--clock", clock, "--out", tmp_path / "run")
        with start("fly", write(tmp_path, fleet()), *args) as process:
            while len(server.requests) < 3 and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.wait(15) == 130 and "Traceback" not in process.stderr.read()
    last = {move[-1]: move for move in tap.sent(MOVE)}
    assert [(*move[:3], move[5]["yaw_or_rate"]) for move in last.values()] == [(0, 0, 0, 0)] * 4
    rpc = Connection(Address("127.0.0.1", airsim_port), 5)
    assert not rpc.call("simIsPaused") and not rpc.call("simListSceneObjects", "dronecats_.*")
    time.sleep(4)
    for drone in last:
        velocity = rpc.call("simGetGroundTruthKinematics", drone)["linear_velocity"]
        assert math.hypot(*velocity.values()) < 0.1
    assert records(tmp_path / "run", "fleet")[-1]["reason"] == "error"


def test_our_own_server_never_passes_for_unreal(fast_airsim, tmp_path):
    def as_unreal(method, result):
        return result.replace("DronecatsLevels", "X") if method == "getSettingsString" else result

    path, ours = write(tmp_path, episode(cap_s=1)), f"airsim://127.0.0.1:{fast_airsim}"
    score = fly(path, sim=ours, out=tmp_path / "run")
    assert score.settings["simulator"] == "embedded-over-airsim"
    assert any("not comparable with the paper's" in note for note in score.notes)
    with Tap(fast_airsim, reply=as_unreal) as unreal:
        with pytest.raises(InputError, match="differs in: simulator"):
            fly(path, sim=unreal.url, out=tmp_path / "run")
        with pytest.raises(InputError, match="not comparable"):
            fly(
                write(tmp_path, episode(), tracking()), sim=[ours, unreal.url], out=tmp_path / "mix"
            )


def test_a_fast_move_gets_time_to_begin_before_it_counts_as_ignored(airsim_port):
    rpc = Connection(Address("127.0.0.1", airsim_port), 20)
    vehicle = AirSimDrone(rpc, "Drone1")
    vehicle.take_control(1.0)
    rpc.call("simPause", True)  # so the drone never moves, while our clock goes on
    vehicle.contact()
    vehicle.command([Setpoint(kind="move", duration_s=2.5, forward_mps=8)])
    for now_s in (0, 0.5, 1.0):
        vehicle.steer(now_s)
        assert vehicle.contact() is None and vehicle.pose().position[0] == 0
    vehicle.steer(1.5)
    with pytest.raises(Fault, match="ignores commands"):
        vehicle.contact()
    rpc.close()
