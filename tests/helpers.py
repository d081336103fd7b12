"""Running the real command, and small episodes to give it."""

import io
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest

DATA = Path(__file__).parent / "data"
BALL = DATA / "ball.json"
ROOT = Path(__file__).parents[1]
# For the opt-in tests; CONTRIBUTING.md explains the variables.
REAL_MODEL = {
    name.lower(): os.environ.get(f"DRONECATS_TEST_{name}")
    for name in ("BASE_URL", "MODEL", "ENDPOINT", "API_KEY_ENV")
}


def start(*args, env=None, cwd=None):
    return subprocess.Popen(
        [sys.executable, "-m", "dronecats_agent", *map(str, args)],
        env=os.environ | (env or {}),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def dronecats(*args, status=0, own_process=False, **options):
    """Run the command. It gets a process of its own only if it needs one, since that takes 2 s."""
    # The user's modules, and the logging that -v sets up, would outlive the command.
    leaves_traces = any(re.fullmatch(r"-v|--verbose|[\w.]+:[A-Za-z_][\w.]*", str(a)) for a in args)
    if own_process or leaves_traces or threading.current_thread() is not threading.main_thread():
        with start(*args, **options) as process:
            try:
                out, err = process.communicate(timeout=240)
            finally:
                process.kill()
        returned = process.returncode
    else:
        returned, out, err = _in_this_process(args, **options)
    assert "Traceback" not in err, err
    assert returned == status, out + err
    return subprocess.CompletedProcess(args, status, out, err)


def _in_this_process(args, env=None, cwd=None):
    from dronecats_agent.cli.main import main

    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["dronecats", *map(str, args)]),
        mock.patch.object(sys, "stdin", io.StringIO()),
        mock.patch.dict(os.environ, env or {}),
        chdir(cwd or Path.cwd()),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return ended.value.code, out.getvalue(), err.getvalue()


@contextmanager
def serving(*args):
    with start("serve", "--port", 0, *args) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            yield int(re.search(r":(\d+) ", line)[1])
        finally:
            process.kill()


@contextmanager
def closed_port():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def episode(cap_s=60, **changes):
    """A red cube 12 m north of one drone, level with it."""
    return {
        "id": "cube",
        "task": "approaching",
        "instruction": "Fly to the red cube.",
        "starts": [{"position": [0, 0, 0]}],
        "target": {"asset": "Cube", "position": [12, 0, -1.5], "colour": "red"},
        "limits": {"time_cap_s": cap_s},
    } | changes


def fleet(**changes):
    starts = [{"position": [0, y, 0]} for y in (-6, -2, 2, 6)]
    return episode(**{"id": "fleet", "task": "commanding", "starts": starts} | changes)


def tracking(**changes):
    motion = {"waypoints": [[12, 40, -1.5]], "speed_mps": 0.3}
    target = episode()["target"] | {"motion": motion}
    return episode(**{"id": "moving", "task": "tracking", "target": target} | changes)


def write(folder, *episodes, name="episodes.json"):
    path = folder / name
    path.write_text(json.dumps({"version": 1, "episodes": episodes}))
    return path


def profile_file(folder, text):
    """What to give `--endpoint` for a profile with this text."""
    (folder / "mine.toml").write_text(text)
    return str(folder / "mine.toml")


def plan_of(run):
    return json.loads((run / "run.json").read_bytes())


def records(run, flight="cube", kind=None):
    lines = (run / "flights" / flight / "log.jsonl").read_bytes().splitlines()
    return [record for record in map(json.loads, lines) if kind in (None, record["type"])]


def flights_of(run):
    """Everything but the wall clock: each flight's ticks, actions and ending."""
    return {
        folder.name: [
            {key: value for key, value in record.items() if key != "latency_s"}
            for record in records(run, folder.name)[1:]
        ]
        for folder in (run / "flights").iterdir()
    }


def varied(count):
    """Red cubes all round, still and moving, for an endpoint that steers by pixels."""
    made = []
    for n in range(count):
        starts = [{"position": [0, n % 3, 0], "yaw_deg": 47 * n % 360}]
        made.append((tracking if n % 2 else episode)(id=f"e{n}", starts=starts, cap_s=40))
    return made


def script(*replies):
    """A pilot that gives these replies in turn, then the last for ever; it keeps what it saw."""

    def pilot(observation):
        pilot.seen.append(observation)
        reply = replies[min(len(pilot.seen), len(replies)) - 1]
        return json.dumps(reply) if isinstance(reply, dict) else reply

    pilot.seen = []
    return pilot


def go(x=500, y=500, depth_m=20):
    return {"action": "go", "point": [x, y], "depth_m": depth_m}


def rotate(angle_deg):
    return {"action": "rotate", "angle_deg": angle_deg}


THINK, FINISHED = {"action": "think"}, {"action": "finished"}
