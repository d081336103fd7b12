"""How an episode names one of the user's own files, as a map or as an asset.

A name is a path, followed by any options: `models/scan.obj@z-up`. Once a file has been read it also
has a *pinned* name, such as `scan.obj@z-up@9f2c41d07be3a655`. That has no folder, and ends in a
digest of the contents, so it means the same thing on every machine and at any later time.
"""

import os
import re
from pathlib import PurePath, PureWindowsPath
from typing import NamedTuple

MAP_SUFFIX = ".json"
MODEL_SUFFIXES = (".obj", ".gltf", ".glb")
_NAME = re.compile(
    r"(?!unreal:)(.+\.(?:json|obj|gltf|glb))((?:@[\w-]+)*?)(?:@([0-9a-f]{16}))?", re.IGNORECASE
)


class FileName(NamedTuple):
    """The parts of a file's name."""

    path: str
    options: tuple[str, ...] = ()
    digest: str | None = None  # only a pinned name has one

    def __str__(self) -> str:
        return "@".join(filter(None, (self.path, *self.options, self.digest)))

    @property
    def suffix(self) -> str:
        """The file's suffix in lower case, with its dot."""
        return "." + self.path.rpartition(".")[2].lower()

    @property
    def base(self) -> str:
        """The file's name without its folder."""
        return PureWindowsPath(self.path).name  # which takes either kind of slash

    @property
    def stem(self) -> str:
        """The file's name without its folder and its suffix."""
        return self.base.rpartition(".")[0]


def file_name(name: str) -> FileName | None:
    """Split the name of a map or an asset. Return None if it does not name a file."""
    if "." not in name or not (found := _NAME.fullmatch(name)):
        return None
    options = sorted(set(found[2].lower().split("@")) - {""})
    return FileName(found[1].replace("\\", "/"), tuple(options), found[3])


def short_name(name: str) -> str:
    """Return what messages and logs call a map or an asset. A file goes by its own name."""
    file = file_name(name)
    return file.base if file else name


def absolute_name(name: str, folder: PurePath) -> str:
    """Return a name whose path is absolute, for one that is written in a file in this folder."""
    file = file_name(name)
    if file is None or file.digest:
        return name
    return str(file._replace(path=PurePath(os.path.normpath(folder / file.path)).as_posix()))


def relative_name(name: str, folder: PurePath) -> str:
    """Return a name as it is written in a file in this folder, which must be absolute."""
    file = file_name(name)
    # No relative path leads to another drive of Windows.
    if file is None or PurePath(file.path).anchor != folder.anchor:
        return name
    return str(file._replace(path=PurePath(os.path.relpath(file.path, folder)).as_posix()))
