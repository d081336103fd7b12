"""How long one call waits out each kind of trouble before it gives up."""

import random

BACKOFF_S = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
# Most limits are for a minute, and a window may have only just begun.
RATE_LIMIT_BACKOFF_S = (1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 30.0, 30.0, 30.0)
MAX_WAIT_S = 300.0
MAX_SILENCES = 3  # deadlines missed, or connections refused
_LOADING_POLL_S = 1.0


class Retries:
    """Each method gives the seconds to wait before the next try, or None to give up."""

    def __init__(self) -> None:
        self._after_faults = iter(BACKOFF_S)
        self._after_rate_limits = iter(RATE_LIMIT_BACKOFF_S)
        self._silences, self._loading_s = 0, 0.0

    def after_fault(self, asked_s: float = 0.0) -> float | None:
        return _spread(next(self._after_faults, None), asked_s)

    def after_rate_limit(self, asked_s: float) -> float | None:
        return _spread(next(self._after_rate_limits, None), asked_s)

    def after_silence(self) -> float | None:
        self._silences += 1
        return self.after_fault() if self._silences < MAX_SILENCES else None

    def while_loading(self, asked_s: float) -> float | None:
        self._loading_s += max(_LOADING_POLL_S, asked_s)
        return _spread(_LOADING_POLL_S if self._loading_s <= MAX_WAIT_S else None, asked_s)


def _spread(pause_s: float | None, asked_s: float) -> float | None:
    """A little longer at random, so that a storm of 429s does not come back all at once."""
    if pause_s is None or asked_s > MAX_WAIT_S:
        return None
    return max(pause_s * random.uniform(1.0, 1.25), asked_s)
