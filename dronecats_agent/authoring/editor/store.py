"""The file that is being edited, which other tabs, editors and programs may be changing too."""

import hashlib
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import filelock

from ...core.episode import Episode
from ...core.errors import InputError
from ...files import decode_json, read_limited, reading, real_path, save
from ..load import MAX_FILE_BYTES, parse_episodes
from ..write import as_text
from .messages import with_names

_LOCK_WAIT_S = 5


class Conflict(InputError):
    """The file is no longer the one that the page read, so saving would overwrite other work."""

    def __init__(self, file: Path, revision: str) -> None:
        super().__init__(f"Not saved: {file.name} has changed since this tab read it")
        self.revision = revision


class Stored(NamedTuple):
    """The contents of the episode file at one moment."""

    episodes: tuple[Episode, ...] = ()
    revision: str | None = None  # a digest of its bytes; None if there is no file
    schema_url: str | None = None


class EpisodeStore:
    """Reads the file anew each time, and writes it only for a page that has seen what it holds."""

    def __init__(self, file: Path) -> None:
        self.file = real_path(file)

    def read(self) -> Stored:
        """Return what the file holds now. A file that does not exist holds no episodes."""
        content = self._content()
        return Stored() if content is None else self._parse(content)

    def write(self, episodes: Sequence[Episode], revision: str | None) -> str:
        """Replace the given revision of the file, and return the new one. Raises `Conflict`."""
        with self._lock():
            content = self._content()
            text = as_text(episodes, self._schema_url(content))
            # Nothing is lost if the file is gone, or if it already holds these very episodes.
            if content not in (None, text.encode()) and _digest(content) != revision:
                raise Conflict(self.file, _digest(content))
            save(self.file, text)
        return _digest(text.encode())

    def _content(self) -> bytes | None:
        with reading(self.file):
            return read_limited(self.file, MAX_FILE_BYTES) if self.file.exists() else None

    def _parse(self, content: bytes) -> Stored:
        with reading(self.file):
            fields = decode_json(content)
        try:
            episodes = parse_episodes(content, self.file)
        except InputError as error:
            listed = fields.get("episodes") if isinstance(fields, dict) else None
            raise InputError(with_names(str(error), listed) if listed else str(error)) from None
        if fields.keys() & {"scene", "tasks"}:
            raise InputError(f"{self.file} is in a published format, which saving would not keep")
        return Stored(episodes, _digest(content), fields.get("$schema"))

    def _schema_url(self, content: bytes | None) -> str | None:
        try:
            return None if content is None else self._parse(content).schema_url
        except InputError:
            return None  # a broken file can still be overwritten on purpose

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Keep a second editor from saving between our comparison and our write."""
        lock_file = self.file.with_name(f".{self.file.name}.lock")
        with reading(self.file):
            self.file.parent.mkdir(parents=True, exist_ok=True)
            try:
                # This kind of lock removes its file again, so the user's folder stays clean.
                lock = filelock.SoftFileLock(lock_file).acquire(_LOCK_WAIT_S)
            except filelock.Timeout:
                raise InputError(
                    f"Not saved: another editor is saving. If none is, delete {lock_file}"
                ) from None
        with lock:
            yield


class Merged(NamedTuple):
    """The episodes that result from a merge, and the ids that had to be changed."""

    episodes: list[Episode]
    renamed: dict[str, str]  # the new id of each of my episodes that both sides had changed


def merge(base: Sequence[Episode], theirs: Sequence[Episode], mine: Sequence[Episode]) -> Merged:
    """Join two edited copies of `base`, episode by episode, so that no change is lost.

    Where both changed an episode, mine follows theirs under a new id. A change wins over a removal.
    """
    before, their, my = ({e.id.casefold(): e for e in side} for side in (base, theirs, mine))
    taken, merged = {*their, *my}, Merged([], {})
    for key in their | my:
        original, their_one, my_one = before.get(key), their.get(key), my.get(key)
        if my_one in (original, their_one):
            kept = [their_one]
        elif their_one == original:
            kept = [my_one]
        elif my_one and their_one:
            name = _free_id(my_one.id, taken)
            taken.add(name.casefold())
            merged.renamed[my_one.id] = name
            kept = [their_one, my_one.model_copy(update={"id": name})]
        else:
            kept = [their_one, my_one]
        merged.episodes.extend(episode for episode in kept if episode)
    return merged


def _free_id(name: str, taken: set[str]) -> str:
    stem = name[:75]  # so that the longest id, in any script, still has room for the number
    names = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in names if name.casefold() not in taken)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
