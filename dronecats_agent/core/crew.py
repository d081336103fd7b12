"""Seats, the clock, and one call to a pilot on its way through simulated time."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .actions import Action, Unusable
from .convention import Convention
from .errors import Fault
from .geometry import IMAGE_SIZE_PX
from .log import Sighting, rounded
from .orders import Briefing
from .parser import parse, parse_orders, storable
from .pictures import Image, as_jpeg
from .protocols import Observation, Pilot, Reply

# A live world cannot be wound back. It may run this much longer than the good attempt took.
MAX_LOST_S = 2.0


@dataclass(frozen=True)
class Seat:
    """A pilot and the drones that it sees."""

    pilot: Pilot
    drones: tuple[str, ...]
    convention: Convention = field(default_factory=Convention)
    sees_truth: bool = False
    remote: bool = False  # it only waits on a server, so several such calls may overlap
    image_size_px: tuple[int, int] = IMAGE_SIZE_PX

    def encode(self, image: Image) -> bytes:
        return as_jpeg(image, self.image_size_px)

    def read(self, reply: Reply) -> list[Action]:
        if reply.unusable:
            return [Unusable(reason=reply.unusable)] * len(self.drones)
        return parse(reply.text, len(self.drones), self.convention)

    def read_orders(self, reply: Reply) -> Briefing:
        if reply.unusable:
            return Briefing({}, unusable=reply.unusable)
        return parse_orders(reply.text, self.drones)


@dataclass(frozen=True)
class Crew:
    """Solo and fleet are one seat. Under a commander, each drone has a seat of its own."""

    seats: tuple[Seat, ...]
    commander: Seat | None = None


@dataclass(frozen=True)
class Clock:
    mode: Literal["step", "realtime"] = "step"
    latency_s: float | None = None  # realtime only: charge this instead of the measured latency

    def charge_s(self, measured_s: float) -> float:
        if self.mode == "step":
            return 0.0
        return measured_s if self.latency_s is None else self.latency_s

    @property
    def measures(self) -> bool:
        return self.mode == "realtime" and self.latency_s is None


def timed_reply(pilot: Pilot, observation: Observation) -> Reply:
    """Ask a pilot. The reply always has a latency, and its text can be stored."""
    began = time.perf_counter()
    said = pilot.decide(observation)
    took_s = time.perf_counter() - began
    reply = said if isinstance(said, Reply) else Reply(said)
    if not isinstance(reply.text, str):
        raise Fault(f"the pilot returned {type(reply.text).__name__} instead of text")
    return replace(
        reply,
        text=storable(reply.text),
        reasoning=reply.reasoning and storable(reply.reasoning),
        latency_s=rounded(took_s if reply.latency_s is None else reply.latency_s),
    )


class Call:
    """A question to a pilot. `due_s` is when its answer reaches the drones, once that is known."""

    def __init__(
        self, t_s: float, observation: Observation, shots: list[tuple[str, Sighting]]
    ) -> None:
        self.t_s = t_s
        self.shots = shots  # each drone's frame file and the truth about it
        self.stalled = threading.Event()
        self.observation = replace(observation, stalled=self.stalled.set)
        self.answer: Future[Reply] = Future()
        self.due_s: float | None = None

    def ask(self, pilot: Pilot) -> None:
        try:
            self.answer.set_result(timed_reply(pilot, self.observation))
        except BaseException as error:  # raised again on the loop's thread
            self.answer.set_exception(error)

    @property
    def reply(self) -> Reply:
        return self.answer.result()

    def exchange(self) -> dict[str, Any]:
        """The fields of an `Exchange` record."""
        reply = self.reply
        return {
            "t": self.t_s,
            "reply_t": rounded(self.due_s),
            "withheld": reply.unusable,
            "cost_usd": reply.cost_usd,
            "prompt": reply.prompt,
            "sent": reply.sent,
            "reasoning_on": self.observation.reasoning,
            "reply": reply.text,
            "reasoning": reply.reasoning,
            "latency_s": reply.latency_s,
            "tokens": reply.tokens,
        }

    def settle(self, clock: Clock, now_s: float) -> None:
        """Wait for the answer, and work out when it takes effect."""
        due_s = self.t_s + clock.charge_s(self.reply.latency_s or 0.0)
        if self.stalled.is_set() and now_s - due_s > MAX_LOST_S:
            raise Fault(
                f"a failed call cost the flight {now_s - due_s:.0f} s of a live world; "
                "--clock step or a fixed --latency stops the world for every call"
            )
        self.due_s = max(now_s, due_s)
