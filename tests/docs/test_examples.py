"""Each example works as its first lines say."""

import json
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, dronecats
from mock_endpoint import steer_by_pixels


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


def python(script, *args):
    done = subprocess.run(
        [sys.executable, script, *args], cwd=script.parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_each_is_short():
    files = [file for file in (ROOT / "examples").iterdir() if file.is_file()]
    texts = [file.read_text("utf-8") for file in files]
    # A script with its own dependencies is a whole recipe, and is tested in test_recipes.py.
    short = [text for text in texts if not text.startswith("# /// script")]
    assert short and all(len(text.splitlines()) < 60 for text in short)


def test_step_environment(examples):
    assert python(examples / "step_environment.py").count(": success") == 2


def test_model_with_memory(examples, endpoint):
    server = endpoint(steer_by_pixels)
    assert "Success rate: 1.0" in python(examples / "model_with_memory.py", "mock", server.url)
    assert any("You have turned 1" in sent.text for sent in server.requests)


def test_the_mock_model_gives_the_tutorials_scores(examples):
    page, pipe = (ROOT / "docs" / "tutorial.md").read_text("utf-8"), subprocess.PIPE
    with subprocess.Popen([sys.executable, examples / "mock_model.py", "0"], stdout=pipe) as server:
        try:
            model = (
                "--model",
                "hasty",
                "--base-url",
                server.stdout.readline().split()[-1].decode(),
            )
            options = ("--only", "*-approaching-01", "--declarations", 1, "--out", examples / "run")
            printed = dronecats("fly", *model, *options).stdout
        finally:
            server.kill()
    rows = [line.split() for line in printed.splitlines() if "-approaching-01" in line]
    assert len(rows) == 2 and all(row in map(str.split, page.splitlines()) for row in rows)


def test_sweep(examples):
    dronecats("sweep", "examples/sweep.toml", "--out", "runs/sweep", cwd=examples.parent)
    assert len(list(examples.parent.glob("runs/sweep/*/run.json"))) == 4


def test_own_simulator(examples):
    args = ("red_cubes.json", "--sim", "own_simulator:BallWorld", "--pilot", "colour")
    dronecats("fly", *args, "--out", "run", cwd=examples)
    score = json.loads(dronecats("verify", examples / "run", "--json").stdout)
    assert (score["success_rate"], score["settings"]["simulator"]) == (1, args[2])
    with (examples / "own_simulator.py").open("a") as file:
        file.write("# another version\n")
    refused = dronecats("fly", *args, "--out", "run", cwd=examples, status=2)
    assert "the simulator's code" in refused.stderr
