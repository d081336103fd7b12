"""A log's lines as records, whichever command wrote it."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from ..core.errors import explain

T = TypeVar("T")


class BrokenLog(Exception):
    """The log gives no verdict; the message says why."""


def numbered(path: Path, kinds: TypeAdapter[T]) -> Iterator[tuple[int, T]]:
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
