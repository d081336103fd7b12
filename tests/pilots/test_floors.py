"""The two floors: each does without what it claims to, and still makes a real attempt."""

import math
import random
import runpy
from pathlib import Path

import pytest

from dronecats_agent import DroneEnv, fly, load_episodes
from dronecats_agent.authoring.family import Scene
from dronecats_agent.core.actions import Finished
from dronecats_agent.flight.baselines import BASELINES

FLOORS = ["blind", "salient"]
SMALL = {"blind": "64x36", "salient": "320x180"}


def first_of(suite, task):
    return next(episode for episode in load_episodes(suite) if episode.task == task)


def flown(name, episode, steps=math.inf, seed="0", **options):
    """The pilot's replies, and the log of its flight."""
    with DroneEnv(**{"camera": SMALL[name]} | options) as env:
        observation, replies = env.reset(episode), []
        pilot = BASELINES[name].make(episode, env, seed)
        while not env.done and len(replies) < steps:
            replies.append(pilot.decide(observation))
            observation = env.step(replies[-1])
        return replies, env.log


def declarations(log):
    return [
        (decision.t, move.capture.position)
        for decision in log.decisions
        for move in decision.drones.values()
        if isinstance(move.action, Finished)
    ]


@pytest.mark.parametrize("episode", [("quick", "searching"), ("challenge", "commanding")])
@pytest.mark.parametrize(
    ("name", "unused", "used"),
    [("blind", "image", "instruction"), ("salient", "instruction", "image")],
)
def test_a_floor_misses_one_input_and_not_the_other(name, unused, used, episode):
    episode = first_of(*episode)
    replies, _ = flown(name, episode, steps=12)
    assert flown(name, episode, steps=12, withhold=unused)[0] == replies
    assert flown(name, episode, steps=12, withhold=used)[0] != replies


@pytest.mark.parametrize("name", FLOORS)
def test_the_seed_changes_the_flight(name):
    episode = first_of("challenge", "referring")
    assert flown(name, episode, 5, seed="1")[0] != flown(name, episode, 5, seed="2")[0]


@pytest.mark.parametrize("name", FLOORS)
@pytest.mark.long
def test_a_floor_wins_most_of_quick(name, tmp_path):
    flights = fly("quick", pilot=name, camera=SMALL[name], out=tmp_path).flights
    assert [flight.status for flight in flights].count("success") >= 6


@pytest.mark.parametrize("task", ["commanding", "missions", "obstacles", "pursuit", "referring"])
def test_salient_spends_its_one_declaration_at_a_candidate(task):
    episode = first_of("challenge", task)
    (t_s, position), *_ = declarations(flown("salient", episode)[1])
    places = [prop.pose_at(t_s).position for prop in Scene.of(episode).candidates]
    assert min(math.dist(position, place) for place in places) <= episode.limits.radius_m


@pytest.mark.parametrize("name", FLOORS)
@pytest.mark.parametrize(
    "options", [{"camera": "32x32:20"}, {"camera": "64x200:150"}, {"history": 0}]
)
@pytest.mark.parametrize("episode", [("quick", "commanding"), ("challenge", "obstacles")])
def test_every_reply_is_usable_with_any_camera_and_no_history(name, options, episode):
    _, log = flown(name, first_of(*episode), steps=12, **options)
    actions = {move.action.action for each in log.decisions for move in each.drones.values()}
    assert actions
    assert "unusable" not in actions


@pytest.mark.parametrize("classifier", ["conditional_logit", "nearest_neighbours"])
def test_the_classifiers_find_a_planted_bias_and_not_the_order_of_the_file(classifier):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "shortcuts.py"))
    rng = random.Random(0)
    fair = [script["choice_of"](episode, rng) for episode in load_episodes("challenge")]
    biased = [script["with_planted_bias"](choice, 0.5, rng) for choice in fair]
    assert script["right_guesses"](fair, script[classifier]) < 0.22 * len(fair)
    assert script["right_guesses"](biased, script[classifier]) > 0.35 * len(fair)
