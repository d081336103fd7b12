"""The filters that leave only safe tools, and the baselines that choose among them."""

import math
import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

from .world import CARS, GOAL, MOVES_A_TURN, SIZE, Cell, Sight, Sweep, distance, sweep, window

Filter = Literal["memory", "paper", "none"]
Tools = tuple[str, ...]
Baseline = Callable[[Sight, Sequence[str], Tools, random.Random], str]

LOOK_AHEAD_TURNS = 3
SAMPLED_WORLDS, HORIZON_TURNS = 200, 8  # the author's


def offered(kind: Filter, seen: Sight, remembered: Sight, tools: Tools) -> list[str]:
    """Return the tools that a filter lets the agent choose from.

    `seen` is this turn's observation, and `remembered` combines those of all turns so far. The
    `paper` filter drops the tools that hit a car in `seen`. The `memory` filter drops those that
    hit a car in `remembered`, and then keeps only the safest of the rest.
    """
    if kind == "none":
        return list(tools)
    sight = remembered if kind == "memory" else seen
    sweeps = {tool: sweep(sight.agent, sight.time, tool) for tool in tools}
    safe = [tool for tool in tools if not sweeps[tool].danger & sight.cars]
    if kind == "paper":
        return safe

    def safety(tool: str) -> tuple[int, int, int]:
        """Rank a tool by three values, in order of importance. Higher is safer.

        They are: for how many turns it leaves a way on; how few cells it sweeps that were never
        seen; and whether the next turn has a way on through cells that are known to be free.
        """
        (end, danger), time = sweeps[tool], sight.time + MOVES_A_TURN
        maybe_cars = sight.cars | ~(sight.known | window(end, time % SIZE))
        return (
            _turns_left(end, time, sight.cars, tools, LOOK_AHEAD_TURNS),
            -(danger & ~sight.known).bit_count(),
            _turns_left(end, time, maybe_cars, tools, 1),
        )

    safeties = {tool: safety(tool) for tool in safe}
    return [tool for tool in safe if safeties[tool] == max(safeties.values())]


def _turns_left(cell: Cell, time: int, cars: int, tools: Tools, most: int) -> int:
    """Return for how many turns, up to `most`, the agent can avoid these cars from a cell."""
    if cell == GOAL or most == 0:
        return most
    best = 0
    for end, danger in _nearest_first(cell, time % SIZE, tools):
        if best < most and not danger & cars:
            best = max(best, 1 + _turns_left(end, time + MOVES_A_TURN, cars, tools, most - 1))
    return best


@cache
def _nearest_first(cell: Cell, phase: int, tools: Tools) -> list[Sweep]:
    return sorted((sweep(cell, phase, tool) for tool in tools), key=lambda each: distance(each.end))


def _random(sight: Sight, choices: Sequence[str], tools: Tools, rng: random.Random) -> str:
    return rng.choice(choices)


def _greedy(sight: Sight, choices: Sequence[str], tools: Tools, rng: random.Random) -> str:
    """Choose the tool that ends nearest to the goal in a straight line.

    If the distance were counted in moves, most tools would tie, and the library's order would
    decide.
    """
    return min(choices, key=lambda tool: math.dist(sweep(sight.agent, sight.time, tool).end, GOAL))


def _montecarlo(sight: Sight, choices: Sequence[str], tools: Tools, rng: random.Random) -> str:
    """Scatter the cars that it does not see, and play on from each choice in each such world."""
    unseen = [1 << bit for bit in range(SIZE * SIZE) if not sight.known >> bit & 1]
    count = CARS - sight.cars.bit_count() if unseen else 0
    worlds = [sight.cars | sum(set(rng.choices(unseen, k=count))) for _ in range(SAMPLED_WORLDS)]

    def total_return(tool: str) -> float:
        end, danger = sweep(sight.agent, sight.time, tool)
        survived = (cars for cars in worlds if not danger & cars)
        return sum(_rollout(end, sight.time, cars, tools, rng) for cars in survived)

    return max(choices, key=total_return)


def _rollout(cell: Cell, time: int, cars: int, tools: Tools, rng: random.Random) -> float:
    """Play random safe tools, and return the value of the result.

    The value is 1 at the goal and 0 if no tool is safe. Otherwise it is higher nearer to the goal.
    """
    for turn in range(1, HORIZON_TURNS):
        if cell == GOAL:
            break
        ways = _nearest_first(cell, (time + turn * MOVES_A_TURN) % SIZE, tools)
        if not (ends := [end for end, danger in ways if not danger & cars]):
            return 0.0
        cell = rng.choice(ends)
    return 1 / (1 + distance(cell))


BASELINES: dict[str, Baseline] = {"random": _random, "greedy": _greedy, "montecarlo": _montecarlo}
