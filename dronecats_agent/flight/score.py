"""Reading a run's logs and judging them. Needs no simulator and no endpoint."""

import codecs
import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError

from ..core.errors import InputError, explain
from ..core.log import TICK_S, Decision, End, Header, Log, LogRecord, Orders, Tick
from ..core.record import Record
from ..core.verifier import Rule, Verdict, judge, rate_and_bounds
from ..runs.folder import Planned, RunFolder

KIND = "fly"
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
        raise InputError(f"{run} is a run of `{plan.kind}`, which this release cannot judge")
    verdicts = tuple(verdict_of(folder, planned, radius_m, rule) for planned in plan.flights)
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
        flights=verdicts,
    )


def verdict_of(
    folder: RunFolder, planned: Planned, radius_m: float | None = None, rule: Rule = "any"
) -> Verdict:
    path = folder.log_path(planned.id)
    if not path.exists():
        return Verdict(id=planned.id, task=planned.task, status="missing")
    try:
        return judge(planned.id, read_log(path, planned.id), radius_m, rule)
    except (BrokenLog, OSError) as error:
        return Verdict(id=planned.id, task=planned.task, status="error", error=str(error))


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
        if isinstance(record, Decision) and record.drones.keys() <= drones:
            log.decisions.append(record)
        elif isinstance(record, Orders):
            log.orders.append(record)
        elif not isinstance(record, Tick) or record.drones.keys() != drones:
            raise BrokenLog(f"{path}, line {number}: this record does not belong here")
        elif record.t != len(log.ticks) * TICK_S:
            raise BrokenLog(
                f"{path}, line {number}: the tick at {len(log.ticks) * TICK_S} s is missing"
            )
        else:
            log.ticks.append(record)
    if not log.ticks or (log.full and log.ticks[-1].t < log.episode.limits.time_cap_s):
        raise BrokenLog(f"{path}: the ticks stop before the flight's end")
