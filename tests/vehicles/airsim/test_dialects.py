"""Flying the forks of AirSim. What each one expects on the wire is taken from its source."""

import contextlib
import json
import socket
import threading

import numpy as np
import pytest
from airsim_client import client_for
from helpers import dronecats, episode, serving, write
from pytest import approx
from rpc_tap import Tap

from dronecats_agent import Fault, InputError, fly
from dronecats_agent.core.episode import Episode
from dronecats_agent.vehicles.airsim.rpc import Address, Connection

FORKS = ["colosseum", "cosys"]


@pytest.fixture(scope="module")
def ports(fast_airsim):
    with (
        serving("--as", " Colosseum", "--speed", 4) as colosseum,
        serving("--as", "cosys", "--speed", 4) as cosys,
    ):
        yield {"airsim": fast_airsim, "colosseum": colosseum, "cosys": cosys}


def url(port):
    return f"airsim://127.0.0.1:{port}"


def test_colosseum_takes_and_gives_structs_as_arrays(ports):
    rpc = Connection(Address("127.0.0.1", ports["colosseum"]), 20)
    assert rpc.call("getServerVersion") == 1
    pose = [[1.0, 2.0, -3.0], [0.0, 0.0, 0.0, 1.0]]  # the quaternion's w comes first
    name = rpc.call("simSpawnObject", "box", "Cube", pose, [1, 1, 1], False, False)
    position, orientation = rpc.call("simGetObjectPose", name)
    assert position == pose[0] and orientation == approx(pose[1], abs=1e-6)
    with pytest.raises(Fault, match="bad_cast"):
        rpc.call("simSetObjectPose", name, {"position": {"x_val": 1.0}}, True)
    assert rpc.call("simDestroyObject", name)
    state = rpc.call("getMultirotorState", "")
    assert [type(field) for field in state] == [list, list, list, int, int, list, bool, str, bool]
    (response,) = rpc.call("simGetImages", [["0", 0, False, False]], "", False)
    assert (len(response[0]), response[3], response[9:]) == (1280 * 720 * 3, "0", [1280, 720, 0])


def test_cosys_refuses_the_calls_of_airsim(ports):
    rpc = Connection(Address("127.0.0.1", ports["cosys"]), 20)
    assert rpc.call("getServerVersion") == 4
    for call, cause in (
        (("simGetImages", [{}], "", False), "invalid number of arguments"),
        (("simGetCameraInfo", "0", "", False), "invalid number of arguments"),
        (("simGetObjectPose", "Drone1"), "invalid number of arguments"),
        (("simGetDetections", "0", 0, "", False), "bad_cast"),
    ):
        with pytest.raises(Fault, match=cause):
            rpc.call(*call)


@pytest.mark.parametrize("fork", FORKS)
def test_probe_names_the_dialect_and_prints_its_settings(ports, fork):
    out = dronecats("probe", "--sim", url(ports[fork]), "--lidar").stdout
    assert out.split()[:3] == ["ok", "dialect", f"{fork}:"] and "FAIL" not in out
    settings = json.loads(out[out.index("{") :])
    lidar = settings["Vehicles"]["Drone1"]["Sensors"]["Lidar"]
    assert (settings["SettingsVersion"], "DataFrame" in lidar) == (
        (2.0, False) if fork == "cosys" else (1.2, True)
    )


@pytest.mark.parametrize("fork", FORKS)
def test_a_red_cube_is_red_and_the_lidar_finds_it(ports, fork):
    sim = client_for(url(ports[fork]))
    with contextlib.closing(sim):
        sim.reset(Episode(**episode(starts=[{"position": [0, 3, 0], "yaw_deg": -14}])))
        ((image, _),) = sim.observe(["Drone1"])
        seen = sim.ground_truth("Drone1")
        _, points = sim.scan("Drone1")
    left, top, right, bottom = seen.box
    blue, green, red = image[int((top + bottom) * 0.36), int((left + right) * 0.64)]
    assert red > 2 * int(max(blue, green))
    above_ground = points[points[:, 2] < -0.1]
    assert len(above_ground) > 0 and np.abs(above_ground - (12, 0, -1.5)).max() < 0.55


def test_swapped_red_and_blue_are_refused(ports, tmp_path):
    def swap(method, result):
        if method == "simGetImages":
            pixels = np.frombuffer(result[0]["image_data_uint8"], np.uint8).reshape(-1, 3)
            result[0]["image_data_uint8"] = pixels[:, ::-1].tobytes()
        return result

    with Tap(ports["cosys"], reply=swap) as tap, pytest.raises(InputError, match="are swapped"):
        fly(write(tmp_path, episode()), sim=tap.url, out=tmp_path / "run")


@pytest.mark.parametrize("fork", FORKS)
@pytest.mark.long
def test_the_oracle_flies_a_fork_and_the_run_names_it(ports, fork, tmp_path):
    only = ["portable-search-and-track-02"]
    score = fly("portable", only=only, sim=url(ports[fork]), clock="step", out=tmp_path)
    assert (score.success_rate, score.settings["simulator"]) == (1, f"embedded-over-{fork}")
    assert any("not comparable with the paper's" in note for note in score.notes)


@pytest.mark.slow
@pytest.mark.parametrize("clock", ["step", "realtime"])
@pytest.mark.parametrize("dialect", ["airsim", *FORKS])
def test_the_oracle_solves_portable_over_each_dialect(ports, dialect, clock, tmp_path):
    score = fly("portable", sim=url(ports[dialect]), clock=clock, out=tmp_path)
    assert [(f.status, f.collisions) for f in score.flights] == [("success", 0)] * 20


def test_a_fork_on_unreal_is_not_called_embedded(ports, tmp_path):
    def as_unreal(method, result):
        return result.replace("DronecatsLevels", "X") if method == "getSettingsString" else result

    with Tap(ports["cosys"], reply=as_unreal) as tap:
        score = fly(write(tmp_path, episode(cap_s=0.5)), sim=tap.url, out=tmp_path / "run")
    assert score.settings["simulator"] == "cosys"
    assert not any("Embedded" in note for note in score.notes)


def test_two_dialects_are_not_pooled(ports, tmp_path):
    path = write(tmp_path, episode(), episode(id="other"))
    with pytest.raises(InputError, match="colosseum and embedded-over-cosys are not comparable"):
        fly(path, sim=[url(ports[fork]) for fork in FORKS], out=tmp_path / "run")


@pytest.mark.parametrize(("version", "name"), [(3, "embedded-over-cosys"), (5, None)])
def test_only_known_server_versions_are_flown(ports, version, name):
    def reply(method, result):
        return version if method == "getServerVersion" else result

    with Tap(ports["cosys"], reply=reply) as tap:
        sim = client_for(tap.url)
        if name:
            assert sim.name() == name
        else:
            with pytest.raises(InputError, match="server version 5"):
                sim.name()


@contextlib.contextmanager
def nng_stand_in():
    """Greets each client as NNG's REP socket does, and hangs up on the wrong answer."""

    def greet():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as peer:
                    peer.sendall(b"\x00SP\x00\x00\x31\x00\x00")
                    peer.recv(8)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet, daemon=True).start()
        yield listener.getsockname()[1]


def test_project_airsim_is_named_and_refused(tmp_path):
    with nng_stand_in() as port:
        probed = dronecats("probe", "--sim", url(port), status=1).stdout
        flown = dronecats("fly", "portable", "--sim", url(port), cwd=tmp_path, status=2).stderr
    for said in (probed, flown):
        assert "Project AirSim" in said and "not supported" in said and "wait" not in said
    assert not list(tmp_path.iterdir())


def test_an_unknown_dialect_is_not_served():
    assert "airsim, colosseum, cosys" in dronecats("serve", "--as", "gazebo", status=2).stderr
