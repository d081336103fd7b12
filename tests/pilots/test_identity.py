"""A score belongs to exactly the pilot and the settings that earned it."""

import argparse
import json
import os
import shutil
import signal
import time
from functools import partial

import helpers
import numpy as np
import openai
import pytest
from helpers import (
    DATA,
    FINISHED,
    ROOT,
    THINK,
    dronecats,
    episode,
    plan_of,
    profile_file,
    start,
    write,
)

from dronecats_agent import InputError, fly, verify
from dronecats_agent.core import controller
from dronecats_agent.geodesics.run import run_grid
from dronecats_agent.lapf.run import run_lapf

GOOD, BAD = json.dumps(FINISHED), json.dumps(THINK)
SETTING = None


@pytest.fixture
def near(tmp_path):
    """An episode in which declaring at once succeeds."""
    return write(tmp_path, episode(2, starts=[{"position": [8, 0, 0]}]))


class Policy:
    def __init__(self, reply):
        self.reply = reply

    def decide(self, observation):
        return self.reply


def saying(reply, observation):
    return reply


def reading_a_global(reply):
    global SETTING
    SETTING = {"reply": reply}
    return lambda _: SETTING["reply"]


def reading_options(reply):
    global SETTING
    SETTING = {"rng": np.random.default_rng(), "options": argparse.Namespace(reply=reply)}
    return lambda _: SETTING["options"].reply


def reading_a_module(reply):
    helpers.REPLY = reply
    return lambda _: helpers.REPLY


def reading_the_environment(reply):
    os.environ["PILOTS_REPLY"] = reply
    return lambda _: os.environ["PILOTS_REPLY"]


def with_a_client(reply):
    client = openai.OpenAI(api_key=reply, base_url="http://127.0.0.1:1")  # it is never called
    return lambda _: client.api_key


def with_weights(reply):
    weights = np.full(5000, 1.0)
    weights[2500] = reply == GOOD
    return lambda _: GOOD if weights.all() else BAD


@pytest.mark.parametrize(
    "make",
    [
        Policy,
        lambda reply: Policy(reply).decide,
        lambda reply: partial(saying, reply),
        lambda reply: lambda _: reply,
        lambda reply: lambda _, said=reply: said,
        lambda reply: (lambda _: GOOD) if reply == GOOD else (lambda _: BAD),
        lambda reply: type("Made", (), {"said": reply, "decide": lambda self, _: self.said}),
        reading_a_global,
        reading_options,
        reading_a_module,
        reading_the_environment,
        with_a_client,
        with_weights,
    ],
)
def test_a_pilot_resumes_its_own_run_and_never_anothers(make, near, tmp_path):
    for _ in range(2):
        assert fly(near, pilot=make(GOOD), out=tmp_path / "run").success_rate == 1
    with pytest.raises(InputError, match="differs in: the pilot's code or values"):
        fly(near, pilot=make(BAD), out=tmp_path / "run")


def test_a_pilot_that_cannot_be_looked_into_resumes_only_under_a_declared_identity(near, tmp_path):
    pilot = Policy(GOOD)
    pilot.engine = memoryview(b"weights")
    fly(near, pilot=pilot, out=tmp_path / "a")
    with pytest.raises(InputError, match="cannot tell whether this pilot flew it"):
        fly(near, pilot=pilot, out=tmp_path / "a")
    pilot.identity = "checkpoint 1"
    for _ in range(2):
        fly(near, pilot=pilot, out=tmp_path / "b")
    pilot.identity = "checkpoint 2"
    with pytest.raises(InputError, match="the pilot's code or values"):
        fly(near, pilot=pilot, out=tmp_path / "b")


@pytest.mark.parametrize(
    ("at_the_top", "inside"),
    [
        ("from brain.policy import act", "said = act()"),
        ("import brain.policy", "said = brain.policy.act()"),
        ("", "from brain.policy import act; said = act()"),
    ],
)
@pytest.mark.long
def test_a_pilot_in_a_file_resumes_until_its_own_import_changes(at_the_top, inside, near, tmp_path):
    (tmp_path / "brain").mkdir()
    code = f"import json, logging\n{at_the_top}\n"
    code += "log, NAMES = logging.getLogger(), {'a', 'b', 'c'}\n"
    code += f"def pilot(seen):\n    log.debug(NAMES)\n    {inside}\n    return json.dumps(said)\n"
    (tmp_path / "mine.py").write_text(code)
    (tmp_path / "brain" / "policy.py").write_text(f"def act():\n    return {FINISHED}\n")
    command = ("fly", near, "--pilot", "mine:pilot", "--out", "run")
    dronecats(*command, cwd=tmp_path)
    assert "Flying 0 of 1" in dronecats(*command, cwd=tmp_path).stderr
    (tmp_path / "brain" / "policy.py").write_text(f"def act():\n    return {THINK}\n")
    assert "the pilot's code" in dronecats(*command, cwd=tmp_path, status=2).stderr


def copy_flights(source, destination):
    shutil.rmtree(destination / "flights")
    shutil.copytree(source / "flights", destination / "flights")


@pytest.mark.parametrize(
    ("model", "cause"), [("bad", "run.json in model"), ("good", "another run")]
)
def test_flights_copied_from_another_run_are_errors(model, cause, near, endpoint, tmp_path):
    good, bad = endpoint(lambda _: FINISHED), endpoint(lambda _: THINK)
    fly(near, model="good", base_url=good.url, out=tmp_path / "a")
    fly(near, model=model, base_url=bad.url, out=tmp_path / "b")
    copy_flights(tmp_path / "a", tmp_path / "b")
    (flight,) = verify(tmp_path / "b").flights
    assert (
        flight.status == "error" and "header contradicts" in flight.error and cause in flight.error
    )
    assert "0 of 1" in dronecats("replay", tmp_path / "b", "--check", status=1).stdout
    # Resuming brings back the run's own flight, from its own replies.
    assert fly(near, model=model, base_url=bad.url, out=tmp_path / "b").success_rate == 0
    assert len(bad.requests) == 1


@pytest.mark.parametrize(
    "play", [partial(run_grid, episodes=1), partial(run_lapf, routes=1, constants={"steps": 1})]
)
def test_the_other_agents_refuse_copied_flights_too(play, tmp_path):
    for name in "ab":
        play(out=tmp_path / name)
    copy_flights(tmp_path / "a", tmp_path / "b")
    assert "header contradicts run.json" in dronecats("verify", tmp_path / "b", status=1).stdout


def test_renaming_the_model_of_a_stored_run_gives_errors(tmp_path):
    run = shutil.copytree(DATA / "runs-v1" / "fly", tmp_path / "run")
    (run / "run.json").write_text((run / "run.json").read_text().replace('"mock"', '"famous"'))
    assert {flight.status for flight in verify(run).flights} == {"error"}


def test_only_declared_constants_are_in_the_fingerprint(near, tmp_path, monkeypatch):
    fly(near, out=tmp_path / "run")
    monkeypatch.setattr(controller, "UNUSED_M", 1.0, raising=False)
    assert fly(near, out=tmp_path / "run").complete
    monkeypatch.setattr(controller, "REST_S", 0.5)
    with pytest.raises(InputError, match="differs in: constants"):
        fly(near, out=tmp_path / "run")


def test_the_run_holds_its_prompts_and_its_profile(near, endpoint, tmp_path):
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts" / "solo.txt").write_text("Mine.")
    options = {
        "prompts": tmp_path / "prompts",
        "endpoint": profile_file(tmp_path, "temperature = 0.4"),
    }
    first, second = endpoint(lambda _: FINISHED), endpoint(lambda _: FINISHED)
    fly(near, out=tmp_path / "run", max_calls=0, **options, **first.options)
    score = fly(near, out=tmp_path / "run", **options, **second.options)
    inputs = plan_of(tmp_path / "run")["inputs"]
    assert (inputs["prompts"]["solo.txt"], inputs["profile"]["temperature"]) == ("Mine.", 0.4)
    assert inputs["prompts"]["turn.txt"] == (ROOT / "prompts" / "turn.txt").read_text("utf-8")
    assert score.settings["base_url"] == second.url and any(first.url in n for n in score.notes)


HANGS = """import pathlib, time
def pilot(seen):
    pathlib.Path("asked").touch()
    time.sleep(999)
"""


def test_a_pilot_that_hangs_is_an_error_at_the_deadline(near, tmp_path):
    (tmp_path / "mine.py").write_text(HANGS)
    result = dronecats(
        "fly", near, "--pilot", "mine:pilot", "--timeout", 0.5, cwd=tmp_path, status=1
    )
    assert "no answer within 0.5 s" in result.stdout


def test_one_ctrl_c_stops_a_pilot_that_hangs(near, tmp_path):
    (tmp_path / "mine.py").write_text(HANGS)
    with start("fly", near, "--pilot", "mine:pilot", cwd=tmp_path) as process:
        while not (tmp_path / "asked").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
