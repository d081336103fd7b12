"""Rendering, visibility, rays and contact, against geometry."""

import math
import random

import cv2
import numpy as np
import pytest
from pytest import approx

from dronecats_agent.core.camera import PAPER_CAMERA
from dronecats_agent.core.episode import Prop
from dronecats_agent.core.geometry import Pose, subtract, to_world
from dronecats_agent.world.assets import props
from dronecats_agent.world.assets.surfaces import Look, surface
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.physics.dynamics import Goal, in_world
from dronecats_agent.world.world import World, actor_of

EYE = Pose((-0.5, 0.0, -5.1))  # puts the camera at (0, 0, -5)


def world_of(pose=EYE, **things):
    world = World(load_map("open"))
    for name, fields in things.items():
        world.add_prop(name, Prop(**{"asset": "Cube"} | fields))
    world.add_drone("me", pose)
    return world


def box_px(world, name):
    return world.look("me").box_px(world.scene.row(name))


@pytest.mark.parametrize("asset", ["Cube", "Sphere", "Cylinder"])
def test_basic_shapes_are_a_metre_across(asset):
    low, high = actor_of(Prop(asset=asset, position=(0, 0, 0))).extent
    assert (*low, *high) == approx((-0.5,) * 3 + (0.5,) * 3, abs=0.005)


@pytest.mark.parametrize("asset", [*props.ASSETS, *props.STAND_INS])
def test_every_asset_shows_and_takes_its_paint(asset):
    low, high = actor_of(Prop(asset=asset, position=(0, 0, 0))).extent
    size_m = max(subtract(high, low))
    position = (2 * size_m, 0, -20 + 0.7 * size_m)
    world = world_of(
        Pose((-0.5, 0.0, -20.1)), it={"asset": asset, "position": position, "colour": "magenta"}
    )
    frame = world.look("me")
    blue, green, red = frame.image[frame.rows == world.scene.row("it")].astype(int).T
    assert len(blue) > 300
    if asset not in props.UNPAINTED:
        assert np.mean((red > green + 40) & (blue > green + 40)) > 0.08


def test_a_cube_projects_by_the_pinhole():
    # Its near face is 8 m off and 1 m across: 640 * 1 / 8 = 80 px.
    assert box_px(world_of(it={"position": (8.5, 0, -5)}), "it") == (600, 320, 680, 400)


def test_the_camera_tilts_with_the_body():
    frame = world_of(EYE._replace(pitch_deg=-6.0)).look("me")
    horizon_px = np.argmax(frame.rows[:, 640] >= 0)
    assert horizon_px == approx(360 - 640 * math.tan(math.radians(6)), abs=1.5)


def test_any_unoccluded_part_is_visible():
    target = {"position": (20, 0, -5)}
    assert box_px(world_of(it=target, wall={"position": (10, 0, -5)}), "it") is None
    assert box_px(world_of(it={"position": (-5, 0, -5)}), "it") is None
    # The wall's far right edge is at 640 * 0.24 / 9.99 = 15.4 px; the target's is at 16.4 px.
    wall = {"position": (10, -0.26, -5), "scale": (0.02, 1, 1)}
    assert box_px(world_of(it=target, wall=wall), "it") == (655, 344, 656, 376)


def test_other_drones_show_and_the_own_one_does_not():
    world = world_of()
    world.add_drone("other", Pose((4.0, 0.0, -5.0)))
    assert box_px(world, "other") and box_px(world, "me") is None


def test_a_shadow_darkens_the_ground_and_follows_its_caster():
    world = world_of(Pose((0.0, 0.0, -12.0), 0, -89), it={"position": (0, 0, -1), "scale": 2})
    bare = world_of(Pose((0.0, 0.0, -12.0), 0, -89)).look("me").image.astype(int)

    def shadow_centre_px():
        frame = world.look("me")
        dark = (frame.image.sum(2) < 0.75 * bare.sum(2)) & (frame.rows != world.scene.row("it"))
        assert dark.sum() > 3000
        return np.nonzero(dark)[1].mean()

    before_px = shadow_centre_px()
    for _ in range(2):  # the first move must leave no shadow behind
        world.scene.move("it", Pose((0, 4, -1)))
        assert shadow_centre_px() - before_px == approx(640 * 4 / 11.5, rel=0.2)
        world.scene.move("it", Pose((0, -4, -1)))
        shadow_centre_px()


@pytest.mark.parametrize("yaw_deg", [0, 180])
def test_a_plate_reads_the_right_way_round_from_6_m(yaw_deg):
    plate = {"asset": "plate", "position": (6, 0, -5), "yaw_deg": yaw_deg, "text_ratio": 0.65}
    world = world_of(it=plate | {"text": "5217"})
    left, top, right, bottom = box_px(world, "it")
    seen = world.look("me").image[top:bottom, left:right, 1]

    def likeness(text):
        drawn = surface(Look.of(Prop(**plate, text=text)))[..., 1]
        drawn = cv2.resize(drawn, seen.shape[::-1], interpolation=cv2.INTER_AREA)
        return np.corrcoef(drawn[2:-2].ravel(), seen[2:-2].ravel())[0, 1]

    assert max(("5217", "7125", "5218", "6217", "5277"), key=likeness) == "5217"


def test_rays_meet_what_geometry_says():
    world = world_of(it={"position": (10, 0, -5), "yaw_deg": 45})
    assert world.cast((0, 0, -5), (2, 0, 0), "me") == ("it", approx(10 - math.sqrt(0.5)))
    assert world.cast((0, 0, -5), (3, 0, 4), "me") == ("Ground", approx(6.25))
    assert world.cast((0, 0, -5), (0, 0, -1), "me") is None


def test_each_pixel_shows_what_its_ray_hits():
    rng = random.Random(4)
    for _ in range(6):
        things = {
            f"p{n}": {
                "asset": rng.choice(["car", "tree", "Cube", "house", "Sphere"]),
                "position": (rng.uniform(-25, 25), rng.uniform(-25, 25), 0),
                "yaw_deg": rng.uniform(0, 360),
            }
            for n in range(14)
        }
        pose = Pose((0.0, 0.0, -9.0), rng.uniform(0, 360), rng.uniform(-60, 9), rng.uniform(-9, 9))
        world, lens = world_of(pose, **things), PAPER_CAMERA.pose(pose)
        frame = world.look("me")
        rows = frame.rows
        for _ in range(150):
            x, y = rng.randrange(1280), rng.randrange(720)
            ahead = PAPER_CAMERA.back_project(((x + 0.5) / 1.28, (y + 0.5) / 0.72), 1)
            hit = world.cast(lens.position, subtract(to_world(lens, ahead), lens.position), "me")
            assert rows[y, x] == world.scene.row(hit and hit.name)
            if hit:
                assert hit.distance_m == approx(math.hypot(*ahead) / frame.nearness[y, x], rel=1e-4)


def test_no_drone_or_camera_gets_through_a_thin_wall():
    rng = random.Random(5)
    for _ in range(15):
        wall = {"position": (3, 0, -10), "scale": (0.02, 200, 20)}
        world = world_of(Pose((0.0, 0.0, -3.0), rng.uniform(-60, 60)), wall=wall)
        goal = Goal((rng.uniform(0.7, 1.2), rng.uniform(-1, 1), rng.uniform(-1, 0.4)))
        touched = set()
        for _ in range(160):
            touched.add((world.fly("me", goal, 0.05) or "-")[0])
            x, _, z = PAPER_CAMERA.pose(world.bodies["me"].pose).position
            assert x < 2.99 and z < 0
        assert "wall" in touched


def test_drones_block_each_other():
    world = world_of()
    world.add_drone("other", EYE._replace(position=(3.0, 0.0, -5.1)))
    touches = [world.fly("me", Goal((1.2, 0, 0)), 0.05) for _ in range(150)]
    assert touches[-1].name == "other" and world.bodies["me"].position[0] < 2


@pytest.mark.parametrize("dt_s", [0.05, 0.01], ids=["embedded", "serve"])
@pytest.mark.parametrize("off_normal_deg", [15, 45, 75])
def test_a_wall_holds_the_drone_which_can_then_turn_and_fly_away(off_normal_deg, dt_s):
    wall = {"position": (1.0, 0, -10), "scale": (0.2, 200, 20)}
    world = world_of(Pose((0.0, 0.0, -3.0), off_normal_deg), wall=wall)
    body = world.bodies["me"]

    def fly(goal, duration_s):
        return [world.fly("me", goal, dt_s) for _ in range(round(duration_s / dt_s))]

    push = Goal(in_world((1.2, 0, 0), off_normal_deg))
    assert fly(push, 20)[-1].name == "wall"
    # The wall's face is at 0.9 m and the hull's radius is 0.65 m, so it touches after 0.25 m.
    first_touch = (0.25, 0.25 * math.tan(math.radians(off_normal_deg)), -3)
    assert body.position == approx(first_touch, abs=0.01)

    fly(Goal(yaw_rate_dps=60), (180 - off_normal_deg) / 60)
    fly(Goal(), 2)
    assert body.yaw_deg == approx(180, abs=1)
    assert not any(fly(Goal(in_world((1.2, 0, 0), body.yaw_deg)), 2.5)[1:])
    assert body.position[0] == approx(0.25 - 1.97, abs=0.1)  # as far as in free flight


def test_a_moving_prop_pushes_a_drone_and_never_swallows_it():
    world = world_of(it={"position": (2, 0, -5)})
    for step in range(100):
        world.scene.move("it", Pose((2 - 0.04 * step, 0, -5)))
        world.fly("me", Goal((0.5, 0, 0)), 0.05)
    assert world.bodies["me"].position[0] == approx(2 - 0.04 * 99 - 0.5 - 0.65, abs=0.01)


def test_a_drone_that_touches_a_wall_can_fly_along_it():
    world = world_of(Pose((0.25, 0.0, -3.0)), wall={"position": (1.4, 0, -5), "scale": (1, 99, 9)})
    for _ in range(50):
        world.fly("me", Goal(in_world((1.2, 0, 0), 89)), 0.05)
    assert world.bodies["me"].position == approx((0.25, 1.97, -3), abs=0.05)
