"""Other cameras than the paper's, and depth. The expected values come from pinhole geometry."""

import contextlib
import json
import math

import numpy as np
import pytest
from airsim_client import client_for
from helpers import FINISHED, dronecats, episode, records, script, serving, write
from pytest import approx

from dronecats_agent import Fault, InputError, fly
from dronecats_agent.core.camera import Camera
from dronecats_agent.core.episode import Episode, FreeFlight
from dronecats_agent.vehicles.airsim.dialects import AIRSIM
from dronecats_agent.vehicles.airsim.images import depth_at_frame_size
from dronecats_agent.vehicles.airsim.settings import needed_settings

NARROW = Camera(640, 360, 60)


@contextlib.contextmanager
def serving_camera(folder, camera, depth_px=None):
    """Serve the settings that `probe` prints for a camera, perhaps with another depth size."""
    settings = needed_settings(0, AIRSIM, ["Drone1"], camera=camera)
    if depth_px:
        depth = {"ImageType": 1, "Width": depth_px[0], "Height": depth_px[1]}
        captures = settings["Vehicles"]["Drone1"]["Cameras"]["0"]["CaptureSettings"]
        captures[1:] = [depth | {"FOV_Degrees": camera.fov_deg}]
    (folder / "settings.json").write_text(json.dumps(settings))
    with serving("--settings", folder / "settings.json", "--drones", 1, "--speed", 4) as port:
        yield f"airsim://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def narrow_url(tmp_path_factory):
    with serving_camera(tmp_path_factory.mktemp("narrow"), NARROW) as url:
        yield url


def cube_at(y, **changes):
    return episode(target=episode()["target"] | {"position": [12, y, -1.5]}, **changes)


def test_probe_prints_settings_that_then_pass(fast_airsim, tmp_path):
    probe = ("probe", "--camera", "640x480:60", "--sim")
    out = dronecats(*probe, f"airsim://127.0.0.1:{fast_airsim}", status=1).stdout
    assert "needs 640x480 and 60°" in out and "needs 60°, at 256x192" in out
    text = out[out.index("{") :]
    assert json.loads(text)["Vehicles"]["Drone4"]["Cameras"]["0"]["CaptureSettings"] == [
        {"ImageType": 0, "Width": 640, "Height": 480, "FOV_Degrees": 60},
        {"ImageType": 1, "Width": 256, "Height": 192, "FOV_Degrees": 60},
    ]
    (tmp_path / "settings.json").write_text(text)
    with serving("--settings", tmp_path / "settings.json") as port:
        assert "FAIL" not in dronecats(*probe, f"airsim://127.0.0.1:{port}").stdout


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("640x360:61", "needs 640x360 and 61°.*--camera 640x360:61`"),
        ("1280x720:60", "needs 1280x720 and 60°.*--camera 1280x720:60`"),
        ("1280x720:90", r"needs 1280x720 and 90°.*:\d+` prints"),
    ],
)
def test_a_server_with_another_camera_is_refused_before_a_flight(
    narrow_url, tmp_path, asked, cause
):
    with pytest.raises(InputError, match=f"(?s)640x360, 60° field of view; {cause}"):
        fly(write(tmp_path, episode()), sim=narrow_url, camera=asked, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_free_flight_is_refused_too(narrow_url):
    sim = client_for(narrow_url, Camera(640, 360, 90))
    with contextlib.closing(sim), pytest.raises(InputError, match="needs 640x360 and 90°"):
        sim.take_off(FreeFlight(instruction="Look around."))


def test_the_oracle_flies_with_another_camera(narrow_url, tmp_path):
    path = write(tmp_path, cube_at(3))
    score = fly(path, sim=narrow_url, camera="640x360:60", clock="step", out=tmp_path / "run")
    assert score.success_rate == 1
    box = records(tmp_path / "run", kind="decision")[0]["drones"]["Drone1"]["capture"]["box"]
    # The camera is at x = 0.5, so the cube's faces are 11 m and 12 m from it.
    per_slope = 500 / math.tan(math.radians(30))
    assert box[::2] == approx((500 + per_slope * 2.5 / 12, 500 + per_slope * 3.5 / 11), abs=5)
    assert box[3] - box[1] == approx(per_slope * 16 / 9 / 11, abs=5)


def test_visibility_ends_at_the_edge_of_this_cameras_frame(narrow_url):
    with contextlib.closing(client_for(narrow_url, NARROW)) as sim:
        sim.reset(Episode(**cube_at(9)))  # 35° to the right, which a frame of 90° would show
        assert sim.sees_target(["Drone1"]) == [False]
        sim.reset(Episode(**cube_at(6.5)))  # the edge cuts it, so the depth image decides
        sim.observe(["Drone1"])
        box = sim.ground_truth("Drone1").box
    assert box[::2] == approx((500 + 500 * (6 / 12) / math.tan(math.radians(30)), 1000), abs=8)


@pytest.mark.parametrize(
    ("camera", "depth_px"),
    [
        (Camera(), None),
        (NARROW, (256, 256)),
        (Camera(300, 200, 24), None),
        (Camera(240, 320, 140), (480, 720)),
    ],
    ids=["paper", "square depth", "telephoto", "wide portrait and finer depth"],
)
@pytest.mark.long
def test_depth_agrees_with_the_geometry(tmp_path, camera, depth_px):
    width, height = camera.size_px
    half_width = math.tan(math.radians(camera.fov_deg / 2))
    focal_px = width / 2 / half_width
    # A panel 10 m from the camera, above and left of its axis. Its size follows the frame's.
    side_m = 10 * half_width * 0.3
    position = [10.55, -0.7 * side_m, -1.4 - 0.9 * side_m]
    panel = {"asset": "Cube", "position": position, "scale": [0.1, side_m, side_m]}
    with (
        serving_camera(tmp_path, camera, depth_px) as url,
        contextlib.closing(client_for(url, camera)) as sim,
    ):
        sim.reset(Episode(**episode(target=panel)))
        ((image, pose),) = sim.observe(["Drone1"])
        depth_m = sim.depth_m("Drone1")
    assert depth_m.dtype == np.float32 and depth_m.shape == image.shape[:2] == (height, width)

    camera_z = pose.position[2] + 0.1
    rows, columns = np.nonzero(np.abs(depth_m[: height // 2 - 2] - 10) < 0.12)
    top_m = position[2] - side_m / 2 - camera_z
    edges_m = np.array([-1.2 * side_m, top_m, -0.2 * side_m, top_m + side_m])
    expected_px = edges_m * focal_px / 10 + np.tile([width / 2, height / 2], 2)
    found_px = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert found_px == approx(expected_px, abs=width / 256 + 1)
    assert np.isposinf(depth_m[: height // 2 - 10, width // 2 + 10 :]).all()
    # Flat ground has one planar depth along a whole row, though its distance varies.
    assert depth_m[-1] == approx(-camera_z * focal_px / (height / 2 - 0.5), rel=0.03)


def test_a_pilot_gets_depth_and_never_that_of_a_later_instant(narrow_url, tmp_path):
    pilot, path = script(FINISHED), write(tmp_path, episode(0.5))
    options = {"camera": "640x360:60", "sense": "depth", "clock": "step"}
    assert fly(path, pilot=pilot, sim=narrow_url, out=tmp_path / "run", **options).complete
    assert pilot.seen[0].views["Drone1"].depth_m[175, 320] == approx(11, abs=0.05)
    with contextlib.closing(client_for(narrow_url, NARROW)) as sim:
        sim.reset(Episode(**episode()))
        sim.observe(["Drone1"])
        sim.advance(0.1)
        with pytest.raises(Fault, match="no frame of this instant"):
            sim.depth_m("Drone1")


def test_a_depth_image_that_does_not_cover_the_frame_is_refused(tmp_path):
    camera = Camera(640, 480)
    with pytest.raises(Fault, match="256x144 does not cover"):
        depth_at_frame_size(np.ones((144, 256)), camera)
    with (
        serving_camera(tmp_path, camera, (256, 144)) as url,
        pytest.raises(InputError, match=r"Drone1 depth: 256x144.*at 256x192"),
    ):
        fly(write(tmp_path, episode()), sim=url, camera=camera, out=tmp_path / "run")


def test_a_wide_camera_does_not_take_the_ground_for_a_blueprint(tmp_path):
    camera = Camera(320, 320, 140)
    blueprint = {"asset": "BP_FlyingPawn", "position": [6, 0, -1.5]}
    with (
        serving_camera(tmp_path, camera) as url,
        contextlib.closing(client_for(url, camera)) as sim,
        pytest.raises(Fault, match="Blueprint"),
    ):
        sim.reset(Episode(**episode(props=[blueprint])))
