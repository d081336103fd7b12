"""Progress on stderr: a live bar on a terminal, and plain lines anywhere else."""

import math
import threading
import time
import webbrowser
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from ..flight.config import HUMAN
from ..runs.folder import RunFolder
from ..runs.progress import Outcome, Status, Watcher
from .text import printable

_MOST_LINES = 100
_LAST_POLLS_S = 2.5  # so that the page shows how the run ended


def _summary(status: Status) -> str:
    parts = [f"score {status.successes}/{status.judged}"]
    if status.calls:
        parts.append(f"{status.calls:,} calls")
    if status.cost_usd:
        parts.append(f"${status.cost_usd:,.2f}")
    if status.left_s:
        parts.append(f"{timedelta(seconds=round(status.left_s))} left")
    return ", ".join(parts)


class TerminalWatcher(Watcher):
    """Shows the progress of a run on stderr."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._live: Live | None = None

    def begin(self, run: Path, status: Callable[[], Status]) -> None:
        """Start the progress bar, if stderr is a terminal."""

        def bar() -> RenderableType:
            now, row = status(), Table.grid(padding=(0, 1))
            row.add_row(
                ProgressBar(now.planned, now.done, 20), f"{now.done}/{now.planned}", _summary(now)
            )
            return row

        if self._console.is_terminal:
            self._live = Live(
                console=self._console, get_renderable=bar, transient=True, redirect_stdout=False
            )
            self._live.start()

    def message(self, line: str) -> None:
        """Print one line on stderr."""
        self._console.print(printable(line), soft_wrap=True)

    def flight_ended(self, outcome: Outcome, status: Status) -> None:
        """Print a flight's error, if it has one.

        Without a progress bar, also print a line of progress at regular intervals.
        """
        why = outcome.error or getattr(outcome, "failure_mode", None)
        line = f"{outcome.id}: {outcome.status}{f' ({why})' if why else ''}"
        if not self._live and status.done % math.ceil(status.planned / _MOST_LINES) == 0:
            self.message(f"[{status.done}/{status.planned}] {line}; {_summary(status)}")
        elif outcome.error:
            self.message(line)

    def end(self) -> None:
        """Remove the progress bar."""
        if self._live:
            self._live.stop()

    def close(self) -> None:
        """Do nothing. This is called after the score is printed, and a subclass may override it."""


class LiveWatcher(TerminalWatcher):
    """Shows progress on stderr, and serves the replay page while the run goes on."""

    _served = False

    def begin(self, run: Path, status: Callable[[], Status]) -> None:
        """Serve the replay page, and start the progress bar."""
        self.watch(run)
        super().begin(run, status)

    def watch(self, run: Path) -> None:
        """Serve the replay page, and open it in a browser."""
        from .live import live_server

        if RunFolder(run).setting("pilot") == HUMAN:
            self.message("--watch is left out: its map would show the pilot where the target is.")
            return
        server, self._served = live_server(run), True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.message(f"Watch at {server.url}")
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()

    def close(self) -> None:
        """Wait a moment, so that the page can fetch the end of the run."""
        if self._served:
            time.sleep(_LAST_POLLS_S)
