"""The figures of a report: for each run, overall and by task and map, and between two runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..core.episode import PAPER_TASKS
from ..core.errors import InputError
from ..core.verifier import Rule, Verdict, rate_and_bounds
from ..flight.score import Score, flight_plan, verify
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from .settings import changed_from_default, differing, in_words, pilot_name
from .statistics import Interval, difference_interval, success_interval

# Beside the simulator and the clock, what two runs must share to be compared.
_SHARED = ("protocol", "constants", "maps", "episodes", "the simulator's code or values")


class Group(NamedTuple):
    """Holds some of a run's flights, and computes figures over them."""

    flights: Sequence[Verdict]

    @property
    def by_episode(self) -> dict[str, float]:
        """The success rate of each episode over its repeats."""
        successes = defaultdict(list)
        for flight in self.flights:
            successes[flight.id.split("@")[0]].append(flight.status == "success")
        return {episode: fmean(outcomes) for episode, outcomes in successes.items()}

    @property
    def rate(self) -> float | None:
        """The success rate, or None if some flights have no verdict."""
        return rate_and_bounds(self.flights)[0]

    @property
    def bounds(self) -> Interval:
        """The lowest and highest success rate that the flights without a verdict allow."""
        return rate_and_bounds(self.flights)[1]

    @property
    def interval(self) -> Interval | None:
        """The 95% interval of the success rate, or None if there is no rate."""
        if self.rate is None:
            return None
        return success_interval(list(self.by_episode.values()), len(self.flights))

    def _known(self, metric: str) -> list[float]:
        return [value for f in self.flights if (value := getattr(f, metric)) is not None]

    def mean(self, metric: str) -> float | None:
        """Return a metric's mean over the flights that have it, or None if none has it."""
        return fmean(values) if (values := self._known(metric)) else None

    def total(self, metric: str) -> float | None:
        """Return a metric's sum over the flights that have it, or None if none has it."""
        return sum(values) if (values := self._known(metric)) else None

    @property
    def outcomes(self) -> Counter[str]:
        """The number of flights with each failure mode, or else with each status."""
        return Counter(flight.failure_mode or flight.status for flight in self.flights)


class Run(NamedTuple):
    """Holds a judged run, which is one row of a report."""

    pilot: str  # with the run's label
    score: Score
    plan: Plan
    varied: dict[str, str]  # its values of the settings that differ between the report's runs

    @property
    def name(self) -> str:
        """The pilot and the varied settings, for places that have no column for each."""
        return ", ".join([self.pilot, *in_words(self.varied)])

    @property
    def overall(self) -> Group:
        """All the flights of the run, as one group."""
        return Group(self.score.flights)

    @property
    def setting(self) -> str:
        """The simulator and the clock as text, with the latency if it is fixed."""
        settings = self.score.settings
        latency_s = settings.get("latency_s")
        fixed = "" if latency_s is None else f" {latency_s:g} s"
        return f"{settings.get('simulator')}, {settings.get('clock')}{fixed}"

    def groups(self, key: str) -> dict[str, Group]:
        """Group the flights by `key`, which is "task" or "map"."""
        found = defaultdict(list)
        for planned, flight in zip(self.plan.flights, self.score.flights, strict=True):
            found[str(getattr(planned, key))].append(flight)
        return {name: Group(found[name]) for name in in_order(list(found))}


class Pair(NamedTuple):
    """Holds the success of the second run minus that of the first, episode by episode."""

    difference: float
    interval: Interval
    episodes: int
    differing: list[tuple[str, float, float]]


def in_order(names: list[str]) -> list[str]:
    """Sort names and drop repeats.

    Tasks keep the order of `PAPER_TASKS`, and other names are sorted alphabetically.
    """
    return sorted(
        set(names), key=lambda name: (PAPER_TASKS.index(name) if name in PAPER_TASKS else 0, name)
    )


def load_runs(
    paths: Sequence[Path], radius_m: float | None = None, rule: Rule = "any"
) -> list[Run]:
    """Judge runs from their logs, and give each a name that tells it from the others."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("the same run is given twice")
    scores = [verify(path, radius_m, rule) for path in paths]
    plans = [flight_plan(RunFolder(path)) for path in paths]
    runs = []
    for score, plan, varied in zip(scores, plans, differing(_with_inputs(plans)), strict=True):
        name = pilot_name(score.settings)
        runs.append(Run(f"{score.label} ({name})" if score.label else name, score, plan, varied))
    uses = Counter((run.name, run.setting) for run in runs)
    return [
        run._replace(pilot=f"{run.pilot} [{run.score.run}]")
        if uses[run.name, run.setting] > 1
        else run
        for run in runs
    ]


def _with_inputs(plans: Sequence[Plan]) -> list[dict[str, object]]:
    """Return each run's settings. Prompts or profiles that differ under one name get a digest."""
    settings: list[dict[str, object]] = [dict(plan.settings) for plan in plans]
    for name, part in (("prompts_name", "prompts"), ("endpoint", "profile")):
        digests = defaultdict(set)
        for plan in plans:
            # A profile's digest includes the size of the pictures, which has its own column.
            digests[plan.settings.get(name), str(plan.settings.get("image_size_px"))].add(
                str(plan.fingerprint.get(part))
            )
        ambiguous = {value for (value, _), found in digests.items() if value and len(found) > 1}
        for each, plan in zip(settings, plans, strict=True):
            if each.get(name) in ambiguous:
                each[name] = f"{each[name]} {str(plan.fingerprint.get(part))[:6]}"
    return settings


def differences(a: Run, b: Run) -> list[str]:
    """Return the parts of the fingerprint that keep two runs from being compared."""
    keys = ("simulator", "clock", "latency_s", *_SHARED)
    return [key for key in keys if a.plan.fingerprint.get(key) != b.plan.fingerprint.get(key)]


def flags(runs: Sequence[Run]) -> list[str]:
    """Return the warnings of a report.

    They name runs that are not comparable, doubtful scores and missing verdicts.
    """
    first, found, runs_by_cause = runs[0], [], defaultdict(list)
    for run in runs[1:]:
        if keys := differences(first, run):
            runs_by_cause[", ".join(keys)].append(f"{run.name} ({run.setting})")
    for cause, names in runs_by_cause.items():
        # A sweep may have hundreds of such runs.
        who = f"{names[0]} differs" if len(names) == 1 else f"{len(names)} runs differ"
        found.append(f"Not comparable: {who} from {first.name} ({first.setting}) in {cause}.")
    for run in runs:
        found += [f"{run.name}: {warning}" for warning in run.score.warnings]
        if run.overall.rate is None:
            found.append(f"{run.name}: some flights have no verdict, so it has only bounds.")
    return found


def notes(runs: Sequence[Run]) -> list[str]:
    """Return the notes of a report.

    A note begins with the names of its runs, unless it holds for all runs or already names its own.
    """
    owners = defaultdict(list)
    for run in runs:
        for note in run.score.notes:
            owners[note].append(run.name)
    return _common_notes(runs) + [
        note
        if len(names) == len(runs) or names[0] in note
        else f"{', '.join(dict.fromkeys(names))}: {note}"
        for note, names in owners.items()
    ]


def _common_notes(runs: Sequence[Run]) -> list[str]:
    """Say where all the runs were judged or flown in another way than the paper's."""
    found, score = [], runs[0].score
    if score.rule != "any":
        found.append(f"Success is judged by the rule {score.rule}, and not by the paper's rule.")
    if score.radius_m is not None:
        found.append(f"Success is judged within {score.radius_m:g} m, whatever the episode says.")
    changed = changed_from_default(score.settings)
    if shared := {name: value for name, value in changed.items() if name not in runs[0].varied}:
        found.append(f"Not the paper's settings: {', '.join(in_words(shared))}.")
    return found


def paired(runs: Sequence[Run]) -> Pair | None:
    """Return the paired difference, or None unless these are two comparable runs with rates."""
    if len(runs) != 2 or differences(*runs) or any(run.overall.rate is None for run in runs):
        return None
    return pair_of(runs[0].overall.by_episode, runs[1].overall.by_episode)


def pair_of(first: dict[str, float], second: dict[str, float]) -> Pair:
    """Compute the paired difference from each run's success rate in each episode."""
    gaps = [second[episode] - first[episode] for episode in first]
    unequal = [(e, first[e], second[e]) for e in first if first[e] != second[e]]
    return Pair(fmean(gaps), difference_interval(gaps), len(gaps), unequal)


def latency_series(runs: Sequence[Run]) -> dict[str, list[tuple[float, Group]]]:
    """Return the results by latency, for a plot of success against latency.

    There is one series for each pilot that flew the same episodes at two or more fixed latencies.
    """
    series = defaultdict(list)
    for run in runs:
        settings = run.score.settings
        if isinstance(latency_s := settings.get("latency_s"), int | float) and run.overall.interval:
            shared = tuple(str(run.plan.fingerprint.get(key)) for key in _SHARED)
            pilot = ", ".join([pilot_name(settings), *in_words(run.varied)])
            name = f"{pilot} ({settings.get('simulator')}, realtime)"
            series[name, shared].append((float(latency_s), run.overall))
    kept = {
        key: sorted(points, key=lambda p: p[0]) for key, points in series.items() if len(points) > 1
    }
    names = Counter(name for name, _ in kept)
    return {
        name if names[name] == 1 else f"{name}, set {n}": points
        for n, ((name, _), points) in enumerate(kept.items(), 1)
    }
