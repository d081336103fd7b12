"""The grid world, its tools and filters, against the rules played out car by car."""

import json
import random

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import REAL_MODEL, dronecats, records
from mock_endpoint import completion
from playwright.sync_api import expect

import dronecats_agent.geodesics.env  # noqa: F401 (registers it)
from dronecats_agent.geodesics import run as grid_run
from dronecats_agent.geodesics.choosing import offered
from dronecats_agent.geodesics.config import GridConfig
from dronecats_agent.geodesics.library import described, geodesic, load_library, make_library
from dronecats_agent.geodesics.model import chosen_in
from dronecats_agent.geodesics.run import build_library, run_grid
from dronecats_agent.geodesics.score import verify
from dronecats_agent.geodesics.world import CELLS, GOAL, Grid, bits, place_cars

PAPER = tuple(tool.moves for tool in load_library("paper").tools)
STEPS = {"W": (0, 0), "U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


def by_the_rules(agent, cars, moves):
    """Where the agent ends, and whether it was hit."""
    for move in moves:
        before = agent
        agent = tuple(min(max(a + d, 0), 24) for a, d in zip(agent, STEPS[move], strict=True))
        risen = [((row - 1) % 25, column) for row, column in cars]
        if agent in risen or (agent, before) in zip(cars, risen, strict=True):
            return agent, True
        if agent == GOAL:
            break
        cars = risen
    return agent, False


def test_gymnasium_accepts_it():
    check_env(gymnasium.make("DroneCATS/Grid-v1", render_mode="rgb_array").unwrapped)


def test_the_world_follows_the_rules_and_the_filters_never_pass_a_visible_car():
    rng = random.Random(12)
    for _ in range(600):
        agent = rng.choice(CELLS[:-1])
        cars = [cell for cell in rng.choices(CELLS, k=90) if cell != agent]
        grid, moves = Grid(cars, agent), "".join(rng.choices("WUDDLRR", k=5))
        sight = grid.sight()
        grid.play(moves)
        assert (grid.agent, grid.ending == "collision") == by_the_rules(agent, cars, moves)
        visible = [c for c in cars if abs(c[0] - agent[0]) <= 10 and abs(c[1] - agent[1]) <= 10]
        safe = [tool for tool in PAPER if not by_the_rules(agent, visible, tool)[1]]
        assert offered("paper", sight, sight, PAPER) == safe
        assert set(offered("memory", sight, sight, PAPER)) <= set(safe)


def test_geodesics_are_safe_and_shortest():
    rng, longer = random.Random(13), 0
    for _ in range(25):
        start = (rng.randrange(17, 24), rng.randrange(17, 24))
        cars = [cell for cell in rng.choices(CELLS, k=170) if cell != start]
        if (way := geodesic(start, bits(cars, 0))) is None:
            continue
        assert by_the_rules(start, cars, way) == (GOAL, False)
        longer += len(way) > 48 - sum(start)
        reachable = {start}
        for _ in way[1:]:
            tried = (by_the_rules(cell, cars, move) for cell in reachable for move in STEPS)
            reachable = {cell for cell, hit in tried if not hit}
            cars = [((row - 1) % 25, column) for row, column in cars]
            assert GOAL not in reachable
    assert longer


def test_the_shipped_library_is_that_of_seed_0():
    assert make_library(0, 5) == load_library("default")
    assert described("DWWWW").long.endswith(
        "(+1, +0), (+2, +0), (+3, +0), (+4, +0), (+5, +0), (+6, +0)."
    )


def success(policy, kind, episodes):
    options, won = GridConfig(policy=policy, filter=kind), 0
    for seed in range(50_000, 50_000 + episodes):
        cars = place_cars(random.Random(seed))
        grid = Grid(cars)
        for turn, _ in grid_run.turns(cars, PAPER, options, None, random.Random(-seed)):
            grid.play(turn.moves)
        won += grid.ending == "goal"
    return won / episodes


@pytest.mark.parametrize(
    ("policy", "kind", "episodes", "low", "high"),
    [
        ("random", "paper", 2000, 0.33, 0.39),  # the author: 36 of 100
        ("greedy", "paper", 2000, 0.65, 0.74),
        # the author: 75 of 100
        pytest.param("montecarlo", "paper", 60, 0.61, 0.89, marks=pytest.mark.long),
        ("greedy", "memory", 2000, 0.98, 1),
    ],
)
def test_baselines(policy, kind, episodes, low, high):
    assert low <= success(policy, kind, episodes) <= high


def test_a_model_is_asked_only_when_there_is_a_choice_and_only_about_safe_tools(endpoint, tmp_path):
    def last(request):
        return {
            "chosen_tool": request.body["response_format"]["json_schema"]["schema"]["properties"][
                "chosen_tool"
            ]["enum"][-1]
        }

    server = endpoint(last)
    run_grid(episodes=1, endpoint="vllm", out=tmp_path, **server.options)
    asked = [turn for turn in records(tmp_path, "seed-0", "turn") if len(turn["offered"]) > 1]
    for turn, request in zip(asked, server.requests, strict=True):
        listed = [line[2:7] for line in request.text.splitlines() if line.startswith("- ")]
        assert listed == turn["offered"] and turn["moves"] == listed[-1]
    wide, close = server.requests[0].images
    assert (
        wide.shape == (1025, 1025, 3) and wide[20, 20, 0] > 200 > 40 > wide[20, 20, 2]
    )  # the agent
    assert wide[-20, -20, 1] > 150 and abs(int(wide[600, 600, 0]) - 150) < 9 and close.size


def test_the_papers_conditions_are_flags(endpoint, tmp_path):
    unusable = completion("Hm.", reasoning="Where am I?")
    server = endpoint(lambda request: {"moves": ["Right", "d"]} if request.number else unusable)
    args = ("--raw", "--thinking", "--no-close-up", "--episodes", 1, "--endpoint", "vllm")
    dronecats("grid", *server.args, *args, "--out", tmp_path)
    assert [turn["moves"] for turn in records(tmp_path, "seed-0", "turn")[:2]] == ["WWWWW", "RDWWW"]
    assert (
        len(server.requests[0].jpegs) == 1
        and server.requests[0].body["chat_template_kwargs"]["enable_thinking"]
    )
    assert chosen_in('{"chosen_tool": "DDDDD"}', ["RRRRR"]) is None


def test_a_model_describes_each_tool_once(endpoint, tmp_path):
    server, file = endpoint(lambda request: f"Tool {request.number}."), tmp_path / "mine.json"
    dronecats("grid", "tools", "--k", 0, "--long", *server.args, "--out", file)
    assert [tool.long for tool in load_library(str(file)).tools] == [f"Tool {n}." for n in range(5)]
    player = endpoint(lambda _: "?")
    run_grid(tools=str(file), filter="none", episodes=1, out=tmp_path / "run", **player.options)
    assert "- RWWWW: Tool 4." in player.requests[0].text


def test_our_own_description_is_never_passed_off_as_the_models(endpoint, tmp_path):
    server, file = endpoint(lambda _: completion("", refusal="No.")), tmp_path / "mine.json"
    result = dronecats("grid", "tools", "--k", 0, *server.args, "--out", file, status=1)
    assert "did not describe" in result.stderr and not file.exists()


def test_verify_and_replay(page, tmp_path):
    assert "greedy baseline" in dronecats("grid", "--episodes", 3, "--out", tmp_path / "run").stdout
    score = json.loads(dronecats("verify", tmp_path / "run", "--json").stdout)
    assert (score["success_rate"], score["bounds"]) == (1, [1, 1])
    assert {"id", "task", "status", "failure_mode", "navigation_error_m"} <= set(
        score["flights"][0]
    )
    dronecats("replay", tmp_path / "run", "--html", tmp_path / "p.html")
    page.goto((tmp_path / "p.html").as_uri())
    page.get_by_label("Time").fill("12")
    third = records(tmp_path / "run", "seed-0", "turn")[2]["moves"]
    expect(page.locator("#turn")).to_contain_text(f": {third} (")
    run_grid(episodes=3, tools="paper", out=tmp_path / "other")
    assert "Paired difference" in dronecats("report", tmp_path / "run", tmp_path / "other").stdout
    log = tmp_path / "run" / "flights" / "seed-1" / "log.jsonl"
    lines = log.read_text().splitlines()
    log.write_text("\n".join(lines[:2] + lines[3:]))
    assert verify(tmp_path / "run").flights[1].status == "error"


@pytest.mark.skipif(not REAL_MODEL["base_url"], reason="needs a real model")
def test_a_real_model_describes_and_plays(tmp_path):
    assert len(build_library(0, 0, "short", **REAL_MODEL).tools) == 5
    run_grid(episodes=1, max_calls=3, out=tmp_path, **REAL_MODEL)
    (log,) = tmp_path.rglob("log.jsonl")
    assert log.read_text().count('"reply":') == 3
