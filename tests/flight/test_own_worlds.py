"""Runs with the user's own maps and models: flying, resuming, auditing and generating."""

import json
import shutil
from unittest import mock

import numpy as np
import pytest
from helpers import dronecats, episode, flights_of, plan_of, records, write
from own_models import RED, box, ground, obj_text, png, saved, textured_card
from pytest import approx

from dronecats_agent import InputError, fly, load_episodes
from dronecats_agent.authoring.write import as_text
from dronecats_agent.flight.vehicles import RunVehicles
from dronecats_agent.runs.processes import ProcessPool
from dronecats_agent.runs.progress import Watcher
from dronecats_agent.world.maps import load_map

SMALL = {"camera": "320x180"}
SCREEN_FROM_ABOVE = "#f80808"  # red, to the nearest of 16 levels


def hills(x, y):
    return 1.5 * np.sin(x / 12) * np.cos(y / 15) + 0.05 * x


def crate(asset="Models/Crate.obj", **fields):
    target = {"asset": asset, "position": [14, 0, 0]} | fields
    return episode(instruction="Fly to the crate.", target=target)


@pytest.fixture
def farm(tmp_path):
    """A folder with a model, a textured card, and a map that uses the card."""
    folder = tmp_path / "My farm"
    saved(folder / "Models" / "Crate.obj", obj_text(*box()))
    textured_card(folder / "maps" / "parts", png([[RED]]))
    props = [
        {"name": "Screen", "asset": "parts/card.obj", "position": [7, 0, 0]},
        {"name": "oak", "asset": "tree", "position": [20, 12, 0]},
    ]
    saved(folder / "maps" / "Yard.json", json.dumps({"version": 1, "props": props}))
    return folder


@pytest.mark.long
def test_a_run_stands_on_its_own_once_the_files_are_gone(farm, tmp_path):
    run = tmp_path / "run"
    file = write(farm, crate() | {"map": "maps/Yard.json"})
    (flight,) = fly(file, out=run, **SMALL).flights
    steps = [step["drones"]["Drone1"]["capture"] for step in records(run, kind="decision")]
    assert flight.status == "success" and not steps[0]["visible"]  # it flew round the screen
    assert plan_of(run)["flights"][0]["map"] == "yard.json"
    assert not any(b"My farm" in path.read_bytes() for path in run.rglob("*.json*"))
    shutil.rmtree(farm)
    dronecats("replay", run, "--check", own_process=True)
    pages = [tmp_path / "with.html", tmp_path / "without.html"]
    dronecats("replay", run, "--html", pages[0], own_process=True)
    shutil.rmtree(run / "files")
    dronecats("replay", run, "--html", pages[1], own_process=True)
    assert [SCREEN_FROM_ABOVE in page.read_text() for page in pages] == [True, False]
    assert "1/1" in dronecats("verify", run).stdout
    assert (
        "no copy of yard.json"
        in dronecats("replay", run, "--check", status=1, own_process=True).stdout
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Models/Crate.obj", obj_text(*box(high=(0.5, 0.6, 0)))),
        ("maps/parts/skin.png", png([[RED, RED]])),
        ("maps/Yard.json", '{"version": 1}'),
    ],
    ids=["model", "texture", "map"],
)
def test_a_run_resumes_after_a_move_but_not_after_a_change(name, content, farm, tmp_path):
    options = SMALL | {"out": tmp_path / "run", "pilot": "stop"}
    fly(write(farm, crate() | {"map": "maps/Yard.json", "limits": {"time_cap_s": 1}}), **options)
    moved = farm.rename(tmp_path / "moved")
    assert fly(moved / "episodes.json", **options).flights[0].status == "failure"
    saved(moved / name, content)
    with pytest.raises(InputError, match="differs in: map and model files"):
        fly(moved / "episodes.json", **options)


def test_another_process_flies_the_files_as_they_were_when_the_run_began(farm, tmp_path):
    file = write(farm, crate() | {"map": "maps/Yard.json"})
    fly(file, out=tmp_path / "here", **SMALL)

    class Remover(Watcher):
        def begin(self, *_):
            shutil.rmtree(farm)

    class OnlyAChild(ProcessPool):
        def __init__(self, vehicles):
            super().__init__([], vehicles.make, children=1)

    with mock.patch.object(RunVehicles, "pool", lambda vehicles: OnlyAChild(vehicles)):
        fly(file, out=tmp_path / "child", watcher=Remover(), **SMALL)
    assert not farm.exists() and flights_of(tmp_path / "child") == flights_of(tmp_path / "here")


def test_paths_are_relative_to_the_file_when_read_and_when_written(farm, tmp_path):
    (loaded,) = load_episodes(
        write(farm, crate(r"Models\Crate.obj@centred") | {"map": " maps/Yard.json"})
    )
    (written,) = json.loads(as_text([loaded], folder=tmp_path))["episodes"]
    assert written["map"] == "My farm/maps/Yard.json"
    assert written["target"]["asset"] == "My farm/Models/Crate.obj@centred"


def test_a_model_of_the_map_can_be_the_target(farm, tmp_path):
    target = {"actor": "SCREEN", "position": [7, 0, 0]}
    file = write(
        farm, episode(map="MAPS/yard.JSON", target=target, starts=[{"position": [-8, 0, 0]}])
    )
    assert fly(file, out=tmp_path / "run", **SMALL).success_rate == 1


def test_the_oracle_flies_over_a_scene_with_kilometres_of_ground_in_two_triangles(tmp_path):
    saved(tmp_path / "plain.obj", obj_text(*ground(lambda x, y: -0.1 * x, 8000, 1)))
    target = {"asset": "Cube", "position": [25, 0, -3], "colour": "red"}
    file = write(tmp_path, episode(map="plain.obj", target=target))
    assert fly(file, out=tmp_path / "run", **SMALL).success_rate == 1
    assert not any(
        "contact" in t["drones"]["Drone1"] for t in records(tmp_path / "run", kind="tick")
    )


def cube_at(x, z):
    return {"target": {"asset": "Cube", "position": [x, 0, z]}, "map": "slope.obj"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (crate("far.obj"), "origin of far.obj, which is 30.0 m from the model"),
        (crate("stray.obj"), "origin of stray.obj, which is 15.0 m from the model"),
        (crate("cm.obj"), 'cm.obj is 450 m long, 180 m wide and 140 m high.*"scale": 0.01'),
        (crate("gone.obj"), "gone.obj: there is no such file"),
        (crate("far.obj@y-up"), "@y-up is no option"),
        (crate("crate.fbx"), r"unknown asset crate.fbx.*\.obj, \.gltf, \.glb"),
        (cube_at(-20, -1), r"the target is under the terrain.*is at z = -6.00"),
        (cube_at(-20, -7) | {"starts": [{"position": [-10, 0, 0]}]}, "start of Drone1 is under"),
        (cube_at(20, 5.5), "cannot come within the radius. Give the start z = 5.5"),
    ],
)
def test_an_episode_whose_score_would_mean_nothing_is_refused(changes, cause, tmp_path):
    saved(tmp_path / "far.obj", obj_text(*box((30, 0, -1), (31, 1, 0))))
    ends = [(15, 0, 0), (16, 0, 0), (15, 0, -1), (-15, 0, 0), (-16, 0, 0), (-15, 0, -1)]
    saved(tmp_path / "stray.obj", obj_text(ends, [(0, 1, 2), (3, 4, 5)]))
    saved(tmp_path / "cm.obj", obj_text(*box((-225, -90, -140), (225, 90, 0))))
    saved(tmp_path / "slope.obj", obj_text(*ground(lambda x, y: 0.3 * x, cells=4)))
    with pytest.raises(InputError, match=cause):
        fly(write(tmp_path, episode(**changes)), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "changes",
    [
        crate("far.obj@centred"),
        crate("far.obj", position=[-16, 0, 0]) | {"anchors": [[14, 0.5, -0.5]]},
        cube_at(20, 5.5) | {"starts": [{"position": [0, 0, 5.5], "height_m": 7}]},
    ],
)
def test_the_cure_that_a_refusal_names_works(changes, tmp_path):
    saved(tmp_path / "far.obj", obj_text(*box((30, 0, -1), (31, 1, 0))))
    saved(tmp_path / "slope.obj", obj_text(*ground(lambda x, y: 0.3 * x, cells=4)))
    file = write(tmp_path, episode(**changes))
    assert fly(file, out=tmp_path / "run", **SMALL).success_rate == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"ground": "lava"}, "ground: 'lava' is none of"),
        ({"prop": []}, "prop: unknown key"),
        ({"version": 2}, "newer than this release"),
        ({"area": [5, 5, 0, 0]}, "area: give the least x"),
        ({"terrain": {"asset": "tree"}}, "terrain: tree is no .obj"),
        ({"props": [{"name": "a", "asset": "yeti"}]}, "a: yeti is no .obj"),
        ({"props": [{"name": "a", "asset": "map.json"}]}, "a: map.json is no .obj"),
        ({"props": [{"name": "Target", "asset": "car"}]}, "kept for an episode's objects"),
        ({"props": [{"name": n, "asset": "car"} for n in "aA"]}, "a is given to 2 props"),
    ],
)
def test_a_wrong_map_is_named_with_its_fault(fields, cause, tmp_path):
    props = [prop | {"position": [0, 0, 0]} for prop in fields.get("props", ())]
    name = saved(tmp_path / "map.json", json.dumps({"version": 1} | fields | {"props": props}))
    with pytest.raises(InputError, match=f"map.json: .*{cause}"):
        load_map(name)


def test_airsim_refuses_files(farm, fast_airsim, tmp_path):
    file = write(farm, crate(), episode(id="yard", map="maps/Yard.json"))
    with pytest.raises(InputError, match=r"uses Crate.obj, and only the embedded(.|\n)*uses Yard"):
        fly(file, sim=f"airsim://127.0.0.1:{fast_airsim}", out=tmp_path / "run")


def test_a_free_flight_begins_on_the_terrain(tmp_path):
    saved(tmp_path / "Hill.obj", obj_text(*ground(lambda x, y: 0.1 * x - 3, cells=2)))
    options = ("--map", "Hill.obj", "--pilot", "stop", "--out", "run")
    assert "down -4.5 m" in dronecats("fly", "--say", "Stop.", *options, cwd=tmp_path).stdout
    assert len(list(tmp_path.glob("run/files/*.zip"))) == 1


def test_generated_episodes_stand_on_the_terrain_and_are_solved(tmp_path):
    saved(tmp_path / "Hills.obj", obj_text(*ground(hills, cells=120)))
    tasks = ("--task", "approaching", "--task", "tracking")
    options = ("--seed", 1, "--map", "Hills.obj", *tasks, "--out", "made/a.json")
    dronecats("episodes", "generate", *options, cwd=tmp_path)
    file = tmp_path / "made" / "a.json"
    assert {each["map"] for each in json.loads(file.read_text())["episodes"]} == {"../Hills.obj"}
    still, moving = load_episodes(file)
    assert (still.id, moving.id) == ("hills-approaching-01", "hills-tracking-01")
    x, y, z = still.target.position
    assert z == approx(hills(x, y), abs=0.02)
    for each in (still, moving):
        x, y, z = each.starts[0].hover.position
        assert z == approx(hills(x, y) - 1.5, abs=0.02)
    assert fly(file, out=tmp_path / "run", **SMALL).success_rate == 1
