"""The teacher's answers must follow from the frame and the history."""

import json

from helpers import episode, fleet, records, write
from pytest import approx

from dronecats_agent import fly


def replies(tmp_path, *episodes, **options):
    run = tmp_path / "run"
    score = fly(write(tmp_path, *episodes), pilot="teacher", camera="640x360", out=run, **options)
    return score, [
        [json.loads(step["reply"]) for step in records(run, each["id"], "decision")]
        for each in episodes
    ]


def cube(north_m, east_m, **more):
    return {"asset": "Cube", "position": [north_m, east_m, -1.5], "colour": "red"} | more


def test_it_points_at_the_target_with_its_depth_and_declares_once(tmp_path):
    score, (actions,) = replies(tmp_path, episode(cap_s=30, target=cube(12.5, 6)), full=True)
    # The camera is 0.5 m ahead, and at 90 degrees the frame's half width is the depth.
    assert actions[0]["point"] == approx([750, 493], abs=4) and actions[0]["depth_m"] == 12
    assert (score.success_rate, score.flights[0].declarations) == (1, 1)
    assert "teacher baseline" in score.notes[0]


def test_it_declares_again_if_an_assist_held_its_declaration_back(tmp_path):
    # After its first step of 1.6 m it is 4.1 m away, which is too far for the assist to be sure.
    score, (actions,) = replies(tmp_path, episode(target=cube(5.7, 0, scale=1.5)), assist="range")
    assert actions.count({"action": "finished"}) > 1 and score.success_rate == 1


def test_its_search_is_the_same_wherever_the_target_is_hidden(tmp_path):
    hut = {"asset": "Cube", "scale": 3}
    hidden = [
        episode(id=f"e{n}", cap_s=40, task="searching", target=cube(*place), props=[])
        | {"props": [hut | {"position": [*each, -1.5]} for each in ((-60, 9), (-60, -9))]}
        for n, place in enumerate([(-60, 9), (-60, -9)])
    ]
    _, (one, other) = replies(tmp_path, *hidden)
    assert one == other and {each["action"] for each in one} == {"rotate", "go"}


def test_it_cannot_tell_signs_apart_until_it_can_read_them(tmp_path):
    signs = [cube(22, 3, text="AX 1"), cube(30, -12, text="AX 2")]
    pair = [
        episode(id=f"e{n}", cap_s=150, instruction=f"Fly to the cube that reads AX {n + 1}.")
        | {"target": signs[n], "props": [signs[1 - n]]}
        for n in range(2)
    ]
    score, (one, other) = replies(tmp_path, *pair, declarations=1)
    assert one[:3] == other[:3] and one[0]["point"][0] > 500
    assert score.success_rate == 1


def test_a_fleet_is_spread_over_the_candidates(tmp_path):
    signs = [cube(30, east_m, text=f"AX {n}") for n, east_m in enumerate((-15, -5, 5, 15))]
    scene = fleet(instruction="Fly to the cube that reads AX 1.", target=signs.pop(1), props=signs)
    score, (actions,) = replies(tmp_path, scene)
    across = [action["point"][0] for action in actions[0].values()]
    assert across == approx([500 + 500 * east_m / 29.5 for east_m in (-9, -3, 3, 9)], abs=2)
    assert (score.success_rate, score.flights[0].collisions) == (1, 0)
