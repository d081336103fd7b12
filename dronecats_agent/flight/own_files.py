"""The user's maps and models in a run: their copies in its folder, and their way to its workers.

A run's logs name these files by their pinned names, so the originals may change or go.
"""

import logging
import zipfile
import zlib
from collections.abc import Iterable, Sequence

from ..core.episode import Episode
from ..files import reading
from ..runs.folder import RunFolder
from ..world.own_files import store
from ..world.own_files.disk import MAX_BYTES

_FOLDER = "files"

logger = logging.getLogger(__name__)


def pinned(episode: Episode) -> Episode:
    """Return an episode whose files are named by their present contents, and not by their paths."""
    pins = {name: store.pin(name) for name in episode.file_names}
    return episode.with_names(lambda name: pins.get(name, name)) if pins else episode


def pinned_names(episodes: Iterable[Episode]) -> list[str]:
    """Return the pinned name of each file that episodes use, including those in their maps."""
    names = dict.fromkeys(name for episode in episodes for name in episode.file_names)
    return store.with_contents(map(store.pin, names))


class FileSource:
    """The contents of a run's files. A pool shares one, and each worker fetches what it lacks."""

    def __init__(self, files: dict[str, store.Files]) -> None:
        self._files = files

    def files_of(self, name: str) -> store.Files:
        """Return the contents that a pinned name stands for."""
        return self._files[name]


def fetch_files(episode: Episode, source: FileSource) -> None:
    """Bring a pinned episode's files into this process, which may be on another machine."""

    def fetch(names: Sequence[str]) -> None:
        for name in names:
            if not store.holds(name):
                store.add(name, source.files_of(name))

    fetch(episode.file_names)
    fetch(pinned_names([episode]))  # now that the map can say which models it has


def keep_files(folder: RunFolder, names: Iterable[str]) -> None:
    """Save a copy of each of these pinned files in a run, as a zip file with all that it needs."""
    for name in store.with_contents(names):
        path = folder.path / _FOLDER / f"{name}.zip"
        with reading(path):
            if path.exists():
                continue
            path.parent.mkdir(exist_ok=True)
            draft = path.with_suffix(".new")
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for entry, content in store.files_of(name).items():
                    archive.writestr(entry, content)
            draft.replace(path)


def restore_files(folder: RunFolder) -> None:
    """Read a run's copies, so that its episodes can be drawn and flown. Skip a damaged one."""
    for path in sorted((folder.path / _FOLDER).glob("*.zip")):
        if store.holds(path.stem):
            continue
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise ValueError("it is larger than any model may be")
                store.add(path.stem, {name: archive.read(name) for name in archive.namelist()})
        except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as why:
            logger.warning("Passing over %s: %s", path, why)
