"""Checks that use a maker's own Python client: the package `airsim`, or `cosysairsim`."""

import json
import time

from helpers import fleet, tracking, write
from rpc_tap import Tap

from dronecats_agent import fly

MOVE = "moveByVelocityBodyFrame"


def official_request(airsim, client, method, params):
    """Make the same call with a client of the package `airsim`, from the values alone."""

    def vector(v):
        return airsim.Vector3r(v["x_val"], v["y_val"], v["z_val"])

    def pose(p):
        q = p["orientation"]
        turn = airsim.Quaternionr(q["x_val"], q["y_val"], q["z_val"], q["w_val"])
        return airsim.Pose(vector(p["position"]), turn)

    def at_rest(state):
        made = airsim.KinematicsState()
        made.position, made.orientation = pose(state).position, pose(state).orientation
        for kind in (
            "linear_velocity",
            "angular_velocity",
            "linear_acceleration",
            "angular_acceleration",
        ):
            setattr(made, kind, airsim.Vector3r())
        return made

    def image(asked):
        if asked["pixels_as_float"]:
            return airsim.ImageRequest("0", airsim.ImageType.DepthPlanar, True, False)
        return airsim.ImageRequest("0", scene, False, False)

    scene, c = airsim.ImageType.Scene, client
    calls = {
        "getSettingsString": lambda: c.getSettingsString(),
        "getServerVersion": lambda: c.getServerVersion(),
        "listVehicles": lambda: c.listVehicles(),
        "simListAssets": lambda: c.simListAssets(),
        "simListSceneObjects": lambda _: c.simListSceneObjects(),
        "simSetTimeOfDay": lambda on, start, dst, speed, every_s, moves: c.simSetTimeOfDay(
            bool(on), str(start), bool(dst), float(speed), float(every_s), bool(moves)
        ),
        "reset": lambda: c.reset(),
        "simPause": lambda on: c.simPause(bool(on)),
        "simEnableWeather": lambda on: c.simEnableWeather(bool(on)),
        "simSetWeatherParameter": lambda k, v: c.simSetWeatherParameter(int(k), float(v)),
        "enableApiControl": lambda _, v: c.enableApiControl(True, vehicle_name=v),
        "isApiControlEnabled": lambda v: c.isApiControlEnabled(vehicle_name=v),
        "armDisarm": lambda _, v: c.armDisarm(True, vehicle_name=v),
        "getMultirotorState": lambda v: c.getMultirotorState(vehicle_name=v),
        "simGetCollisionInfo": lambda v: c.simGetCollisionInfo(vehicle_name=v),
        "simGetVehiclePose": lambda v: c.simGetVehiclePose(vehicle_name=v),
        "simSetVehiclePose": lambda p, _, v: c.simSetVehiclePose(pose(p), True, vehicle_name=v),
        "simSetKinematics": lambda s, _, v: c.simSetKinematics(at_rest(s), True, vehicle_name=v),
        "simGetObjectPose": lambda n, *_: c.simGetObjectPose(object_name=n),
        "simSetObjectPose": lambda n, p, _: c.simSetObjectPose(n, pose(p)),
        "simGetObjectScale": lambda n: c.simGetObjectScale(object_name=n),
        "simSetObjectScale": lambda n, s: c.simSetObjectScale(n, vector(s)),
        "simSpawnObject": lambda n, a, p, s, *_: c.simSpawnObject(n, a, pose(p), vector(s)),
        "simDestroyObject": lambda n: c.simDestroyObject(object_name=n),
        "simSetObjectMaterialFromTexture": lambda n, p, _: c.simSetObjectMaterialFromTexture(n, p),
        "simGetCameraInfo": lambda _, v, *__: c.simGetCameraInfo("0", vehicle_name=v),
        "simGetImages": lambda asked, v, *_: c.simGetImages([image(*asked)], vehicle_name=v),
        "simGetDetections": lambda *p: c.simGetDetections("0", scene, vehicle_name=p[2]),
        "simClearDetectionMeshNames": lambda *p: c.simClearDetectionMeshNames("0", scene, p[2]),
        "simAddDetectionFilterMeshName": lambda *p: c.simAddDetectionFilterMeshName(
            "0", scene, p[2], p[3]
        ),
        "simSetDetectionFilterRadius": lambda *p: c.simSetDetectionFilterRadius(
            "0", scene, p[2], p[3]
        ),
        MOVE: lambda x, _, z, s, __, yaw, v: c.moveByVelocityBodyFrameAsync(
            x, 0.0, z, s, yaw_mode=airsim.YawMode(True, yaw["yaw_or_rate"]), vehicle_name=v
        ).get(),
    }
    calls[method](*params)


def assert_our_requests_equal_its_own(airsim, port, folder):
    path = write(folder, tracking(weather="rain", drone_scale=0.5), fleet())
    with Tap(port) as tap:
        assert fly(path, sim=tap.url, out=folder / "run").success_rate == 1
        ours = {json.dumps(call): call for call in tap.calls}  # JSON tells 1 from 1.0 and true
    assert len({method for method, _ in ours.values()}) > 25

    def at_once(method, params):
        if method == MOVE:
            tap.calls[-1] = json.loads(json.dumps(tap.calls[-1]))
            params[3] = 0.0

    def without_pixels(method, result):
        """The official client would take seconds to read each image."""
        return [] if method == "simGetImages" else result

    with Tap(port, at_once, without_pixels) as tap:
        client = airsim.MultirotorClient("127.0.0.1", tap.port, timeout_value=30)
        client.simPause(False)
        for method, params in ours.values():
            if method == "reset":
                time.sleep(0.05)
            official_request(airsim, client, method, params)
            assert json.dumps(tap.calls[-1], sort_keys=True) == json.dumps(
                (method, params), sort_keys=True
            )
        for name in client.simListSceneObjects("dronecats_.*"):
            client.simDestroyObject(name)
