"""The most that a run can take, worked out without a call."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.actions import Go
from ..core.controller import REST_S
from ..core.history import PastAction
from ..core.log import TICK_S
from ..core.observation import COMMANDER, PILOT, Observation, Rules, View
from ..core.orders import Order
from ..core.parser import MAX_ORDER_CHARS
from ..core.pictures import CameraImage
from ..env.seats import seats_of
from .job import Flight

_LONGEST_ACTION = Go(point=(1000, 1000), depth_m=1.23456e-100)
_LONGEST_PAST = PastAction(_LONGEST_ACTION, "interrupted", -45, 3, blocked=True)
_ANY_FRAME = CameraImage(
    np.zeros((1, 1, 3), np.uint8)
)  # tokens are counted from the profile's size


class Estimate(NamedTuple):
    """Upper bounds, if every flight goes to the cap. Retries of failed calls come on top."""

    flights: int
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None  # None if a model has no prices
    has_own_pilot: bool = False  # if so, the calls that this pilot makes are not counted


def total(parts: Iterable[Estimate]) -> Estimate:
    """Add estimates up. The cost is unknown if any part's cost is."""
    parts = list(parts)
    costs_usd = [part.cost_usd for part in parts if part.cost_usd is not None]
    return Estimate(
        flights=sum(part.flights for part in parts),
        calls=sum(part.calls for part in parts),
        prompt_tokens=sum(part.prompt_tokens for part in parts),
        completion_tokens=sum(part.completion_tokens for part in parts),
        cost_usd=sum(costs_usd) if len(costs_usd) == len(parts) else None,
        has_own_pilot=any(part.has_own_pilot for part in parts),
    )


def estimate(flights: Sequence[Flight]) -> Estimate:
    """Return the most that these flights can take."""
    seats = total(seat for flight in flights for seat in _model_seats(flight))
    has_own_pilot = any(flight.config.own_pilot for flight in flights)
    return seats._replace(flights=len(flights), has_own_pilot=has_own_pilot)


def _most_calls(flight: Flight, seat: str) -> int:
    # The shortest step is a tiny turn and its rest. A commander answers each declaration.
    config = flight.config
    is_stepped = config.clock == "step" and seat != COMMANDER
    shortest_s = REST_S if is_stepped else config.latency_s or 0.0
    ticks = max(1, math.ceil(shortest_s / TICK_S))
    return math.ceil(flight.episode.limits.time_cap_s / (TICK_S * ticks))


def _model_seats(flight: Flight) -> Iterator[Estimate]:
    episode, config, crews = flight.episode, flight.config, flight.crews
    longest = "x" * MAX_ORDER_CHARS
    history, past_frames = (_LONGEST_PAST,) * config.history, (_ANY_FRAME,) * config.past_frames
    view = View(_ANY_FRAME, history, past_frames, Order(longest, 0))
    for seat, drones in seats_of(list(episode.drones), config.crew).items():
        if (role := crews.role_of(seat)) is None:
            continue
        takes_orders = seat not in (PILOT, COMMANDER)
        instruction = max(episode.instruction, longest if takes_orders else "", key=len)
        prompter, views = crews.prompter_for(seat), dict.fromkeys(drones, view)
        observation = Observation(
            instruction,
            views,
            prompter,
            seat,
            reasoning=True,
            notes=longest,
            rules=Rules.of(episode),
        )
        profile = crews.models.endpoints[role].profile
        most, calls = prompter.question(observation).most_tokens(profile), _most_calls(flight, seat)
        cost_usd = profile.prices and calls * profile.prices.cost_usd(most)
        yield Estimate(0, calls, calls * most.prompt, calls * most.completion, cost_usd)
