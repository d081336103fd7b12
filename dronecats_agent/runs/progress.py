"""Counts how far a run has got, and defines how a watcher is told about it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from ..core.errors import Fault


class Outcome(Protocol):
    """Describes how one job ended, according to its log."""

    @property
    def id(self) -> str:
        """The id of the job."""

    @property
    def status(self) -> str:
        """How the job ended, such as "success", "failure" or "error"."""

    @property
    def error(self) -> str | None:
        """The error message, or None if there was no error."""


class Status(NamedTuple):
    """Holds a run's counts so far, its cost, and an estimate of the time left."""

    done: int
    planned: int
    successes: int
    judged: int
    calls: int
    cost_usd: float
    left_s: float | None


class Watcher:
    """Receives the events of a run.

    Override the methods for the events that you want to see. Any thread may call them.
    """

    def begin(self, run: Path, status: Callable[[], Status]) -> None:
        """Handle the start of the run. `status` may be called at any time until `end`."""

    def watch(self, run: Path) -> None:
        """Handle the start of a free flight, which has no score to count."""

    def message(self, line: str) -> None:
        """Handle a message about the run as a whole."""

    def flight_ended(self, outcome: Outcome, status: Status) -> None:
        """Handle the end of one flight."""

    def stopped(self, fault: Fault) -> None:
        """Report that the run gave up its waiting flights, as they would meet this fault too."""
        self.message(f"The run stopped: {fault}")

    def interrupted(self, run: Path) -> None:
        """Report that the user pressed Ctrl-C, and say how to resume."""
        self.message(f"Interrupted. To resume, repeat the command with --out {run}")

    def end(self) -> None:
        """Handle the end of the run, after which nothing more is flown."""


class ProgressCounter:
    """Counts the jobs that have ended, including those from before a resume."""

    def __init__(
        self, planned: int, earlier: Iterable[Outcome], spent: Callable[[], tuple[int, float]]
    ) -> None:
        self._planned, self._spent = planned, spent
        self._counts = Counter(outcome.status for outcome in earlier)
        self._done = self._earlier = self._counts.total()
        self._began, self._lock = time.monotonic(), threading.Lock()

    def add(self, outcome: Outcome) -> Status:
        """Count a job that has ended, and return the new status."""
        with self._lock:
            self._counts[outcome.status] += 1
            self._done += 1
            return self.status()

    def status(self) -> Status:
        """Return the current status.

        The time left is estimated only from the jobs that ended since this counter was made.
        """
        done, successes = self._done, self._counts["success"]
        flown, elapsed_s = done - self._earlier, time.monotonic() - self._began
        left_s = elapsed_s / flown * (self._planned - done) if flown else None
        judged = successes + self._counts["failure"]
        return Status(done, self._planned, successes, judged, *self._spent(), left_s)
