"""Reading what users write, the same way for every kind of file, and saving files whole."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .core.errors import InputError, explain


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Turn whatever is wrong with a file into an `InputError` that names the file and the cause."""
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: this is not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{source}: not valid JSON at {place}: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{source}: nested too deeply") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def read_limited(path: Path, limit_bytes: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit_bytes + 1)
    if len(content) > limit_bytes:
        raise ValueError(f"over the limit of {limit_bytes >> 20} MB for such a file")
    return content


def save(path: Path, text: str) -> None:
    """Whole or not at all."""
    draft = path.with_name(f".{path.name}.new")
    with reading(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def decode_json(data: bytes) -> Any:
    """Keys lose their case and stray spaces. One that is given twice is refused."""
    return json.loads(data, object_pairs_hook=tidy_keys)


def tidy_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if (tidy := key.strip().lower()) in fields:
            raise ValueError(f"the key {key!r} is given twice")
        fields[tidy] = value
    return fields
