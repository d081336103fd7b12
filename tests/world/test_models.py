"""How the user's models are drawn, hide things, and stop a drone."""

import json

import numpy as np
import pytest
from own_models import (
    BLUE,
    GREEN,
    RED,
    SQUARE_UV,
    WHITE,
    as_glb,
    box,
    card_gltf,
    grid,
    ground,
    obj_text,
    png,
    quarters,
    saved,
    textured_card,
)
from pytest import approx

from dronecats_agent.core.camera import Camera
from dronecats_agent.core.episode import Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.world.footprints import footprints
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.physics.dynamics import Goal
from dronecats_agent.world.render.renderer import Renderer
from dronecats_agent.world.world import World

CAMERA = Camera(320, 320, 90.0)  # so 160 pixels for a slope of 1
EYE = Pose((0, 0, -2))
COLOURS = quarters(RED, GREEN, BLUE, WHITE)
LEAF, CLEAR = (*GREEN, 255), (*RED, 0)
LEFT_CLEAR = quarters(CLEAR, LEAF, CLEAR, LEAF)


def world_with(**props):
    world = World(load_map("open"), camera=Renderer(CAMERA))
    for name, fields in props.items():
        world.add_prop(name, Prop(**fields))
    world.add_drone("me", EYE)
    return world


def at(asset, x=8, y=0, z=0, **fields):
    return {"asset": asset, "position": (x, y, z)} | fields


def corner_colours(asset, **fields):
    """Which of blue, green and red are bright, in each quarter of a card 8 m ahead."""
    image = world_with(card=at(asset, **fields)).look("me", EYE).image
    return [
        tuple(255 * int(value > 70) for value in image[y, x])
        for y in (140, 180)
        for x in (140, 180)
    ]


def flown_into(world, velocity_mps, seconds=12):
    touched = {world.fly("me", Goal(velocity_mps), 0.05) for _ in range(seconds * 20)}
    return {touch.name for touch in touched if touch}, world.bodies["me"].position


def test_a_texture_is_upright_and_unmirrored_in_every_format(tmp_path):
    obj = textured_card(tmp_path, COLOURS, "Kd 0 0 0\nmap_Kd skin.png")
    gltf = saved(tmp_path / "card.gltf", json.dumps(card_gltf(COLOURS)))
    glb = saved(tmp_path / "card.glb", as_glb(card_gltf(COLOURS)))
    for asset in (obj, gltf, glb):
        assert corner_colours(asset) == [RED, GREEN, BLUE, WHITE]
    assert corner_colours(obj, yaw_deg=180) == [GREEN, RED, WHITE, BLUE]
    assert corner_colours(obj, colour="red") == [RED] * 4


def test_a_gltf_texture_follows_its_transform(tmp_path):
    # By the extension's matrix, a quarter turn takes (u, v) to (v, -u).
    transform = {"KHR_texture_transform": {"rotation": np.pi / 2}}
    material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": transform}}}
    name = saved(tmp_path / "a.gltf", json.dumps(card_gltf(COLOURS, material)))
    assert corner_colours(name) == [BLUE, RED, WHITE, GREEN]


def test_triangles_as_small_as_a_pixel_show_their_texture_and_leave_no_gap(tmp_path):
    points, faces = grid(60, lambda a, b: (0 * a, 2 * a, 2 * b - 2))
    uv = [((y + 2) / 4, -z / 4) for _, y, z in points.tolist()]
    coarse = textured_card(tmp_path, COLOURS)
    fine = saved(tmp_path / "fine.obj", obj_text(points, faces, "mtllib card.mtl\nusemtl skin", uv))
    for yaw_deg in (0, 180):
        a, b = (
            world_with(card=at(each, yaw_deg=yaw_deg)).look("me", EYE) for each in (coarse, fine)
        )
        assert np.array_equal(a.rows, b.rows)
        assert np.percentile(np.abs(a.image.astype(int) - b.image)[120:200, 120:200], 80) <= 2


def test_two_models_keep_their_own_textures(tmp_path):
    red, blue = (textured_card(tmp_path / str(c), quarters(c, c, c, c)) for c in (RED, BLUE))
    image = world_with(a=at(red, y=-3), b=at(blue, y=3)).look("me", EYE).image
    assert (image[160, 100].argmax(), image[160, 220].argmax()) == (2, 0)


@pytest.mark.parametrize("yaw_deg", [0, 180])
def test_a_wall_of_many_triangles_hides_the_next_actor_from_either_side(yaw_deg, tmp_path):
    wall = grid(190, lambda a, b: (0 * a, 3 * a, 3 * b - 3))  # 72,200 triangles
    asset = saved(tmp_path / "wall.obj", obj_text(*wall))
    world = world_with(wall=at(asset, yaw_deg=yaw_deg), target=at("Cube", 12, 0, -2))
    frame = world.look("me", EYE)
    assert frame.box_px(world.scene.row("target")) is None and not world.sees("me", "target")
    assert frame.box_px(world.scene.row("wall")) == (100, 80, 220, 200)
    assert (frame.rows[80:200, 100:220] == world.scene.row("wall")).all()
    world.add_prop("target", Prop(**at("Cube", 5, 0, -2)))
    assert world.sees("me", "target") and world.sees("me", "wall")


@pytest.fixture(params=["alpha", "map_d", "gltf"])
def leaves(request, tmp_path):
    """A card whose left half is clear, as seen from the south."""
    if request.param == "gltf":
        return saved(tmp_path / "a.glb", as_glb(card_gltf(LEFT_CLEAR, {"alphaMode": "MASK"})))
    if request.param == "map_d":
        return textured_card(tmp_path, quarters(0, 255, 0, 255), "map_d skin.png")
    return textured_card(tmp_path, LEFT_CLEAR)


@pytest.mark.parametrize(("y", "is_open"), [(-1, True), (1, False)])
def test_only_the_clear_part_of_a_card_lets_sight_and_a_drone_through(leaves, y, is_open):
    world = world_with(leaves=at(leaves), target=at("Cube", 16, 2 * y, -2))
    assert world.sees("me", "target") == is_open
    frame = world.look("me", EYE)
    assert (frame.box_px(world.scene.row("target")) is not None) == is_open
    assert frame.box_px(world.scene.row("leaves")) == (160, 120, 200, 200)
    assert world.cast(EYE.position, (8, y, 0), "me").name == ("target" if is_open else "leaves")
    world.bodies["me"].position = (5, y, -2)
    touched, (x, _, _) = flown_into(world, (1, 0, 0), 8)
    assert (touched, x > 10) == (set(), True) if is_open else x == approx(8 - 0.65, abs=0.01)


def test_alpha_is_ignored_in_an_opaque_gltf_material(tmp_path):
    asset = saved(tmp_path / "a.glb", as_glb(card_gltf(LEFT_CLEAR)))
    assert not world_with(card=at(asset), target=at("Cube", 16, -2, -2)).sees("me", "target")


def test_a_wire_fence_stops_a_drone(tmp_path):
    wires = np.zeros((256, 256), np.uint8)
    wires[::8], wires[:, ::8] = 255, 255  # 1.6 cm thick, and 12 cm apart
    world = world_with(fence=at(textured_card(tmp_path, png(wires), "map_d skin.png"), 3))
    touched, (x, _, _) = flown_into(world, (1.2, 0, 0))
    assert touched == {"fence"} and x < 2.5


def test_a_cut_out_casts_the_shadow_of_its_solid_part(tmp_path):
    def shaded_pixels(picture):
        asset = textured_card(tmp_path, picture)
        world, above = world_with(card=at(asset, 0)), Pose((0, 0, -12), 0, -90)
        world.scene.destroy("me")
        image = world.camera.render(world.scene.packed, above).image
        world.scene.destroy("card")
        bare = world.camera.render(world.scene.packed, above).image
        return np.count_nonzero(image[..., 1] < 0.8 * bare[..., 1])

    whole = shaded_pixels(quarters(LEAF, LEAF, LEAF, LEAF))
    assert whole > 300 and shaded_pixels(LEFT_CLEAR) == approx(whole / 2, rel=0.15)


def test_a_floor_at_the_level_of_the_ground_covers_it(tmp_path):
    floor = saved(tmp_path / "floor.obj", obj_text(*ground(lambda x, y: 0 * x, 30, 3)))
    world = world_with(floor=at(floor, 0, yaw_deg=17))
    assert (world.look("me", EYE).rows[190:] == world.scene.row("floor")).all()


def test_a_fast_climb_does_not_pass_through_a_thin_roof(tmp_path):
    roof = saved(tmp_path / "roof.obj", obj_text(*ground(lambda x, y: 0 * x, 3, 1)))
    for height_m in np.linspace(5, 5.4, 9).tolist():
        touched, (_, _, z) = flown_into(world_with(roof=at(roof, 0, 0, -height_m)), (0, 0, -8), 2)
        assert touched == {"roof"} and z == approx(0.25 - height_m, abs=1e-3)


def test_rays_and_the_hull_meet_a_slope_where_its_formula_says(tmp_path):
    def z_at(x, y):
        return 0.2 * x - 0.1 * y

    world = World(load_map(saved(tmp_path / "slope.obj", obj_text(*ground(z_at, 50, 100)))))
    world.add_drone("me", EYE)
    # The distance from an ellipsoid's centre to a plane that it touches, measured along z.
    touching_m = np.hypot(0.25, 0.65 * np.hypot(0.2, 0.1))
    for x, y in np.random.default_rng(3).uniform(-45, 45, (100, 2)).tolist():
        z = z_at(x, y)
        assert world.relief.ground_z(x, y) == approx(z)
        assert world.relief.covers((x, y, z + 0.3)) and not world.relief.covers((x, y, z - 0.3))
        for gap_m, touches in ((touching_m - 0.002, True), (touching_m + 0.002, False)):
            world.bodies["me"].position = (x, y, z - gap_m)
            assert bool(world.overlap("me")) == touches


def test_a_frame_does_not_depend_on_the_scenes_before_it(tmp_path):
    hills = saved(tmp_path / "hills.obj", obj_text(*ground(lambda x, y: np.sin(x) / 2 - 0.5)))
    first = world_with(hills=at(hills)).look("me", EYE).image
    world_with(a=at(saved(tmp_path / "a.obj", obj_text(*box()))), b=at("car"), c=at(hills)).look(
        "me"
    )
    assert np.array_equal(world_with(hills=at(hills)).look("me", EYE).image, first)


def test_a_terrain_is_drawn_from_above_in_its_own_colours(tmp_path):
    saved(tmp_path / "skin.png", COLOURS)
    saved(tmp_path / "a.mtl", "newmtl a\nmap_Kd skin.png")
    corners = [(0, 0, 0), (0, 100, 0), (100, 100, 0), (100, 0, 0)]  # so the picture's top is north
    text = obj_text(corners, [(0, 1, 2, 3)], "mtllib a.mtl\nusemtl a", SQUARE_UV)
    shapes = footprints(load_map(saved(tmp_path / "field.obj", text)).props)
    found = {}
    for shape in shapes[:4]:
        bgr = tuple(255 * (value > 128) for value in bytes.fromhex(shape.colour[1:])[::-1])
        found[bgr] = tuple(
            round((min(c) + max(c)) / 2 / 25) * 25 for c in zip(*shape.points, strict=True)
        )
    assert found == {RED: (75, 25), GREEN: (75, 75), BLUE: (25, 25), WHITE: (25, 75)}
