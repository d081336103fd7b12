"""Every interface on a small input and on a large one."""

import math
import time

from main_figures import copies
from timing import (
    COMMAND,
    SEED,
    Cost,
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

from dronecats_agent import dry_run, load_episodes, verify


def compared(what: str, small: Cost, large: Cost) -> None:
    """Print a row that compares the time and memory of a small input and a large one."""
    times = f"{shown(small.seconds)}, {shown(large.seconds)}"
    memory = (
        f"{large.peak_mb / small.peak_mb:.2f}x of {small.peak_mb:.0f} MB" if small.peak_mb else ""
    )
    row(what, times, f"{large.seconds / small.seconds:.1f}x", memory)


def crowd(count: int) -> str:
    """Write an episode with this many props in an even spiral, and return the file's name."""
    props = []
    for n in range(count):
        reach_m, angle = math.sqrt(25**2 + 12 * n), 2.4 * n
        position = (reach_m * math.cos(angle), reach_m * math.sin(angle), 0)
        props.append({"asset": ("tree", "car", "bench")[n % 3], "position": position})
    layout = {"map": "open", "props": props, "starts": [{"position": (0, 0, 0)}]}
    target = {"asset": "sofa", "position": (16, 0, 0), "colour": "red"}
    layout |= {"target": target, "instruction": "Fly to the red sofa."}
    return written(f"crowd-{count}.json", fresh("residential-approaching-01"), **layout)


def flying() -> None:
    """Time the commands that fly, and the server's start."""
    brief = written("brief.json", fresh("*"), limits={"time_cap_s": 1})
    costs = (dronecats("fly", brief, "--repeats", n) for n in (10, 100))
    compared("`fly`: 100 and 1,000 flights of one step", *costs)
    one = fresh("residential-tracking-01")
    with endpoint() as url:
        files = (written(f"cap-{s}.json", one, limits={"time_cap_s": s}) for s in (300, 3000))
        costs = (dronecats("fly", file, "--model", "m", "--base-url", url) for file in files)
        compared("`fly --model`: about 100 and 1,000 steps", *costs)
        model = ("--model", "m", "--base-url", url)
        costs = (dronecats("fly", brief, *model, "--repeats", n, "--dry-run") for n in (10, 100))
        compared("`fly --dry-run`: 100 and 1,000 flights", *costs)
        costs = (
            Cost(median_s(lambda n=n: dry_run(brief, model="m", base_url=url, repeats=n), 1), 0)
            for n in (10, 100)
        )
        compared("`dry_run` in Python: the same", *costs)
        row("`probe --model`", shown(dronecats("probe", *model, status=1).seconds), "", "")
    compared("`fly`: 500 and 5,000 props", *(dronecats("fly", crowd(n)) for n in (500, 5000)))
    began = time.perf_counter()
    with listening(*COMMAND, "serve", "--port", "0", "--map", "residential"):
        row("`serve`, until it listens", shown(time.perf_counter() - began), "", "")


def reading() -> None:
    """Time the commands that read a stored run."""
    runs = copies(100), copies(1000)
    compared("`verify`: 100 and 1,000 full-length flights", *(dronecats("verify", r) for r in runs))
    compared(
        "`verify` in Python: the same", *(Cost(median_s(lambda r=r: verify(r), 1), 0) for r in runs)
    )
    costs = (dronecats("report", run, "--html", "report.html") for run in runs)
    compared("`report --html`: the same", *costs)
    costs = (dronecats("replay", r, "--html", f"{r}/page.html") for r in (copies(10), copies(100)))
    compared("`replay --html`: 10 and 100 such flights", *costs)
    costs = (dronecats("dataset", copies(n), "--out", f"labels-{n}") for n in (1, 10))
    compared("`dataset`, from a run: 1 and 10 such flights", *costs)
    for flags in ("--check", "--video v.mp4"):
        costs = (dronecats("replay", copies(n), *flags.split()) for n in (1, 10))
        compared(f"`replay {flags.split()[0]}`: 1 and 10 such flights", *costs)


def authoring() -> None:
    """Time the commands that make, check, list and edit episodes."""
    compared("`episodes generate`: 10 and 30 episodes", generated(1), generated(3))
    costs = (dronecats("episodes", "check", f"fresh-{n}.json") for n in (1, 3))
    compared("`episodes check`: the same", *costs)
    costs = (dronecats("episodes", "check", crowd(n)) for n in (500, 5000))
    compared("`episodes check`: 500 and 5,000 props", *costs)
    ten = fresh("*")
    files = [
        written(
            f"many-{n}.json",
            (e.model_copy(update={"id": f"{e.id}-{k}"}) for k in range(n) for e in ten),
        )
        for n in (100, 1000)
    ]
    compared(
        "`episodes list`: 1,000 and 10,000", *(dronecats("episodes", "list", f) for f in files)
    )
    compared(
        "`load_episodes`: the same",
        *(Cost(median_s(lambda f=f: load_episodes(f), 1), 0) for f in files),
    )
    began = time.perf_counter()
    with listening(*COMMAND, "episodes", "edit", "fresh-3.json", "--no-browser"):
        row("`episodes edit`, until it listens", shown(time.perf_counter() - began), "", "")


def other_agents() -> None:
    """Time the `lapf` and `grid` commands."""
    compared(
        "`lapf`: 2 and 20 routes",
        *(dronecats("lapf", "--seed", SEED, "--routes", n) for n in (2, 20)),
    )
    costs = (dronecats("grid", "--seed", SEED, "--episodes", n) for n in (200, 2000))
    compared("`grid`: 200 and 2,000 episodes", *costs)
    costs = (dronecats("grid", "tools", "--seed", SEED, "--k", k) for k in (2, 20))
    compared("`grid tools`: K of 2 and 20", *costs)


def growth() -> None:
    """Print the table of how time and memory grow with the input."""
    heading("Small and large", "Times", "Time", "Peak memory")
    for part in (flying, reading, authoring, other_agents):
        part()
