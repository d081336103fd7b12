"""How far a run has got, for whoever is watching."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from ..core.errors import Fault


class Outcome(Protocol):
    """Of one job, as its log tells it."""

    @property
    def id(self) -> str: ...

    @property
    def status(self) -> str: ...

    @property
    def error(self) -> str | None: ...


class Status(NamedTuple):
    done: int
    planned: int
    successes: int
    judged: int
    calls: int
    cost_usd: float
    left_s: float | None


class Watcher:
    """Override what you want to see. Any thread may call."""

    def begin(self, run: Path, status: Callable[[], Status]) -> None:
        """`status` may be called at any time until `end`."""

    def message(self, line: str) -> None:
        """Something about the run as a whole."""

    def flight_ended(self, outcome: Outcome, status: Status) -> None:
        """A flight is over."""

    def stopped(self, fault: Fault) -> None:
        """The run has given up its waiting flights, because they would meet this fault too."""
        self.message(f"The run stopped: {fault}")

    def interrupted(self, run: Path) -> None:
        """The user has pressed Ctrl-C."""
        self.message(f"Interrupted. To resume, repeat the command with --out {run}")

    def end(self) -> None:
        """Nothing more will be flown."""


class ProgressCounter:
    def __init__(
        self, planned: int, earlier: Iterable[Outcome], spent: Callable[[], tuple[int, float]]
    ) -> None:
        self._planned, self._spent = planned, spent
        self._counts = Counter(outcome.status for outcome in earlier)
        self._done = self._earlier = self._counts.total()
        self._began, self._lock = time.monotonic(), threading.Lock()

    def add(self, outcome: Outcome) -> Status:
        with self._lock:
            self._counts[outcome.status] += 1
            self._done += 1
            return self.status()

    def status(self) -> Status:
        done, successes = self._done, self._counts["success"]
        flown, elapsed_s = done - self._earlier, time.monotonic() - self._began
        left_s = elapsed_s / flown * (self._planned - done) if flown else None
        judged = successes + self._counts["failure"]
        return Status(done, self._planned, successes, judged, *self._spent(), left_s)
