"""Computes LAPF's measures from its logs alone."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from ..core.geometry import Vec3
from ..core.log import End
from ..core.record import Record
from ..core.verifier import often, rate_and_bounds
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.reading import BrokenLog, check_belongs, restart_warning, whole
from ..runs.score import RunScore
from .operators import efficiency, projected_m, travelled_m
from .records import Header, Line, Step

KIND = "lapf"
_LINE: TypeAdapter[Header | Step | End] = TypeAdapter(Line)


class Flown(NamedTuple):
    """The log of a trial that was flown to its end."""

    header: Header
    steps: list[Step]

    @property
    def path(self) -> list[Vec3]:
        """Every position that the drone passed, beginning with the start."""
        return [self.header.route.start, *(point for step in self.steps for point in step.track)]


class Measures(Record):
    """The path lengths and the event counts of one trial."""

    travelled_m: float
    residual_m: float
    projected_m: float
    # The paper counts the way that is left as flown perfectly. These are None if the drone fell
    # short after waiting for usable replies, since the waiting would earn that credit.
    efficiency: float | None
    detour_ratio: float | None
    clamp_events: int
    hazards: int
    responses: int
    unusable_steps: int  # those with no usable reply
    fallback_steps: int  # those of them that the paper's fallback flew
    collisions: int  # steps in which something was touched
    steps: int


class Trial(Record):
    """The outcome of one trial. It has no measures if its status is `error` or `missing`."""

    id: str
    status: Literal["success", "failure", "error", "missing"]  # success: it ended at the goal
    error: str | None = None
    restarts: int | None = None
    measures: Measures | None = None


class LapfScore(RunScore):
    """The score of a LAPF run, with the outcome of each trial."""

    uses_fallback: bool
    trials: tuple[Trial, ...]

    @property
    def complete(self) -> bool:
        """Whether every trial was flown to its end and could be measured."""
        return all(trial.measures for trial in self.trials)


def read_trial(path: Path, trial_id: str) -> Flown:
    """Read a trial's log. Raise `BrokenLog` if it is damaged or incomplete."""
    header, steps, end = whole(path, trial_id, _LINE, Header, Step)
    count = header.constants.steps if end.reason == "cap" else len(steps)
    if not steps or [step.number for step in steps] != list(range(1, count + 1)):
        raise BrokenLog(f"{path}: a step is missing")
    return Flown(header, steps)


def measure(flown: Flown) -> Measures:
    """Compute the measures of a trial from its log."""
    path, goal, steps = flown.path, flown.header.route.goal, flown.steps
    fell_short = math.dist(path[-1], goal) > flown.header.constants.goal_m
    earned = not (fell_short and any(step.proposal.waits for step in steps))
    return Measures(
        travelled_m=travelled_m(path),
        residual_m=math.dist(path[-1], goal),
        projected_m=projected_m(path, goal),
        efficiency=efficiency(path, goal) if earned else None,
        detour_ratio=1 / efficiency(path, goal) if earned else None,
        clamp_events=sum(step.source == "clamp" for step in steps),
        hazards=sum(step.hazard for step in steps),
        responses=sum(step.source == "correction" for step in steps),
        unusable_steps=sum(step.proposal.waits or step.proposal.fallback for step in steps),
        fallback_steps=sum(step.proposal.fallback for step in steps),
        collisions=sum(step.contact is not None for step in steps),
        steps=len(steps),
    )


def trial_of(folder: RunFolder, plan: Plan, planned: Planned) -> Trial:
    """Return the outcome of a planned trial, which may be that its log is missing or broken."""
    trial_id = planned.id
    if not (path := folder.log_path(trial_id)).exists():
        return Trial(id=trial_id, status="missing")
    try:
        flown = read_trial(path, trial_id)
        check_belongs(flown.header, plan)
    except BrokenLog as error:
        return Trial(id=trial_id, status="error", error=str(error))
    measures = measure(flown)
    arrived = measures.residual_m <= flown.header.constants.goal_m
    return Trial(
        id=trial_id,
        status="success" if arrived else "failure",
        restarts=flown.header.restarts,
        measures=measures,
    )


def verify(run: Path) -> LapfScore:
    """Score the LAPF run in this folder from its logs."""
    folder = RunFolder(run)
    plan = folder.plan()
    trials = tuple(trial_of(folder, plan, planned) for planned in plan.flights)
    rate, bounds = rate_and_bounds(trials)
    # In version 1 the fallback was always on.
    uses_fallback = "model" in plan.settings and bool(plan.settings.get("fallback", True))
    measured = [trial.measures for trial in trials if trial.measures]
    warnings = (
        _unusable_warning(measured, uses_fallback),
        restart_warning(trial.restarts for trial in trials),
    )
    return LapfScore(
        success_rate=rate,
        bounds=bounds,
        uses_fallback=uses_fallback,
        run=str(run),
        warnings=tuple(filter(None, warnings)),
        trials=trials,
        **plan.model_dump(include={"label", "settings", "notes"}),
    )


def _unusable_warning(measured: list[Measures], uses_fallback: bool) -> str | None:
    unusable, steps = sum(m.unusable_steps for m in measured), sum(m.steps for m in measured)
    if not often(unusable, steps):
        return None
    count = f"{unusable} of {steps} steps had no usable reply"
    if not uses_fallback:
        return f"{count}, so the drone waited."
    return (
        f"{count}, and the fallback flew them towards the goal. These figures are then not the "
        "model's alone."
    )
