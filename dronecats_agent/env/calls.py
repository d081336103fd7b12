"""One call to a pilot, on its way through simulated time."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.errors import Fault
from ..core.log import rounded
from ..core.observation import Reply
from .clock import Clock
from .sensors import Capture

# A real-time world cannot be wound back. It may run this much longer than the good attempt took.
MAX_LOST_S = 2.0


class ShownFrame(NamedTuple):
    """What the loop keeps about a frame while the pilot thinks about it."""

    path: str  # relative to the log's folder
    capture: Capture


@dataclass
class Call:
    """A question that has been put to a pilot."""

    t_s: float  # when the frames were taken
    frames: dict[str, ShownFrame]  # by drone
    reasoning: bool
    stalled: threading.Event  # set when the pilot has to wait out a fault of its server
    answer: Future[Reply]
    due_s: float | None = None  # when the answer reaches the drones, once that is known

    @property
    def reply(self) -> Reply:
        """The answer. This waits for it, and raises whatever the pilot raised."""
        return self.answer.result()

    def wait_for_answer(self, clock: Clock, now_s: float) -> None:
        """Wait for the answer, and work out when it takes effect."""
        due_s = self.t_s + clock.charge_s(self.reply.latency_s or 0.0)
        if self.stalled.is_set() and now_s - due_s > MAX_LOST_S:
            raise Fault(
                f"a failed call cost the flight {now_s - due_s:.0f} s of a live world; "
                "--clock step or a fixed --latency stops the world for every call"
            )
        self.due_s = max(now_s, due_s)

    def exchange(self) -> dict[str, Any]:
        """Return the fields of this call's `Exchange` record."""
        reply = self.reply
        return {
            "t": self.t_s,
            "reply_t": rounded(self.due_s),
            "withheld": reply.unusable,
            "cost_usd": reply.cost_usd,
            "prompt": reply.prompt,
            "sent": reply.sent,
            "reasoning_on": self.reasoning,
            "reply": reply.text,
            "reasoning": reply.reasoning,
            "latency_s": reply.latency_s,
            "tokens": reply.tokens,
        }
