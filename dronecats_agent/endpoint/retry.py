"""How long one call waits after each kind of failure, and when it gives up."""

import random

BACKOFF_S = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
# Most limits are for a minute, and a window may have only just begun.
RATE_LIMIT_BACKOFF_S = (1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 30.0, 30.0, 30.0)
MAX_WAIT_S = 300.0
MAX_SILENCES = 3  # deadlines missed, or connections refused
_LOADING_POLL_S = 1.0


class Retries:
    """Counts the failures of one call, and chooses the wait before its next try.

    Each method returns the seconds to wait, or None to give up. `asked_s` is the wait that the
    server asked for.
    """

    def __init__(self) -> None:
        self._after_faults = iter(BACKOFF_S)
        self._after_rate_limits = iter(RATE_LIMIT_BACKOFF_S)
        self._silences, self._loading_s = 0, 0.0

    def after_fault(self, asked_s: float = 0.0) -> float | None:
        """Return the wait after a server error or a broken connection. It doubles each time."""
        return _with_jitter(next(self._after_faults, None), asked_s)

    def after_rate_limit(self, asked_s: float) -> float | None:
        """Return the wait after a rate limit. Together these waits last over two minutes."""
        return _with_jitter(next(self._after_rate_limits, None), asked_s)

    def after_silence(self) -> float | None:
        """Return the wait after a missed deadline or a refused connection. These get few tries."""
        self._silences += 1
        return self.after_fault() if self._silences < MAX_SILENCES else None

    def while_loading(self, asked_s: float) -> float | None:
        """Return the wait while the server loads its model, up to `MAX_WAIT_S` in total."""
        self._loading_s += max(_LOADING_POLL_S, asked_s)
        return _with_jitter(_LOADING_POLL_S if self._loading_s <= MAX_WAIT_S else None, asked_s)


def _with_jitter(pause_s: float | None, asked_s: float) -> float | None:
    """Lengthen a wait at random, so that calls refused together do not all return together."""
    if pause_s is None or asked_s > MAX_WAIT_S:
        return None
    return max(pause_s * random.uniform(1.0, 1.25), asked_s)
