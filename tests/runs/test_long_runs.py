"""Flaky endpoints, kills, full disks and budgets."""

import json
import random
import subprocess
import sys
import time

import pytest
from endpoint_cases import TRANSPORT_FAULTS, recorded
from helpers import (
    dronecats,
    episode,
    fleet,
    flights_of,
    go,
    records,
    rotate,
    serving,
    start,
    varied,
    write,
)
from mock_endpoint import Raw, steer_by_pixels

from dronecats_agent import InputError, dry_run, fly, verify
from dronecats_agent.endpoint import retry


@pytest.fixture
def clean(endpoint, tmp_path):
    """Episodes, and how they go with no trouble."""
    path = write(tmp_path, *varied(6))
    assert (
        fly(
            path, parallel=1, out=tmp_path / "clean", **endpoint(steer_by_pixels).options
        ).success_rate
        > 0.5
    )
    return path, flights_of(tmp_path / "clean")


@pytest.mark.long
def test_a_fifth_of_the_calls_failing_changes_nothing(clean, endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF_S", (0.01,) * 7)
    rng, (path, expected) = random.Random(9), clean
    kinds = [
        *TRANSPORT_FAULTS.values(),
        recorded("retry_delay_only_in_body"),
        Raw(500, ""),
        Raw(529, ""),
    ]
    faults = []

    def flaky(request):
        if rng.random() > 0.2:
            return steer_by_pixels(request)
        faults.append(kinds[len(faults) % len(kinds)])
        return faults[-1]

    fly(path, repeats=2, parallel=16, timeout_s=4, out=tmp_path / "run", **endpoint(flaky).options)
    assert len(faults) >= len(kinds)
    assert flights_of(tmp_path / "run") == {
        f"{k}@{n}": v for k, v in expected.items() for n in (1, 2)
    }


@pytest.mark.parametrize("kills", [4, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.long
def test_kills_at_random_moments_lose_nothing_and_fly_nothing_twice(
    clean, endpoint, tmp_path, kills
):
    rng, (path, expected), run = random.Random(kills), clean, tmp_path / "run"
    server, finished = endpoint(steer_by_pixels), {}
    repeats = 1 + kills // 4
    command = ("fly", path, *server.args, "--parallel", 2, "--repeats", repeats, "--out", run)
    for kill in range(kills):
        calls = len(server.requests) + rng.randint(1, 24)
        with start(*command) as process:
            while kill % 5 and len(server.requests) < calls and process.poll() is None:
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.05 if kill % 5 else 2.5))  # some die while starting
            process.kill()
        for log in run.glob("flights/*/log.jsonl"):
            if b'"type":"end"' in log.read_bytes():
                assert finished.setdefault(log, log.stat().st_mtime_ns) == log.stat().st_mtime_ns
    dronecats(*command)
    assert finished and all(log.stat().st_mtime_ns == then for log, then in finished.items())
    assert flights_of(run) == {
        f"{k}@{n + 1}": v for k, v in expected.items() for n in range(repeats)
    }


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_stops_the_run_and_resume_finishes_it(tmp_path):
    path, run = write(tmp_path, episode(id="a"), episode(id="b")), tmp_path / "run"
    fly(path, out=tmp_path / "warm")
    code = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9000, 9000))\n"
    code += "import dronecats_agent.__main__"
    args = ("fly", path, "--parallel", "1", "--out", run)
    result = subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True)
    assert (
        result.returncode == 1 and "too large" in result.stderr and "Traceback" not in result.stderr
    )
    assert [flight.status for flight in verify(run).flights] == ["error", "missing"]
    assert fly(path, out=run).success_rate == 1


@pytest.mark.long
def test_max_calls_stops_cleanly_and_the_run_resumes(clean, endpoint, tmp_path):
    server, (path, expected), run = endpoint(steer_by_pixels), clean, tmp_path / "run"
    result = dronecats(
        "fly", path, *server.args, "--parallel", 2, "--max-calls", 25, "--out", run, status=1
    )
    assert len(server.requests) == 25 and "--max-calls" in result.stderr
    assert {flight.status for flight in verify(run).flights} == {"success", "missing"}
    fly(path, out=run, **server.options)
    assert flights_of(run) == expected


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 1500, "completion_tokens": 4096},
        {"prompt_tokens": 0, "completion_tokens": 0},
        None,
    ],
)
def test_max_cost_is_never_passed(endpoint, tmp_path, usage):
    choices = [{"finish_reason": "stop", "message": {"content": json.dumps(rotate(9))}}]
    server = endpoint(lambda _: Raw(200, {"choices": choices, "usage": usage}))
    options = {"max_cost_usd": 0.5, "parallel": 6, "out": tmp_path / "run", **server.options}
    with pytest.raises(InputError, match="--prices"):
        fly(write(tmp_path, *varied(6)), **options)
    score = fly(write(tmp_path, *varied(6)), prices="2,10", **options)
    assert 0.4 < len(server.requests) * (1500 * 2 + 4096 * 10) / 1e6 <= 0.5
    assert {flight.status for flight in score.flights} == {"missing"}


def test_a_dry_run_calls_nothing_and_bounds_the_real_one(endpoint, tmp_path):
    server = endpoint(
        lambda request: dict.fromkeys(
            (f"drone_{n + 1}" for n in range(len(request.jpegs))), rotate(1)
        )
    )
    path, run = write(tmp_path, episode(4), fleet(cap_s=3)), tmp_path / "run"
    out = dronecats(
        "fly", path, *server.args, "--dry-run", "--prices", "1,1000", "--out", run
    ).stdout
    assert not server.requests and not run.exists()
    # The shortest step lasts 1 s, and each may use the whole token cap.
    most = dry_run(path, prices=(1, 1000), **server.options)
    assert (most.calls, most.completion_tokens) == (7, 7 * 4096) and f"${most.cost_usd:.2f}" in out
    assert most.cost_usd == pytest.approx(7 * 4.096 + most.prompt_tokens / 1e6)
    fly(path, out=run, **server.options)
    assert len(server.requests) == 7 and dry_run(path, out=run, **server.options).calls == 0
    assert dry_run(path, latency_s=2, **server.options).calls == 2 + 2
    assert dry_run(path, only="fleet", crew="commander", **server.options).calls == 4 * 3 + 6


def test_a_run_of_nothing_but_errors_gives_up(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF_S", ())
    options = endpoint(lambda _: Raw(500, "down")).options
    score = fly(write(tmp_path, *varied(12)), parallel=1, out=tmp_path / "run", **options)
    assert [flight.status for flight in score.flights] == ["error"] * 8 + ["missing"] * 4


def test_a_loading_server_is_waited_for(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(retry, "BACKOFF_S", ())
    server = endpoint(
        lambda r: Raw(503, {"error": {"message": "Loading model"}}) if r.number < 3 else go()
    )
    assert fly(write(tmp_path, episode(1)), out=tmp_path / "run", **server.options).complete


def test_say_flies_until_the_declaration_and_has_no_score(endpoint, tmp_path):
    server, run = (
        endpoint(lambda r: go() if r.number < 2 else {"action": "finished"}),
        tmp_path / "run",
    )
    command = ("fly", "--say", "go up the street", *server.args, "--out", run)
    assert "declared after 5 s" in dronecats(*command).stdout
    assert "Instruction: go up the street" in server.requests[0].text
    assert records(run, "say", "tick")[0]["drones"]["Drone1"]["position"] == [-45, 1.5, -1.5]
    assert "no score" in dronecats("verify", run, status=2).stderr
    assert "holds a run" in dronecats(*command, status=2).stderr
    assert "needs --model" in dronecats("fly", "--say", "up", status=2).stderr


@pytest.mark.long
def test_say_on_airsim_goes_on_from_where_the_drone_is(endpoint, tmp_path):

    server = endpoint(lambda r: {"action": "finished"} if r.number % 2 else go())
    with serving("--speed", 3) as port:
        for name in "ab":
            sim = ("--sim", f"airsim://127.0.0.1:{port}", "--clock", "step")
            dronecats("fly", "--say", "ahead", *server.args, *sim, "--out", tmp_path / name)
    first, second = (
        records(tmp_path / name, "say", "tick")[0]["drones"]["Drone1"] for name in "ab"
    )
    assert first["position"] == pytest.approx([0, 0, -1.75], abs=0.1)  # it took off
    assert second["position"] == pytest.approx([3, 0, -1.75], abs=0.4)
