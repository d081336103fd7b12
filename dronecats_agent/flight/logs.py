"""Reading a flight's log: whole, to be judged, or as far as it goes, to be shown."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter

from ..core.camera import PAPER_CAMERA, Camera
from ..core.episode import Episode
from ..core.log import TICK_S, Decision, End, Header, Log, LogRecord, Orders, Tick
from ..files import reading
from ..runs.fingerprint import digest
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.reading import BrokenLog, check_belongs, numbered

Line = Header | Tick | Decision | Orders | End
_FRAME = re.compile(r"frames/[\w-]+\.jpg")
_LINE: TypeAdapter[Line] = TypeAdapter(LogRecord)
_CAMERA = TypeAdapter(Camera)


class BrokenFlight(BrokenLog):
    """Raised when a flight's log gives no verdict.

    `partial` is the part of the log before the problem, if there was a valid header.
    """

    def __init__(self, message: str, partial: Log | None) -> None:
        super().__init__(message)
        self.partial = partial


def episode_digest(episode: Episode) -> str:
    """Return a digest of an episode.

    Defaults are left out, so that a key that is added later does not change the digest.
    """
    return digest(episode.model_dump(mode="json", exclude_defaults=True))


def frame_file(folder: RunFolder, flight_id: str, name: str) -> Path | None:
    """Return the file of a frame that a log names, or None if there is no such frame.

    A log may come from anyone, so it is not allowed to name a file outside its run.
    """
    path = folder.log_path(flight_id).parent / name
    inside = _FRAME.fullmatch(name) and path.resolve().is_relative_to(folder.path.resolve())
    return path if inside and path.is_file() else None


def camera_of(plan: Plan) -> Camera:
    """Return the camera of a run. Version 1 names none, and always had the paper's."""
    with reading("run.json: settings.camera"):
        camera = Camera.named(str(plan.settings.get("camera", PAPER_CAMERA.name)))
        # Only a real drone's run has these.
        mount_m = plan.settings.get("camera_mount_m", camera.mount_m)
        tilt_deg = plan.settings.get("camera_tilt_deg", camera.tilt_deg)
        return _CAMERA.validate_python((*camera.size_px, camera.fov_deg, mount_m, tilt_deg))


def read_log(folder: RunFolder, plan: Plan, planned: Planned) -> Log:
    """Read and check the log of one flight.

    Raise `BrokenFlight` unless this run flew the flight to its end, and the log is whole.
    """
    path, flight_id = folder.log_path(planned.id), planned.id
    lines, log = numbered(path, _LINE), None
    try:
        _, header = next(lines, (0, None))
        if header is None:
            raise BrokenLog(f"{path} has no end: the flight was cut short")
        if not isinstance(header, Header) or header.id != flight_id:
            raise BrokenLog(f"{path} does not begin with the header of {flight_id}")
        check_belongs(header, plan)
        if planned.digest not in (None, episode_digest(header.episode)):
            raise BrokenLog("the log's header contradicts run.json, which planned another episode")
        log = Log(header.episode, [], [], False, [], header.restarts, camera_of(plan))
        end = _fill(log, lines, path)
        if end.reason == "error":
            raise BrokenLog(end.error or "the flight ended in an error")
        if not log.ticks or (
            end.reason == "cap" and log.ticks[-1].t < log.episode.limits.time_cap_s
        ):
            raise BrokenLog(f"{path}: the ticks stop before the flight's end")
        for number, _ in lines:
            raise BrokenLog(f"{path}, line {number}: a record follows the end")
    except BrokenLog as error:
        raise BrokenFlight(str(error), log) from None
    return log._replace(full=end.reason == "cap")


def _fill(log: Log, lines: Iterator[tuple[int, Line]], path: Path) -> End:
    drones, ticks, number = log.episode.drones.keys(), log.ticks, 1
    for number, record in lines:
        if (getattr(record, "stage", None) or 0) > len(log.episode.stages):
            raise BrokenLog(f"{path}, line {number}: the episode has no such stage")
        if type(record) is Tick and record.drones.keys() == drones and record.target:
            if record.t != len(ticks) * TICK_S:
                raise BrokenLog(
                    f"{path}, line {number}: the tick at {len(ticks) * TICK_S} s is missing"
                )
            ticks.append(record)
        elif type(record) is Decision and all(
            drone in drones and move.capture.target for drone, move in record.drones.items()
        ):
            log.decisions.append(record)
        elif type(record) is Orders:
            log.orders.append(record)
        elif type(record) is End:
            return record
        else:
            raise BrokenLog(f"{path}, line {number}: this record does not belong here")
    raise BrokenLog(f"{path} has no end: the flight was cut short after line {number}")
