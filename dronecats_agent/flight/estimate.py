"""The most that a run can take, worked out without a call."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.actions import Go
from ..core.controller import REST_S
from ..core.crew import Clock, Seat
from ..core.history import HISTORY_LENGTH, Past
from ..core.log import TICK_S
from ..core.orders import Order
from ..core.parser import MAX_ORDER_CHARS
from ..core.protocols import Observation, View
from .job import Flight

_LONGEST_PAST = Past(Go(point=(1000, 1000), depth_m=1.23456e-100), "interrupted", -45, 3, True)


class Estimate(NamedTuple):
    """Upper bounds, if every flight goes to the cap. Retries of failed calls come on top."""

    flights: int
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None  # None if a model has no prices


def estimate(flights: Sequence[Flight]) -> Estimate:
    rows = [row for flight in flights for row in _seats(flight)]
    costs = [cost for *_, cost in rows if cost is not None]
    calls, prompt, completion = (
        sum(column) for column in zip((0, 0, 0), *(r[:3] for r in rows), strict=True)
    )
    return Estimate(
        len(flights), calls, prompt, completion, sum(costs) if len(costs) == len(rows) else None
    )


def _most_calls(cap_s: float, clock: Clock, commands: bool) -> int:
    # The shortest step is a tiny turn and its rest; a commander answers each declaration.
    shortest_s = REST_S if clock.mode == "step" and not commands else clock.latency_s or 0.0
    return math.ceil(cap_s / (TICK_S * max(1, math.ceil(shortest_s / TICK_S))))


def _seats(flight: Flight) -> Iterator[tuple[int, int, int, float | None]]:
    from ..pilots.model import ModelPilot

    if not flight.piloting.models.endpoints:
        return
    episode, crew = flight.episode, flight.piloting.crew(flight.episode, "")
    longest = "x" * MAX_ORDER_CHARS
    seats: list[Seat] = [*crew.seats, *filter(None, [crew.commander])]
    for seat in seats:
        if isinstance(seat.pilot, ModelPilot):
            commands = seat is crew.commander
            view = View(b"", (_LONGEST_PAST,) * HISTORY_LENGTH, order=Order(longest, 0))
            ordered = crew.commander and not commands
            instruction = max(episode.instruction, longest if ordered else "", key=len)
            seen = Observation(instruction, dict.fromkeys(seat.drones, view), True, longest)
            profile = seat.pilot.endpoint.profile
            most = seat.pilot.question(seen).most_tokens(profile)
            calls = _most_calls(episode.limits.time_cap_s, flight.options.timing, commands)
            cost_usd = profile.prices and calls * profile.prices.cost_usd(most)
            yield calls, calls * most.prompt, calls * most.completion, cost_usd
