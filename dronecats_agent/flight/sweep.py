"""`dronecats sweep`: one run for each combination of a plan, under one budget."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import Fault, InputError, OverBudget
from ..files import reading
from ..runs.fingerprint import digest
from ..runs.folder import RunFolder
from ..runs.progress import Outcome, Status, Watcher
from .estimate import Estimate
from .run import fly_config, plan_run
from .score import Score
from .sweep_plan import Combination, read_plan

_NAME_CHARS, _DIGEST_CHARS = 60, 8


class SweepRun(NamedTuple):
    """A combination, and the folder that holds its run or will hold it."""

    combination: Combination
    folder: Path

    def estimate(self) -> Estimate:
        """Return the most that the flights which this run still lacks can take."""
        config = self.combination.config.model_copy(update={"out": self.folder})
        with plan_run(self.combination.sources, config) as run:
            return run.estimate()


def sweep(
    plan: str | Path,
    out: str | Path,
    *,
    max_calls: int | None = None,
    max_cost_usd: float | None = None,
    watcher: Watcher | None = None,
) -> list[Score]:
    """Fly every combination of a TOML plan into folders under `out`, and return their scores.

    The same call resumes the sweep. Runs that the budget did not reach have only missing flights.
    """
    budget = {"max_calls": max_calls, "max_cost_usd": max_cost_usd}
    given = {name: value for name, value in budget.items() if value is not None}
    return list(fly_runs(plan_sweep(Path(plan), Path(out), given), watcher or Watcher()))


def plan_sweep(plan: Path, out: Path, overrides: dict[str, Any]) -> list[SweepRun]:
    """Check every run before any is flown, and find its folder. Nothing is written."""
    if RunFolder(out).holds_a_run():
        raise InputError(f"{out} holds a single run; choose another --out for the sweep")
    runs: dict[str, SweepRun] = {}
    for combination in read_plan(plan, overrides):
        try:
            with plan_run(combination.sources, combination.config) as run:
                identity = digest(run.plan.fingerprint)[:_DIGEST_CHARS]
        except InputError as error:
            raise InputError(f"{plan}, {combination.description}: {error}") from None
        if identity in runs:
            first = runs[identity].combination.description
            raise InputError(f"{plan}: ({first}) and ({combination.description}) are the same run")
        runs[identity] = SweepRun(combination, _folder(out, combination, identity))
    return list(runs.values())


def _folder(out: Path, combination: Combination, identity: str) -> Path:
    """Find a run by its fingerprint, so that a plan may grow without flying anything twice."""
    words = re.sub(r"[^A-Za-z0-9.]+", "-", combination.description)[:_NAME_CHARS].strip("-.")
    with reading(out):
        return min(out.glob(f"*-{identity}"), default=out / f"{words}-{identity}")


def fly_runs(runs: list[SweepRun], watcher: Watcher) -> Iterator[Score]:
    """Fly the runs in turn. Each gets what the earlier ones have left of the budget."""
    first = runs[0].combination.config
    budget = _Budget(watcher, first.max_calls, first.max_cost_usd)
    for number, (combination, folder) in enumerate(runs, 1):
        watcher.message(f"Run {number} of {len(runs)}: {combination.description}")
        limits = {"max_calls": budget.calls_left, "max_cost_usd": budget.cost_left_usd}
        config = combination.config.model_copy(update={"out": folder, **limits})
        yield fly_config(combination.sources, config, budget)


class _Budget(Watcher):
    """It passes a run's progress on, and takes what the run spent out of the sweep's budget."""

    def __init__(self, shown: Watcher, max_calls: int | None, max_cost_usd: float | None) -> None:
        self._shown, self.calls_left, self.cost_left_usd = shown, max_calls, max_cost_usd

    def begin(self, run: Path, status: Callable[[], Status]) -> None:
        self._status = status
        self._shown.begin(run, status)

    def message(self, line: str) -> None:
        self._shown.message(line)

    def flight_ended(self, outcome: Outcome, status: Status) -> None:
        self._shown.flight_ended(outcome, status)

    def stopped(self, fault: Fault) -> None:
        # Otherwise the later runs would begin flights that they cannot finish.
        if isinstance(fault, OverBudget):
            self.calls_left = 0
        self._shown.stopped(fault)

    def interrupted(self, run: Path) -> None:
        self._shown.interrupted(run.parent)

    def end(self) -> None:
        status = self._status()
        if self.calls_left is not None:
            self.calls_left = max(0, self.calls_left - status.calls)
        if self.cost_left_usd is not None:
            self.cost_left_usd = max(0.0, self.cost_left_usd - status.cost_usd)
        self._shown.end()
