"""The folder of a data set, which can be filled bit by bit and is never left half written.

A flight's JPEGs are written first, and then its rows, into a hidden file of its own. A flight that
has that file is done. `metadata.jsonl` is put together from those files at the end.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from ..core.errors import InputError
from ..files import reading, save
from ..runs.simple_jobs import JobOutput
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

    def store(self, flight_id: str, split: Split, output: JobOutput) -> None:
        """Write one flight's JPEGs, and then its rows."""
        with reading(self.path / split):
            for name, jpeg in output.files.items():
                (self.path / split).mkdir(exist_ok=True)
                (self.path / split / name).write_bytes(jpeg)
        save(self.rows_path(flight_id), "".join(row + "\n" for row in output.records))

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
