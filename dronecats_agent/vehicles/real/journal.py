"""What happened between us and the drone, for `vehicle.log` and for the user."""

import contextlib
import logging
import queue
import threading
import time
from collections.abc import Callable

logger = logging.getLogger(__name__)


class Journal:
    """Keeps lines with their times. Adding one never waits, even if the terminal is stuck."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self.zero_s = time.monotonic()  # the times are counted from here
        self._lines: list[tuple[float, str]] = []
        self._waiting: queue.SimpleQueue[tuple[str, bool] | None] = queue.SimpleQueue()
        self._show = show
        self._printer = threading.Thread(target=self._print, daemon=True)
        self._printer.start()

    def note(self, line: str, is_for_user: bool = False) -> None:
        """Add a line. The user sees it only with `-v`, unless it is for the user."""
        self._lines.append((time.monotonic(), line))
        self._waiting.put((line, is_for_user))

    def tell(self, line: str) -> None:
        """Add a line, and show it to the user."""
        self.note(line, is_for_user=True)

    def text(self) -> str:
        """Return all the lines so far."""
        return "".join(f"{t_s - self.zero_s:8.2f}  {line}\n" for t_s, line in self._lines.copy())

    def close(self) -> None:
        """Show the lines that are still waiting."""
        self._waiting.put(None)
        self._printer.join(1.0)

    def _print(self) -> None:
        for line, is_for_user in iter(self._waiting.get, None):
            with contextlib.suppress(OSError):  # the terminal may have been closed
                if is_for_user:
                    self._show(line)
                else:
                    logger.debug("%s", line)
