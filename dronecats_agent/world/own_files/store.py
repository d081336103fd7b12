"""The contents of the user's files that this process has read, by their pinned names.

Whatever is built from a file is cached under its pinned name, so a file that changes is never
mixed up with its earlier self. Workers and stored runs put their copies here too.
"""

import hashlib
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from ...core.episode import Map
from ...core.errors import InputError
from ...core.file_names import MAP_SUFFIX, FileName, absolute_name, file_name
from ...files import reading
from . import map_file, model
from .disk import Folder, NamedBytes, Stamp, stamp_of

# The files of a map or a model, by their paths from its folder. Its own file is the first.
Files = dict[str, bytes]


class _Pin(NamedTuple):
    """What a path held when it was last read."""

    pinned: str
    stamps: dict[Path, Stamp]


_FILES: dict[str, Files] = {}
_PINS: dict[str, _Pin] = {}
_LOCK = RLock()


def pin(name: str) -> str:
    """Return the pinned name of a file as it is now. Any other name is returned as it is.

    Raise `InputError` if the file, or one that it needs, cannot be read.
    """
    file = file_name(name)
    return name if file is None or file.digest else _current_pin(name).pinned


def files_of(pinned: str) -> Files:
    """Return the contents that a pinned name stands for."""
    if pinned not in _FILES:
        raise InputError(f"there is no copy of {pinned} here")
    return _FILES[pinned]


def main_file(pinned: str) -> NamedBytes:
    """Return the map's or the model's own file, without those that it refers to."""
    return NamedBytes(*next(iter(files_of(pinned).items())))


def holds(pinned: str) -> bool:
    """Return whether this process has the contents for a pinned name."""
    return pinned in _FILES


def add(pinned: str, files: Files) -> None:
    """Take in a copy from elsewhere. Raise `ValueError` unless it has the name's digest."""
    if not pinned.endswith(f"@{_digest(files)}"):
        raise ValueError("its contents are not those that its name stands for")
    _FILES.setdefault(pinned, files)


def with_contents(pinned_names: Iterable[str]) -> list[str]:
    """Return these pinned names, and those of the models in any map among them."""
    found = list(dict.fromkeys(pinned_names))
    for name in tuple(found):
        if (file := file_name(name)) and file.suffix == MAP_SUFFIX:
            found += map_file.file_names(Map.model_validate_json(main_file(name).content))
    return list(dict.fromkeys(found))


def _current_pin(name: str) -> _Pin:
    name = absolute_name(name, Path.cwd())
    with _LOCK:
        last = _PINS.get(name)
        if last is None or any(stamp_of(path) != was for path, was in last.stamps.items()):
            file = file_name(name)
            assert file is not None
            with reading(file.path):
                _PINS[name] = (_read_map if file.suffix == MAP_SUFFIX else _read_model)(file)
        return _PINS[name]


def _read_model(file: FileName) -> _Pin:
    if unknown := set(file.options) - set(model.OPTIONS):
        raise ValueError(f"@{min(unknown)} is no option; they are @{' and @'.join(model.OPTIONS)}")
    folder = Folder(Path(file.path))
    model.read_references(file, folder.main, folder.read)
    return _Pin(_keep(file, folder.main, folder.files), folder.stamps)


def _read_map(file: FileName) -> _Pin:
    """Keep a map with pinned names for its models, so that its digest covers theirs."""
    if file.options:
        raise ValueError(f"a map's file takes no @{file.options[0]}")
    folder = Folder(Path(file.path), map_file.MAX_BYTES)
    place = map_file.parse(folder.main.content)
    place = map_file.with_names(place, partial(absolute_name, folder=folder.main_path.parent))
    pins = {name: _current_pin(name) for name in map_file.file_names(place)}
    for each in pins.values():
        folder.stamps |= each.stamps
    place = map_file.with_names(place, lambda name: pins[name].pinned if name in pins else name)
    content = place.model_dump_json(exclude_unset=True).encode()
    return _Pin(_keep(file, folder.main._replace(content=content), {}), folder.stamps)


def _keep(file: FileName, main: NamedBytes, others: Files) -> str:
    """Store a file's contents, under a name that is safe in a path and in a URL."""
    stem = re.sub(r"[^\w-]+", "_", FileName(main.name).stem)[:50] or "file"
    base = stem.lower() + file.suffix
    files = {base: main.content} | others
    pinned = str(FileName(base, file.options, _digest(files)))
    _FILES.setdefault(pinned, files)
    return pinned


def _digest(files: Files) -> str:
    listed = (name.encode() + b"\0" + hashlib.sha256(data).digest() for name, data in files.items())
    return hashlib.sha256(b"".join(listed)).hexdigest()[:16]
