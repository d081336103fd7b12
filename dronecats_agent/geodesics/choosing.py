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
    """`seen` is this turn's sight; `remembered` joins every turn's so far."""
    if kind == "none":
        return list(tools)
    sight = remembered if kind == "memory" else seen
    sweeps = {tool: sweep(sight.agent, sight.time, tool) for tool in tools}
    safe = [tool for tool in tools if not sweeps[tool].danger & sight.cars]
    if kind == "paper":
        return safe

    def merit(tool: str) -> tuple[int, int, int]:
        """How long it leaves a way on; how few cells it sweeps that were never seen; and whether
        the next turn has a way on through cells that are known to be free."""
        (end, danger), time = sweeps[tool], sight.time + MOVES_A_TURN
        doubtful = sight.cars | ~(sight.known | window(end, time % SIZE))
        return (
            _turns_left(end, time, sight.cars, tools, LOOK_AHEAD_TURNS),
            -(danger & ~sight.known).bit_count(),
            _turns_left(end, time, doubtful, tools, 1),
        )

    merits = {tool: merit(tool) for tool in safe}
    return [tool for tool in safe if merits[tool] == max(merits.values())]


def _turns_left(cell: Cell, time: int, cars: int, tools: Tools, most: int) -> int:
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
    """As the crow flies. By moves, most tools would tie, and the library's order would decide."""
    return min(choices, key=lambda tool: math.dist(sweep(sight.agent, sight.time, tool).end, GOAL))


def _montecarlo(sight: Sight, choices: Sequence[str], tools: Tools, rng: random.Random) -> str:
    """Scatter the cars that it does not see, and play on from each choice in each such world."""
    unseen = [1 << bit for bit in range(SIZE * SIZE) if not sight.known >> bit & 1]
    count = CARS - sight.cars.bit_count() if unseen else 0
    worlds = [sight.cars | sum(set(rng.choices(unseen, k=count))) for _ in range(SAMPLED_WORLDS)]

    def worth(tool: str) -> float:
        end, danger = sweep(sight.agent, sight.time, tool)
        survived = (cars for cars in worlds if not danger & cars)
        return sum(_rollout(end, sight.time, cars, tools, rng) for cars in survived)

    return max(choices, key=worth)


def _rollout(cell: Cell, time: int, cars: int, tools: Tools, rng: random.Random) -> float:
    """With random safe tools: 1 at the goal, 0 with no way on, and between them by nearness."""
    for turn in range(1, HORIZON_TURNS):
        if cell == GOAL:
            break
        ways = _nearest_first(cell, (time + turn * MOVES_A_TURN) % SIZE, tools)
        if not (ends := [end for end, danger in ways if not danger & cars]):
            return 0.0
        cell = rng.choice(ends)
    return 1 / (1 + distance(cell))


BASELINES: dict[str, Baseline] = {"random": _random, "greedy": _greedy, "montecarlo": _montecarlo}
