"""Gives a page the URLs of a run's frames."""

import base64
import shutil
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from ..flight.logs import frame_file
from ..runs.folder import RunFolder

MAX_EMBEDDED_BYTES = 120 << 20  # of frames; past this a page takes many seconds to open


def first_frame_file(folders: Sequence[RunFolder], flight_id: str, name: str) -> Path | None:
    """Return a frame's file from the first of these folders that has it."""
    return next(filter(None, (frame_file(each, flight_id, name) for each in folders)), None)


class FrameLinks:
    """Gives a page the URLs of its frames.

    The frames go inside the page if they are small enough in total, and otherwise stay beside it.
    """

    def __init__(
        self, folders: Sequence[Sequence[RunFolder]], ids: Sequence[str], page: Path
    ) -> None:
        """`folders` lists, for each run, the folders that may hold its frames."""
        self._folders, self._page, self._frame_folders = folders, page.resolve(), set[str]()
        frames = {
            f
            for each in chain(*folders)
            for i in ids
            for f in each.log_path(i).parent.glob("frames/*")
        }
        self._embeds = sum(frame.stat().st_size for frame in frames) <= MAX_EMBEDDED_BYTES

    def url(self, number: int, flight_id: str, name: str) -> str | None:
        """Return the URL of a frame of the run with this index, or None if it has no file.

        A frame that is neither embedded nor under the page's folder is copied there.
        """
        if (file := first_frame_file(self._folders[number], flight_id, name)) is None:
            return None
        if self._embeds:
            return "data:image/jpeg;base64," + base64.b64encode(file.read_bytes()).decode()
        page_folder = self._page.parent
        if not (file := file.resolve()).is_relative_to(page_folder):
            copy = (
                page_folder / f"{self._page.stem}_frames" / str(number + 1) / flight_id / file.name
            )
            copy.parent.mkdir(parents=True, exist_ok=True)
            file = shutil.copyfile(file, copy)
        self._frame_folders.add(file.relative_to(page_folder).parts[0])
        return quote(file.relative_to(page_folder).as_posix())

    def note(self) -> str | None:
        """Return a note that names the folders to keep with the page, if there are any."""
        names = " and ".join(f"{name}/" for name in sorted(self._frame_folders))
        return (
            f"Frames are beside this page, as they are too many to go in it. Keep {names} with it."
            if names
            else None
        )
