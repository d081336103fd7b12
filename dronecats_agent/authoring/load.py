"""Loads episodes, with distinct ids, from the files, folders and suites that a user names."""

import gc
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .. import shipped
from ..core.episode import PAPER_TASKS, Episode
from ..core.errors import InputError
from ..core.file_names import absolute_name
from ..core.record import Record, check_version
from ..files import decode_json, read_limited, reading
from . import published
from .families import family_names

EPISODE_VERSION = 1
MAX_FILE_BYTES = 32 << 20


class EpisodeFile(Record):
    """Episodes for DroneCATS-Agent."""

    schema_url: Annotated[str | None, Field(alias="$schema")] = None
    version: Literal[1]
    episodes: Annotated[tuple[Episode, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for name, count in Counter(episode.id.casefold() for episode in self.episodes).items():
            if count > 1:
                raise ValueError(f"id: {name} is given to {count} episodes")
        # A stored run may hold any task, but here a misspelt one would escape its checks.
        known = list(dict.fromkeys([*PAPER_TASKS, *family_names()]))
        for episode in self.episodes:
            if episode.task not in known:
                raise ValueError(f"task: {episode.task!r} is none of {', '.join(known)}")
        return self


def suites() -> dict[str, Path]:
    """Return the file of each shipped suite, by the suite's name."""
    return {path.stem: path for path in sorted(shipped.EPISODES.glob("*.json"))}


def load_episodes(*sources: str | Path, only: Sequence[str] = ()) -> list[Episode]:
    """Read files, folders of files and shipped suites; by default, `quick`.

    `only` keeps the ids that match any of its globs, which commas may also separate. The paths
    of maps and models are made absolute.
    """
    paths = dict.fromkeys(path.resolve() for s in sources or ["quick"] for path in _files(s))
    found = [(path, episode) for path in paths for episode in _read(path)]
    # An id is a folder's name, so ids that differ only in case are the same on many disks.
    uses = Counter(episode.id.casefold() for _, episode in found)
    pair_files = Counter(pair for _, pair in {(path, episode.pair) for path, episode in found})
    file_by_id: dict[str, Path] = {}
    episodes = []
    for path, episode in found:
        name = _qualified(path, episode.id) if uses[episode.id.casefold()] > 1 else episode.id
        if (other := file_by_id.setdefault(name.casefold(), path)) != path:
            raise InputError(f"{other} and {path} both give the id {name}; rename one file")
        pair = episode.pair
        if pair and pair_files[pair] > 1 and name != episode.id:  # as in two seeds of one suite
            pair = _qualified(path, pair)
        episodes.append(episode.model_copy(update={"id": name, "pair": pair}))
    chosen = set(selected([episode.id for episode in episodes], only or ["*"]))
    return [episode for episode in episodes if episode.id in chosen]


def _files(source: str | Path) -> list[Path]:
    path = Path(source)
    with reading(path):
        # A suite comes before a folder of its name, which is often just the last run's --out.
        if isinstance(source, str) and source.strip().lower() in suites():
            return [suites()[source.strip().lower()]]
        if not path.exists():
            raise ValueError(f"no such file, folder or suite; the suites are {', '.join(suites())}")
        if not path.is_dir():
            return [path]
        files = [p for p in path.iterdir() if p.suffix.lower() == ".json" and p.name[0] != "."]
        if not files:
            raise ValueError("this folder holds no .json file")
        return sorted(files)


def _read(path: Path) -> tuple[Episode, ...]:
    with reading(path):
        episodes = parse_episodes(read_limited(path, MAX_FILE_BYTES), path)
    absolute = partial(absolute_name, folder=path.parent)
    return tuple(each.with_names(absolute) if each.file_names else each for each in episodes)


def parse_episodes(content: bytes, path: Path) -> tuple[Episode, ...]:
    """Read the episodes in one file's bytes, in our format or a published one.

    The paths of maps and models stay as they are written.
    """
    with reading(path), _without_garbage_collection():
        return EpisodeFile.model_validate(_in_our_format(decode_json(content), path)).episodes


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Stop Python from searching all that is loaded so far, again and again, for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _in_our_format(data: Any, path: Path) -> Any:
    if not isinstance(data, dict):
        raise ValueError('an episode file looks like {"version": 1, "episodes": [...]}')
    if "tasks" in data:
        episodes = published.multi_drone(data)
    elif "scene" in data:
        episodes = published.single_drone(data)
    else:
        check_version(data, EPISODE_VERSION)
        return data
    # Published ids repeat from file to file.
    renamed = [episode | {"id": _qualified(path, episode["id"].strip())} for episode in episodes]
    return {"version": EPISODE_VERSION, "episodes": renamed}


def _qualified(path: Path, name: str) -> str:
    stem = re.sub(r"[^\w-]+", "_", path.stem).strip("_-")[:60]
    return f"{stem or 'file'}.{name}"


def selected(ids: list[str], only: Sequence[str]) -> list[str]:
    """Return the ids that match any glob in `only`. Raise `InputError` if a glob matches none."""
    chosen = set()
    for glob in (glob.strip() for globs in only for glob in globs.split(",")):
        matched = {name for name in ids if _matches(name, glob)}
        if not matched:
            raise InputError(
                f"--only {glob!r} matches no episode; the ids include {', '.join(ids[:12])}"
            )
        chosen |= matched
    return [name for name in ids if name in chosen]


def _matches(name: str, glob: str) -> bool:
    """Match an id with or without the file's name before it, or a repeat's number after it."""
    forms = (name, name.split(".", 1)[-1], name.split("@")[0])
    return any(fnmatchcase(form.casefold(), glob.casefold()) for form in forms)


def only_for(kept: Iterable[str], dropped: Iterable[str]) -> str:
    """Return a short `--only` value that selects the kept ids and none of the dropped."""
    dropped = list(dropped)
    globs = []
    for name in kept:
        whole_file = name.split(".")[0] + ".*"
        fits = "." in name and not any(_matches(other, whole_file) for other in dropped)
        globs.append(whole_file if fits else name)
    return ",".join(dict.fromkeys(globs))
