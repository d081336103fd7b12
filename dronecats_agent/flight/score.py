"""Reading a run's logs and judging them. Needs no simulator and no endpoint."""

import codecs
import math
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError

from ..core import pointing
from ..core.actions import Convention
from ..core.errors import InputError, explain
from ..core.inputs import reading
from ..core.log import TICK_S, Decision, End, Header, Log, LogRecord, Orders, Tick
from ..core.record import Record
from ..core.verifier import Rule, Verdict, judge, rate_and_bounds
from ..runs.folder import Planned, RunFolder

KIND = "fly"
_CONVENTION = TypeAdapter(Convention)
_RECORD: TypeAdapter[Header | Tick | Decision | Orders | End] = TypeAdapter(LogRecord)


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
    flights: tuple[Verdict, ...]

    @property
    def complete(self) -> bool:
        """Whether every planned flight was flown to its end, whatever the score."""
        return not any(flight.status in ("error", "missing") for flight in self.flights)


class BrokenLog(Exception):
    pass


def verify(run: str | Path, radius_m: float | None = None, rule: Rule = "any") -> Score:
    """Judge every planned flight of a run from its logs."""
    if radius_m is not None and not 0 < radius_m < math.inf:
        raise InputError("--radius must be a positive number of metres")
    folder = RunFolder(Path(run))
    plan = folder.plan()
    if plan.kind != KIND:
        raise InputError(f"{run} is a run of `{plan.kind}`, which has no score")
    with reading(f"{run}: settings.points"):
        used = _CONVENTION.validate_python(plan.settings.get("points") or {})
    samples: list[pointing.Fits] = []

    def gather(log: Log) -> None:
        samples.extend(pointing.evidence(log.decisions, used))

    also = gather if "points" in plan.settings else None  # only a model has a profile to mend
    verdicts = tuple(verdict_of(folder, each, radius_m, rule, also) for each in plan.flights)
    better = pointing.better_convention(samples, used)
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
        warnings=(_misread(samples, used, better),) if better else (),
        flights=verdicts,
    )


def _misread(samples: list[pointing.Fits], used: Convention, better: Convention) -> str:
    good, now = (sum(convention in fits for fits in samples) for convention in (better, used))
    return (
        f"The model seems to point as {pointing.describe(better)}, but was read as "
        f"{pointing.describe(used)}: of {len(samples)} points, {good} hit the target that way and "
        f"{now} this way. This score is then not the model's. In a profile, set "
        f"{pointing.as_profile(better)}, and fly again."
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
    except (BrokenLog, OSError) as error:
        return Verdict(id=planned.id, task=planned.task, status="error", error=str(error))
    if also:
        also(log)
    return judge(planned.id, log, radius_m, rule)


def read_log(path: Path, flight_id: str) -> Log:
    """Raises `BrokenLog` unless the flight was flown to its end and the log is whole."""
    records = []
    for number, line in enumerate(path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        try:
            records += [(number, _RECORD.validate_json(line))] if line.strip() else []
        except ValidationError as error:
            raise BrokenLog(f"{path}, line {number}: {explain(error)}") from None
    header, end = (records[n][1] if records else None for n in (0, -1))
    if not isinstance(end, End):
        raise BrokenLog(f"{path} has no end: the flight was cut short")
    if end.reason == "error":
        raise BrokenLog(end.error or "the flight ended in an error")
    if not isinstance(header, Header) or header.id != flight_id:
        raise BrokenLog(f"{path} does not begin with the header of {flight_id}")
    log = Log(header.episode, [], [], full=end.reason == "cap", orders=[])
    _fill(log, records[1:-1], path)
    return log


def _fill(log: Log, records: Sequence[tuple[int, Record]], path: Path) -> None:
    drones = log.episode.drones.keys()
    for number, record in records:
        if isinstance(record, Decision) and all(
            d in drones and m.capture.target for d, m in record.drones.items()
        ):
            log.decisions.append(record)
        elif isinstance(record, Orders):
            log.orders.append(record)
        elif not isinstance(record, Tick) or record.drones.keys() != drones or not record.target:
            raise BrokenLog(f"{path}, line {number}: this record does not belong here")
        elif record.t != len(log.ticks) * TICK_S:
            raise BrokenLog(
                f"{path}, line {number}: the tick at {len(log.ticks) * TICK_S} s is missing"
            )
        else:
            log.ticks.append(record)
    if not log.ticks or (log.full and log.ticks[-1].t < log.episode.limits.time_cap_s):
        raise BrokenLog(f"{path}: the ticks stop before the flight's end")
