"""What the benchmarks share: clocks, processes, fresh inputs and the rows that they print."""

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

from dronecats_agent import Episode, load_episodes

COMMAND = (sys.executable, "-m", "dronecats_agent")
SEED = "8128"  # not that of the shipped suites
# In a process of its own, so that its work is not counted as ours. It wanders, and never declares.
_ENDPOINT = """
import sys, time
sys.path.insert(0, sys.argv[1])
from mock_endpoint import MockEndpoint, go, rotate
def respond(request):
    server.requests[request.number] = None
    time.sleep(float(sys.argv[2]))
    return rotate(50) if request.number % 2 else go(600, 500, 4)
server = MockEndpoint(respond)
print(f":{server.server_port} ", flush=True)
time.sleep(3600)
"""


class Cost(NamedTuple):
    """The wall time and the peak memory of one process."""

    seconds: float
    peak_mb: float


def median_s(
    work: Callable[[], object], times: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Return the median time of some work, after one run to warm up."""
    taken = []
    for _ in range(times + 1):
        began = clock()
        work()
        taken.append(clock() - began)
    return statistics.median(taken[1:])


def cost_of(*command: object, status: int = 0) -> Cost:
    """Run a command and return its cost. Stop if it exits with another status."""
    began, peak = time.perf_counter(), 0
    child = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while child.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, child.memory_info().rss)
        time.sleep(0.005)
    if child.returncode != status:
        raise SystemExit(f"{command} exited with {child.returncode}")
    return Cost(time.perf_counter() - began, peak / 2**20)


def dronecats(*args: object, status: int = 0) -> Cost:
    """Run `dronecats` with these arguments, and return its cost."""
    return cost_of(*COMMAND, *args, status=status)


@contextmanager
def listening(*command: str) -> Iterator[int]:
    """Run a server for the length of a `with` block, and give the port that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r":(\d+)[ /]", process.stdout.readline())[1])
        finally:
            process.kill()


@contextmanager
def endpoint(latency_s: float = 0) -> Iterator[str]:
    """Run a mock model endpoint with this latency, and give its URL."""
    tests = str(Path(__file__).resolve().parents[1] / "tests")
    with listening(sys.executable, "-c", _ENDPOINT, tests, str(latency_s)) as port:
        yield f"http://127.0.0.1:{port}/v1"


@cache
def generated(count: int) -> Cost:
    """Write `fresh-COUNT.json`, with that many episodes of each task on each busy map."""
    return dronecats(
        "episodes", "generate", "--seed", SEED, "--count", count, "--out", f"fresh-{count}.json"
    )


def fresh(only: str, count: int = 1) -> list[Episode]:
    """Return the newly generated episodes whose ids match a pattern."""
    generated(count)
    return load_episodes(f"fresh-{count}.json", only=[only])


def written(name: str, episodes: Iterable[Episode], **changes: object) -> str:
    """Write episodes to a file with some fields changed, and return the file's name."""
    listed = [episode.model_dump() | changes for episode in episodes]
    Path(name).write_text(json.dumps({"version": 1, "episodes": listed}), "utf-8")
    return name


def heading(*columns: str) -> None:
    """Print the head of a Markdown table."""
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: str) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)


def shown(seconds: float) -> str:
    """Format a time in milliseconds or seconds."""
    return f"{seconds * 1000:.1f} ms" if seconds < 0.2 else f"{seconds:.2f} s"
