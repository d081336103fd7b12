"""The figures of a report: for each run, overall and by task and map, and between two runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..core.conditions import LABELS
from ..core.episode import PAPER_TASKS
from ..core.errors import InputError
from ..core.success_rules import Rule
from ..flight.score import Score, flight_plan, verify
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from .groups import Group
from .settings import (
    Settings,
    changed_from_default,
    differing,
    floors_in_words,
    in_words,
    pilot_name,
)
from .statistics import Interval, difference_interval

# Beside the simulator and the clock, what two runs must share to be compared.
_SHARED = ("protocol", "constants", "maps", "episodes", "the simulator's code or values")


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
        return setting_of(self.score.settings)

    def groups(self, key: str) -> dict[str, Group]:
        """Group the flights by `key`, which is "task", "map" or "conditions".

        A flight is in several groups of conditions: one each for its light, air and camera.
        """
        found = defaultdict(list)
        for planned, flight in zip(self.plan.flights, self.score.flights, strict=True):
            for name in planned.conditions if key == "conditions" else [getattr(planned, key)]:
                found[str(name)].append(flight)
        return {name: Group(found[name]) for name in in_order(list(found))}


class Difference(NamedTuple):
    """Holds the success of the second run minus that of the first, episode by episode."""

    difference: float
    interval: Interval
    episodes: int
    differing: list[tuple[str, float, float]]


def setting_of(settings: Settings) -> str:
    """Return the simulator and the clock as text, with the latency if it is fixed."""
    latency_s = settings.get("latency_s")
    fixed = "" if latency_s is None else f" {latency_s:g} s"
    return f"{settings.get('simulator')}, {settings.get('clock')}{fixed}"


def labelled_pilot(plan: Plan) -> str:
    """Return who flew a run, after the run's label if it has one."""
    name = pilot_name(plan.settings)
    return f"{plan.label} ({name})" if plan.label else name


def in_order(names: list[str]) -> list[str]:
    """Sort names and drop repeats.

    The paper's tasks and the conditions keep their usual order. Other names are sorted.
    """
    fixed = (*PAPER_TASKS, *LABELS)
    return sorted(set(names), key=lambda name: (fixed.index(name) if name in fixed else -1, name))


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
        runs.append(Run(labelled_pilot(plan), score, plan, varied))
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
        for note in (*floors_in_words(run.score.floors), *run.score.notes):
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


def paired(runs: Sequence[Run]) -> Difference | None:
    """Return the paired difference, or None unless these are two comparable runs with rates."""
    if len(runs) != 2 or differences(*runs) or any(run.overall.rate is None for run in runs):
        return None
    first, second = (run.overall for run in runs)
    if first.pairs:
        return difference_of(first.by_pair, second.by_pair)
    return difference_of(first.by_episode, second.by_episode)


def difference_of(first: dict[str, float], second: dict[str, float]) -> Difference:
    """Compute the paired difference from each run's success rate in each episode."""
    gaps = [second[episode] - first[episode] for episode in first]
    unequal = [(e, first[e], second[e]) for e in first if first[e] != second[e]]
    return Difference(fmean(gaps), difference_interval(gaps), len(gaps), unequal)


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
