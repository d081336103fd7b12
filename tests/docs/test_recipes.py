"""The examples that have dependencies of their own. They download PyTorch and two models."""

import os
import re
import shutil
import subprocess

import pytest
from helpers import ROOT, episode, records, varied, write

from dronecats_agent import export_dataset

pytestmark = pytest.mark.slow


def run_script(name, *args):
    uv = os.environ.get("UV") or shutil.which("uv")  # `uv run` sets this variable
    if uv is None:
        pytest.skip("needs uv")
    command = [uv, "run", "--quiet", ROOT / "examples" / name, *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def data(tmp_path):
    file = write(tmp_path, *varied(6), name="train.json")
    return export_dataset(file, camera="640x360", validation=0.3, out=tmp_path / "data").path


def test_the_detector_gives_the_manuals_figure():
    assert "centred 34, IoU over 0.5 30" in run_script("detector_pilot.py", "first-frames")


def test_the_small_network_learns_and_flies(data, tmp_path):
    printed = run_script("small_network.py", "train", data, tmp_path / "net.pt", "--epochs", 10)
    losses = [float(each) for each in re.findall(r"loss ([\d.]+)", printed)]
    assert losses[-1] < 0.8 * losses[0]
    file = write(tmp_path, episode(cap_s=10))
    run_script("small_network.py", "fly", tmp_path / "net.pt", file, "--out", tmp_path / "run")
    assert records(tmp_path / "run", kind="decision")


def test_a_tuned_model_has_a_lower_loss_and_answers_a_flight(data, tmp_path):
    options = ("--steps", 6, "--check-rows", 2)
    printed = run_script("fine_tune.py", "train", data, tmp_path / "tuned", *options)
    before, after = re.search(r"([\d.]+) before, ([\d.]+) after", printed).groups()
    assert float(after) < float(before)
    flight = (write(tmp_path, episode(cap_s=1)), "--camera", "640x360", "--out", tmp_path / "run")
    run_script("fine_tune.py", "fly", tmp_path / "tuned", *flight)
    assert records(tmp_path / "run", kind="decision")[0]["reply"]
