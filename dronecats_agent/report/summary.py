"""The figures of a report: for each run, overall and by task and map, and between two runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..core.episode import TASKS
from ..core.errors import InputError
from ..core.verifier import Verdict, rate_and_bounds
from ..flight.score import Score, flight_plan, verify
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from .statistics import Interval, difference_interval, success_interval

# Beside the simulator and the clock, what two runs must share to be compared.
_SHARED = ("protocol", "constants", "maps", "episodes")


class Group(NamedTuple):
    """Some of a run's flights."""

    flights: Sequence[Verdict]

    @property
    def by_episode(self) -> dict[str, float]:
        won = defaultdict(list)
        for flight in self.flights:
            won[flight.id.split("@")[0]].append(flight.status == "success")
        return {episode: fmean(outcomes) for episode, outcomes in won.items()}

    @property
    def rate(self) -> float | None:
        return rate_and_bounds(self.flights)[0]

    @property
    def bounds(self) -> Interval:
        return rate_and_bounds(self.flights)[1]

    @property
    def interval(self) -> Interval | None:
        if self.rate is None:
            return None
        return success_interval(list(self.by_episode.values()), len(self.flights))

    def _known(self, metric: str) -> list[float]:
        return [value for f in self.flights if (value := getattr(f, metric)) is not None]

    def mean(self, metric: str) -> float | None:
        """Over the flights that have it."""
        return fmean(values) if (values := self._known(metric)) else None

    def total(self, metric: str) -> float | None:
        return sum(values) if (values := self._known(metric)) else None

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(flight.failure_mode or flight.status for flight in self.flights)


class Run(NamedTuple):
    name: str
    score: Score
    plan: Plan

    @property
    def overall(self) -> Group:
        return Group(self.score.flights)

    @property
    def setting(self) -> str:
        """The simulator and the clock."""
        settings = self.score.settings
        latency_s = settings.get("latency_s")
        fixed = "" if latency_s is None else f" {latency_s:g} s"
        return f"{settings.get('simulator')}, {settings.get('clock')}{fixed}"

    def groups(self, key: str) -> dict[str, Group]:
        """By "task" or by "map"."""
        found = defaultdict(list)
        for planned, flight in zip(self.plan.flights, self.score.flights, strict=True):
            found[str(getattr(planned, key))].append(flight)
        return {name: Group(found[name]) for name in in_order(list(found))}


class Pair(NamedTuple):
    """The second run less the first."""

    difference: float
    interval: Interval
    episodes: int
    differing: list[tuple[str, float, float]]


def in_order(names: list[str]) -> list[str]:
    return sorted(set(names), key=lambda name: (TASKS.index(name) if name in TASKS else 0, name))


def pilot_name(settings: dict[str, object]) -> str:
    """A baseline always says that it is one."""
    pilot = str(settings.get("pilot"))
    name = str(settings.get("model") or (pilot if ":" in pilot else f"{pilot} baseline"))
    if settings.get("crew") == "commander":
        name += f" under {settings.get('commander_model', 'a relay')}"
    return name


def load_runs(paths: Sequence[Path]) -> list[Run]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the same run is given twice")
    runs = []
    for path in paths:
        score, plan = verify(path), flight_plan(RunFolder(path))
        name = pilot_name(dict(score.settings))
        runs.append(Run(f"{score.label} ({name})" if score.label else name, score, plan))
    uses = Counter((run.name, run.setting) for run in runs)
    return [
        run._replace(name=f"{run.name} [{run.score.run}]")
        if uses[run.name, run.setting] > 1
        else run
        for run in runs
    ]


def differences(a: Run, b: Run) -> list[str]:
    """What keeps two runs from being compared."""
    keys = ("simulator", "clock", "latency_s", *_SHARED)
    return [key for key in keys if a.plan.fingerprint.get(key) != b.plan.fingerprint.get(key)]


def flags(runs: Sequence[Run]) -> list[str]:
    found = [
        f"Not comparable: {run.name} ({run.setting}) differs from {runs[0].name} "
        f"({runs[0].setting}) in {', '.join(keys)}."
        for run in runs[1:]
        if (keys := differences(runs[0], run))
    ]
    for run in runs:
        found += [f"{run.name}: {warning}" for warning in run.score.warnings]
        if run.overall.rate is None:
            found.append(f"{run.name}: some flights have no verdict, so it has only bounds.")
    return found


def notes(runs: Sequence[Run]) -> list[str]:
    """Each says whose it is, unless it holds for all or says so itself."""
    owners = defaultdict(list)
    for run in runs:
        for note in run.score.notes:
            owners[note].append(run.name)
    return [
        note
        if len(names) == len(runs) or names[0] in note
        else f"{', '.join(dict.fromkeys(names))}: {note}"
        for note, names in owners.items()
    ]


def paired(runs: Sequence[Run]) -> Pair | None:
    if len(runs) != 2 or differences(*runs) or any(run.overall.rate is None for run in runs):
        return None
    return pair_of(runs[0].overall.by_episode, runs[1].overall.by_episode)


def pair_of(first: dict[str, float], second: dict[str, float]) -> Pair:
    """From each run's success in each episode."""
    gaps = [second[episode] - first[episode] for episode in first]
    differing = [(e, first[e], second[e]) for e in first if first[e] != second[e]]
    return Pair(fmean(gaps), difference_interval(gaps), len(gaps), differing)


def latency_series(runs: Sequence[Run]) -> dict[str, list[tuple[float, Group]]]:
    """For each pilot that flew the same episodes at two or more fixed latencies."""
    series = defaultdict(list)
    for run in runs:
        settings = run.score.settings
        if isinstance(latency_s := settings.get("latency_s"), int | float) and run.overall.interval:
            shared = tuple(str(run.plan.fingerprint.get(key)) for key in _SHARED)
            name = f"{pilot_name(dict(settings))} ({settings.get('simulator')}, realtime)"
            series[name, shared].append((float(latency_s), run.overall))
    kept = {
        key: sorted(points, key=lambda p: p[0]) for key, points in series.items() if len(points) > 1
    }
    names = Counter(name for name, _ in kept)
    return {
        name if names[name] == 1 else f"{name}, set {n}": points
        for n, ((name, _), points) in enumerate(kept.items(), 1)
    }
