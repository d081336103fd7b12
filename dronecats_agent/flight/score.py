"""Reading a run's logs and judging them. Needs no simulator and no endpoint."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from pydantic import JsonValue, TypeAdapter

from ..core.actions import Convention
from ..core.errors import InputError
from ..core.log import Log
from ..core.record import Record
from ..core.verifier import Rule, Verdict, judge, rate_and_bounds
from ..files import reading
from ..runs.folder import Plan, Planned, RunFolder
from .doubts import Doubts
from .logs import BrokenFlight, read_log

KIND = "fly"
_CONVENTION = TypeAdapter(Convention)


class Flips(Record):
    """How many verdicts a rule changes from those of the paper's rule at each episode's radius."""

    to_success: int
    to_failure: int
    to_undecided: int


def _flips(verdicts: Sequence[Verdict], rule: Rule) -> Flips:
    changed = [v.by_rule[rule] for v in verdicts if v.by_rule and v.by_rule[rule] != v.as_flown]
    return Flips(**{f"to_{s}": changed.count(s) for s in ("success", "failure", "undecided")})


class Score(Record):
    """What `verify --json` prints."""

    success_rate: float | None  # None while any flight is undecided, in error or missing
    bounds: tuple[float, float]
    run: str
    label: str | None
    settings: dict[str, JsonValue]
    rule: Rule
    radius_m: float | None  # None: each episode's own
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # reasons to doubt the score
    flips: dict[Rule, Flips]
    flights: tuple[Verdict, ...]

    @property
    def complete(self) -> bool:
        """Whether every planned flight was flown to its end, whatever the score."""
        return not any(flight.status in ("error", "missing") for flight in self.flights)


def flight_plan(folder: RunFolder) -> Plan:
    plan = folder.plan()
    if plan.kind != KIND:
        raise InputError(f"{folder.path} is a run of `{plan.kind}`, which has no score")
    return plan


def convention_of(plan: Plan) -> Convention:
    with reading("run.json: settings.points"):
        return _CONVENTION.validate_python(plan.settings.get("points") or {})


def verify(run: str | Path, radius_m: float | None = None, rule: Rule = "any") -> Score:
    """Judge every planned flight of a run from its logs."""
    if rule not in get_args(Rule):
        raise InputError(f"the rules are {', '.join(get_args(Rule))}")
    if radius_m is not None and not 0 < radius_m < math.inf:
        raise InputError("--radius must be a positive number of metres")
    folder = RunFolder(Path(run))
    plan = flight_plan(folder)
    doubts = Doubts(convention_of(plan) if "points" in plan.settings else None)
    verdicts = tuple(
        verdict_of(folder, each, radius_m, rule, doubts.gather) for each in plan.flights
    )
    rate, bounds = rate_and_bounds(verdicts)
    return Score(
        success_rate=rate,
        bounds=bounds,
        run=str(run),
        label=plan.label,
        settings=plan.settings,
        rule=rule,
        radius_m=radius_m,
        notes=plan.notes,
        warnings=doubts.warnings(),
        flips={each: _flips(verdicts, each) for each in get_args(Rule)},
        flights=verdicts,
    )


def verdict_of(
    folder: RunFolder,
    planned: Planned,
    radius_m: float | None = None,
    rule: Rule = "any",
    also: Callable[[Log], None] | None = None,
) -> Verdict:
    path = folder.log_path(planned.id)
    if not path.exists():
        return Verdict(id=planned.id, task=planned.task, status="missing")
    try:
        log = read_log(path, planned.id)
    except BrokenFlight as error:
        return Verdict(id=planned.id, task=planned.task, status="error", error=str(error))
    if also:
        also(log)
    return judge(planned.id, log, radius_m, rule)
