"""`dronecats serve` against a recording of the real server, and under the official client."""

import csv
import json
import math
import re
import time

import airsim
import cv2
import numpy as np
import pytest
from helpers import DATA, serving, start
from pytest import approx

from dronecats_agent.core.errors import Fault
from dronecats_agent.vehicles.airsim.rpc import Address, Connection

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


@pytest.mark.long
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


@pytest.fixture
def client(fast_airsim):
    """The official client, with Drone1 hovering 10 m above its spawn point."""
    client = airsim.MultirotorClient("127.0.0.1", fast_airsim, timeout_value=60)
    client.simPause(False)
    time.sleep(0.05)
    client.reset()
    client.enableApiControl(True)
    client.simSetVehiclePose(airsim.Pose(airsim.Vector3r(0, 0, -10)), True)
    client.moveByVelocityAsync(0, 0, 0, 0.5).get()
    return client


def state_of(client):
    return client.getMultirotorState().kinematics_estimated


@pytest.mark.parametrize("speed_mps", [1.2, pytest.param(4, marks=pytest.mark.slow)])
@pytest.mark.long
def test_ten_raw_legs_climb_as_recorded(speed_mps):
    with (DATA / "simpleflight" / "legs_climb.csv").open() as file:
        recorded_m = [float(row[f"climb_m_{speed_mps}mps"]) for row in csv.DictReader(file)]
    with serving("--speed", 8, "--drones", 1) as port:
        rpc = connect(port)

        def fly(forward_mps, duration_s):
            """Each move replaces the last, so that no hold comes between on a busy machine."""
            rpc.send("moveByVelocity", float(forward_mps), 0.0, 0.0, 1000.0, 0, STILL, "")
            state = began = rpc.call("getMultirotorState", "")
            while state["timestamp"] - began["timestamp"] < duration_s * 1e9:
                time.sleep(0.002)
                state = rpc.call("getMultirotorState", "")
            return state["kinematics_estimated"]["position"]["z_val"]

        rpc.call("enableApiControl", True, "")
        rpc.call("simSetVehiclePose", {"position": {"z_val": -5}}, True, "")
        start_z, climbs_m = fly(0, 5), []
        for _ in recorded_m:
            fly(speed_mps, 2.5)
            climbs_m.append(start_z - fly(0, 2.5))
    assert climbs_m == approx(recorded_m, rel=0.25)


def test_a_pose_with_pitch_tilts_the_next_frame(client):
    def ground_share():
        (frame,) = client.simGetImages([airsim.ImageRequest("0", 0, False, False)])
        blue, green, _ = np.frombuffer(frame.image_data_uint8, np.uint8).reshape(-1, 3).T
        return np.mean(green > blue)  # grass, and not sky

    client.enableApiControl(False)  # or the motors would soon level it
    high = airsim.Vector3r(0, 0, -30)
    for pitch_deg, share in ((-45, 1), (45, 0)):  # the frame reaches 29 degrees up and down
        tilt = airsim.to_quaternion(math.radians(pitch_deg), 0, 0)
        client.simSetVehiclePose(airsim.Pose(high, tilt), True)
        assert ground_share() == approx(share, abs=0.05)
    client.enableApiControl(True)
    client.moveByVelocityAsync(0, 0, 0, 1).get()
    assert airsim.to_eularian_angles(state_of(client).orientation)[0] == approx(0, abs=0.01)


def test_what_a_pose_gives_as_nan_is_kept(client):
    east = airsim.to_quaternion(0, 0, math.pi / 2)
    client.simPause(True)
    before = state_of(client).position
    client.simSetVehiclePose(airsim.Pose(airsim.Vector3r.nanVector3r(), east), True)
    assert state_of(client).position.distance_to(before) == 0
    only_north = airsim.Vector3r(7, math.nan, math.nan)
    client.simSetVehiclePose(airsim.Pose(only_north, airsim.Quaternionr.nanQuaternionr()), True)
    state = state_of(client)
    client.simPause(False)
    assert (state.position.x_val, state.position.z_val) == (7, before.z_val)
    assert airsim.to_eularian_angles(state.orientation)[2] == approx(math.pi / 2)


def test_forward_only_needs_a_yaw_angle_and_then_faces_the_course(client):
    forward_only = airsim.DrivetrainType.ForwardOnly
    with pytest.raises(Exception, match="Yaw cannot be specified as rate"):
        client.moveToPositionAsync(0, 6, -10, 3, drivetrain=forward_only).get()
    angle = airsim.YawMode(False, 0)
    assert client.moveToPositionAsync(0, 6, -10, 3, drivetrain=forward_only, yaw_mode=angle).get()
    yaw_deg = math.degrees(airsim.to_eularian_angles(state_of(client).orientation)[2])
    assert yaw_deg == approx(90, abs=10)


def test_move_on_path_flies_through_each_point(client, fast_airsim):
    corners = [(8, 0, -10), (8, 8, -12), (0, 8, -12)]
    rpc = connect(fast_airsim)
    path = [dict(zip(("x_val", "y_val", "z_val"), corner, strict=True)) for corner in corners]
    move, track = rpc.send("moveOnPath", path, 2.0, 60.0, 0, STILL, -1.0, 1.0, ""), []
    while not move.done():
        track.append(state_of(client).position.to_numpy_array())
        time.sleep(0.005)
    assert move.get() is True
    assert all(min(math.dist(at, corner) for at in track) < 1 for corner in corners)
    assert client.moveOnPathAsync([airsim.Vector3r(0, 6, -12)], 2).get() is True
    assert state_of(client).position.y_val == approx(6, abs=0.6)


def test_a_refused_call_is_printed_since_join_hides_it():
    with start("serve", "--port", 0) as process:
        try:
            port = int(re.search(r":(\d+) ", process.stdout.readline())[1])
            client = airsim.MultirotorClient("127.0.0.1", port, timeout_value=60)
            client.moveByVelocityAsync(1, 0, 0, 1, vehicle_name="Nope\x1b[2J").join()
        finally:
            process.kill()
        printed = process.stderr.read()
    assert "Refused" in printed and "moveByVelocity" in printed and "'Nope?[2J'" in printed
