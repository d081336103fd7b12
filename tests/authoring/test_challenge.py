"""The `challenge` suite: its shape, its rules in flight, and how `episodes check` knows them."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from helpers import FINISHED, dronecats, write

from dronecats_agent import DroneEnv, Finished, Go, InputError, fly, load_episodes, verify
from dronecats_agent.authoring.challenge import draw_pair
from dronecats_agent.authoring.check import check
from dronecats_agent.authoring.families import family_names, family_of
from dronecats_agent.authoring.site import Unfit
from dronecats_agent.authoring.write import fields_of
from dronecats_agent.flight.reflight import audit
from dronecats_agent.pilots.oracle import Oracle
from dronecats_agent.vehicles.embedded import EmbeddedSimulator

CHALLENGE = {episode.id: episode for episode in load_episodes("challenge")}
FAMILIES = ("referring", "exploring", "pursuit", "obstacles", "missions", "indoor", "commanding")
SMALL = {"camera": "160x90"}


def test_it_has_ten_pairs_of_each_family_whose_first_frames_are_the_same():
    assert Counter(each.task for each in CHALLENGE.values()) == dict.fromkeys(FAMILIES, 20)
    assert len({each.conditions.seed for each in CHALLENGE.values()}) == 70
    with DroneEnv(**SMALL) as env:
        for family in FAMILIES:
            a, b = (env.reset(CHALLENGE[f"{family}-04{half}"]) for half in "ab")
            assert a.instruction != b.instruction and a.rules == b.rules
            assert np.array_equal(a.views["Drone1"].image, b.views["Drone1"].image)


@pytest.mark.long
def test_the_oracle_wins_every_pair_and_the_logs_can_be_flown_again(tmp_path):
    score = fly("challenge", out=tmp_path, **SMALL)
    assert (score.pair_success_rate, len(score.pairs), score.warnings) == (1, 70, ())
    assert all(0.3 < flight.spl <= 1 for flight in score.flights)
    ids = [f"{family}-03a" for family in FAMILIES]
    assert [why for _, why in audit(tmp_path, ids)] == [None] * 7


def test_generate_gives_the_shipped_pairs_and_check_passes_them(tmp_path):
    args = ("--suite", "challenge", "--task", "obstacles", "--task", "Missions", "--count", 1)
    dronecats("episodes", "generate", *args, "--seed", 0, "--out", tmp_path / "fresh.json")
    fresh = load_episodes(tmp_path / "fresh.json")
    assert len(fresh) == 4 and all(episode == CHALLENGE[episode.id] for episode in fresh)
    assert "4 of 4" in dronecats("episodes", "check", tmp_path / "fresh.json").stdout
    # Together with the suite that it repeats, each file keeps its own pairs.
    both = load_episodes("challenge", tmp_path / "fresh.json")
    assert set(Counter(episode.pair for episode in both).values()) == {2}


def test_a_model_is_told_the_rules_and_one_wrong_declaration_ends_its_flight(endpoint, tmp_path):
    server, run = endpoint(lambda _: FINISHED), tmp_path / "run"
    args = ("challenge", "--only", "obstacles-01*,missions-01*", "--camera", "160x90")
    shown = dronecats("fly", *args, *server.args, "--out", run).stdout
    assert "Pairs in which both flights succeed: 0/2" in shown and len(server.requests) == 4
    assert "Floors on these episodes" in shown
    for sent in server.requests:
        assert "within 5 m" in sent.text and "There is no second try" in sent.text
        assert "0.5 m behind the camera" in sent.text
        assert "declare again" not in sent.system
        assert ("Touching anything" in sent.text) != ("Goals reached so far: 0" in sent.text)
    assert json.loads(dronecats("verify", run, "--json").stdout)["pair_success_rate"] == 0
    report = dronecats("report", run).stdout
    assert report.startswith("Pairs by task") and "stages done" in report


def test_declarations_sets_a_limit_for_any_suite(tmp_path):
    score = fly("quick", pilot="stop", declarations=3, out=tmp_path, **SMALL)
    # Four drones that declare together use up three declarations in one step.
    assert [flight.steps for flight in score.flights] == [3] * 8 + [1] * 2
    assert score.success_rate == 0 and score.floors == {}


def test_a_mission_counts_its_goals_in_order():
    mission = next(each for each in CHALLENGE.values() if len(each.stages) == 2)
    with DroneEnv(reward="shaped", **SMALL) as env:
        observation, oracle = env.reset(mission), Oracle(mission, env)
        while observation.rules.goals_done == 0:
            observation = env.step(oracle.decide(observation))
        assert env.reward == 0.5 and env.ground_truth().target == mission.stages[1].position
        assert "Now fly to goal 2" in observation.messages[-1]["content"][-1]["text"]
        env.step(Finished())  # it is still at the first goal
        result = env.verdict
    assert (result.status, result.goals_done, result.goals) == ("failure", 1, 3)
    assert not result.entered_radius and "success" not in result.by_rule.values()


def test_flying_straight_at_a_wall_ends_the_flight():
    with DroneEnv(**SMALL) as env:
        env.reset(CHALLENGE["obstacles-01a"])
        while not env.done:
            env.step(Go(point=(500, 500), depth_m=30))
    # The wall is 13 m ahead, and the drone flies 1.2 m a second.
    assert env.verdict.failure_mode == "collided" and 10 < env.verdict.duration_s < 12.5


def test_half_a_pair_is_flown_but_is_in_no_pair_score(tmp_path):
    fly("challenge", only="referring-01a", out=tmp_path, **SMALL)
    score = verify(tmp_path)
    assert (score.success_rate, score.pair_success_rate) == (1, None)
    assert "no partner" in score.warnings[0]


def edited(name, **changes):
    return fields_of(CHALLENGE[name]) | changes


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"weather": "rain"}, "differs in weather"),
        ({"props": []}, "differs in props"),
        ({"instruction": CHALLENGE["referring-01a"].instruction}, "two different instructions"),
        ({"task": "refering"}, "is none of"),
    ],
)
def test_a_wrong_pair_is_refused(changes, cause, tmp_path):
    path = write(tmp_path, edited("referring-01a"), edited("referring-01b", **changes))
    with pytest.raises(InputError, match=cause):
        fly(path, out=tmp_path / "run")


def without(name, asset):
    return edited(name, props=[p for p in edited(name)["props"] if p["asset"] != asset])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *(
            (edited(name + "a", instruction=CHALLENGE[name + "b"].instruction), "not a goal")
            for name in [f"referring-0{n}" for n in range(1, 6)] + ["indoor-01", "pursuit-02"]
        ),
        (edited("referring-01a", limits={}), "limits.declarations"),
        (edited("referring-01a", props=[]), "has 1 candidates"),
        (edited("referring-01a", limits={"declarations": 1, "radius_m": 9}), "count for both"),
        (edited("missions-01a", stages=[]), "at least one stage"),
        (without("exploring-01a", "wall"), "need not explore"),
        (without("obstacles-01a", "wall"), "nothing stands in the straight line"),
        (edited("obstacles-01a", limits={"declarations": 1}), "contact_fails"),
    ],
)
def test_check_knows_the_rules(fields, cause, tmp_path):
    (episode,) = load_episodes(write(tmp_path, fields))
    assert cause in " ".join(check(episode, EmbeddedSimulator()).problems)


def test_words_for_order_agree_with_the_picture():
    ordinals = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"]
    with DroneEnv(camera="640x360") as env:
        for episode in (each for each in CHALLENGE.values() if "as seen from" in each.instruction):
            lefts = []
            for prop in (episode.target.prop, *(p for p in episode.props if p.candidate)):
                alone = {"target": episode.target.of(prop), "props": (), "pair": None}
                env.reset(episode.model_copy(update=alone))
                lefts.append(env.ground_truth().box[0])
            ranked = sorted(lefts, reverse="from the right" in episode.instruction)
            assert f" {ordinals[ranked.index(lefts[0])]} " in episode.instruction


@pytest.mark.parametrize(
    "task", [name for name in family_names() if name not in ("pursuit", "indoor")]
)
def test_a_targets_rank_by_distance_is_uniform(task):
    rng, ranks = random.Random(3), Counter()
    while ranks.total() < 160:
        try:
            pair = draw_pair(family_of(task), task, "p", ranks.total() // 2, rng)
        except Unfit:
            continue
        for episode in pair:
            things = [g for g in episode.goals if g.must_be_seen]
            things += [prop for prop in episode.props if prop.candidate]
            distances_m = [math.dist(episode.starts[0].position, t.position) for t in things]
            ranks[sorted(distances_m).index(distances_m[0])] += 1
    # This is chi-squared with 7 degrees of freedom, at p = 0.001.
    assert sum((ranks[rank] - 20) ** 2 / 20 for rank in range(8)) < 24.32
