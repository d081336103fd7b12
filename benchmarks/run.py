"""Times the product through its interfaces, and prints ratios from this one run.

uv run python benchmarks/run.py [PART...]
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import airsim
import cv2
import numpy as np
from playwright.sync_api import sync_playwright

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
    server.requests[request.number] = None
    time.sleep(float(sys.argv[2]))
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


def endpoint(latency_s: float) -> AbstractContextManager[int]:
    tests = str(Path(__file__).parents[1] / "tests")
    return listening(sys.executable, "-c", ENDPOINT, tests, str(latency_s))


def row(what: str, seconds: float, beside: str, beside_s: float) -> None:
    print(f"| {what} | {seconds * 1000:,.1f} ms | {seconds / beside_s:.2f}x {beside} |", flush=True)


def steps(folder: Path) -> None:
    for episode in load_episodes("quick", only=["*-approaching-01"]):
        step(episode, folder)


def step(episode: Episode, folder: Path) -> None:
    world = stage(episode)
    image = world.look("Drone1").image
    jpeg_s = median_s(lambda: cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85]), 30)
    render_s = median_s(lambda: world.look("Drone1"), 30, time.process_time)
    row(f"Rendering the first frame of `{episode.id}`, CPU", render_s, "a JPEG encode", jpeg_s)
    with endpoint(0) as port:
        options = {"only": episode.id, "model": "m", "base_url": f"http://127.0.0.1:{port}/v1"}
        fly(out=folder / f"{episode.id}-warm", **options)
        began = time.process_time()
        (flight,) = fly(out=folder / episode.id, **options).flights
        step_s = (time.process_time() - began) / flight.steps
    row("A whole step of it against an endpoint, CPU", step_s, "a JPEG encode", jpeg_s)


def throughput(folder: Path) -> None:
    """Start-up and the first frames are in the time."""
    calls = 1920
    with endpoint(1) as port:
        options = {"model": "m", "base_url": f"http://127.0.0.1:{port}/v1", "only": "*-*search*"}
        args = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        args += ["--parallel=32", f"--max-calls={calls}"]
        began = time.perf_counter()
        subprocess.run([*COMMAND, "fly", "benchmark", *args], cwd=folder, capture_output=True)
        rate = calls / (time.perf_counter() - began)
    print(
        f"| `--parallel 32` against a 1 s endpoint | {rate:.1f} calls/s | {rate / 32:.2f}x of 32 |"
    )


def growth(folder: Path) -> None:
    short = [each.model_dump() | {"limits": {"time_cap_s": 1}} for each in load_episodes("quick")]
    (folder / "short.json").write_text(json.dumps({"version": 1, "episodes": short}))

    def seconds_and_mb(repeats: int) -> tuple[float, float]:
        began = time.perf_counter()
        args = [*COMMAND, "fly", "short.json", "--repeats", str(repeats)]
        child = subprocess.Popen(
            args, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        peak_mb = os.wait4(child.pid, 0)[2].ru_maxrss / 1024
        return time.perf_counter() - began, peak_mb

    (few_s, few_mb), (many_s, many_mb) = seconds_and_mb(10), seconds_and_mb(100)
    row("1,000 one-step flights", many_s, "100 flights", few_s)
    print(f"| Their peak memory | {many_mb:.0f} MB | {many_mb / few_mb:.2f}x 100 flights |")


def results(folder: Path) -> None:
    """On copies of one flight that a model flew to the cap."""
    with endpoint(0) as port:
        options = {"model": "m", "base_url": f"http://127.0.0.1:{port}/v1", "full": True}
        one = Path(fly(only="campus-searching-01", out=folder / "one", **options).run)
    plan, (flown,) = json.loads((one / "run.json").read_text()), (one / "flights").iterdir()
    log = (flown / "log.jsonl").read_text()
    for count in (100, 1000):
        run = folder / f"copies-{count}"
        for name in (f"{flown.name}@{n}" for n in range(count)):
            (run / "flights" / name).mkdir(parents=True)
            (run / "flights" / name / "log.jsonl").write_text(log.replace(flown.name, name, 1))
            if count == 100:
                shutil.copytree(
                    flown / "frames", run / "flights" / name / "frames", copy_function=os.link
                )
        flights = [plan["flights"][0] | {"id": f"{flown.name}@{n}"} for n in range(count)]
        (run / "run.json").write_text(json.dumps(plan | {"flights": flights}))

    def command(*args: str) -> None:
        subprocess.run([*COMMAND, *args], cwd=folder, capture_output=True, check=True)

    lines = log.splitlines()
    parse_s = 1000 * median_s(lambda: list(map(json.loads, lines)), 9)
    verify_s = median_s(lambda: command("verify", "copies-1000"), 1)
    row("`verify` on 1,000 full-length flights", verify_s, "`json.loads` of their lines", parse_s)
    page = folder / "copies-100" / "replay.html"
    command("replay", "copies-100", "--html", str(page))
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.with_name("empty.html").write_text("<p>")

        def show(file: str, selector: str) -> None:
            tab.goto("about:blank")
            tab.goto(page.with_name(file).as_uri())
            tab.wait_for_selector(selector, state="attached")

        empty_s = median_s(lambda: show("empty.html", "p"), 3)
        open_s = median_s(lambda: show("replay.html", ".views image"), 3)
    row("Opening the page of 100 full-length flights", open_s, "an empty page", empty_s)


def rpc(folder: Path) -> None:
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
        parts = {
            "growth": growth,  # first: a child's peak memory starts from its parent's
            "steps": steps,
            "throughput": throughput,
            "results": results,
            "rpc": rpc,
            "commands": commands,
        }
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
