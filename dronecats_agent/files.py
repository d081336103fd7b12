"""Reading what users write, the same way for every kind of file, and saving files whole."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
    """Return a file's bytes. Raise `ValueError` if it is larger than the limit."""
    with path.open("rb") as file:
        content = file.read(limit_bytes + 1)
    if len(content) > limit_bytes:
        raise ValueError(f"over the limit of {limit_bytes >> 20} MB for such a file")
    return content


def save(path: Path, text: str) -> None:
    """Write a file whole or not at all, by way of a hidden temporary file beside it.

    A file that exists keeps its mode and owner. A symbolic link stays a link, and the file that it
    leads to is written.
    """
    with reading(path):
        content, file = text.encode(), real_path(path)
        replaces = _may_replace(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        temporary = file.with_name(f".{file.name}.new")
        temporary.unlink(missing_ok=True)  # a killed process may have left one
        try:
            # The copy of a private file must be private from the moment that it exists.
            temporary.touch(0o600 if replaces else 0o666, exist_ok=False)
            with temporary.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if replaces:
                _copy_permissions(file, temporary)
            temporary.replace(file)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise


def real_path(path: Path) -> Path:
    """Follow symbolic links. Unlike `Path.resolve`, this raises nothing for a loop of links."""
    return Path(os.path.realpath(path))


def _may_replace(file: Path) -> bool:
    """Say whether there is a file to replace, and raise if what is there must not be replaced."""
    if not os.path.lexists(file):
        return False
    if not file.is_file():
        raise ValueError(f"this is {'a folder' if file.is_dir() else 'not an ordinary file'}")
    if not os.access(file, os.W_OK):
        raise ValueError("this file is read-only")
    return True


def _copy_permissions(source: Path, destination: Path) -> None:
    # Only root may give a file away, and some disks, such as a USB stick's FAT, keep neither.
    if sys.platform != "win32":
        status = source.stat()
        with suppress(PermissionError):
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
    with suppress(PermissionError):
        shutil.copymode(source, destination)


def decode_json(data: bytes) -> Any:
    """Parse JSON, with the keys of every object normalised by `tidy_keys`."""
    return json.loads(data, object_pairs_hook=tidy_keys)


def tidy_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dict whose keys are stripped and in lower case. Refuse a key that is given twice."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if (tidy := key.strip().lower()) in fields:
            raise ValueError(f"the key {key!r} is given twice")
        fields[tidy] = value
    return fields
