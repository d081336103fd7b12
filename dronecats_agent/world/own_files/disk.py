"""Finding and reading the files of a map or a model, wherever the files were written.

A model from Windows or macOS often spells a file's name in another letter case than the disk does.
It may also name a texture by a full path on its author's computer.
"""

import posixpath
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ...files import real_path

MAX_BYTES = 256 << 20  # of a model, with its materials and textures


class BadFile(ValueError):
    """What we have found wrong with a file, in words that follow its name."""


class NamedBytes(NamedTuple):
    """A file's contents, with its path from the model's folder."""

    name: str
    content: bytes


# Gives the file that a model refers to, from the reference and the name of the file that holds it.
Reader = Callable[[str, str], NamedBytes]
Stamp = tuple[int, ...] | None


def stamp_of(path: Path) -> Stamp:
    """Return a value that differs whenever a file has been written, or None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def find(path: Path) -> Path | None:
    """Return the path as the disk spells it, or None if there is no such file or folder."""
    if path.exists():
        return path
    folder = find(path.parent) if path.parent != path else None
    if folder is None or not folder.is_dir():
        return None
    found = sorted(each for each in folder.iterdir() if _key(each.name) == _key(path.name))
    if len(found) > 1:
        raise BadFile(f"{path.name} could be {found[0].name} or {found[1].name}")
    return found[0] if found else None


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Folder:
    """Reads a file and those that it refers to. It reads nothing outside that file's folder."""

    def __init__(self, path: Path, limit_bytes: int = MAX_BYTES) -> None:
        if (found := find(path)) is None:
            raise BadFile("there is no such file")
        self.stamps: dict[Path, Stamp] = {found: stamp_of(found)}
        self.files: dict[str, bytes] = {}  # those that were referred to
        self.main_path = real_path(found)
        self._root, self._limit_bytes, self._total_bytes = self.main_path.parent, limit_bytes, 0
        self.main = NamedBytes(found.name, self._read(self.main_path))

    def read(self, reference: str, holder: str) -> NamedBytes:
        """Return the file that a reference leads to. This is a `Reader`."""
        leads_outside = _is_outside(_spellings(reference, holder)[0])
        for name in _places(reference, holder):
            if name in self.files:
                return NamedBytes(name, self.files[name])
            if (found := find(self._root / name)) is None:
                continue
            if real_path(found).is_relative_to(self._root):
                self.files[name] = self._read(found)
                return NamedBytes(name, self.files[name])
            leads_outside = True
        if leads_outside:
            raise BadFile(
                f"it needs {reference}, which is outside its folder; put a copy beside the model"
            )
        raise BadFile(f"it needs {reference}, which is missing")

    def _read(self, path: Path) -> bytes:
        if not path.is_file():
            raise BadFile(f"{path.name} is not an ordinary file")
        self.stamps[path] = stamp_of(path)
        self._total_bytes += path.stat().st_size
        if self._total_bytes > self._limit_bytes:
            raise BadFile(
                f"with {path.name} it takes {self._total_bytes / 2**20:,.0f} MB, "
                f"and the limit is {self._limit_bytes >> 20} MB"
            )
        return path.read_bytes()


def reader_of(files: Mapping[str, bytes]) -> Reader:
    """Return a reader of the files that a `Folder` has collected."""

    def read(reference: str, holder: str) -> NamedBytes:
        for name in _places(reference, holder):
            if name in files:
                return NamedBytes(name, files[name])
        raise BadFile(f"it needs {reference}, which is missing")

    return read


def _spellings(reference: str, holder: str) -> list[str]:
    """Return a reference as taken from its holder, from the model, and as a bare file name."""
    path = reference.strip().strip('"').replace("\\", "/")
    paths = (posixpath.join(posixpath.dirname(holder), path), path, posixpath.basename(path))
    return [posixpath.normpath(each) for each in paths]


def _places(reference: str, holder: str) -> list[str]:
    return [name for name in _spellings(reference, holder) if not _is_outside(name)]


def _is_outside(name: str) -> bool:
    return bool(PureWindowsPath(name).anchor) or name.split("/")[0] == ".."
