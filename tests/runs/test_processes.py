"""Flights in child processes give the same logs as on threads, and lose nothing if one dies."""

import os
import subprocess
import sys

import psutil
import pytest
from helpers import flights_of, records, start, varied, write

from dronecats_agent import fly
from dronecats_agent.runs.workers import usable_cores

pytestmark = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")

# The parent's flights wait until a child has flown, so that the child has time to start.
PILOT = """
import os, pathlib, sys, time
from dronecats_agent import Rotate, fly
PARENT, MARK = int(os.environ.setdefault("PARENT", str(os.getpid()))), pathlib.Path("child")

def pilot(observation):
    print("this must not reach the pipe")
    if os.getpid() != PARENT:
        MARK.write_text(str(os.getpid()))
        {in_child}
    while not MARK.exists():
        time.sleep(0.05)
    return Rotate(angle_deg=int(observation.views["Drone1"].image.sum()) % 90)

pilot.identity = "1"
"""
# There is no `__main__` guard, on purpose.
SCRIPT = PILOT + 'fly("episodes.json", pilot=pilot, camera="64x36", out=sys.argv[1], parallel={n})'


def run_script(folder, out, n, in_child="pass"):
    (folder / "script.py").write_text(SCRIPT.format(n=n, in_child=in_child))
    done = subprocess.run([sys.executable, "script.py", out], cwd=folder, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False), done.stderr


@pytest.mark.parametrize(
    "in_child", ["pass", "len(observation.views['Drone1'].history) > 2 and os._exit(3)"]
)
@pytest.mark.long
def test_a_scripts_pilot_gives_the_same_logs_in_two_processes(in_child, tmp_path):
    write(tmp_path, *varied(4))
    run_script(tmp_path, "two", 2, in_child)
    assert (tmp_path / "child").exists()
    run_script(tmp_path, "one", 1)
    assert flights_of(tmp_path / "two") == flights_of(tmp_path / "one")
    assert records(tmp_path / "two", "e1")[-1] == {"type": "end", "reason": "cap"}
    frames = [
        {f.relative_to(run): f.read_bytes() for f in run.glob("flights/*/frames/*")}
        for run in (tmp_path / "one", tmp_path / "two")
    ]
    assert frames[0] == frames[1] != {}


@pytest.mark.parametrize("stop", ["terminate", "kill"])
@pytest.mark.long
def test_no_child_outlives_its_run(stop, tmp_path):
    (tmp_path / "mine.py").write_text(
        PILOT.format(in_child="print('child', file=sys.stderr); time.sleep(99)")
    )
    args = (write(tmp_path, *varied(4)), "--pilot", "mine:pilot", "--parallel", 2, "--out", "run")
    with start("fly", *args, "--camera", "64x36", cwd=tmp_path) as process:
        next(line for line in process.stderr if line == "child\n")
        child = psutil.Process(int((tmp_path / "child").read_text()))
        getattr(process, stop)()
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert not psutil.wait_procs([child], 5)[1] or child.status() == psutil.STATUS_ZOMBIE


def test_threads_keep_every_call_in_this_process(tmp_path):
    seen = []

    def pilot(observation):
        seen.append(os.getpid())
        return '{"action": "think"}'

    options = {"pilot": pilot, "parallel": 2, "threads": True, "camera": "64x36"}
    fly(write(tmp_path, *varied(4)), out=tmp_path / "run", **options)
    assert seen == [os.getpid()] * 4 * 16  # each flight has 40 s, and each step takes 2.5 s
