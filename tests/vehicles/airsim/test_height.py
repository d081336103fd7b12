"""SimpleFlight climbs on every step. Our flights must keep the height that the pilot asked for."""

import pytest
from airsim_client import client_for
from helpers import THINK, episode, go, records, rotate, script, serving, write
from pytest import approx

from dronecats_agent import fly
from dronecats_agent.core.controller import Setpoint
from dronecats_agent.core.episode import Episode
from dronecats_agent.lapf.run import run_lapf
from dronecats_agent.vehicles.embedded import EmbeddedSimulator


@pytest.fixture(scope="module")
def url():
    with serving("--speed", 8, "--drones", 1) as port:
        yield f"airsim://127.0.0.1:{port}"


@pytest.mark.parametrize(
    ("cap_s", "clock", "step_m", "within_m"),
    [
        (50, "step", 5, 0.5),  # a 5 m step climbs a third of a metre, so a short flight will do
        pytest.param(300, "step", 3, 0.3, marks=pytest.mark.slow),
        pytest.param(300, "realtime", 3, 0.3, marks=pytest.mark.slow),
    ],
)
@pytest.mark.long
def test_level_steps_keep_their_height(url, tmp_path, cap_s, clock, step_m, within_m):
    # Each step starts from rest, which is what makes the drone climb.
    pilot = script(*[go(), THINK, go(), rotate(90)] * 200)
    path = write(tmp_path, episode(limits={"time_cap_s": cap_s, "step_cap_m": step_m}))
    latency = {"latency_s": 2} if clock == "realtime" else {}
    assert fly(path, pilot=pilot, sim=url, clock=clock, out=tmp_path / "run", **latency).complete
    ticks = records(tmp_path / "run", kind="tick")
    errors_m = [abs(tick["drones"]["Drone1"]["position"][2] + 1.5) for tick in ticks]
    print(f"worst height error: {max(errors_m):.3f} m")
    assert ticks[-1]["t"] == cap_s and max(errors_m) < within_m


@pytest.mark.parametrize("steps", [3, pytest.param(110, marks=pytest.mark.slow)])
@pytest.mark.long
def test_a_lapf_route_keeps_its_height(url, tmp_path, steps):
    run_lapf(sim=url, routes=1, obstacles=False, constants={"steps": steps}, out=tmp_path)
    track = [point for step in records(tmp_path, "route-01", "step") for point in step["track"]]
    worst_m = max(abs(z + 20) for _, _, z in track)
    print(f"worst height error: {worst_m:.3f} m")
    assert track[-1][0] > min(steps * 19, 490) and worst_m < 1.5


@pytest.mark.parametrize(
    ("obstacle", "forward_mps", "down_mps", "stopped_z"),
    [
        # The hull is 0.25 m high and 0.65 m in radius.
        ({"position": [0, 0, -2], "scale": [3, 3, 4]}, 0, 1, -4.25),
        ({"position": [0, 0, -7], "scale": [3, 3, 2]}, 0, -1, -5.75),
        ({"position": [1.65, 0, -5], "scale": [1, 9, 10]}, 1, 0.5, -4.45),  # after 1.15 s
    ],
    ids=["roof", "ceiling", "wall"],
)
@pytest.mark.parametrize("kind", ["embedded", "airsim"])
@pytest.mark.long
def test_a_climb_or_descent_that_was_blocked_is_not_flown_later(
    url, kind, obstacle, forward_mps, down_mps, stopped_z
):
    sim = EmbeddedSimulator() if kind == "embedded" else client_for(url)
    starts = [{"position": [0, 0, 0], "height_m": 5}]
    sim.reset(Episode(**episode(starts=starts, props=[{"asset": "Cube"} | obstacle])))
    blocked = Setpoint(kind="move", duration_s=4, forward_mps=forward_mps, down_mps=down_mps)
    rest = Setpoint(kind="rest", duration_s=1)
    sim.command("Drone1", [blocked, rest, Setpoint(kind="move", duration_s=4, forward_mps=-1)])
    for tick in range(1, 29):
        sim.advance(tick / 2)
        sim.contact("Drone1")
        x, _, z = sim.pose("Drone1").position
    sim.close()
    assert x < -2.5
    assert z == approx(stopped_z, abs=0.25)
