"""What a run has spent on calls, and whether it may spend more."""

import itertools
import threading
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..core.log import Tokens

_CHARS_PER_TOKEN = 2  # English takes about four
_PX_PER_TOKEN = 600  # the vendors' documents give 750 to 830 for a frame like ours
_TOKENS_PER_IMAGE = 100


def most_prompt_tokens(texts: Sequence[str], images: int, size_px: tuple[int, int]) -> int:
    """Estimate a prompt's tokens on the high side, since no two servers count alike."""
    per_image = size_px[0] * size_px[1] // _PX_PER_TOKEN + _TOKENS_PER_IMAGE
    return sum(len(text.encode()) for text in texts) // _CHARS_PER_TOKEN + images * per_image


class Prices(NamedTuple):
    """A model's prices, in US dollars for a million tokens."""

    prompt: float
    completion: float

    def cost_usd(self, tokens: Tokens) -> float:
        """Return the cost of a call that used these tokens."""
        return (tokens.prompt * self.prompt + tokens.completion * self.completion) / 1e6


class Spent(NamedTuple):
    """The number of calls made so far, and the cost of those that have ended."""

    calls: int
    cost_usd: float


class Ledger:
    """Counts a run's calls and their cost, and enforces the user's limits.

    A call is allowed only if the limit holds even when it, and every call that is under way, costs
    the most that it can.
    """

    def __init__(self, max_calls: int | None = None, max_cost_usd: float | None = None) -> None:
        self._max_calls, self._max_cost_usd = max_calls, max_cost_usd
        self._calls, self._cost_usd = 0, 0.0
        self._held: dict[int, tuple[float, float]] = {}  # the most that each may cost; its deadline
        self._tickets = itertools.count()
        self._lock = threading.Lock()

    def limits_cost(self) -> bool:
        """Return whether there is a limit in US dollars, which needs the model's prices."""
        return self._max_cost_usd is not None

    def reserve(self, most_usd: float, deadline_s: float) -> int | Literal["wait", "calls", "cost"]:
        """Reserve the most that a call can cost, and return a ticket to pass to `settle`.

        Return "wait" if other calls must be settled first. Return "calls" or "cost" if that limit
        has been reached.
        """
        with self._lock:
            now = time.monotonic()
            # A caller on a node that died never settles.
            for ticket in [t for t, (_, due) in self._held.items() if due < now]:
                self._cost_usd += self._held.pop(ticket)[0]
            if self._max_calls is not None and self._calls >= self._max_calls:
                return "calls"
            if self._max_cost_usd is not None:
                room_usd = self._max_cost_usd - self._cost_usd - most_usd
                if room_usd < 0:
                    return "cost"
                if room_usd < sum(held_usd for held_usd, _ in self._held.values()):
                    return "wait"
            self._calls += 1
            ticket = next(self._tickets)
            self._held[ticket] = most_usd, now + 2 * deadline_s
            return ticket

    def settle(self, ticket: int, cost_usd: float) -> None:
        """Replace a reservation by the real cost of its call, unless it has already expired."""
        with self._lock:
            if self._held.pop(ticket, None):
                self._cost_usd += cost_usd

    def spent(self) -> Spent:
        """Return what has been spent so far, without the cost that is only reserved."""
        return Spent(self._calls, self._cost_usd)
