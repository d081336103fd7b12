"""LAPF's measures, from its logs alone."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import JsonValue, TypeAdapter

from ..core.geometry import Vec3
from ..core.log import End
from ..core.record import Record
from ..core.verifier import often
from ..runs.folder import Planned, RunFolder
from ..runs.reading import BrokenLog, whole
from .operators import efficiency, projected_m, travelled_m
from .records import Header, Line, Step

KIND = "lapf"
_LINE: TypeAdapter[Header | Step | End] = TypeAdapter(Line)


class Flown(NamedTuple):
    header: Header
    steps: list[Step]

    @property
    def path(self) -> list[Vec3]:
        return [self.header.route.start, *(point for step in self.steps for point in step.track)]


class Measures(Record):
    travelled_m: float
    residual_m: float
    projected_m: float
    efficiency: float
    detour_ratio: float
    clamp_events: int
    hazards: int
    responses: int
    fallback_steps: int
    collisions: int  # steps in which something was touched
    steps: int


class Trial(Record):
    id: str
    status: Literal["success", "failure", "error", "missing"]  # success: it ended at the goal
    error: str | None = None
    measures: Measures | None = None


class LapfScore(Record):
    run: str
    label: str | None
    settings: dict[str, JsonValue]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # reasons to doubt the score
    trials: tuple[Trial, ...]

    @property
    def complete(self) -> bool:
        return all(trial.measures for trial in self.trials)


def read_trial(path: Path, trial_id: str) -> Flown:
    header, steps, end = whole(path, trial_id, _LINE, Header, Step)
    count = header.constants.steps if end.reason == "cap" else len(steps)
    if not steps or [step.number for step in steps] != list(range(1, count + 1)):
        raise BrokenLog(f"{path}: a step is missing")
    return Flown(header, steps)


def measure(flown: Flown) -> Measures:
    path, goal, steps = flown.path, flown.header.route.goal, flown.steps
    return Measures(
        travelled_m=travelled_m(path),
        residual_m=math.dist(path[-1], goal),
        projected_m=projected_m(path, goal),
        efficiency=efficiency(path, goal),
        detour_ratio=1 / efficiency(path, goal),
        clamp_events=sum(step.source == "clamp" for step in steps),
        hazards=sum(step.hazard for step in steps),
        responses=sum(step.source == "correction" for step in steps),
        fallback_steps=sum(step.proposal.fallback for step in steps),
        collisions=sum(step.contact is not None for step in steps),
        steps=len(steps),
    )


def trial_of(folder: RunFolder, planned: Planned) -> Trial:
    trial_id = planned.id
    if not (path := folder.log_path(trial_id)).exists():
        return Trial(id=trial_id, status="missing")
    try:
        flown = read_trial(path, trial_id)
    except BrokenLog as error:
        return Trial(id=trial_id, status="error", error=str(error))
    measures = measure(flown)
    arrived = measures.residual_m <= flown.header.constants.goal_m
    return Trial(id=trial_id, status="success" if arrived else "failure", measures=measures)


def verify(run: Path) -> LapfScore:
    folder = RunFolder(run)
    plan = folder.plan()
    trials = tuple(trial_of(folder, planned) for planned in plan.flights)
    measured = [trial.measures for trial in trials if trial.measures]
    fallen, steps = sum(m.fallback_steps for m in measured), sum(m.steps for m in measured)
    doubt = (
        f"{fallen} of {steps} steps had no usable reply, and the fallback flew them towards the "
        "goal. These figures are then not the model's alone."
    )
    about = plan.model_dump(include={"label", "settings", "notes"})
    return LapfScore(run=str(run), warnings=(doubt,) * often(fallen, steps), trials=trials, **about)
