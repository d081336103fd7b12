"""The embedded simulator with other cameras than the paper's, against pinhole geometry."""

import math

import numpy as np
import pytest
from helpers import episode, fleet, tracking
from pytest import approx

from dronecats_agent.core.camera import Camera
from dronecats_agent.core.controller import Setpoint
from dronecats_agent.core.episode import Episode, Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.vehicles.embedded import EmbeddedSimulator
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.render.renderer import Renderer
from dronecats_agent.world.world import World

START = {"position": [0, 0, -18.6]}  # the drone hovers 1.5 m higher: its camera is at (0.5, 0, -20)


def facing_a_cube(camera, position=(11.5, 0, -20), scale=2):
    """By default the cube's near face is 2 m across and 10 m in front of the camera."""
    target = {"asset": "Cube", "position": position, "scale": scale, "colour": "red"}
    simulator = EmbeddedSimulator(camera)
    simulator.reset(Episode(**episode(starts=[START], target=target)))
    return simulator


def observe(simulator):
    """Return the frame, and the target's box in pixels."""
    ((image, _),) = simulator.observe(["Drone1"])
    box, (height_px, width_px, _) = simulator.ground_truth("Drone1").box, image.shape
    return image, box and np.array(box) / 1000 * (width_px, height_px, width_px, height_px)


@pytest.mark.parametrize(
    ("width_px", "height_px", "fov_deg"),
    [(320, 180, 90), (32, 32, 20), (33, 47, 60), (1003, 301, 130), (4095, 32, 150), (39, 4096, 40)],
)
def test_a_frame_has_the_cameras_size_and_field_of_view(width_px, height_px, fov_deg):
    simulator = facing_a_cube(Camera(width_px, height_px, fov_deg))
    image, box_px = observe(simulator)
    assert image.shape == (height_px, width_px, 3) and image.flags.c_contiguous
    half_px = width_px / 2 / math.tan(math.radians(fov_deg / 2)) / 10
    x, y = width_px / 2, height_px / 2
    expected = (x - half_px, max(y - half_px, 0), x + half_px, min(y + half_px, height_px))
    assert box_px == approx(expected, abs=0.75)
    blue, green, red = image[int(y), int(x)].tolist()
    assert red > 2 * max(blue, green)
    depth_m = simulator.depth_m("Drone1")
    assert depth_m.shape == (height_px, width_px)
    assert depth_m[int(y), int(x)] == approx(10, abs=0.01)


def test_a_tilted_camera_sees_the_target_lower():
    _, box_px = observe(facing_a_cube(Camera(320, 180, tilt_deg=15)))
    top, bottom = (90 + 160 * math.tan(math.radians(15) + math.atan(z / 10)) for z in (-1, 1))
    assert box_px[1::2] == approx((top, bottom), abs=0.75)


def test_the_camera_is_where_it_is_mounted():
    # The near face is now 8 m away, and reaches from 1.5 m left of the axis to 0.5 m right.
    _, box_px = observe(facing_a_cube(Camera(320, 180, mount_m=(2.5, 0.5, 0.6))))
    assert box_px == approx((160 - 30, 90 - 30, 160 + 10, 90 + 10), abs=0.75)


@pytest.mark.parametrize(("left_m", "box_left_px"), [(9.0, 31), (10.5, None)])
def test_nothing_shows_beyond_the_right_edge_of_an_odd_frame(left_m, box_left_px):
    # At 10 m the frame ends 10 m to the right, and a pixel is 0.61 m wide.
    simulator = facing_a_cube(Camera(33, 33), (10.51, left_m + 2, -20), (0.02, 4, 4))
    _, box_px = observe(simulator)
    assert simulator.sees_target(["Drone1"]) == [box_left_px is not None]
    if box_left_px is None:
        assert box_px is None
    else:
        assert box_px[::2] == approx((box_left_px, 33), abs=0.05)


@pytest.mark.filterwarnings("error")
def test_each_drone_keeps_the_depths_of_its_own_last_frame():
    wall = {"asset": "Cube", "position": [21, 0, -2], "scale": [1, 40, 4]}
    starts = [{"position": [3 * n, 4 * n + 4, 0]} for n in range(4)]
    drones, simulator = [f"Drone{n}" for n in (1, 2, 3, 4)], EmbeddedSimulator(Camera(101, 57))
    simulator.reset(Episode(**fleet(starts=starts, props=[wall])))
    simulator.observe(drones)
    simulator.command("Drone1", [Setpoint(kind="move", duration_s=2, forward_mps=1)])
    simulator.advance(3)
    simulator.sees_target(drones)
    simulator.scan("Drone1")
    depths_m = [simulator.depth_m(drone) for drone in drones]
    assert [each[28, 50] for each in depths_m] == approx([20, 17, 14, 11], abs=0.01)
    assert all(np.isposinf(each[0]).all() for each in depths_m)


def test_a_frame_does_not_depend_on_the_frames_before_it():
    """Shadow maps are kept and reused, between places and between scenes."""
    camera = Camera(96, 54)
    renderer, place = Renderer(camera), load_map("residential")
    for cube_y in (0, 3):
        world = World(place, camera=renderer)
        world.add_prop("cube", Prop(asset="Cube", position=(8, cube_y, -4), scale=3))
        world.add_drone("me", Pose((0, 0, -9)))
        for north_m in (0, 20, 0, 40, 60, 20, 0):
            pose = Pose((north_m, 0, -12), 10, -45)
            expected = Renderer(camera).render(world.scene.packed, pose).image
            assert np.array_equal(renderer.render(world.scene.packed, pose).image, expected)


def test_a_fast_target_hits_a_drone_in_the_middle_of_a_long_advance():
    motion = {"waypoints": [[-40, 0, -1.5]], "speed_mps": 8}
    simulator = EmbeddedSimulator(Camera(32, 32))
    simulator.reset(Episode(**tracking(target=episode()["target"] | {"motion": motion})))
    simulator.advance(1)
    assert simulator.contact("Drone1") is None
    simulator.advance(5)  # it passes the drone at 1.5 s
    assert simulator.contact("Drone1") == "target"
    assert simulator.target_position() == approx((12 - 8 * 5, 0, -1.5))
