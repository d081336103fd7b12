"""The house is closed and can be flown through, and the park and the plaza are clear."""

import numpy as np
import pytest

from dronecats_agent import InputError
from dronecats_agent.core.episode import Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.world.footprints import footprints
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.physics.solids import solid_at, solid_in_way
from dronecats_agent.world.world import World, actor_of

HOUSE = load_map("house")
ROOMS = {name: area for name, area in HOUSE.rooms.items() if name != "hall"}


@pytest.fixture(scope="module")
def world():
    return World(HOUSE)


def door_of(room):
    """Return the middle of a room's doorway, on its inner side, and the sign of y into the room."""
    south, west, north, east = ROOMS[room]
    return (south + north) / 2, min(west, east, key=abs), float(np.sign(west))


@pytest.mark.parametrize("room", ROOMS)
def test_a_hull_can_fly_from_the_start_into_a_room(room):
    world, (x, y, inward) = World(HOUSE), door_of(room)
    start = HOUSE.start.hover.position
    corridor = np.linspace(start, (x, 0, -1.2), 70)
    # The drone may miss the doorway's middle by 0.8 m, and fly low or high.
    ways_in = [
        np.linspace((x + off_m, 0, z), (x + off_m, y + 2.3 * inward, z), 20)
        for off_m in (-0.8, 0, 0.8)
        for z in (-0.3, -1.2, -2.2)
    ]
    world.add_drone("me", Pose(start))
    for point in np.concatenate([corridor, *ways_in]):
        world.bodies["me"].position = tuple(point.tolist())
        assert world.overlap("me") is None, point


@pytest.mark.parametrize("room", ROOMS)
def test_the_doorway_and_the_floor_behind_it_are_free(world, room):
    x, y, inward = door_of(room)
    assert solid_at(world.scene, (x, y + inward, -1.25), (1.49, 2.0, 1.2)) is None
    ball = Prop(asset="Sphere", position=(x, y + 2 * inward, -0.25), scale=0.5)
    assert solid_in_way(world.scene, actor_of(ball), margin_m=0.65) is None
    assert "wall" in solid_at(world.scene, (x + 2.3, y, -1.2), (0.2, 0.2, 0.2))


@pytest.mark.parametrize("room", HOUSE.rooms)
def test_no_ray_leaves_the_house(world, room):
    x, y, inward = door_of(room) if room in ROOMS else (*HOUSE.start.position[:2], 0)
    for direction in np.random.default_rng(0).normal(size=(300, 3)):
        hit = world.cast((x, y + inward, -1.2), tuple(direction.tolist()))
        assert hit and hit.name != "Ground", direction


def test_starts_are_far_from_every_room():
    south, west, north, east = HOUSE.rooms["hall"]
    x, y, _ = HOUSE.start.position
    assert south <= x <= north and west <= y <= east
    assert len(ROOMS) == 8 and min(area[0] for area in ROOMS.values()) - north >= 8


def test_the_plan_shows_what_is_under_the_ceiling():
    shapes = footprints(HOUSE.props)
    assert all(len(shape.colour) == len("#rrggbb") for shape in shapes)
    raised = [shape for shape in shapes if shape.top_z < -0.1]
    assert max(np.ptp(shape.points, axis=0).min() for shape in raised) < 4


@pytest.mark.parametrize("name", ["park", "plaza"])
def test_an_outdoor_area_is_clear_above_its_paths(name):
    place = load_map(name)
    assert place.area == (-95, -95, 95, 95)
    assert solid_at(World(place).scene, (0, 0, -15.03), (95.0, 95.0, 15.0)) is None


def test_rooms_take_their_furniture_with_them():
    usual, moved = load_map("house"), load_map("house@27345618")
    assert moved.rooms["kitchen"] == usual.rooms["bathroom"] != moved.rooms["bathroom"]
    stove = next(prop for prop in moved.props if prop.asset == "stove")
    low_x, low_y, high_x, high_y = moved.rooms["kitchen"]
    assert low_x < stove.position[0] < high_x and low_y < stove.position[1] < high_y
    assert stove.yaw_deg == 90  # it stands at the outer wall, and still faces the corridor
    with pytest.raises(InputError, match="each of its digits once"):
        load_map("house@11345678")
