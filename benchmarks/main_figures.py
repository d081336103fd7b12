"""The main figures: what a step, a command and a stored run cost."""

import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from unittest import mock

import airsim
import numpy as np
from playwright.sync_api import sync_playwright
from timing import (
    COMMAND,
    cost_of,
    dronecats,
    endpoint,
    fresh,
    generated,
    heading,
    listening,
    median_s,
    row,
    shown,
    written,
)

from dronecats_agent import DroneEnv, Go, fly
from dronecats_agent.core.episode import Limits
from dronecats_agent.core.pictures import as_jpeg
from dronecats_agent.vehicles.config import SimulatorConfig
from dronecats_agent.vehicles.connect import airsims
from dronecats_agent.vehicles.staging import stage

MAPS = ("residential", "campus")


def timed(what: str, seconds: float, beside: str, beside_s: float) -> None:
    """Print a row with a time, and its ratio to a reference time."""
    row(what, shown(seconds), f"{seconds / beside_s:,.1f}x {beside}")


@cache
def jpeg_s() -> float:
    """Return the time to encode one frame as JPEG, which is the reference for other times."""
    image = stage(fresh("residential-*")[0]).look("Drone1").image
    return median_s(lambda: as_jpeg(image), 50)


def steps() -> None:
    """Time a whole step of a flight, against an endpoint that answers at once."""
    with endpoint() as url:
        model = {"model": "m", "base_url": url, "parallel": 1}
        for name in MAPS:
            file = written(f"{name}.json", fresh(f"{name}-*ing-01")[:3])
            fly(file, max_calls=2, **model)  # builds the meshes
            began = time.process_time()
            count = sum(flight.steps for flight in fly(file, **model).flights)
            step_s = (time.process_time() - began) / count
            timed(f"A whole step on `{name}`, CPU", step_s, "a JPEG encode", jpeg_s())


def rendering() -> None:
    """Time the rendering of one frame at the paper's camera."""
    for name in MAPS:
        worlds = map(stage, fresh(f"{name}-*", 3))
        taken = [median_s(lambda w=w: w.look("Drone1"), 9, time.process_time) for w in worlds]
        for which, seconds in (("median", statistics.median(taken)), ("worst", max(taken))):
            what = f"Rendering on `{name}`, {which} of {len(taken)} views, CPU"
            timed(what, seconds, "a JPEG encode", jpeg_s())


def commands() -> None:
    """Time whole commands, including their start-up."""
    numpy_s = median_s(lambda: cost_of(sys.executable, "-c", "import numpy"), 5)
    for args, times in (("--help", 5), ("fly", 3)):
        seconds = median_s(lambda args=args: dronecats(args), times)
        timed(f"`dronecats {args}`", seconds, "importing numpy", numpy_s)
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path("no-kernels").resolve())):
        first_s = dronecats("fly").seconds
    timed("The first `dronecats fly` after installing", first_s, "a later one", seconds)
    seconds = dronecats("fly", "benchmark", "--pilot", "oracle", "--out", "oracle").seconds
    frames_s = jpeg_s() * len(list(Path("oracle").rglob("*.jpg")))
    timed("`fly benchmark --pilot oracle`", seconds, "encoding its frames", frames_s)


def assists() -> None:
    """Time a step of a pilot that answers at once, without and with each assist."""

    def step_s(assist: str) -> float:
        with DroneEnv(assist=assist) as env:
            count, began = 0, time.process_time()
            for episode in fresh("*-approaching-*", 3):
                env.reset(episode.model_copy(update={"limits": Limits(time_cap_s=12)}))
                while not env.done:
                    env.step(Go(point=(500, 520), depth_m=15))
                    count += 1
            return (time.process_time() - began) / count

    _, plain_s = step_s(""), step_s("")  # the first builds the meshes
    for name in ("range", "shield", "parallax"):
        timed(f"A step of `DroneEnv` with `{name}`, CPU", step_s(name), "one without", plain_s)


def making() -> None:
    """Time the generating of episodes, and the export of a data set, with their start-up."""
    episode_s = generated(10).seconds / 100
    timed("`episodes generate`, for each of 100", episode_s, "a JPEG encode", jpeg_s())
    solo = "*-approaching-*,*-tracking-*,*-search*"
    for drones, only in (("one drone", solo), ("four drones", "*-commanding-*")):
        options = ("--only", only, "--camera", "640x360", "--out", drones)
        seconds = dronecats("dataset", "fresh-10.json", *options).seconds
        files = Path(drones).glob("*/metadata.jsonl")
        rows = sum(len(file.read_bytes().splitlines()) for file in files)
        ratio = f"{seconds / rows / jpeg_s():.1f}x a JPEG encode"
        row(f"`dataset` at 640x360, {drones}", f"{rows / seconds:.0f} rows/s", ratio)


def disk() -> None:
    """Measure the size of flights that mostly fail. Ten are flown, and count ten times each."""
    generated(1)
    sizes_mb = []
    with endpoint() as url:
        for name, options in (("whole", ()), ("small", ("--no-frames",))):
            dronecats(
                "fly", "fresh-1.json", "--model", "m", "--base-url", url, *options, "--out", name
            )
            files = (file for file in Path(name).rglob("*") if file.is_file())
            sizes_mb.append(10 * sum(file.stat().st_size for file in files) / 1e6)
    sizes_mb.append(10 * Path(shutil.make_archive("small", "zip", "small")).stat().st_size / 1e6)
    for how, size_mb in zip(
        ("with frames", "`--no-frames`", "that as a zip"), sizes_mb, strict=True
    ):
        share = f"{size_mb / sizes_mb[0]:.1%} of the whole"
        row(f"Disk for 100 flights that mostly fail, {how}", f"{size_mb:,.0f} MB", share)


def rpc() -> None:
    """Time our AirSim client against the official one, with the same calls on the same server."""
    (episode,) = fresh("residential-commanding-01")
    drones = list(episode.drones)
    with listening(*COMMAND, "serve", "--port", "0") as port, ThreadPoolExecutor(4) as pool:
        (ours,) = airsims(SimulatorConfig(sim=[f"airsim://127.0.0.1:{port}"], sim_timeout_s=60))
        ours.reset(episode)
        clients = {drone: airsim.MultirotorClient("127.0.0.1", port) for drone in drones}
        first = clients[drones[0]]
        target, *_ = first.simListSceneObjects("dronecats_.*")
        sees_target = dict(zip(drones, ours.sees_target(drones), strict=True))

        def capture(drone: str, client: airsim.MultirotorClient) -> None:
            (frame,) = client.simGetImages([airsim.ImageRequest("0", 0, False, False)], drone)
            np.frombuffer(frame.image_data_uint8, np.uint8)
            if sees_target[drone]:  # ours asks for no detection if the target is out of frame
                client.simGetDetections("0", 0, drone)
            client.simGetObjectPose(drone)
            client.getMultirotorState(drone)

        def with_threads() -> None:
            first.simGetObjectPose(target)
            list(pool.map(capture, drones, clients.values()))

        def in_turn() -> None:
            first.simGetObjectPose(target)
            for drone in drones:
                capture(drone, first)

        def anew(work: Callable[[], object]) -> Callable[[], object]:
            """Any change to the world makes the server draw again."""
            return lambda: (first.simSetObjectScale(drones[0], airsim.Vector3r(1, 1, 1)), work())

        ways = (lambda: ours.observe(drones), in_turn, with_threads)
        for what, works, clock in (
            ("drawn anew", map(anew, ways), time.perf_counter),
            ("already drawn", ways, time.perf_counter),
            ("the client's own CPU", ways, time.process_time),
        ):
            ours_s, turn_s, threads_s = (median_s(work, 31, clock) for work in works)
            ratio = f"{turn_s / ours_s:.1f}x as fast as one official client, "
            ratio += f"{threads_s / ours_s:.1f}x as four on threads"
            row(f"Frame, pose and detection from four drones, {what}", shown(ours_s), ratio)
        ours.close()


def throughput() -> None:
    """Measure the calls per second to a slow endpoint, including start-up."""
    calls, file = 1920, written("searches.json", fresh("*search*", 3))
    with endpoint(1) as url:
        model = ("--model", "m", "--base-url", url, "--max-calls", calls)
        rate = (
            calls
            / dronecats("fly", file, *model, "--repeats", 3, "--parallel", 32, status=1).seconds
        )
    what = "`--parallel 32` against a 1 s endpoint"
    row(what, f"{rate:.1f} calls/s", f"{rate / 32:.0%} of 32 a second")


@cache
def copies(count: int) -> str:
    """Store a run of copies of one full-length flight. Above 100 copies they have no frames."""
    with endpoint() as url:
        file = written("one.json", fresh("campus-searching-01"))
        one = Path(fly(file, model="m", base_url=url, full=True, out="one").run)
    plan, (flown,) = json.loads((one / "run.json").read_bytes()), (one / "flights").iterdir()
    log, run = (flown / "log.jsonl").read_text("utf-8"), Path(f"copies-{count}")
    names = [f"{flown.name}@{n}" for n in range(count)]
    for name in names:
        (folder := run / "flights" / name).mkdir(parents=True)
        (folder / "log.jsonl").write_text(log.replace(flown.name, name, 1), "utf-8")
        if count <= 100:
            shutil.copytree(flown / "frames", folder / "frames", copy_function=os.link)
    flights = [plan["flights"][0] | {"id": name} for name in names]
    (run / "run.json").write_text(json.dumps(plan | {"flights": flights}), "utf-8")
    return str(run)


def results() -> None:
    """Time the verifying of a large run, and the opening of its replay page."""
    lines = next(Path(copies(1000)).rglob("log.jsonl")).read_bytes().splitlines()
    parse_s = 1000 * median_s(lambda: list(map(json.loads, lines)), 9)
    verify_s = dronecats("verify", copies(1000)).seconds
    timed("`verify` on 1,000 full-length flights", verify_s, "`json.loads` of them", parse_s)
    page = Path(copies(100), "replay.html").resolve()
    dronecats("replay", copies(100), "--html", page)
    page.with_name("empty.html").write_text("<p>", "utf-8")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def show(file: str, selector: str) -> None:
            tab.goto("about:blank")
            tab.goto(page.with_name(file).as_uri())
            tab.wait_for_selector(selector, state="attached")

        empty_s = median_s(lambda: show("empty.html", "p"), 3)
        open_s = median_s(lambda: show("replay.html", ".views image"), 3)
    timed("Opening the page of 100 such flights", open_s, "an empty page", empty_s)


def main_figures() -> None:
    """Print the table of the main figures."""
    heading("What", "Measured", "Ratio")
    for part in (steps, rendering, assists, commands, making, disk, rpc, throughput, results):
        part()
