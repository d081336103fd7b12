"""A run's folder: its plan, its lock, and each job's log."""

import itertools
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel, JsonValue

from ..core.errors import InputError
from ..core.log import LOG_VERSION, End
from ..core.record import check_version
from ..files import reading, real_path, save
from .plan import RUN_VERSION, Plan

_PLAN, _DRAFT, _LOCK = "run.json", ".run.json.new", ".lock"
_FLIGHTS, _REPLIES, _SET_ASIDE = "flights", "replies", "set-aside"
_RESTARTS = re.compile(rb'"restarts":([0-9]+)')  # a kill may have left half of a header


class LogWriter:
    """Writes the log of one job.

    Each record reaches the disk as it is written, so a killed run loses at most a line.
    """

    def __init__(self, log_path: Path) -> None:
        log_path.parent.mkdir(parents=True)
        self._folder, self._file = log_path.parent, log_path.open("xb")

    def begin(self, job_id: str, fields: dict[str, Any]) -> None:
        """Write the header, which holds the job's id and these fields."""
        header = {"type": "header", "version": LOG_VERSION, "id": job_id, **fields}
        self.write_json(json.dumps(header, separators=(",", ":")))

    def write(self, record: BaseModel) -> None:
        """Append a record as one line of JSON."""
        self.write_json(record.model_dump_json(exclude_none=True))

    def attach(self, path: str, data: bytes) -> None:
        """Save a file, such as a frame, at a path that is relative to the log's folder."""
        file = self._folder / path
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)

    def end(self, end: End) -> None:
        """Write the last record, and wait until the log is on the disk."""
        self.write(end)
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """Close the log's file."""
        self._file.close()

    def write_json(self, text: str) -> None:
        """Append a record that is already JSON."""
        self._file.write(text.encode() + b"\n")
        self._file.flush()


class RunFolder:
    """Reads and writes the files of one run."""

    def __init__(self, path: Path | None) -> None:
        """Use the folder at `path`, or choose a new one under `runs/` if it is None."""
        self.path = path or _fresh_folder()

    def plan(self) -> Plan:
        """Read `run.json`, or raise `InputError` if it is missing or not valid."""
        file = self.path / _PLAN
        with reading(file):
            if not file.exists():
                raise InputError(f"{self.path} is not a run: it has no {_PLAN}")
            data = json.loads(file.read_bytes())
            check_version(data, RUN_VERSION)
            return Plan.model_validate(data)

    def setting(self, name: str) -> JsonValue:
        """Return a setting of the run in this folder, or None if there is no run."""
        return self.plan().settings.get(name) if self.holds_a_run() else None

    def log_path(self, job_id: str) -> Path:
        """Return the path of a job's log, which may not exist yet."""
        return self.path / _FLIGHTS / job_id / "log.jsonl"

    @property
    def replies_path(self) -> Path:
        """The absolute path of the folder that holds the stored replies."""
        return self.path.absolute() / _REPLIES

    @contextmanager
    def claim(self, plan: Plan) -> Iterator[Plan]:
        """Lock the folder, and start a run in it or resume the same one.

        A folder that holds anything else is refused, and left as it is. This yields the plan as it
        is stored.
        """
        self.resumes(plan)
        with reading(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with self._lock():
            with reading(self.path):
                if self.resumes(plan):  # asked again, now that nobody else can start here
                    plan = _resumed(self.plan(), plan)
                self.store(plan)
            yield plan

    def has_frames(self, job_id: str) -> bool:
        """Return whether any frame is stored beside a job's log."""
        return any(self.log_path(job_id).parent.glob("frames/*"))

    def holds_a_run(self) -> bool:
        """Return whether the folder has a `run.json`."""
        with reading(self.path):
            return (self.path / _PLAN).exists()

    def refuse_if_busy(self) -> None:
        """Raise `InputError` if another process is writing a run into this folder."""
        if self.holds_a_run():
            with self._lock():
                pass

    def _lock(self) -> AbstractContextManager[object]:
        with reading(self.path):
            try:
                return filelock.FileLock(self.path / _LOCK, blocking=False).acquire()
            except filelock.Timeout:
                raise InputError(f"another process is flying into {self.path}") from None

    def resumes(self, plan: Plan) -> bool:
        """Return whether the folder already holds the run that `plan` describes.

        Return False if that run may start here, and raise `InputError` if the folder holds anything
        else.
        """
        if not self.holds_a_run():
            with reading(self.path):
                names = {path.name for path in self.path.iterdir()} if self.path.exists() else set()
            if names - {_LOCK, _DRAFT}:
                raise InputError(f"{self.path} is not empty and is not a run; choose another --out")
            return False
        before, now = self.plan().fingerprint, plan.fingerprint
        changed = [key for key in before | now if before.get(key) != now.get(key)]
        if not changed or self._never_began():  # such as under a misspelt model's name
            return not changed
        if "protocol" in changed:
            raise InputError(
                f"{self.path} holds a run from another protocol, whose rules give other scores. "
                "Choose another --out, or resume it with the release that began it"
            )
        raise InputError(
            f"{self.path} holds a run that differs in: {', '.join(changed)}. "
            "Choose another --out, or repeat that run's options to resume it"
        )

    def _never_began(self) -> bool:
        """Return whether jobs were tried, and each ended in an error before its first reply."""
        logs = list(self.path.glob("*/*/log.jsonl"))
        if not logs or self.replies_path.exists():
            return False
        return all(_ended_in_error(log) and not _has_a_step(log) for log in logs)

    def store(self, plan: Plan) -> None:
        """Write the plan to `run.json`."""
        save(self.path / _PLAN, plan.model_dump_json(indent=2) + "\n")

    def new_log(self, job_id: str) -> LogWriter:
        """Open a new log for a job, after setting aside any earlier try."""
        self.set_aside(job_id)
        return LogWriter(self.log_path(job_id))

    def set_aside(self, job_id: str) -> None:
        """Move a try that gave no verdict to `set-aside/`, so that the job is unflown again."""
        if (tried := self.log_path(job_id).parent).exists():
            (self.path / _SET_ASIDE).mkdir(exist_ok=True)
            tried.rename(next(place for place in self._places_aside(job_id) if not place.exists()))

    def tries_given_up(self, job_id: str) -> int:
        """Return how many of a job's tries were set aside after their first step."""
        return sum(map(_has_a_step, self._earlier_logs(job_id)))

    def restarts_so_far(self, job_id: str) -> int:
        """Return the highest count of restarts in the headers of a job's earlier tries."""
        found = (_RESTARTS.search(x) for log in self._earlier_logs(job_id) for x in _lines(log)[:1])
        return max((int(count[1]) for count in found if count), default=0)

    def _earlier_logs(self, job_id: str) -> Iterator[Path]:
        tries = itertools.takewhile(Path.exists, self._places_aside(job_id))
        return (place / "log.jsonl" for place in tries)

    def _places_aside(self, job_id: str) -> Iterator[Path]:
        return (self.path / _SET_ASIDE / f"{job_id}.{n}" for n in itertools.count(1))


def _resumed(stored: Plan, now: Plan) -> Plan:
    """Return the stored plan with the current label and the current settings.

    Only the settings that may change on a resume can differ.
    """
    notes = list(stored.notes)
    for name in ("base_url", "commander_base_url"):
        if (before := stored.settings.get(name)) != now.settings.get(name):
            notes.append(f"This run was resumed at another address; before, {name} was {before}.")
    update = {
        "settings": stored.settings | now.settings,
        "label": now.label or stored.label,
        "notes": tuple(dict.fromkeys(notes)),
    }
    return stored.model_copy(update=update)


def _lines(log: Path) -> list[bytes]:
    return log.read_bytes().splitlines() if log.is_file() else []


def _has_a_step(log: Path) -> bool:
    no_step = (b'{"type":"header"', b'{"type":"tick"', b'{"type":"end"')
    return any(not line.startswith(no_step) for line in _lines(log))


def _ended_in_error(log: Path) -> bool:
    return any(line.startswith(b'{"type":"end","reason":"error"') for line in _lines(log)[-1:])


def refuse_to_write_over_a_run(file: Path) -> None:
    """Raise `InputError` if this path is, or leads to, one of the files that a run is made of."""
    with reading(file):
        target = real_path(file)
        for part in (target, *target.parents):
            own = part.name.casefold() in (_PLAN, _LOCK, _FLIGHTS, _REPLIES, _SET_ASIDE)
            if own and (part.parent / _PLAN).is_file():
                raise InputError(f"{file} is part of the run {part.parent}; choose another file")


def _fresh_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    places = (Path("runs", f"{stamp}-{n}" if n > 1 else stamp) for n in itertools.count(1))
    return next(place for place in places if not place.exists())
