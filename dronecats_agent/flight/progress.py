"""How far a run has got, for whoever is watching."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..core.verifier import Verdict
from ..endpoint.ledger import Spent


class Status(NamedTuple):
    done: int
    planned: int
    successes: int
    judged: int
    spent: Spent
    left_s: float | None


class Watcher:
    """Override what you want to see. Any thread may call."""

    def begin(self, run: Path, status: Callable[[], Status]) -> None:
        """`status` may be called at any time until `end`."""

    def say(self, line: str) -> None:
        """Something about the run as a whole."""

    def landed(self, verdict: Verdict, status: Status) -> None:
        """A flight is over."""

    def end(self) -> None:
        """Nothing more will be flown."""


class Tally:
    def __init__(self, planned: int, earlier: list[Verdict], spent: Callable[[], Spent]) -> None:
        self._planned, self._spent = planned, spent
        self._statuses = [verdict.status for verdict in earlier]
        self._earlier, self._began = len(earlier), time.monotonic()
        self._lock = threading.Lock()

    def add(self, verdict: Verdict) -> Status:
        with self._lock:
            self._statuses.append(verdict.status)
            return self.status()

    def status(self) -> Status:
        done, successes = len(self._statuses), self._statuses.count("success")
        flown, elapsed_s = done - self._earlier, time.monotonic() - self._began
        left_s = elapsed_s / flown * (self._planned - done) if flown else None
        judged = successes + self._statuses.count("failure")
        return Status(done, self._planned, successes, judged, self._spent(), left_s)
