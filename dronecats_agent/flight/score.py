"""Reads a run's logs and judges them. This needs no simulator and no endpoint."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from ..core.errors import InputError
from ..core.pairs import PairVerdict, pair_verdicts
from ..core.record import Record
from ..core.success_rules import Rule, Status
from ..core.verifier import Verdict, judge, rate_and_bounds
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.reading import restart_warning
from ..runs.score import RunScore
from .floors import Floor, floors_of
from .logs import BrokenFlight, read_log
from .points import PointCheck
from .score_warnings import ScoreWarnings

KIND = "fly"


class Flips(Record):
    """How many verdicts a rule changes from those of the paper's rule at each episode's radius."""

    to_success: int
    to_failure: int
    to_undecided: int


def _flips(verdicts: Sequence[Verdict], rule: Rule) -> Flips:
    changed = [v.by_rule[rule] for v in verdicts if v.by_rule and v.by_rule[rule] != v.as_flown]
    return Flips(**{f"to_{s}": changed.count(s) for s in ("success", "failure", "undecided")})


class Score(RunScore):
    """Holds the score of a run of `fly`, which is what `verify --json` prints."""

    pair_success_rate: float | None  # None without pairs, and while any pair is undecided
    pair_bounds: tuple[float, float] | None
    floors: dict[str, Floor]  # by baseline; empty unless all the episodes are shipped ones
    rule: Rule
    radius_m: float | None  # None: each episode's own
    points_misread: bool  # if so, no flight has a verdict, and a warning says what to do
    restarted_flights: int  # those that could not go on from their replies after a stop
    flips: dict[Rule, Flips]
    pairs: tuple[PairVerdict, ...]
    flights: tuple[Verdict, ...]

    @property
    def complete(self) -> bool:
        """Whether every planned flight was flown to its end, whatever the score."""
        return not any(flight.status in ("error", "missing") for flight in self.flights)


def flight_plan(folder: RunFolder) -> Plan:
    """Return a run's plan, or raise `InputError` if `fly` did not make the run."""
    plan = folder.plan()
    if plan.kind != KIND:
        raise InputError(f"{folder.path} is a run of `{plan.kind}`, which has no score")
    return plan


def verify(run: str | Path, radius_m: float | None = None, rule: Rule = "any") -> Score:
    """Judge every planned flight of a run from its logs."""
    if rule not in get_args(Rule):
        raise InputError(f"the rules are {', '.join(get_args(Rule))}")
    if radius_m is not None and not 0 < radius_m < math.inf:
        raise InputError("--radius must be a positive number of metres")
    folder = RunFolder(Path(run))
    plan = flight_plan(folder)
    score_warnings, points = ScoreWarnings(), PointCheck(plan.settings)
    verdicts = tuple(
        verdict_of(folder, plan, each, radius_m, rule, points, score_warnings)
        for each in plan.flights
    )
    if points.voids_the_score:
        verdicts = tuple(
            each if each.status == "missing" else _unjudged(planned, points.error)
            for planned, each in zip(plan.flights, verdicts, strict=True)
        )
    restarts = [verdict.restarts for verdict in verdicts]
    pairs = pair_verdicts(verdicts)
    warnings = (
        points.warning(),
        *score_warnings.warnings(),
        restart_warning(restarts),
        _unpaired_warning(verdicts, pairs),
    )
    pair_rate, pair_bounds = rate_and_bounds(pairs) if pairs else (None, None)
    # The floors were judged by the usual rule, in the embedded world.
    has_floors = rule == "any" and radius_m is None and plan.settings.get("simulator") == "embedded"
    rate, bounds = rate_and_bounds(verdicts)
    return Score(
        success_rate=rate,
        bounds=bounds,
        pair_success_rate=pair_rate,
        pair_bounds=pair_bounds,
        pairs=tuple(pairs),
        floors=floors_of(plan) if has_floors else {},
        run=str(run),
        label=plan.label,
        settings=plan.settings,
        rule=rule,
        radius_m=radius_m,
        notes=plan.notes,
        warnings=tuple(filter(None, warnings)),
        points_misread=points.voids_the_score,
        restarted_flights=sum(map(bool, restarts)),
        flips={each: _flips(verdicts, each) for each in get_args(Rule)},
        flights=verdicts,
    )


def verdict_of(
    folder: RunFolder,
    plan: Plan,
    planned: Planned,
    radius_m: float | None = None,
    rule: Rule = "any",
    points: PointCheck | None = None,
    score_warnings: ScoreWarnings | None = None,
) -> Verdict:
    """Judge one flight. `points` and `score_warnings` gather what they need from its log."""
    if not folder.log_path(planned.id).exists():
        return _unjudged(planned, None)
    try:
        log = read_log(folder, plan, planned)
    except BrokenFlight as error:
        if points and error.partial:
            points.gather(planned.id, error.partial)
        return _unjudged(planned, str(error))
    if points:
        points.gather(planned.id, log)
    if score_warnings:
        score_warnings.gather(log)
    return judge(planned.id, log, radius_m, rule)


def _unjudged(planned: Planned, error: str | None) -> Verdict:
    status: Status = "missing" if error is None else "error"
    return Verdict(id=planned.id, task=planned.task, pair=planned.pair, status=status, error=error)


def _unpaired_warning(verdicts: Sequence[Verdict], pairs: Sequence[PairVerdict]) -> str | None:
    halves = sum(verdict.pair is not None for verdict in verdicts)
    if not halves or not (count := len(verdicts) - 2 * len(pairs)):
        return None
    return (
        f"{count} of {len(verdicts)} flights have no partner, so they are not in the pairs' score."
    )
