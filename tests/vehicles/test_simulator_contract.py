"""What the loop relies on, asked of both simulators."""

import math
import time

import pytest
from helpers import episode, fleet, tracking
from pytest import approx

from dronecats_agent.core.controller import Setpoint
from dronecats_agent.core.episode import Episode
from dronecats_agent.vehicles.config import SimulatorConfig
from dronecats_agent.vehicles.connect import make_vehicle
from dronecats_agent.vehicles.embedded import EmbeddedSimulator

DRONES = ("Drone1", "Drone2", "Drone3", "Drone4")
MOVE = Setpoint(kind="move", duration_s=2.5, forward_mps=1.2)
TURN = (
    Setpoint(kind="turn", duration_s=1.5, yaw_rate_dps=60),
    Setpoint(kind="rest", duration_s=0.75),
)


@pytest.fixture(params=["embedded", "airsim"])
def sim(request):
    simulator = EmbeddedSimulator()
    if request.param == "airsim":
        port = request.getfixturevalue("fast_airsim")
        simulator = make_vehicle(SimulatorConfig(sim=[f"airsim://127.0.0.1:{port}"]))
    yield simulator
    simulator.close()


def placed_m(sim):
    """A busy server lets a drone sink a little first; docs/airsim.md promises 0.2 m."""
    return 0.05 if isinstance(sim, EmbeddedSimulator) else 0.2


def truth_of_a_new_frame(sim):
    sim.observe(["Drone1"])
    return sim.ground_truth("Drone1")


def test_each_drone_starts_at_its_own_place_in_the_world(sim):
    sim.reset(Episode(**fleet()))
    for drone, y in zip(DRONES, (-6, -2, 2, 6), strict=True):
        assert sim.pose(drone).position == approx((0, y, -1.5), abs=placed_m(sim))
        assert sim.contact(drone) is None
    assert sim.target_position() == approx((12, 0, -1.5))


def test_four_drones_fly_their_setpoints_at_once_and_then_stay(sim):
    sim.reset(Episode(**fleet()))
    climb = MOVE.model_copy(update={"forward_mps": 0.0, "down_mps": -0.4})
    for drone, setpoints in {"Drone1": [MOVE], "Drone2": [climb], "Drone4": [*TURN, MOVE]}.items():
        sim.command(drone, setpoints)
    sim.advance(10)
    expected = [(3, -6, -1.5), (0, -2, -2.5), (0, 2, -1.5), (0, 9, -1.5)]
    for drone, position in zip(DRONES, expected, strict=True):
        assert sim.pose(drone).position == approx(position, abs=0.6)
    assert sim.pose("Drone4").yaw_deg == approx(90, abs=8)


def test_a_new_command_replaces_the_old(sim):
    sim.reset(Episode(**episode()))
    sim.command("Drone1", [MOVE, MOVE])
    sim.advance(1)
    sim.command("Drone1", [])
    sim.advance(6)
    assert sim.pose("Drone1").position[0] == approx(1.2, abs=0.3)


def test_a_frame_is_of_one_instant_and_stops_the_world(sim):
    sim.reset(Episode(**tracking()))
    sim.advance(5)
    ((image, _),) = sim.observe(["Drone1"])
    seen = sim.ground_truth("Drone1")
    assert seen.target == approx((12, 1.5, -1.5), abs=0.1)
    left, top, right, bottom = seen.box
    assert (left + right) / 2 == approx(500 + 500 * 1.5 / 11.5, abs=8)
    blue, green, red = image[int((top + bottom) * 0.36), int((left + right) * 0.64)]
    assert image.shape == (720, 1280, 3) and red > 2 * int(max(blue, green))
    assert (*seen.extent[0], *seen.extent[1]) == approx((-0.5,) * 3 + (0.5,) * 3, abs=0.01)
    time.sleep(0.3)
    assert truth_of_a_new_frame(sim) == seen


def test_a_wall_hides_and_blocks_and_is_gone_from_the_next_flight(sim):
    twin = {"asset": "Cube", "position": [1.5, 1, -1], "scale": 0.2, "colour": "red"}
    wall = {"asset": "Cube", "position": [2, 0, -2], "scale": [0.2, 9, 4]}
    sim.reset(Episode(**episode(props=[wall, twin])))
    assert not truth_of_a_new_frame(sim).visible
    sim.command("Drone1", [MOVE])
    sim.advance(3)
    assert sim.contact("Drone1") and sim.pose("Drone1").position[0] < 1.4
    sim.reset(Episode(**episode()))
    seen = truth_of_a_new_frame(sim)
    assert seen.visible and math.dist(seen.position, (0, 0, -1.5)) < placed_m(sim)


def test_an_unknown_asset_is_refused_by_name(sim):
    episodes = [
        Episode(**episode()),
        Episode(**fleet(props=[{"asset": "Yeti", "position": [0] * 3}])),
    ]
    refused = sim.unsupported_reasons(episodes)
    assert list(refused) == ["fleet"] and "Yeti" in refused["fleet"]
