"""The command line: scores, exit status, run folders and resume."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from helpers import dronecats, episode, go, profile_file, records, start, tracking, write
from mock_endpoint import Raw, steer_by_pixels

from dronecats_agent import InputError, fly, load_episodes, verify


def test_with_no_arguments_the_oracle_flies_quick_and_says_so(tmp_path):
    result = dronecats("fly", cwd=tmp_path)
    assert "Success: 10/10" in result.stdout and "No model flew this" in result.stdout
    assert "[10/10]" in result.stderr and "score 10/10" in result.stderr
    (run,) = (tmp_path / "runs").iterdir()
    shutil.move(run, tmp_path / "moved")
    score = json.loads(dronecats("verify", tmp_path / "moved", "--json").stdout)
    assert (score["success_rate"], score["bounds"]) == (1, [1, 1])
    assert {"id", "task", "status", "failure_mode", "navigation_error_m"} <= set(
        score["flights"][0]
    )
    tight = json.loads(dronecats("verify", tmp_path / "moved", "--json", "--radius", 0.1).stdout)
    assert (tight["success_rate"], tight["bounds"]) == (None, [0, 1])


def test_stop_scores_nothing(tmp_path):
    # It never moves, so the first declarations stand for the rest.
    short = [each.model_dump() | {"limits": {"time_cap_s": 5}} for each in load_episodes("quick")]
    out = dronecats(
        "fly", write(tmp_path, *short), "--pilot", "stop", "--out", tmp_path / "run"
    ).stdout
    assert "Success: 0/10" in out and out.count("(declared)") == 10


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["nowhere.json"], "no such file"),
        (["--only", "zebra*"], "matches no episode"),
        (["--only", ""], "matches no episode"),
        (["--pilot", "ace"], "oracle"),
        (["--pilot", "no_such_module:x"], "no_such_module"),
        (["--pilot", "stop", "--model", "m"], "not both"),
        (["--base-url", "http://127.0.0.1:1/v1"], "needs --model"),
        (["--model", "m", "--base-url", "localhost:8000"], "http://"),
        (["--model", "m"], "OPENAI_API_KEY"),
        (["--clock", "step", "--latency", "2"], "realtime"),
        (["--latency", "nan"], "latency"),
        (["--repeats", "0"], "repeats"),
        (["--sim", "gazebo"], "airsim://"),
        (["--model", "a", "--model", "b"], "--model is given 2 times"),
        (["--latency", "1", "--latency=4"], "--latency is given 2 times"),
        (["--pilot", "stop", "--points", "xy:unit"], "--points needs --model"),
        (["--model", "m", "--points", "xy:inches"], "thousandths, pixels, unit, percent"),
    ],
)
def test_a_wrong_call_exits_2_before_anything_is_written(tmp_path, args, cause):
    result = dronecats("fly", *args, cwd=tmp_path, status=2)
    assert cause in result.stderr and not result.stdout and not any(tmp_path.iterdir())


def test_a_pilot_of_the_users_own(tmp_path):
    (tmp_path / "mine.py").write_text(
        'def pilot(observation):\n    return \'{"action": "finished"}\'\n'
    )
    path = write(tmp_path, episode(starts=[{"position": [8, 0, 0]}]))
    assert "1/1" in dronecats("fly", path, "--pilot", "mine:pilot", cwd=tmp_path).stdout


@pytest.mark.long
def test_an_own_pilot_is_not_shared_between_threads_and_cannot_resume_once_edited(tmp_path):
    code = "import threading\n\n\ndef pilot(seen):\n    return f'{threading.get_ident()}'\n"
    (tmp_path / "mine.py").write_text(code)
    path = write(tmp_path, *(episode(id=name, cap_s=20) for name in "abcd"))
    command = ("fly", path, "--pilot", "mine:pilot", "--out", "run")
    dronecats(*command, cwd=tmp_path)
    replies = {d["reply"] for name in "abcd" for d in records(tmp_path / "run", name, "decision")}
    assert len(replies) == 1
    (tmp_path / "mine.py").write_text(code + "GAIN = 2\n")
    assert "the pilot's code" in dronecats(*command, cwd=tmp_path, status=2).stderr


def test_resume_flies_only_what_has_no_verdict_and_keeps_the_old_log(endpoint, tmp_path):
    server = endpoint(lambda r: Raw(400, "No") if r.number == 6 else steer_by_pixels(r))
    run = tmp_path / "run"
    command = (
        "fly",
        write(tmp_path, episode(), tracking()),
        *server.args,
        "--parallel",
        1,
        "--out",
        run,
    )
    assert "between 50% and 100%" in dronecats(*command, status=1).stdout
    dronecats("verify", run, status=1)
    first, first_steps = records(run), records(run, kind="decision")
    assert "Success: 2/2" in dronecats(*command).stdout
    assert records(run) == first
    steps = len(first_steps) + len(records(run, "moving", "decision"))
    assert len(server.requests) == steps + 1  # and the one that was rejected
    assert b'"error"' in (run / "set-aside" / "moving.1" / "log.jsonl").read_bytes()
    assert "clock" in dronecats(*command, "--clock", "realtime", status=2).stderr
    write(tmp_path, episode(instruction="Other."), tracking())
    assert "episodes" in dronecats(*command, status=2).stderr


def test_a_folder_that_is_not_a_run_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("x")
    assert "not a run" in dronecats("fly", "--out", tmp_path, status=2).stderr
    assert "not a run" in dronecats("verify", tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_second_process_is_refused_and_a_killed_flight_is_an_error(endpoint, tmp_path):
    server = endpoint(lambda _: time.sleep(60) or go())
    command = ("fly", write(tmp_path, episode()), *server.args, "--out", tmp_path / "run")
    with start(*command) as process:
        while not server.requests and process.poll() is None:
            time.sleep(0.05)
        refusal = dronecats(*command, status=2).stderr
        process.kill()
    assert "another process" in refusal
    assert "no end" in verify(tmp_path / "run").flights[0].error


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: [*lines[:3], lines[3][:20], *lines[4:]], "line 4"),
        (lambda lines: [*lines[:3], *lines[4:]], "tick at 0.5 s is missing"),
        (lambda lines: [*lines[:5], lines[-1]], "stop before"),
        (lambda lines: [lines[0].replace('"version":2', '"version":9'), *lines[1:]], "newer"),
        (lambda lines: lines[1:], "header"),
        (lambda lines: [], "no end"),
    ],
)
def test_a_damaged_log_is_an_error_and_the_rest_are_judged(tmp_path, damage, cause):
    fly(write(tmp_path, episode(5), tracking(cap_s=5)), pilot="stop", out=tmp_path / "run")
    log = tmp_path / "run" / "flights" / "cube" / "log.jsonl"
    log.write_text("\n".join(damage(log.read_text().splitlines())))
    damaged, whole = verify(tmp_path / "run").flights
    assert (damaged.status, whole.status) == ("error", "failure") and cause in damaged.error


def test_text_stays_text_in_the_terminal(tmp_path):
    label = "[red]x[/] \x1b[2J :smile:"
    out = dronecats("fly", write(tmp_path, episode(1)), "--label", label, cwd=tmp_path).stdout
    assert "[red]x[/] ?[2J :smile:" in out


def test_verifying_imports_no_simulator_and_no_endpoint():
    code = "from dronecats_agent import verify; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "openai", "dronecats_agent.world", "dronecats_agent.endpoint"} & set(
        loaded
    )


def test_a_score_that_is_not_the_pilots_doing_carries_a_warning(endpoint, tmp_path):
    cut = {"choices": [{"finish_reason": "length", "message": {"content": "Let me see"}}]}
    near = episode(cap_s=5, starts=[{"position": [8, 0, 0]}])  # 4 m from the cube
    options = endpoint(lambda _: Raw(200, cut)).options
    options["endpoint"] = profile_file(tmp_path, "max_tokens = 3")
    unusable, inside = fly(write(tmp_path, near), out=tmp_path / "run", **options).warnings
    assert "2 of 2 actions were unusable" in unusable and "max_tokens" in unusable
    assert "inside the radius in cube" in inside


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["lapf", "--shield", "--no-shield"], "--shield or --no-shield is given 2 times"),
        (["lapf", "--set", "steps=1", "--set", "Steps=2"], "given twice"),
        (["grid", "--seed", "1", "--seed", "2"], "--seed is given 2 times"),
        (["grid", "tools", "--k", "1", "--k", "2"], "--k is given 2 times"),
        (["grid", "--seed", "1", "tools"], "put --seed after `tools`"),
        (["verify", "run", "--radius", "1", "--radius", "9"], "--radius is given 2 times"),
        (["episodes", "generate", "--seed", "1", "--seed", "2"], "--seed is given 2 times"),
    ],
)
def test_no_command_drops_an_option_silently(tmp_path, args, cause):
    assert cause in dronecats(*args, cwd=tmp_path, status=2).stderr


def test_a_run_that_never_began_may_start_again_under_other_options(endpoint, tmp_path):
    server = endpoint(lambda r: steer_by_pixels(r) if r.body["model"] != "mok" else Raw(404, "No"))
    path, options = write(tmp_path, episode()), {"base_url": server.url, "out": tmp_path / "run"}
    assert not fly(path, model="mok", **options).complete
    score = fly(path, model="mock", **options)
    assert (score.success_rate, score.settings["model"]) == (1, "mock")
    with pytest.raises(InputError, match="differs in: model"):
        fly(path, model="other", **options)


def test_a_pilots_exception_says_where(tmp_path):
    (tmp_path / "mine.py").write_text("def pilot(seen):\n    return seen.image\n")
    result = dronecats(
        "fly", write(tmp_path, episode()), "--pilot", "mine:pilot", cwd=tmp_path, status=1
    )
    assert "'image' (mine.py, line 2)" in result.stdout
