"""Finds the frames of a run, and gives a page their URLs."""

import base64
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ..runs.folder import RunFolder

MAX_EMBEDDED_BYTES = 120 << 20  # of frames; past this a page takes many seconds to open
_FRAME = re.compile(r"frames/[\w-]+\.jpg")


def frame_file(folder: RunFolder, flight_id: str, name: str) -> Path | None:
    """Return the file of a frame that a log names, or None if there is no such frame.

    A log may come from anyone, so it is not allowed to name a file outside its run.
    """
    path = folder.log_path(flight_id).parent / name
    inside = _FRAME.fullmatch(name) and path.resolve().is_relative_to(folder.path.resolve())
    return path if inside and path.is_file() else None


class FrameLinks:
    """Gives a page the URLs of its frames.

    The frames go inside the page if they are small enough in total, and otherwise stay beside it.
    """

    def __init__(self, folders: Sequence[RunFolder], ids: Sequence[str], page: Path) -> None:
        self._folders, self._page, self._frame_folders = folders, page.resolve(), set[str]()
        frames = {
            f for each in folders for i in ids for f in each.log_path(i).parent.glob("frames/*")
        }
        self._embeds = sum(frame.stat().st_size for frame in frames) <= MAX_EMBEDDED_BYTES

    def url(self, number: int, flight_id: str, name: str) -> str | None:
        """Return the URL of a frame of the run with this index, or None if it has no file.

        A frame that is neither embedded nor under the page's folder is copied there.
        """
        if (file := frame_file(self._folders[number], flight_id, name)) is None:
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
