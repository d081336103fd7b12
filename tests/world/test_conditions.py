"""The hour, the fog and the sky's seed, as frames show them."""

import colorsys
import math

import numpy as np
import pytest
from pytest import approx

from dronecats_agent.core.camera import Camera
from dronecats_agent.core.conditions import Conditions
from dronecats_agent.core.episode import PALETTE, Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.render.renderer import Renderer
from dronecats_agent.world.world import World

SIDE_PX = 200  # at 90 degrees, so the focal length is 100 pixels


def world_of(prop=None, weather="clear", side_px=SIDE_PX, **conditions):
    world = World(load_map("open"), camera=Renderer(Camera(side_px, side_px)))
    world.weather, world.conditions = weather, Conditions(**conditions)
    world.add_drone("me", Pose((-0.5, 0, -2.1)))  # its camera is at (0, 0, -2)
    if prop:
        world.add_prop("it", Prop(**prop))
    return world


def pixels_of_it(world, pose=None):
    frame = world.look("me", pose)
    return frame.image[frame.rows == world.scene.row("it")].astype(float)


# Small frames have a coarser shadow map, whose bias makes a shadow about 0.2 m of height shorter.
@pytest.mark.parametrize(("side_px", "tolerance"), [(600, 0.05), (200, 0.1)])
@pytest.mark.parametrize("hour", [7, 9, 12, 16.5])
def test_a_shadow_falls_where_a_sundial_has_it(hour, side_px, tolerance):
    """At an equinox the shadow of a point runs from west to east along a straight line."""
    latitude, height_m = math.radians(47.64), 3
    north_m = height_m * math.tan(latitude)
    east_m = height_m * math.tan(math.radians(15 * (hour - 12))) / math.cos(latitude)
    above = Pose((0, 0, -25), 0, -90)  # the frame shows 50 m of ground
    centre_px, pixel_m = (side_px - 1) / 2, 50 / side_px
    ball = {"asset": "Sphere", "position": (0, 0, -height_m)}
    world = world_of(ball, side_px=side_px, hour=12.5)
    world.scene.move("me", Pose((-500, 0, -2)))
    world.look("me", above)  # this hour's shadows must not be used again
    world.conditions = Conditions(hour=hour)
    frame = world.look("me", above)
    grey, on_ball = frame.image.sum(2), frame.rows == world.scene.row("it")
    world.scene.destroy("it")
    rows, columns = np.nonzero((grey < 0.9 * world.look("me", above).image.sum(2)) & ~on_ball)
    found_m = ((centre_px - rows.mean()) * pixel_m, (columns.mean() - centre_px) * pixel_m)
    assert found_m == approx((north_m, east_m), rel=tolerance, abs=0.2)


def test_a_low_sun_is_warm_and_dim():
    noon, evening = (world_of(hour=hour).look("me").image.mean((0, 1)) for hour in (12, 17))
    assert evening.sum() < 0.9 * noon.sum()
    assert evening[2] / evening[0] > 1.2 * noon[2] / noon[0]


def test_a_wall_that_faces_a_low_sun_does_not_shade_itself():
    wall = {"asset": "Cube", "position": (0, -4, -2), "scale": 3, "colour": "grey"}
    world = world_of(wall, hour=7)
    world.scene.move("me", Pose((-500, 0, -2)))
    green = pixels_of_it(world, Pose((0, 0, -2), -90))[:, 1]
    assert np.percentile(green, 5) > 0.93 * np.median(green)


@pytest.mark.parametrize("hour", [7, 17])
def test_colours_keep_their_hue_in_the_sun_and_against_it(hour):
    for name in ("red", "orange", "yellow", "blue", "purple", "magenta", "cyan"):
        ball = {"asset": "Sphere", "position": (0, 0, -5), "scale": 2, "colour": name}
        world = world_of(ball, hour=hour)
        own_hue, _, own_value = colorsys.rgb_to_hsv(*PALETTE[name])
        for side in (-1, 1):
            bgr = np.median(pixels_of_it(world, Pose((0, 4 * side, -5), -90 * side)), axis=0)
            hue, saturation, value = colorsys.rgb_to_hsv(*bgr[::-1])
            assert abs((hue - own_hue + 0.5) % 1 - 0.5) * 360 < 11, name
            assert saturation > 0.65 and value > 0.65 * own_value, name


@pytest.mark.parametrize(("distance_m", "share"), [(10, 0.707), (20, 0.5), (40, 0.25)])
def test_fog_takes_half_of_a_colour_over_each_fog_m(distance_m, share):
    def contrast(distance_m):
        cube = {"asset": "Cube", "position": (distance_m + 1, 0, -2), "scale": 2}
        white, black = (
            world_of(cube | {"colour": colour}, fog_m=20).look("me").image[100, 100, 1]
            for colour in ("white", "black")
        )
        return float(white) - float(black)

    assert contrast(distance_m + 1) / contrast(1) == approx(share, abs=0.02)


@pytest.mark.parametrize("weather", ["clear", "rain"])
def test_fog_hides_the_hills_and_the_horizon(weather):
    def spread(**fog):
        return np.ptp(world_of(None, weather, hour=8, **fog).look("me").image[92:101], axis=(0, 1))

    assert spread(fog_m=20).max() <= 3 < spread().max()


@pytest.mark.parametrize(("distance_m", "visible"), [(50, True), (65, False)])
def test_a_thing_with_under_two_percent_of_its_colour_left_is_not_visible(distance_m, visible):
    world = world_of({"asset": "Cube", "position": (distance_m, 0, -2), "scale": 3}, fog_m=10)
    assert world.sees("me", "it") == visible
    assert (world.look("me").box_px(world.scene.row("it")) is not None) == visible


def test_a_seed_changes_the_sky_alone_and_always_in_the_same_way():
    frames = [world_of(seed=seed).look("me").image for seed in (None, 0, 1, 2, 3, 4, 5)]
    assert len({frame[:100].tobytes() for frame in frames}) == len(frames)
    assert len({frame[102:].tobytes() for frame in frames}) == 1
    assert np.array_equal(world_of(seed=0).look("me").image, frames[1])
