"""Reads a log's lines as records, whichever command wrote it."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..core.errors import explain
from ..core.log import End, LogHeader
from .plan import Plan


class BrokenLog(Exception):
    """Raised when a log gives no verdict. The message says why."""


def numbered[T](path: Path, kinds: TypeAdapter[T]) -> Iterator[tuple[int, T]]:
    """Yield each record of a log with its line number.

    Raise `BrokenLog` if the file cannot be read, or at the first line that is not valid.
    """
    try:
        lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")
    except OSError as error:
        raise BrokenLog(f"{path}: {error.strerror}") from None
    parse = kinds.validator.validate_json
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, parse(line)
        except ValidationError as error:
            raise BrokenLog(f"{path}, line {number}: {explain(error)}") from None


def check_belongs(header: LogHeader, plan: Plan) -> None:
    """Raise `BrokenLog` unless this log was written by this run."""
    if contradiction := plan.contradiction(header):
        raise BrokenLog(contradiction)


def restart_warning(restarts: Iterable[int | None]) -> str | None:
    """Return a warning if any flight was restarted, and otherwise None.

    `restarts` has each flight's number of restarts.
    """
    if not (count := sum(map(bool, restarts))):
        return None
    flights = "1 flight was" if count == 1 else f"{count} flights were"
    return (
        f"{flights} stopped and then restarted from the beginning. Long failing flights are "
        "stopped more often than short good ones, so this score may be too high."
    )


def whole[H: LogHeader, T](
    path: Path, job_id: str, kinds: TypeAdapter[Any], header: type[H], step: type[T]
) -> tuple[H, list[T], End]:
    """Read a complete log, and return its header, its steps and its end.

    Raise `BrokenLog` unless the log has this job's header, steps of one kind, and an end that is
    not an error.
    """
    first, *rest = [record for _, record in numbered(path, kinds)] or [None]
    if not rest or not isinstance(end := rest.pop(), End):
        raise BrokenLog(f"{path} has no end: it was cut short")
    if end.reason == "error":
        raise BrokenLog(end.error or "it ended in an error")
    if not isinstance(first, header) or first.id != job_id:
        raise BrokenLog(f"{path} does not begin with the header of {job_id}")
    if not all(isinstance(record, step) for record in rest):
        raise BrokenLog(f"{path} has a second header or end")
    return first, rest, end
