"""Limits on declarations and contact, stages, pairs and SPL, on logs that are written by hand."""

import pytest
from helpers import THINK, episode, fleet
from pytest import approx
from written_logs import decision, move, verdict

from dronecats_agent.core.pairs import pair_verdicts
from dronecats_agent.core.verifier import Verdict
from dronecats_agent.report.groups import Group
from dronecats_agent.report.statistics import wilson


def limited(make=episode, **limits):
    return make(limits={"time_cap_s": 300, **limits})


@pytest.mark.parametrize(("limit", "status"), [(1, "failure"), (2, "failure"), (3, "success")])
def test_the_nth_wrong_declaration_ends_the_flight(limit, status):
    steps = [decision(t, move(x)) for t, x in ((1, 20), (4, 9), (7, 3))]
    result = verdict(*steps, spec=limited(declarations=limit), full=False)
    assert (result.status, result.by_rule["first"]) == (status, "failure")


def test_a_fleet_cannot_declare_at_four_places_at_once():
    at_once = decision(1, move(3), move(20), move(20, THINK), move(20, THINK))
    strict = verdict(at_once, spec=limited(fleet, declarations=1), full=False)
    assert set(strict.by_rule.values()) == {"failure", "undecided", "success"}
    assert [strict.by_rule[rule] for rule in ("any", "first", "last")] == ["failure"] * 3
    assert verdict(at_once, spec=limited(fleet), full=False).status == "success"


def test_a_wider_radius_turns_the_fatal_declaration_into_a_success():
    options = {"spec": limited(declarations=1), "full": False}
    assert verdict(decision(1, move(6)), radius_m=7, **options).status == "success"
    assert verdict(decision(1, move(4)), radius_m=3, **options).status == "failure"


@pytest.mark.parametrize(("tick", "status"), [(2, "failure"), (3, "success")])
def test_a_contact_fails_a_flight_unless_it_had_succeeded(tick, status):
    options = {"track": [20, 12, 4, 4], "contacts": [tick], "spec": limited(contact_fails=True)}
    result = verdict(decision(1, move(4)), **options)
    assert (result.status, result.by_rule["proximity"]) == (status, status)
    assert result.failure_mode == ("collided" if status == "failure" else None)


def test_spl_compares_the_path_with_the_shortest_one():
    # From 20 m the radius is 15 m away, and this track flies 5 m back and then 21 m on.
    options = {"track": [20, 25, 4], "full": False}
    assert verdict(decision(1, move(4)), **options).spl == approx(15 / 26, abs=1e-4)
    assert verdict(decision(1, move(4)), spec=episode(shortest_path_m=19.5), **options).spl == 0.75
    assert verdict(decision(1, move(9))).spl == 0


def flights(*statuses, repeat=""):
    return [
        Verdict(id=f"e{n}{repeat}", task="t", pair=f"p{n // 2}", status=status)
        for n, status in enumerate(statuses)
    ]


def test_a_pair_needs_both_flights_of_one_repeat():
    judged = flights("success", "success", "success", "failure", "error", "failure", "success")
    assert [pair.status for pair in pair_verdicts(judged)] == ["success", "failure", "failure"]
    assert pair_verdicts(flights("success", "missing"))[0].status == "undecided"
    repeats = flights("success", "failure", repeat="@1") + flights(
        "failure", "success", repeat="@2"
    )
    assert [pair.status for pair in pair_verdicts(repeats)] == ["failure", "failure"]


def test_an_interval_takes_a_pair_for_one_sample():
    group = Group(flights(*["success"] * 12, *["failure"] * 8))
    assert group.interval == approx(wilson(0.6, 10)) == group.pair_rate.interval
