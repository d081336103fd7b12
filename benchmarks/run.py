"""Times the product through its interfaces, and prints ratios from this one run.

uv run python benchmarks/run.py
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import airsim
import cv2
import numpy as np

from dronecats_agent import Episode, fly, load_episodes
from dronecats_agent.flight.simulators import airsim as connect
from dronecats_agent.sim.embedded.simulator import stage

COMMAND = [sys.executable, "-m", "dronecats_agent"]
# In a process of its own, so that its work is not counted as ours.
ENDPOINT = """
import sys, time
sys.path.insert(0, sys.argv[1])
from mock_endpoint import MockEndpoint, go, rotate
def respond(request):
    server.requests[-1] = None
    return rotate(50) if request.number % 2 else go(600, 500, 4)
server = MockEndpoint(respond)
print(f":{server.server_port} ", flush=True)
time.sleep(3600)
"""


def median_s(
    work: Callable[[], object], times: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    """After one run to warm up."""
    taken = []
    for _ in range(times + 1):
        began = clock()
        work()
        taken.append(clock() - began)
    return statistics.median(taken[1:])


@contextmanager
def listening(*command: str) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r":(\d+) ", process.stdout.readline())[1])
        finally:
            process.kill()


def row(what: str, seconds: float, beside: str, beside_s: float) -> None:
    print(f"| {what} | {seconds * 1000:,.1f} ms | {seconds / beside_s:.2f}x {beside} |", flush=True)


def steps(episode: Episode, folder: Path) -> None:
    world = stage(episode)
    image = world.look("Drone1").image
    jpeg_s = median_s(lambda: cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85]), 30)
    render_s = median_s(lambda: world.look("Drone1"), 30, time.process_time)
    row(f"Rendering the first frame of `{episode.id}`, CPU", render_s, "a JPEG encode", jpeg_s)
    tests = str(Path(__file__).parents[1] / "tests")
    with listening(sys.executable, "-c", ENDPOINT, tests) as port:
        options = {"only": episode.id, "model": "m", "base_url": f"http://127.0.0.1:{port}/v1"}
        fly(out=folder / f"{episode.id}-warm", **options)
        began = time.process_time()
        (flight,) = fly(out=folder / episode.id, **options).flights
        step_s = (time.process_time() - began) / flight.steps
    row("A whole step of it against an endpoint, CPU", step_s, "a JPEG encode", jpeg_s)


def rpc() -> None:
    (episode,) = load_episodes("quick", only=["blocks-commanding-01"])
    drones = list(episode.drones)
    with listening(*COMMAND, "serve", "--port", "0") as port:
        ours = connect(f"airsim://127.0.0.1:{port}", None, None, 60)
        ours.reset(episode)
        clients = {drone: airsim.MultirotorClient("127.0.0.1", port) for drone in drones}

        def official(drone: str) -> None:
            client = clients[drone]
            (frame,) = client.simGetImages([airsim.ImageRequest("0", 0, False, False)], drone)
            np.frombuffer(frame.image_data_uint8, np.uint8)
            client.simGetDetections("0", 0, drone)
            client.simGetObjectPose(drone)

        with ThreadPoolExecutor(len(drones)) as pool:
            for name, clock in (("wall", time.perf_counter), ("client CPU", time.process_time)):
                theirs_s = median_s(lambda: list(pool.map(official, drones)), 15, clock)
                ours_s = median_s(lambda: ours.capture(drones), 15, clock)
                what = f"Frame, pose and detection from four drones, {name}"
                row(what, ours_s, "the official client, a thread a drone", theirs_s)
        ours.close()


def commands(folder: Path) -> None:
    def run(*args: str) -> None:
        subprocess.run(args, cwd=folder, capture_output=True, check=True)

    python_s = median_s(lambda: run(sys.executable, "-c", "import numpy"), 5)
    run(*COMMAND, "fly", "--out", "quick")
    for args in (["--help"], ["fly"], ["verify", "quick"], ["episodes", "list"]):
        seconds = median_s(lambda args=args: run(*COMMAND, *args), 3)
        row(f"`dronecats {' '.join(args)}`", seconds, "importing numpy", python_s)


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores\n\n| What | Time | Ratio |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in load_episodes("quick", only=["*-approaching-01"]):
            steps(chosen, Path(scratch))
        rpc()
        commands(Path(scratch))
