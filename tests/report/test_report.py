"""Rules, intervals, tables and the audit of a claimed score."""

import csv
import json
import random

import pytest
from helpers import FINISHED, THINK, dronecats, episode, fleet, go, rotate, script, tracking, write
from mock_endpoint import Raw, steer_by_pixels
from pytest import approx
from scipy import stats

from dronecats_agent import fly, verify
from dronecats_agent.flight.reflight import audit
from dronecats_agent.report.statistics import difference_interval, success_interval

NEAR = [{"position": [8, 0, 0]}]


def flown(tmp_path, spec, *replies, **options):
    return fly(
        write(tmp_path, spec), pilot=script(*replies), out=tmp_path / "run", **options
    ).flights[0]


@pytest.mark.parametrize(
    ("mode", "replies", "yaw_deg"),
    [
        ("declared", [FINISHED], 0),
        ("arrived", [go()], 0),
        ("oscillated", [rotate(20), rotate(-20)] * 9, 0),
        ("grounded", [go(depth_m=1)], 0),
        ("never_grounded", [go(0, 0, 1), THINK], 0),
        ("timed_out", [go()], 180),
    ],
)
def test_pilots_built_to_fail_get_their_label(tmp_path, mode, replies, yaw_deg):
    spec = episode(20, task="searching", starts=[{"position": [0, 0, 0], "yaw_deg": yaw_deg}])
    assert flown(tmp_path, spec, *replies).failure_mode == mode


@pytest.mark.parametrize(
    ("replies", "cap_s", "full", "status"),
    [
        ([FINISHED], 10, True, "success"),
        ([FINISHED], 9.5, True, "failure"),
        ([FINISHED, THINK, THINK, rotate(90), THINK], 15, True, "failure"),  # it looks away at 8 s
        ([FINISHED], 15, False, "undecided"),
    ],
)
def test_dwell_needs_ten_seconds_in_view(tmp_path, replies, cap_s, full, status):
    assert (
        flown(tmp_path, episode(cap_s, starts=NEAR), *replies, full=full).by_rule["dwell"] == status
    )


def test_verify_counts_what_each_rule_flips(tmp_path):
    def pilot(observation):  # declares at once, flies in, declares again, then turns away
        history = observation.views["Drone1"].history
        steps = [
            FINISHED,
            go(),
            go(),
            go(),
            FINISHED,
            THINK if "shy" in observation.instruction else rotate(90),
        ]
        return json.dumps(
            THINK if "shy" in observation.instruction and len(history) == 4 else steps[len(history)]
        )

    fly(
        write(tmp_path, episode(25), episode(25, id="b", instruction="shy")),
        pilot=pilot,
        full=True,
        out=tmp_path / "r",
    )
    flips = {
        rule: tuple(each.model_dump().values())
        for rule, each in verify(tmp_path / "r").flips.items()
    }
    assert flips == {
        "any": (0, 0, 0),
        "first": (0, 1, 0),
        "last": (0, 0, 0),
        "dwell": (0, 1, 0),
        "proximity": (1, 0, 0),
    }
    out = dronecats("verify", tmp_path / "r", "--rule", "proximity").stdout
    assert "Success: 2/2" in out and "each rule flips" in out


def test_pointing_and_depth_errors_follow_geometry(tmp_path):
    # The cube's middle is 11.5 m from the camera; its edge is at atan(0.5 / 11) = 2.6 degrees.
    verdict = flown(tmp_path, episode(5), go(500, 500, 1.15), go(1000, 500, 1))
    assert verdict.depth_error_share == approx(0.9)
    assert verdict.pointing_error_deg == approx((45 - 2.6) / 2, abs=0.1)


def test_a_fleet_is_not_punished_for_sending_one_drone_to_each_candidate(tmp_path):
    # Each drone has a cube dead ahead, and sees the others too. Only the first one's is the target.
    target = episode()["target"] | {"position": [12, -6, -1.5]}
    decoys = [target | {"position": [12, y, -1.5]} for y in (-2, 2, 6)]
    spec = fleet(cap_s=2, target=target, props=decoys)
    straight_on = {f"drone_{n}": go() for n in (1, 2, 3, 4)}
    assert flown(tmp_path, spec, straight_on).pointing_error_deg == 0


def test_no_output_replaces_a_part_of_a_run(tmp_path):
    path, run, other = write(tmp_path, episode(1)), tmp_path / "run", tmp_path / "other"
    for folder in (run, other):
        fly(path, out=folder)
    (tmp_path / "link.csv").symlink_to(run / "run.json")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.json*")}
    for command, option, file in (
        ("report", "--csv", run / "run.json"),
        ("report", "--csv", tmp_path / "link.csv"),
        ("report", "--latex", other / "flights" / ".." / "run.json"),
        ("replay", "--html", run / "flights" / "cube" / "log.jsonl"),
    ):
        assert "is part of the run" in dronecats(command, run, option, file, status=2).stderr
    twice = ("--csv", tmp_path / "a", "--html", tmp_path / "a")
    assert "two outputs" in dronecats("report", run, *twice, status=2).stderr
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*.json*")}
    dronecats("report", run, "--csv", run / "table.csv")


@pytest.mark.parametrize("command", ["fly", "lapf", "grid"])
def test_the_csv_has_the_warnings(command, endpoint, tmp_path):
    short = {
        "fly": [write(tmp_path, episode(1))],
        "lapf": ["--routes", 1, "--set", "steps=1"],
        "grid": ["--episodes", 1, "--no-close-up"],
    }
    dronecats(command, *short[command], *endpoint(lambda _: "?").args, "--out", tmp_path / "run")
    dronecats("report", tmp_path / "run", "--csv", tmp_path / "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert rows and all("usable" in row["warnings"] for row in rows)


def test_single_flights_get_scipys_wilson_interval():
    for n in (1, 2, 10, 20, 100):
        for won in range(n + 1):
            expected = stats.binomtest(won, n).proportion_ci(method="wilson")
            assert success_interval([1] * won + [0] * (n - won), n) == approx(
                tuple(expected), abs=1e-9
            )


def test_repeats_that_always_agree_add_nothing():
    assert success_interval([1] * 6 + [0] * 14, 200) == approx(
        success_interval([1] * 6 + [0] * 14, 20)
    )


@pytest.mark.parametrize("alike", [0.1, 1, 50])
def test_intervals_cover_the_truth_however_alike_the_repeats_are(alike):
    rng, covered, covered_paired = random.Random(10), 0, 0
    for _ in range(1000):
        chances = [rng.betavariate(0.8 * alike, 1.2 * alike) for _ in range(20)]  # 0.4 on average
        first, second = (
            [sum(rng.random() < k * p for _ in range(5)) / 5 for p in chances] for k in (1, 0.5)
        )
        low, high = success_interval(first, 100)
        covered += low <= 0.4 <= high
        low, high = difference_interval([b - a for a, b in zip(first, second, strict=True)])
        covered_paired += low <= -0.2 <= high
    assert covered >= 925 and covered_paired >= 925


def test_the_paired_interval_is_walds_after_half_a_difference_of_each_kind():
    # 16 gained, 8 lost and 62 unchanged become 16.5, 8.5 and 63 of 88.
    half = stats.norm.ppf(0.975) * (25 - 8**2 / 88) ** 0.5 / 88
    assert difference_interval([1] * 16 + [-1] * 8 + [0] * 62) == approx(
        (8 / 88 - half, 8 / 88 + half)
    )


def test_report_compares_two_runs_in_every_format(tmp_path):
    path, label = (
        write(tmp_path, episode(9), episode(9, id="near", starts=NEAR), tracking(cap_s=20)),
        r"=1+1 <b>|\x_%",
    )
    fly(path, pilot="stop", repeats=2, label=label, out=tmp_path / "a")
    fly(write(tmp_path, *json.loads(path.read_text())["episodes"]), out=tmp_path / "b")
    files = {kind: tmp_path / f"out.{kind}" for kind in ("html", "csv", "markdown", "latex")}
    out = dronecats(
        "report", tmp_path / "a", tmp_path / "b", *(f"--{k}={f}" for k, f in files.items())
    ).stdout
    assert "33% [6, 79] n=6" in out and "stop baseline" in out and "Not comparable" not in out
    assert "+67" in out and out.split("Episodes that differ")[1].split()[:40].count("moving") == 1
    text = {kind: file.read_text("utf-8") for kind, file in files.items()}
    assert "&lt;b&gt;" in text["html"] and r"\<b\>\|\\x\_%" in text["markdown"]
    assert r"\textless{}b\textgreater{}\textbar{}\textbackslash{}x\_\%" in text["latex"]
    assert text["latex"].count("simulator, clock") == text["latex"].count(r"\begin{table*}") == 10
    row = next(csv.DictReader(text["csv"].splitlines()))
    assert row["run"].startswith("'=1+1") and (
        row["episodes"],
        row["flights"],
        row["declared"],
    ) == ("3", "6", "4")


def test_other_clocks_are_flagged_never_paired_and_latency_is_charted(tmp_path):
    path = write(tmp_path, episode(20))
    runs = [fly(path, latency_s=s, out=tmp_path / str(s)).run for s in (0.5, 9)]
    out = dronecats("report", *runs, "--html", tmp_path / "r.html").stdout
    assert "Not comparable" in out and "Paired" not in out and "realtime 9 s" in out
    assert "Success against latency" in (tmp_path / "r.html").read_text("utf-8")


def test_an_unfinished_run_has_bounds_and_no_pair(tmp_path):
    path = write(tmp_path, episode(), tracking())
    runs = [fly(path, out=tmp_path / name).run for name in "ab"]
    (tmp_path / "b" / "flights" / "cube" / "log.jsonl").unlink()
    out = dronecats("report", *runs, status=1).stdout
    assert "50% to 100% (bounds)" in out and "Paired" not in out


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clock": "realtime"},
        {"crew": "commander", "latency_s": 0.7},
        {"full": True, "endpoint": "gemini", "points": "yx:thousandths"},
    ],
)
@pytest.mark.long
def test_honest_runs_match_their_replies(endpoint, tmp_path, options):
    cut = {
        "choices": [
            {"finish_reason": "length", "message": {"content": json.dumps(go()) + "\n" * 99}}
        ]
    }

    def respond(request):
        if request.text.startswith("Mission"):
            return {"drone_1": "Go.", "drone_2": "Go.", "drone_3": "Go."}
        return Raw(200, cut) if request.number == 1 else steer_by_pixels(request)

    path = write(tmp_path, tracking(cap_s=14), fleet(cap_s=14))
    fly(path, out=tmp_path / "run", **endpoint(respond).options, **options)
    assert dict(audit(tmp_path / "run", ["moving", "fleet"])) == {"moving": None, "fleet": None}


def nudge_tick(records):
    next(r for r in records if r.get("t") == 3)["drones"]["Drone1"]["position"][1] += 0.01


def nudge_capture(records):
    records[-2]["drones"]["Drone1"]["capture"]["position"][0] += 1


def reword(records):
    records[2]["reply"] = json.dumps(rotate(5))


def widen(records):
    records[0]["episode"]["limits"]["radius_m"] = 9


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (nudge_tick, "at 3 s, tick"),
        (nudge_capture, "capture.position"),
        (reword, "at 0 s, decision"),
        (widen, "planned"),
    ],
)
def test_one_edit_fails_the_check(tmp_path, edit, cause):
    run = fly(write(tmp_path, episode(), tracking()), out=tmp_path / "run").run
    log = tmp_path / "run" / "flights" / "cube" / "log.jsonl"
    records = [json.loads(line) for line in log.read_text().splitlines()]
    edit(records)
    log.write_text("\n".join(map(json.dumps, records)))
    out = dronecats("replay", run, "--check", status=1).stdout
    assert cause in out and "moving: matches" in out
