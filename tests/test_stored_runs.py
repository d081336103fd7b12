"""Runs that version 1 of the formats stored must always open whole. Never write them again."""

import json

import pytest
from helpers import DATA, dronecats

RUNS = DATA / "runs-v1"


def test_flights_keep_their_verdicts():
    score = json.loads(dronecats("verify", RUNS / "fly", "--json").stdout)
    # The cube is 8 m from the lone drone, which declares where it starts; the fleet flies to it.
    alone, fleet = score["flights"]
    assert (alone["failure_mode"], alone["navigation_error_m"]) == ("declared", 8)
    assert (fleet["status"], score["success_rate"]) == ("success", 0.5)


@pytest.mark.parametrize(
    ("kind", "name"), [("fly", "fleet"), ("lapf", "route-01"), ("grid", "seed-0")]
)
def test_each_kind_is_reported_and_replayed(kind, name, tmp_path):
    dronecats("report", RUNS / kind)
    dronecats("replay", RUNS / kind, "--html", tmp_path / "page.html")
    assert name in (tmp_path / "page.html").read_text("utf-8")
