"""An AirSim that is set up wrongly is refused before a flight, and never gives a score."""

import json
import math
import time

import pytest
from helpers import dronecats, episode, fleet, serving, write
from pytest import approx

from dronecats_agent import InputError, fly
from dronecats_agent.vehicles.airsim.dialects import AIRSIM
from dronecats_agent.vehicles.airsim.rpc import Address, Connection
from dronecats_agent.vehicles.airsim.settings import needed_settings, parse_settings


def connect(port):
    return Connection(Address("127.0.0.1", port), 20)


def serving_settings(folder, text, drones=1):
    (folder / "settings.json").write_bytes(text.encode())
    return serving("--settings", folder / "settings.json", "--drones", drones, "--speed", 4)


def captures_of(settings, drone):
    return settings["Vehicles"][drone]["Cameras"]["0"]["CaptureSettings"]


def test_the_field_of_view_is_read_from_the_projection(tmp_path):
    settings = json.loads(json.dumps(needed_settings(0, AIRSIM)))
    captures_of(settings, "Drone1")[0]["FOV_Degrees"] = 120
    captures_of(settings, "Drone2").clear()
    captures_of(settings, "Drone3").append({"ImageType": 1, "FOV_Degrees": 60})
    with serving_settings(tmp_path, json.dumps(settings), drones=4) as port:
        info = connect(port).call("simGetCameraInfo", "0", "Drone1", False)
        assert info["fov"] == approx(89.9, abs=0.01)  # AirSim reports that whatever is set
        assert info["proj_mat"]["matrix"][0][1] == approx(1 / math.tan(math.radians(60)))
        out = dronecats("probe", "--sim", f"airsim://127.0.0.1:{port}", status=1).stdout
    assert [line.split(";")[0].split() for line in out.splitlines() if "FAIL" in line] == [
        ["FAIL", "Drone1", "camera", "1280x720,", "120°", "field", "of", "view"],
        ["FAIL", "Drone2", "camera", "256x144,", "90°", "field", "of", "view"],
        ["FAIL", "Drone3", "depth", "256x144,", "60°", "field", "of", "view"],
    ]


def test_serve_draws_at_the_size_and_field_of_view_of_its_settings(tmp_path):
    capture = {"ImageType": 1, "Width": 100, "Height": 100, "FOV_Degrees": 60}
    text = json.dumps({"CameraDefaults": {"CaptureSettings": [capture]}})
    with serving_settings(tmp_path, text) as port:
        rpc = connect(port)
        # The camera is at (0.5, 0, -0.15), so this face is 5 m off and 0.6 m above it at the top.
        pose = {"position": {"x_val": 6, "z_val": -0.25}}
        rpc.call(
            "simSpawnObject", "a", "Cube", pose, {"x_val": 1, "y_val": 1, "z_val": 1}, False, False
        )
        request = {"camera_name": "0", "image_type": 1, "pixels_as_float": True}
        (image,) = rpc.call("simGetImages", [request], "", False)
    face = [divmod(n, 100) for n, depth in enumerate(image["image_data_float"]) if depth == 5]
    px_per_m = 50 / math.tan(math.radians(30)) / 5
    assert face[0] == approx((50 - 0.6 * px_per_m, 50 - 0.5 * px_per_m), abs=1)


def test_a_clock_that_runs_on_while_paused_is_refused(tmp_path):
    settings = needed_settings(0, AIRSIM, ["Drone1"])
    del settings["ClockType"]
    settings["Vehicles"]["Other"] = {"VehicleType": "PX4Multirotor"}  # makes it a ScalableClock
    with serving_settings(tmp_path, json.dumps(settings)) as port:
        rpc = connect(port)
        rpc.call("simPause", True)
        before_ns = rpc.call("getMultirotorState", "")["timestamp"]
        time.sleep(0.5)
        assert rpc.call("getMultirotorState", "")["timestamp"] > before_ns
        sim = f"airsim://127.0.0.1:{port}"
        with pytest.raises(InputError, match=r"runs on while the world is paused.*SteppableClock"):
            fly(write(tmp_path, episode()), sim=sim, clock="step", out=tmp_path / "run")


def test_a_stray_brace_after_the_settings_is_accepted(tmp_path):
    text = json.dumps(needed_settings(0, AIRSIM, ["Drone1"]), indent=2).replace("\n", "\r\n")
    with serving_settings(tmp_path, f"\ufeff {text}\r\n}}\r\n") as port:
        assert connect(port).call("getSettingsString").endswith("}\r\n}\r\n")
        sim = f"airsim://127.0.0.1:{port}"
        assert fly(write(tmp_path, episode()), sim=sim, out=tmp_path / "run").success_rate == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"ClockSpeed": 1,}', "line 1, column 1[78]"),
        ("[]", "dictionary"),
        ('{"Vehicles": 3}', "Vehicles"),
    ],
)
def test_settings_that_cannot_be_read_name_the_cause(text, cause):
    with pytest.raises(InputError, match=f"my.json.*{cause}"):
        parse_settings(text, "my.json")


def test_a_vehicle_from_sim_add_vehicle_is_refused_only_if_it_must_fly(tmp_path):
    with serving("--drones", 1, "--speed", 4) as port:
        rpc, sim = connect(port), f"airsim://127.0.0.1:{port}"
        assert rpc.call("simAddVehicle", "Drone2", "simpleflight", {"position": {"y_val": 9}}, "")
        assert math.isnan(rpc.call("simGetObjectPose", "Drone2")["position"]["x_val"])
        pair = fleet(starts=[{"position": [0, y, 0]} for y in (-2, 2)])
        with pytest.raises(InputError, match=r"declare Drone2 in settings\.json.*simAddVehicle"):
            fly(write(tmp_path, pair), sim=sim, out=tmp_path / "pair")
        assert fly(write(tmp_path, episode()), sim=sim, out=tmp_path / "solo").success_rate == 1
