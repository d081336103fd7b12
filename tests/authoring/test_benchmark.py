"""The shipped suites against the paper's appendix A, and the tools that made them."""

import json
import math
import random
from collections import Counter

import jsonschema
import pytest
from helpers import ROOT, dronecats, episode, fleet, tracking, write

from dronecats_agent import Episode, fly, load_episodes
from dronecats_agent.authoring import fleet_layouts
from dronecats_agent.authoring.site import Site, Unfit
from dronecats_agent.core.episode import Prop
from dronecats_agent.flight.solvability import examine
from dronecats_agent.vehicles.embedded import EmbeddedSimulator
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.physics import solids
from dronecats_agent.world.world import World

BENCHMARK = load_episodes("benchmark")
SOLO = ("approaching", "tracking", "searching", "search-and-track")


def test_the_suites_have_the_papers_shape():
    cells = [(place, task) for place in ("residential", "campus") for task in SOLO]
    cells += [("residential", "commanding"), ("blocks", "commanding")]
    assert Counter((each.map, each.task) for each in BENCHMARK) == dict.fromkeys(cells, 10)
    assert load_episodes("quick") == [each for each in BENCHMARK if each.id.endswith("-01")]
    for each in BENCHMARK:
        for start in each.starts:
            low, high = (12, 32) if each.task == "commanding" else (14.9, 17.1)
            assert low <= math.dist(start.position[:2], each.target.position[:2]) <= high
        if each.target.motion:
            assert each.target.motion.speed_mps == {"residential": 0.3, "campus": 0.15}[each.map]


def test_portable_is_only_cubes_on_the_ground_known_to_be_clear():
    episodes = load_episodes("portable")
    assert set(Counter(each.task for each in episodes).values()) == {4} and len(episodes) == 20
    for each in episodes:
        assert {prop.asset for prop in each.spawned} == {"Cube"}
        way = [each.target.pose_at(t_s) for t_s in range(0, 301, 10)]
        for x, y, _ in (thing.position for thing in (*each.starts, *each.props, *way)):
            assert -65 <= x <= 30 and 265 <= y <= 335


def test_each_sum_is_the_targets_number():
    for each in load_episodes("sum"):
        terms = [int(prop.text) for prop in each.props if prop.colour == "red"]
        doors = [
            prop
            for prop in each.props
            if prop.text and prop.position[0] < 0 and prop.colour == "blue"
        ]
        numbers = [int(door.text) for door in sorted(doors, key=lambda door: door.position[1])]
        assert len(terms) == 3 and numbers == sorted(set(numbers)) and len(numbers) == 8
        (door,) = (door for door in doors if int(door.text) == sum(terms))
        assert door.position[1] == each.target.position[1]


@pytest.mark.parametrize("place", ["residential", "campus", "blocks"])
@pytest.mark.long
def test_the_benchmark_is_valid_and_the_oracle_solves_it(place):
    simulator = EmbeddedSimulator()
    for each in (each for each in BENCHMARK if each.map == place):
        problems, captures, _ = examine(each, simulator)
        assert problems == [], each.id
        if each.task in SOLO[:2]:
            left, top, right, bottom = captures[0].truth.box
            assert 0.004 <= (right - left) * (bottom - top) / 1e6 <= 0.12


@pytest.mark.long
def test_portable_and_our_own_maps_fly_over_rpc(fast_airsim, tmp_path):
    only = ["portable-tracking-01", "portable-commanding-01", "campus-searching-01"]
    sim = f"airsim://127.0.0.1:{fast_airsim}"
    assert (
        fly("portable", "quick", only=only, sim=sim, clock="step", out=tmp_path).success_rate == 1
    )


def test_the_colour_baseline_needs_no_truth_and_cannot_read(tmp_path):
    car = episode(
        target={"asset": "car", "position": [-15, 4, 0], "colour": "purple"}, task="searching"
    )
    car |= {"instruction": "Find the purple car."}
    lure = {"asset": "Sphere", "position": [12, -8, -1], "colour": "red", "scale": 2}
    path = write(tmp_path, car, episode(id="lured", props=[lure]))
    assert [f.status for f in fly(path, pilot="colour", out=tmp_path / "run").flights] == [
        "success",
        "failure",
    ]


def test_generate_repeats_for_a_seed_and_differs_for_another(tmp_path):
    args = ("episodes", "generate", "--task", "Tracking", "--map", "campus")
    dronecats(*args, "--seed", 0, "--out", tmp_path / "a.json")
    assert load_episodes(tmp_path / "a.json") == load_episodes("quick", only=["campus-tracking-01"])
    assert "exists" in dronecats(*args, "--seed", 1, "--out", tmp_path / "a.json", status=2).stderr
    (tmp_path / "b.json").write_text(dronecats(*args, "--seed", 77, "--count", 2).stdout)
    assert not set(load_episodes(tmp_path / "b.json")) & set(BENCHMARK)
    assert "2 of 2" in dronecats("episodes", "check", tmp_path / "b.json").stdout


@pytest.mark.slow
def test_a_candidates_place_does_not_give_the_answer_away(monkeypatch):
    # Whether each candidate shows is asked of all alike, and is the slow part.
    monkeypatch.setattr(Site, "showing", lambda *_: type("Seen", (), {"unhidden": 1}))
    site, rng, by_bearing, by_distance = Site("blocks"), random.Random(6), Counter(), Counter()
    while by_bearing.total() < 60:
        try:
            drawn = fleet_layouts.draw(site, "x", rng)
        except Unfit:
            continue
        (x, y, _), yaw = drawn.starts[0].position, math.radians(drawn.starts[0].yaw_deg)
        places = [complex(p.position[0] - x, p.position[1] - y) for p in drawn.spawned if p.text]
        sines = [
            (place / abs(place) / complex(math.cos(yaw), math.sin(yaw))).imag for place in places
        ]
        by_bearing[sorted(sines).index(sines[0])] += 1
        by_distance[sorted(places, key=abs).index(places[0])] += 1
    for counts in (by_bearing, by_distance):  # chi-squared, 3 degrees of freedom, p = 0.001
        assert sum((counts[rank] - 15) ** 2 / 15 for rank in range(4)) < 16.27


def cube(x, y, z=-1.5, **more):
    return {"asset": "Cube", "position": [x, y, z], **more}


def sign(y, text, **more):
    return {"asset": "sign", "position": [20, y, 0], "text": text, "text_ratio": 0.12, **more}


def bench(y):
    return {"asset": "bench", "position": [14, y, 0]}


def beside(y, colour):
    return {"asset": "bin", "position": [14, y + 2, 0], "colour": colour}


BESIDE = {"instruction": "Fly to the bench beside the red bin.", "target": bench(0)}
GATE = {"instruction": "Fly to the sign that says GATE 1.", "target": sign(0, "GATE 1")}
PEN = [
    cube(12 + x, y, -10, scale=[1 if x else 15, 15 if x else 1, 20])
    for x, y in ((7, 0), (-7, 0), (0, 7), (0, -7))
]


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        (episode(), None),
        (episode(starts=[{"position": [7.1, 0, 0]}]), "inside the radius"),
        (episode(props=[cube(0.6, 0, scale=[0.1, 3, 3])]), "starts inside Cube"),
        (episode(props=[{"asset": "house", "position": [0, 0, 0]}]), "starts inside house"),
        (episode(task="searching"), "must be hidden"),
        (tracking(starts=[{"position": [12, 12.1, 0], "yaw_deg": -90}]), "its radius at 24 s"),
        (episode(props=[cube(6, 0, scale=3)]), "must be visible"),
        (episode(props=[cube(12, 9, colour="red")]), "also fits the cube at (12, 9)"),
        (episode(props=[cube(12, 9, colour="blue")]), None),
        (episode(instruction="Fly to the blue cube."), "says blue"),
        (episode(**BESIDE, props=[beside(0, "red"), bench(9), beside(9, "blue")]), None),
        (episode(**BESIDE, props=[beside(0, "red"), bench(9), beside(9, "red")]), "also fits"),
        (fleet(**GATE, props=[sign(9, "GATE 12")]), None),
        (fleet(**GATE, props=[sign(9, "GATE 1")]), "also fits"),
        (fleet(**GATE | {"target": sign(0, "GATE 1", text_ratio=0.5)}), "readable from a start"),
        (fleet(**GATE | {"target": sign(0, "GATE 1", text_ratio=0.05)}), "too small"),
        (
            tracking(props=[cube(12, 9, scale=[4, 0.05, 4])]),
            "path runs through Cube (prop 1) at 28 s",
        ),
        (episode(props=[{"asset": "Yeti", "position": [3, 9, 0]}]), "unknown asset Yeti"),
        (episode(20, task="searching", props=PEN), "oracle cannot"),
    ],
)
def test_check(spec, problem):
    problems = examine(Episode(**spec), EmbeddedSimulator()).problems
    assert any(problem in line for line in problems) if problem else problems == [], problems


@pytest.mark.long
def test_check_against_a_live_airsim(fast_airsim, tmp_path):
    path = write(tmp_path, episode(), episode(id="seen", task="searching"))
    out = dronecats(
        "episodes", "check", path, "--sim", f"airsim://127.0.0.1:{fast_airsim}", status=1
    ).stdout
    assert "cube: ok" in out and "seen: the target of searching must be hidden" in out


def test_a_box_meets_a_cube_exactly_when_geometry_says():
    world, rng = World(load_map("open")), random.Random(8)
    world.add_prop("it", Prop(**cube(0, 0, -9, scale=[4, 2, 6])))
    for _ in range(500):
        offset, half = ([rng.uniform(*span) for _ in range(3)] for span in ((-4, 4), (0.05, 1.5)))
        meets = all(abs(o) < h + size for o, h, size in zip(offset, half, (2, 1, 3), strict=True))
        assert bool(solids.solid_at(world.scene, (*offset[:2], offset[2] - 9), half)) == meets


def test_the_published_schema_is_current_and_fits_the_suites():
    schema = json.loads((ROOT / "docs" / "episodes.schema.json").read_text())
    assert schema == json.loads(dronecats("episodes", "schema").stdout)
    for path in (ROOT / "episodes").glob("*.json"):
        jsonschema.validate(json.loads(path.read_text()) | {"$schema": "x"}, schema)
    jsonschema.validate({"version": 1, "episodes": [episode(props=[cube(1, 1, scale=2)])]}, schema)
    for wrong in (cube(1, 1, color="red"), cube(1, 1, colour="rde"), cube(1, 1, scale=-1)):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"version": 1, "episodes": [episode(props=[wrong])]}, schema)
