"""A run's folder: its plan, its lock, and each job's log."""

import hashlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import filelock
from pydantic import BaseModel, Field, JsonValue

from ..core.errors import InputError
from ..core.log import LOG_VERSION, End
from ..core.record import Record, check_version
from ..files import reading, save
from ..shipped import release

RUN_VERSION = 1
_PLAN, _DRAFT, _LOCK = "run.json", ".run.json.new", ".lock"


class Planned(Record):
    id: Annotated[str, Field(pattern=r"^\w[\w.@-]*$")]  # its folder's name
    task: str
    map: str | None = None
    digest: str | None = None  # of what it flies


class Plan(Record):
    """`run.json`."""

    version: Literal[1]
    kind: str  # which command made the run
    release: str = Field(default_factory=release)  # of dronecats-agent, when the run began
    label: str | None = None
    settings: dict[str, JsonValue]
    fingerprint: dict[str, JsonValue]  # everything that can change a score
    notes: tuple[str, ...] = ()  # what a reader of the scores must know
    flights: Annotated[tuple[Planned, ...], Field(min_length=1)]


class LogWriter:
    """Each record reaches the disk as it is written, so a killed run loses at most a line."""

    def __init__(self, log_path: Path) -> None:
        log_path.parent.mkdir(parents=True)
        self._folder, self._file = log_path.parent, log_path.open("xb")

    def begin(self, job_id: str, fields: dict[str, Any]) -> None:
        header = {"type": "header", "version": LOG_VERSION, "id": job_id, **fields}
        self._line(json.dumps(header, separators=(",", ":")))

    def write(self, record: BaseModel) -> None:
        self._line(record.model_dump_json(exclude_none=True))

    def attach(self, path: str, data: bytes) -> None:
        file = self._folder / path
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)

    def end(self, end: End) -> None:
        self.write(end)
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    def _line(self, text: str) -> None:
        self._file.write(text.encode() + b"\n")
        self._file.flush()


class RunFolder:
    def __init__(self, path: Path | None) -> None:
        """With no path, a fresh one under `runs/`."""
        self.path = path or _fresh_folder()

    def plan(self) -> Plan:
        file = self.path / _PLAN
        with reading(file):
            if not file.exists():
                raise InputError(f"{self.path} is not a run: it has no {_PLAN}")
            data = json.loads(file.read_bytes())
            check_version(data, RUN_VERSION)
            return Plan.model_validate(data)

    def setting(self, name: str) -> JsonValue:
        """Of the run that is here, if any."""
        return self.plan().settings.get(name) if self.holds_a_run() else None

    def log_path(self, job_id: str) -> Path:
        return self.path / "flights" / job_id / "log.jsonl"

    @contextmanager
    def claim(self, plan: Plan) -> Iterator[None]:
        """Start a run here, or resume the same one. Anything else is refused, and left as it is."""
        self.resumes(plan)
        with reading(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        with self._lock():
            with reading(self.path):
                if not self.resumes(plan):  # asked again, now that nobody else can start here
                    self._store(plan)
            yield

    def holds_a_run(self) -> bool:
        with reading(self.path):
            return (self.path / _PLAN).exists()

    def refuse_if_busy(self) -> None:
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
        """Whether this is that very run. Raises unless it is, or is free to become it."""
        if not self.holds_a_run():
            with reading(self.path):
                names = {path.name for path in self.path.iterdir()} if self.path.exists() else set()
            if names - {_LOCK, _DRAFT}:
                raise InputError(f"{self.path} is not empty and is not a run; choose another --out")
            return False
        before, now = self.plan().fingerprint, plan.fingerprint
        if changed := [key for key in before | now if before.get(key) != now.get(key)]:
            if self._never_began():  # such as under a misspelt model's name
                return False
            raise InputError(
                f"{self.path} holds a run that differs in: {', '.join(changed)}. "
                "Choose another --out, or repeat that run's options to resume it"
            )
        return True

    def _never_began(self) -> bool:
        """Whether jobs were tried, and each ended in an error before its first step."""
        try:
            for log in (logs := list(self.path.glob("*/*/log.jsonl"))):
                *before, last = map(json.loads, log.read_bytes().splitlines())
                if last["reason"] != "error" or {r["type"] for r in before} - {"header", "tick"}:
                    return False
        except (OSError, ValueError, LookupError, TypeError):
            return False
        return bool(logs)

    def add_note(self, note: str) -> None:
        if note not in (plan := self.plan()).notes:
            self._store(plan.model_copy(update={"notes": (*plan.notes, note)}))

    def _store(self, plan: Plan) -> None:
        save(self.path / _PLAN, plan.model_dump_json(indent=2) + "\n")

    def new_log(self, job_id: str) -> LogWriter:
        self.set_aside(job_id)
        return LogWriter(self.log_path(job_id))

    def set_aside(self, job_id: str) -> None:
        """Keep a try that gave no verdict, and leave the job unflown."""
        tried, aside = self.log_path(job_id).parent, self.path / "set-aside"
        if tried.exists():
            aside.mkdir(exist_ok=True)
            places = (aside / f"{job_id}.{n}" for n in itertools.count(1))
            tried.rename(next(place for place in places if not place.exists()))


def digest(value: Any) -> str:
    """A short stand-in for a bulky part of a fingerprint."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _fresh_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    places = (Path("runs", f"{stamp}-{n}" if n > 1 else stamp) for n in itertools.count(1))
    return next(place for place in places if not place.exists())
