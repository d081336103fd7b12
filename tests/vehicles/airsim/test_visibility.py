"""AirSim's detection is not visibility. A flight must get the same verdict on both simulators."""

import contextlib
import math
import random

import numpy as np
import pytest
from airsim_client import client_for
from helpers import FINISHED, episode, go, records, script, serving, write
from pytest import approx

from dronecats_agent import Fault, fly, load_episodes
from dronecats_agent.core.camera import PAPER_CAMERA
from dronecats_agent.core.episode import Episode, Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.servers.airsim.detection import Viewer, detect
from dronecats_agent.vehicles.airsim import images
from dronecats_agent.vehicles.airsim.rpc import Address, Connection
from dronecats_agent.vehicles.airsim.settings import Capture
from dronecats_agent.vehicles.airsim.visibility import Bounds, visible_box
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.world import World

# Each kind of target in `portable`, with the height of its origin above the ground.
KINDS = {
    "cube": ((1.6, 1.6, 1.6), 0.8),
    "pillar": ((0.8, 0.8, 3.6), 1.8),
    "bar": ((0.8, 3.8, 0.8), 0.4),
    "sign": ((0.15, 1.0, 0.4), 1.9),
}
UNIT_CUBE = ((-0.5,) * 3, (0.5,) * 3)


@pytest.fixture(scope="module")
def port():
    with serving("--speed", 8, "--drones", 1) as port:
        yield port


def url(port):
    return f"airsim://127.0.0.1:{port}"


def facing(kind, distance_m, name, **changes):
    """A drone that faces a target from the south, level with it or at the 1 m floor.

    The distance is to the target's origin. Where the hull would not fit, it is 10 cm clear.
    """
    scale, height_m = KINDS[kind]
    drone_height_m = max(height_m, 1.0)
    level_m = math.sqrt(distance_m**2 - (drone_height_m - height_m) ** 2)
    start = {"position": [-max(level_m, scale[0] / 2 + 0.75), 0, 0], "height_m": drone_height_m}
    target = {"asset": "Cube", "position": [0, 0, -height_m], "scale": scale, "colour": "red"}
    return episode(0.5, id=f"{kind}-{name}", starts=[start], target=target) | changes


def verdicts(path, pilot, **options):
    score = fly(path, pilot=pilot, clock="step", **options)
    return {flight.id: flight.error or flight.status for flight in score.flights}


def test_these_are_the_kinds_of_target_in_portable():
    sizes = {tuple(sorted(each.target.scale)) for each in load_episodes("portable")}
    assert sizes == {tuple(sorted(scale)) for scale, _ in KINDS.values()}


@pytest.mark.long
def test_a_declaration_gets_the_same_verdict_on_both_simulators(port, tmp_path):
    wall = {"asset": "Cube", "position": [-1.5, 0, -3], "scale": [0.2, 12, 6]}
    near = [facing(kind, m, m) for kind in KINDS for m in (1, 2, 3, 4.5)]
    hidden = [facing(kind, 3, "hidden", props=[wall]) for kind in KINDS]
    path = write(tmp_path, *near, *hidden)
    embedded = verdicts(path, script(FINISHED), out=tmp_path / "embedded")
    served = verdicts(path, script(FINISHED), sim=url(port), out=tmp_path / "served")
    expected = {each["id"]: "success" for each in near} | {each["id"]: "failure" for each in hidden}
    assert served == embedded == expected


@pytest.mark.slow
@pytest.mark.parametrize("distance_m", [1, 2, 3, 4.5])
def test_so_does_one_after_a_flight_to_each_still_target_of_portable(port, tmp_path, distance_m):
    """The targets keep their own yaw and height. At 1 m the drone has flown into most of them."""
    flights = []
    for each in (each for each in load_episodes("portable") if not each.target.motion):
        x, y, z = each.target.position
        start = {"position": [x - 6 - distance_m, y, 1.02], "height_m": max(1.02 - z, 1.0)}
        target = each.target.model_dump(exclude_none=True)
        flights.append(episode(10, id=each.id, map="blocks", starts=[start], target=target))

    def pilot(observation):
        # Two steps of 3 m, a hover while the drone stops, and then it declares.
        done = len(observation.views["Drone1"].history)
        return script(go() if done < 2 else go(depth_m=1) if done == 2 else FINISHED)(observation)

    path = write(tmp_path, *flights)
    embedded = verdicts(path, pilot, out=tmp_path / "embedded")
    print(embedded)
    assert verdicts(path, pilot, sim=url(port), out=tmp_path / "served") == embedded


def test_serve_misses_a_target_that_fills_the_frame_and_we_do_not(port):
    sim = client_for(url(port))
    with contextlib.closing(sim):
        sim.reset(Episode(**facing("pillar", 2, "near")))
        sim.observe(["Drone1"])
        seen = sim.ground_truth("Drone1")
        rpc = Connection(Address("127.0.0.1", port), 20)
        assert rpc.call("simGetDetections", "0", 0, "Drone1", False) == []
    # Its face is 0.8 m wide and 1.1 m from the camera.
    assert seen.box == approx((500 - 500 * 0.4 / 1.1, 0, 500 + 500 * 0.4 / 1.1, 1000), abs=25)


def test_serve_detects_a_target_whose_bare_part_is_off_the_screen_and_we_do_not(port):
    # The wall covers the frame as far as its right edge, and the bar reaches beyond that.
    bar = {"asset": "Cube", "position": [4, 4, -1.5], "scale": [0.5, 6, 0.5]}
    wall = {"asset": "Cube", "position": [2, -1, -2], "scale": [0.1, 5.4, 4]}
    sim = client_for(url(port))
    with contextlib.closing(sim):
        sim.reset(Episode(**episode(target=bar, props=[wall])))
        assert sim.sees_target(["Drone1"]) == [False]
        rpc = Connection(Address("127.0.0.1", port), 20)
        assert len(rpc.call("simGetDetections", "0", 0, "Drone1", False)) == 1


def test_it_agrees_with_the_pixels_from_anywhere_near_a_target():
    rng, views, wrong_detections = random.Random(7), 0, 0
    for _ in range(120):
        scale, height_m = rng.choice(list(KINDS.values()))
        lift_m = rng.choice([0, 0, 2])
        target = Prop(
            asset="Cube",
            position=(0, 0, -height_m - lift_m),
            scale=scale,
            yaw_deg=rng.uniform(0, 360),
        )
        wall = Prop(
            asset="Cube",
            position=(rng.uniform(-2.5, -1), rng.uniform(-3, 3), -2),
            scale=(0.2, 3, 4),
            yaw_deg=rng.uniform(-40, 40),
        )
        position = (rng.uniform(-5, -1), rng.uniform(-2, 2), rng.uniform(-3, -1))
        drone = Pose(position, rng.uniform(-80, 80), rng.uniform(-6, 6), rng.uniform(-6, 6))
        world = World(load_map("open"))
        world.add_prop("target", target)
        world.add_prop("wall", wall)
        world.add_drone("me", drone)
        frame, lens = world.look("me"), PAPER_CAMERA.pose(drone)
        shown = frame.rows == world.scene.row("target")
        # A depth image has one pixel for each 5x5 of the frame, so it can miss a sliver.
        if world.overlap("me") or (shown.any() and shown[2::5, 2::5].sum() < 10):
            continue
        found = detect(
            world, "target", Viewer("me", lens, Capture(Width=1280, Height=720), (0, 0, 0)), rng
        )
        depth_m = (1 / np.maximum(frame.nearness[2::5, 2::5], 1e-4)).astype(np.float16)
        box = visible_box(
            PAPER_CAMERA,
            lens,
            Bounds.of(target.pose, UNIT_CUBE, target.scale),
            [Bounds.of(wall.pose, UNIT_CUBE, wall.scale)],
            lambda found=found: found and images.box(found, PAPER_CAMERA),
            lambda depth_m=depth_m: depth_m.astype(float),
        )
        assert (box is not None) == shown.any(), (target, wall, drone)
        if box and not found:
            pixels = frame.box_px(world.scene.row("target"))
            assert box == approx(PAPER_CAMERA.box_from_pixels(pixels), abs=60)
        views += 1
        wrong_detections += (found is not None) != shown.any()
    assert views > 80 and wrong_detections > 5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"target": {"asset": "BP_FlyingPawn", "position": [12, 0, -1.5]}}, "Blueprint"),
        ({"props": [{"asset": "bp_flyingpawn", "position": [6, 0, -1.5]}]}, "Blueprint"),
    ],
    ids=["blueprint target", "blueprint prop"],
)
def test_what_cannot_be_seen_is_an_error_and_not_the_pilots_failure(port, tmp_path, changes, cause):
    score = fly(write(tmp_path, episode(5, **changes)), sim=url(port), out=tmp_path / "run")
    assert score.flights[0].status == "error" and cause in score.flights[0].error
    rpc = Connection(Address("127.0.0.1", port), 20)
    assert rpc.call("simListSceneObjects", "dronecats_.*") == []


def test_the_simulator_itself_finds_that_a_target_is_buried(port):
    """`fly` refuses this episode earlier, but it cannot know the ground of every Unreal map."""
    buried = episode(5, target={"asset": "Cube", "position": [12, 0, 30]})
    with contextlib.closing(client_for(url(port))) as sim, pytest.raises(Fault, match="buried"):
        sim.reset(Episode(**buried))
    rpc = Connection(Address("127.0.0.1", port), 20)
    assert rpc.call("simListSceneObjects", "dronecats_.*") == []


def test_a_maps_own_actor_is_seen_from_near_though_never_from_afar(port, tmp_path):
    rpc = Connection(Address("127.0.0.1", port), 20)
    size = {"x_val": 1, "y_val": 8, "z_val": 8}
    name = rpc.call(
        "simSpawnObject", "Hall", "Cube", {"position": {"x_val": 2}}, size, False, False
    )
    path = write(tmp_path, episode(0.5, target={"actor": name, "position": [2, 0, 0]}))
    served = verdicts(path, script(FINISHED), sim=url(port), out=tmp_path / "run")
    assert rpc.call("simDestroyObject", name) and served == {"cube": "success"}


def test_the_targets_extent_does_not_depend_on_the_drones_scale(port, tmp_path):
    target = episode()["target"] | {"scale": [1, 2, 3], "yaw_deg": 90}
    path = write(tmp_path, episode(0.5, target=target, drone_scale=0.5))
    fly(path, sim=url(port), out=tmp_path / "run")
    seen = records(tmp_path / "run", kind="decision")[0]["drones"]["Drone1"]["capture"]
    assert np.ravel(seen["extent"]) == approx((-1, -0.5, -1.5, 1, 0.5, 1.5), abs=0.01)
