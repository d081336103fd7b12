"""The verifier, on logs that are written by hand."""

import pytest
from helpers import THINK, episode, fleet, go, rotate
from pytest import approx
from written_logs import decision, move, verdict

from dronecats_agent.core.verifier import Verdict, rate_and_bounds


@pytest.mark.parametrize(("x", "status"), [(4.99, "success"), (5, "success"), (5.01, "failure")])
def test_the_radius(x, status):
    result = verdict(decision(9, move(x)))
    assert (result.status, result.navigation_error_m) == (status, x)


def test_distance_is_in_three_dimensions():
    assert verdict(decision(9, move(4, z=-3.01))).status == "failure"


def test_near_but_hidden():
    result = verdict(decision(9, move(2, visible=False)))
    assert (result.status, result.failure_mode) == ("failure", "declared")


def test_the_cap_applies_to_the_capture():
    assert verdict(decision(300.5, move(2))).status == "failure"
    assert verdict(decision(300, move(2), late_s=30)).status == "success"


def test_judged_at_capture_and_not_at_reply():
    arriving, leaving = (5.5, 5, 4, 3, 2), (4.5, 5, 6, 7, 8)
    assert verdict(decision(0, move(5.5), late_s=2), track=arriving).status == "failure"
    assert verdict(decision(0, move(4.5), late_s=2), track=leaving).status == "success"


def test_the_declaring_drone_itself_must_be_near_and_see():
    idle = move(30, THINK)
    far = decision(9, move(2, THINK), move(9), idle, idle)
    blind = decision(9, move(9, THINK), move(2, visible=False), idle, idle)
    assert verdict(far, spec=fleet()).status == "failure"
    assert verdict(blind, spec=fleet()).status == "failure"
    assert verdict(decision(9, move(9), move(2), idle, idle), spec=fleet()).status == "success"


def test_anchors_replace_the_centre():
    plates = episode(anchors=[[2.5, 0, 0], [-2.5, 0, 0]])
    assert verdict(decision(9, move(7.4)), spec=plates).navigation_error_m == approx(4.9)
    assert verdict(decision(9, move(0, z=-4.5)), spec=plates).status == "failure"


def turns(*angles):
    return [decision(n, move(20, rotate(a), visible=False)) for n, a in enumerate(angles)]


@pytest.mark.parametrize(
    ("decisions", "track", "mode"),
    [
        ([decision(0, move(20))], (20, 3), "declared"),
        (turns(*[30, -30] * 9), (20, 3, 20), "arrived"),
        (turns(*[30, -30] * 5, 30), (20,), "oscillated"),  # ten reversals
        (turns(*[30, -30] * 5), (20,), "timed_out"),  # nine
        (turns(*[30, -30] * 10, *[-30] * 11), (20,), "timed_out"),  # nine of the last twenty
        ([decision(0, move(20, go(600, 400)))], (20,), "grounded"),
        ([decision(0, move(20, go(601, 400)))], (20,), "never_grounded"),
        ([decision(0, move(20, go(), visible=False))], (20,), "timed_out"),
    ],
)
def test_failure_modes(decisions, track, mode):
    assert verdict(*decisions, track=track).failure_mode == mode


def test_metrics():
    unusable = {"action": "unusable", "reason": "x"}
    steps = [decision(0, move(20, unusable), late_s=1), decision(1, move(15), late_s=2)]
    steps += [decision(2, move(4), late_s=3), decision(3, move(8, THINK), late_s=6)]
    result = verdict(*steps, track=(20, 18, 15, 9, 4, 6, 8), contacts=(1, 2, 5))
    assert (result.navigation_error_m, result.box_distance_m) == (4, 3)
    assert (result.start_distance_m, result.declaration_ratio, result.path_length_m) == (
        20,
        0.75,
        20,
    )
    assert (result.collisions, result.unusable_replies, result.mean_latency_s) == (2, 1, 3)
    assert verdict(*steps[:2], steps[3]).navigation_error_m == 8  # the last action


def test_copied_points():
    same, other = move(20, go(1, 2)), move(20, go(3, 4))
    steps = [(same,) * 4, (same, same, same, other), (move(20, THINK),) * 4, (other,) * 4]
    decisions = [decision(t, *moves) for t, moves in enumerate(steps)]
    assert verdict(*decisions, spec=fleet()).copied_point_share == 0.5


@pytest.mark.parametrize(
    ("judging", "stopped", "full"),
    [
        ({}, "success", "success"),
        ({"radius_m": 3}, "undecided", "failure"),
        ({"rule": "first"}, "failure", "failure"),
        ({"rule": "last"}, "undecided", "success"),
        ({"rule": "proximity"}, "success", "success"),
        ({"rule": "proximity", "radius_m": 3}, "undecided", "failure"),
    ],
)
def test_what_needs_the_part_not_flown_is_undecided(judging, stopped, full):
    steps = decision(0, move(20)), decision(9, move(4))
    assert verdict(*steps, full=False, **judging).status == stopped
    assert verdict(*steps, full=True, **judging).status == full


def test_there_is_no_rate_while_a_flight_has_no_verdict():
    def rate(*statuses):
        return rate_and_bounds([Verdict(id="a", task="t", status=s) for s in statuses])

    assert rate("success", "failure") == (0.5, (0.5, 0.5))
    for unknown in ("error", "missing", "undecided"):
        assert rate("success", "failure", "failure", unknown) == (None, (0.25, 0.5))
