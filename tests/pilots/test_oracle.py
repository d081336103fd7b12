"""The oracle flies round scenery and round its own fleet, since any contact stops a drone."""

import pytest
from helpers import episode, fleet, write

from dronecats_agent import fly


def assert_solved_without_contact(score):
    assert [(f.id, f.status, f.collisions) for f in score.flights] == [
        (f.id, "success", 0) for f in score.flights
    ]


@pytest.mark.long
def test_four_drones_that_head_for_one_place_never_touch(tmp_path):
    only = ["residential-commanding-09", "blocks-commanding-05", "blocks-sum-09"]
    assert_solved_without_contact(fly("benchmark", "sum", only=only, out=tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize("clock", ["step", "realtime"])
def test_every_shipped_suite_is_solved_without_a_contact(clock, tmp_path):
    assert_solved_without_contact(fly("benchmark", "sum", "portable", clock=clock, out=tmp_path))


def test_drones_that_block_each_other_at_a_gap_get_through_it(tmp_path):
    walls = [{"asset": "Cube", "position": [2, y, -3], "scale": [0.3, 40, 6]} for y in (-22, 22)]
    starts = [{"position": [0, y, 0]} for y in (-2.7, -0.9, 0.9, 2.7)]
    path = write(tmp_path, fleet(props=walls, starts=starts))
    assert_solved_without_contact(fly(path, out=tmp_path / "run"))


def test_a_drone_that_is_held_by_a_post_frees_itself(tmp_path):
    # The post is so near the start that the route takes the straight way to be open.
    post = {"asset": "Cube", "position": [0.34, 0.64, -1.5], "scale": [0.05, 0.05, 3]}
    (flight,) = fly(write(tmp_path, episode(props=[post])), out=tmp_path / "run").flights
    assert flight.status == "success" and flight.collisions > 0


def test_drones_under_a_commander_never_touch_either(tmp_path):
    only = ["residential-commanding-09", "blocks-commanding-05"]
    assert_solved_without_contact(fly("benchmark", only=only, crew="commander", out=tmp_path))
