"""The folder of a data set, which can be filled bit by bit and is never left half written.

A flight's JPEGs are written first, and then its rows, into a hidden file of its own. A flight that
has that file is done. `metadata.jsonl` is put together from those files at the end.
"""

import json
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel

from ..core.errors import Fault, InputError
from ..files import reading, save
from .scenes import SPLITS, Split

_WORK = ".export"  # trainers skip hidden folders


class DatasetFolder:
    """Where a data set is written."""

    def __init__(self, path: Path) -> None:
        self.path, self._work = path, path / _WORK

    @contextmanager
    def claim(self, fingerprint: Mapping[str, Any]) -> Iterator[None]:
        """Lock the folder, and begin an export in it or resume the same one."""
        with reading(self.path):
            if self.path.exists() and any(self.path.iterdir()) and not self._work.is_dir():
                raise ValueError("this is not empty and is not a data set; choose another --out")
            self._work.mkdir(parents=True, exist_ok=True)
            try:
                lock = filelock.FileLock(self._work / "lock", blocking=False).acquire()
            except filelock.Timeout:
                raise ValueError("another process is exporting into this folder") from None
        with lock:
            self._refuse_another_export(fingerprint)
            yield

    def _refuse_another_export(self, fingerprint: Mapping[str, Any]) -> None:
        file = self._work / "fingerprint.json"
        if not file.exists():
            save(file, json.dumps(fingerprint, indent=2))
        with reading(file):
            stored = json.loads(file.read_bytes())
        if differing := [name for name, value in fingerprint.items() if stored.get(name) != value]:
            raise InputError(
                f"{self.path} holds a data set that differs in {', '.join(differing)}; "
                "choose another --out"
            )

    def rows_path(self, flight_id: str) -> Path:
        """Return the file of one flight's rows, which exists once the flight is done."""
        return self._work / f"{flight_id}.jsonl"

    def finish(self, splits: Mapping[str, Split]) -> dict[Split, Counter[str]]:
        """Write each split's `metadata.jsonl`. Return its counts of "rows" and of each action."""
        counts = {split: Counter[str]() for split in SPLITS}
        for split in SPLITS:
            paths = [self.rows_path(each) for each, where in splits.items() if where == split]
            with reading(self._work):
                rows = "".join(path.read_text("utf-8") for path in paths)
                for line in rows.split("\n")[:-1]:
                    counts[split].update(["rows", *json.loads(line)["actions"]])
            if rows:
                save(self.path / split / "metadata.jsonl", rows)
        return counts


class FlightFiles:
    """Receives the JPEGs and the rows of one flight from a worker."""

    def __init__(self, folder: Path, interrupted: threading.Event) -> None:
        self._folder, self._interrupted = folder, interrupted
        self.lines: list[str] = []

    def write(self, record: BaseModel) -> None:
        """Take a row."""
        self.write_json(record.model_dump_json())

    def write_json(self, line: str) -> None:
        """Take a row that another process has already turned into JSON."""
        self.raise_if_interrupted()
        self.lines.append(line + "\n")

    def attach(self, path: str, data: bytes) -> None:
        """Store a JPEG."""
        self._folder.mkdir(exist_ok=True)
        (self._folder / path).write_bytes(data)

    def raise_if_interrupted(self) -> None:
        """Raise `Fault` if the export is to stop."""
        if self._interrupted.is_set():
            raise Fault("interrupted")
