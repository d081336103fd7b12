"""Each reply that a job was given, stored as it arrives, so that no step is asked for twice.

A job in a repeatable world is resumed by playing it again from its start. The stored replies
answer its first calls, and so bring it to the very state in which it stopped. Starting it afresh
would flatter the score, since long failing flights are the ones that get stopped.
"""

import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from ..core.errors import Fault
from ..core.record import Record

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class _Line(Record):
    run_id: str | None
    call: str
    reply: JsonValue


class ReplyFiles:
    """Keeps a file of replies for each job of one run.

    On a cluster, all nodes call the same instance.
    """

    def __init__(self, folder: Path, run_id: str | None) -> None:
        self._folder, self._run_id, self._lock = folder, run_id, threading.Lock()

    def read(self, job_id: str) -> dict[str, JsonValue] | str:
        """Return a job's stored replies by call, or a message on why they cannot be used."""
        path = self._path(job_id)
        if not path.exists():
            return {}
        whole_lines, newline, cut_short = path.read_bytes().rpartition(b"\n")
        if cut_short:  # the process was killed while it wrote that line
            os.truncate(path, len(whole_lines + newline))
        try:
            lines = [_Line.model_validate_json(x) for x in whole_lines.splitlines() if x.strip()]
        except ValidationError:
            return f"{path} is damaged; delete it to fly this flight afresh"
        if any(line.run_id != self._run_id for line in lines):
            return f"{path} was written by another run; delete it to fly this flight afresh"
        return {line.call: line.reply for line in lines}

    def has_any(self, job_id: str) -> bool:
        """Return whether a job has a file of stored replies."""
        return self._path(job_id).exists()

    def add(self, job_id: str, call: str, reply: JsonValue) -> None:
        """Append the reply to one call to a job's file."""
        line = _Line(run_id=self._run_id, call=call, reply=reply).model_dump_json()
        with self._lock:
            self._folder.mkdir(exist_ok=True)
            with self._path(job_id).open("ab") as file:
                file.write(line.encode() + b"\n")

    def _path(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.jsonl"


class Replies:
    """Answers the calls of one try of one job, from the stored replies where it can."""

    def __init__(self, files: ReplyFiles, job_id: str) -> None:
        if isinstance(stored := files.read(job_id), str):
            raise Fault(stored)
        self._files, self._job_id, self._stored = files, job_id, stored
        self._counts: dict[str, int] = {}

    def next[T](
        self,
        caller: str,
        kind: type[T],
        ask: Callable[[], T],
        recall: Callable[[T], None] | None = None,
    ) -> T:
        """Return the caller's next stored reply, or else get one from `ask` and store it.

        `recall` is shown a stored reply. Different callers may overlap, but each makes one call at
        a time.
        """
        self._counts[caller] = self._counts.get(caller, 0) + 1
        call, adapter = f"{caller} {self._counts[caller]}", _adapter(kind)
        if call in self._stored:
            reply: T = adapter.validate_python(self._stored[call])
            if recall:
                recall(reply)
        else:
            reply = ask()
            self._files.add(self._job_id, call, adapter.dump_python(reply, mode="json"))
        return reply
