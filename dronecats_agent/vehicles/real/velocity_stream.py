"""The stream of setpoints that an autopilot needs. Every velocity in it has a deadline."""

import threading
import time
from collections.abc import Callable

from .mavlink_link import Velocity

_PERIOD_S = 0.05


class VelocityStream:
    """Sends a velocity until its deadline, and zero after it, from a thread of its own."""

    def __init__(self, send: Callable[[Velocity], None]) -> None:
        self._send = send
        self._velocity, self._deadline_s = Velocity(), 0.0
        self._changed, self._has_ended = threading.Condition(), False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Begin to send zero."""
        self._thread.start()

    def hold(self, velocity: Velocity, duration_s: float) -> None:
        """Replace the velocity. It is sent for this long."""
        with self._changed:
            self._velocity, self._deadline_s = velocity, time.monotonic() + duration_s
            self._changed.notify()

    def end(self) -> None:
        """Send nothing more, ever."""
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def _run(self) -> None:
        with self._changed:
            while not self._has_ended:
                left_s = self._deadline_s - time.monotonic()
                self._send(self._velocity if left_s > 0 else Velocity())
                self._changed.wait(min(left_s, _PERIOD_S) if left_s > 0 else _PERIOD_S)
