"""`dronecats serve` against a recording of the real server, and under the official client."""

import json
import time

import airsim
import cv2
import numpy as np
import pytest
from helpers import DATA, serving
from pytest import approx

from dronecats_agent.core.errors import Fault
from dronecats_agent.sim.airsim.rpc import Address, Connection

STILL = {"is_rate": True, "yaw_or_rate": 0.0}


def connect(port):
    return Connection(Address("127.0.0.1", port), 20)


def shape(value):
    """Types and keys, in order, without the values."""
    if isinstance(value, dict):
        return [(key, shape(item)) for key, item in value.items()]
    return shape(value[0]) if isinstance(value, list) and value else type(value)


def special(value):
    return (
        bytes.fromhex(value["$bin"])
        if "$bin" in value
        else float("nan")
        if "$float" in value
        else value
    )


def test_the_recorded_session_is_answered_and_refused_alike(airsim_port):
    lines = (DATA / "simpleflight" / "wire.jsonl").read_text().splitlines()
    rpc = connect(airsim_port)
    for line in (json.loads(line, object_hook=special) for line in lines):
        method, params, note = line["method"], line["params"], line.get("note", "")
        if note.startswith("sent before"):  # pre-emption has a test of its own
            continue
        if note == "fresh server, paused":
            rpc.call("simPause", True)
            params[0] = "Later"
        if method == "simGetDetections":  # the recorded world detected whatever the heading
            rpc.call("simSetVehiclePose", {"position": {"z_val": -2}}, True, "Drone1")
            time.sleep(0.1)
        if "error" in line:
            with pytest.raises(Fault) as refusal:
                rpc.call(method, *params)
            assert line["error"].split("velocity 0.")[0] in str(refusal.value)
            continue
        result = rpc.call(method, *params)
        assert shape(result) == shape(line["result"]), line
        if not isinstance(result, dict | list) and method != "getSettingsString":
            assert result == line["result"], line
        if method == "simGetCollisionInfo":
            assert result["has_collided"] == line["result"]["has_collided"]
        if method == "simGetObjectPose" and params == ["Target"]:
            assert result["position"] == approx(line["result"]["position"], nan_ok=True)
        if method in ("simGetVehiclePose", "simAddVehicle") or note.startswith("before enable"):
            time.sleep(0.1)


def test_moves_block_are_preempted_and_hold_a_worker():
    with serving("--drones", 1) as port:
        rpc = connect(port)
        long_move = ("moveByVelocity", 1.0, 0.0, 0.0, 60.0, 0, STILL, "")
        for interrupt in (("cancelLastTask", ""), ("rotateByYawRate", 0, 0.1, ""), ("reset",)):
            move = rpc.send(*long_move)
            time.sleep(0.2)
            assert rpc.call("ping") and not move.done()
            rpc.call(*interrupt)
            assert move.get() is False
        began = time.monotonic()
        for _ in range(5):
            rpc.send("simContinueForTime", 0.6)
        rpc.call("ping")
        assert time.monotonic() - began > 0.5
        move = rpc.send("moveByVelocity", 1.0, 0.0, 0.0, 0.05, 0, STILL, "")
        time.sleep(0.3)
        assert not move.done()  # its duration is simulated time, and the world is paused


def test_what_would_crash_unreal_is_refused(fast_airsim):
    rpc = connect(fast_airsim)
    for call in (
        ("simSpawnObject", "a", "Yeti", {}, {}, False, False),
        ("simGetCameraInfo", "nope", "Drone1", False),
        ("simGetDetections", "0", 0, "Nope", False),
    ):
        with pytest.raises(Fault, match="crash Unreal"):
            rpc.call(*call)


def test_the_official_client_flies_captures_and_detects(tmp_path):
    with serving("--speed", 3) as port:
        client = airsim.MultirotorClient("127.0.0.1", port, timeout_value=30)
        client.confirmConnection()
        name = {"vehicle_name": "Drone2"}
        client.moveByVelocityAsync(1, 0, -1, 1, **name).get()
        assert client.simGetVehiclePose(**name).position.get_length() == 0  # no API control
        client.enableApiControl(True, **name)
        client.armDisarm(True, **name)
        assert client.takeoffAsync(**name).get() is False
        assert client.moveByVelocityAsync(1.2, 0, 0, 2.5, **name).get() is True
        time.sleep(3)
        own = client.getMultirotorState(**name).kinematics_estimated.position
        # Recorded: it coasts on, then swings back to about 2 m.
        assert (own.x_val, own.y_val, own.z_val) == approx((2.04, 0, -1.53), abs=0.12)
        world = client.simGetObjectPose("Drone2").position
        assert world.y_val == approx(4)

        ahead = airsim.Pose(world + airsim.Vector3r(9, 0, 0.1))
        names = [
            client.simSpawnObject("Box", "Cube", p, airsim.Vector3r(1, 1, 1))
            for p in (airsim.Pose(), ahead)
        ]
        assert names == ["Box", "Box1"]
        cv2.imwrite(str(tmp_path / "red.png"), np.full((8, 8, 3), (0, 0, 255), np.uint8))
        assert client.simSetObjectMaterialFromTexture("Box1", str(tmp_path / "red.png"))
        requests = [airsim.ImageRequest("0", 0, False, compress) for compress in (False, True)]
        raw, png = client.simGetImages(requests, **name)
        image = np.frombuffer(raw.image_data_uint8, np.uint8).reshape(raw.height, raw.width, 3)
        assert image[360, 640, 2] > 150 > 60 > image[360, 640, 0]
        assert (cv2.imdecode(np.frombuffer(png.image_data_uint8, np.uint8), 1) == image).all()
        assert client.simGetDetections("0", 0, **name) == []
        client.simAddDetectionFilterMeshName("0", 0, "Box*", **name)
        (found,) = client.simGetDetections("0", 0, **name)
        assert found.name == "Box1"
        assert (found.box2D.min.x_val, found.box2D.max.x_val) == approx((600, 680), abs=2)

        client.simSetVehiclePose(airsim.Pose(own + airsim.Vector3r(-3, 0, 0)), True, **name)
        time.sleep(2.5)  # a teleport keeps the old hold target
        assert client.simGetVehiclePose(**name).position.x_val == approx(own.x_val, abs=0.5)
        assert client.moveToPositionAsync(0, 2, -4, 3, **name).get() is True
        assert client.simGetVehiclePose(**name).position.z_val == approx(-4, abs=0.2)
