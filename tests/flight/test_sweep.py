"""Sweeps: their combinations, their shared budget, and their one report."""

import csv

import pytest
from helpers import FINISHED, dronecats, episode, write

from dronecats_agent import InputError, sweep


def plan(folder, text):
    write(folder, episode(5))  # two steps of a pilot that only declares
    (folder / "plan.toml").write_text(f'episodes = "episodes.json"\n{text}', "utf-8-sig")
    return folder / "plan.toml"


def test_runs_share_a_budget_resume_together_and_end_in_one_report(endpoint, tmp_path):
    server, out = endpoint(lambda _: FINISHED), tmp_path / "out"
    text = f'Base-URL = "{server.url}"\r\nmodel = ["a", "b"]\r\ncamera = ["64x36", "96x54:60"]\r\n'
    command = ("sweep", plan(tmp_path, text), "--out", out)
    assert "4 flights to fly" in dronecats(*command, "--dry-run").stdout and not out.exists()
    dronecats(*command, "--max-calls", 3, status=1)
    assert len(server.requests) == 3
    assert "3 flights to fly" in dronecats(*command, "--dry-run").stdout
    shown = dronecats(*command).stdout
    asked = [(sent.body["model"], sent.images[0].shape[1]) for sent in server.requests]
    assert asked == [(model, width) for model in "ab" for width in (64, 64, 96, 96)]
    rows = [r for r in csv.DictReader((out / "report.csv").open()) if r["by"] == "all"]
    assert [(row["run"], row["camera"], row["success_rate"]) for row in rows] == [
        (model, camera, "0.0") for model in "ab" for camera in ("64x36:90", "96x54:60")
    ]
    assert "camera" in shown.splitlines()[1] and "history" not in rows[0]

    # A plan that grows flies only what is new.
    assert len(sweep(plan(tmp_path, text + "history = [5, 0]"), out)) == 8
    assert len(server.requests) == 16


def test_tables_vary_options_together_and_default_leaves_one_out(tmp_path):
    text = 'camera = "64x36"\nlatency = ["default", 1]\n'
    text += 'who = [{pilot = "stop"}, {pilot = "oracle", seed = 3}]'
    scores = sweep(plan(tmp_path, text), tmp_path / "out")
    assert [(s.settings["clock"], s.settings["pilot"], s.settings["seed"]) for s in scores] == [
        (clock, *who) for clock in ("step", "realtime") for who in (("stop", 0), ("oracle", 3))
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("camra = 1", "camra is not an option"),
        ("history = []", "empty list"),
        ('pilot = "stop"\ncamera = ["64x36", "wide"]', "camera wide: camera: give WxH"),
        ('pilot = ["stop", "nobody"]', "pilot nobody: --pilot takes"),
        ("who = [{pilot = 'stop'}, {seed = 1}]", "seed 1: give a model or a pilot"),
        ('pilot = "stop"\ncamera = ["64x36", "64x36:90"]', "the same run"),
        ("max_calls = [1, 2]", "one budget"),
        ("seed = 1\nboth = [{seed = 2}]", "seed is given twice"),
        (f"seed = {list(range(40))}\nhistory = {list(range(40))}", "limit is 1,000"),
        ("seed = [", "plan.toml"),
    ],
)
def test_a_wrong_plan_is_refused_before_any_flight(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        sweep(plan(tmp_path, text), tmp_path / "out")
    assert not (tmp_path / "out").exists()
