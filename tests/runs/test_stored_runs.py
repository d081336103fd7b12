"""Runs that version 1 of the formats stored must always open whole. Never write them again."""

import json
import shutil

import pytest
from helpers import DATA, dronecats

RUNS = DATA / "runs-v1"


def test_flights_keep_their_verdicts():
    score = json.loads(dronecats("verify", RUNS / "fly", "--json").stdout)
    # The cube is 8 m from the lone drone, which declares where it starts; the fleet flies to it.
    alone, fleet = score["flights"]
    assert (alone["failure_mode"], alone["navigation_error_m"]) == ("declared", 8)
    assert (fleet["status"], score["success_rate"]) == ("success", 0.5)


def test_the_other_agents_keep_their_verdicts():
    grid, lapf = (
        json.loads(dronecats("verify", RUNS / k, "--json").stdout) for k in ("grid", "lapf")
    )
    assert [flight["status"] for flight in grid["flights"]] == ["success"]
    assert [trial["status"] for trial in lapf["trials"]] == ["failure"]  # one step of 500 m


def test_resume_and_check_say_that_it_is_from_another_protocol(tmp_path):
    shutil.copytree(RUNS, tmp_path / "runs")
    for args in (("replay", "fly", "--check"), ("fly", "--out", "fly"), ("grid", "--out", "grid")):
        assert "another protocol" in dronecats(*args, cwd=tmp_path / "runs", status=2).stderr


@pytest.mark.parametrize(
    ("kind", "name"), [("fly", "fleet"), ("lapf", "route-01"), ("grid", "seed-0")]
)
def test_each_kind_is_reported_and_replayed(kind, name, tmp_path):
    dronecats("report", RUNS / kind)
    dronecats("replay", RUNS / kind, "--html", tmp_path / "page.html")
    assert name in (tmp_path / "page.html").read_text("utf-8")
