"""The grid's rules. A cell is (row, column), with rows increasing downward.

Every car rises one row at each step and wraps round, so on a grid that scrolls with them the cars
stand still. A set of cells on that grid is one integer, with a bit for each cell.
"""

import random
from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

Cell = tuple[int, int]
Ending = Literal["goal", "collision"] | None

SIZE = 25
START, GOAL = (0, 0), (SIZE - 1, SIZE - 1)
CARS = 25
SIGHT = 10  # rows and columns either way; the window does not wrap
MOVES_A_TURN, TURNS = 5, 30
# Wait, up, down, left, right: also the order in which the search breaks ties.
MOVES = {"W": (0, 0), "U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
WAIT = "W" * MOVES_A_TURN
CELLS = [(row, column) for row in range(SIZE) for column in range(SIZE)]


def bits(cells: Iterable[Cell], time: int) -> int:
    """Return the cells at this time as a bit set on the grid that scrolls with the cars."""
    return sum({1 << (row + time) % SIZE * SIZE + column for row, column in cells})


def moved(cell: Cell, move: str) -> Cell:
    """Return the cell after one move. A move into a wall leaves the agent where it is."""
    row, column = (min(max(at + by, 0), SIZE - 1) for at, by in zip(cell, MOVES[move], strict=True))
    return row, column


def distance(cell: Cell) -> int:
    """Return the number of moves from a cell to the goal, if no car is in the way."""
    return GOAL[0] - cell[0] + GOAL[1] - cell[1]


class Sweep(NamedTuple):
    """Where some moves end, and the bit set of the cells that they cross."""

    end: Cell
    danger: int  # a car on any of these would be hit


@cache
def _sweep(cell: Cell, phase: int, moves: str) -> Sweep:
    danger = 0
    for time, move in enumerate(moves, phase):
        before, cell = cell, moved(cell, move)
        danger |= bits([cell], time + 1)
        if cell[0] > before[0]:  # head-on, the two would swap places
            danger |= bits([cell], time)
        if cell == GOAL:
            break
    return Sweep(cell, danger)


def sweep(cell: Cell, time: int, moves: str) -> Sweep:
    """Return where the moves lead if nothing is hit, and where a car would be hit.

    The moves stop at the goal.
    """
    return _sweep(cell, time % SIZE, moves)


@cache
def window(cell: Cell, phase: int) -> int:
    """Return the bit set of the cells that are seen from a cell. `phase` is time modulo `SIZE`."""
    near = (c for c in CELLS if max(abs(c[0] - cell[0]), abs(c[1] - cell[1])) <= SIGHT)
    return bits(near, phase)


class Sight(NamedTuple):
    """The agent's observation, from one turn or from several. `known` and `cars` are bit sets."""

    agent: Cell
    time: int
    known: int
    cars: int

    def joined(self, earlier: Sight) -> Sight:
        """Return this observation with the cells and the cars of an earlier one added."""
        return self._replace(known=self.known | earlier.known, cars=self.cars | earlier.cars)


def place_cars(rng: random.Random, start: Cell = START) -> list[Cell]:
    """Place the cars at random, off the start and the goal. Two cars may share a cell."""
    return rng.choices([cell for cell in CELLS if cell not in (start, GOAL)], k=CARS)


class Grid:
    """The true state of one episode: the cars, the agent and the time."""

    def __init__(self, cars: Iterable[Cell], agent: Cell = START) -> None:
        self._cars = bits(cars, 0)
        self.agent, self.time, self.turns = agent, 0, 0
        self.ending: Ending = None

    @property
    def over(self) -> bool:
        """Whether the agent has reached the goal, hit a car, or used all of its turns."""
        return self.ending is not None or self.turns == TURNS

    def sight(self) -> Sight:
        """Return what the agent sees now."""
        known = window(self.agent, self.time % SIZE)
        return Sight(self.agent, self.time, known, self._cars & known)

    def play(self, moves: str) -> list[Cell]:
        """Play one turn, and return the cells passed. Hitting a car at the goal is a collision."""
        passed = []
        self.turns += 1
        for move in moves:
            self.agent, danger = sweep(self.agent, self.time, move)
            self.time += 1
            passed.append(self.agent)
            if danger & self._cars:
                self.ending = "collision"
            else:
                self.ending = "goal" if self.agent == GOAL else None
            if self.ending:
                break
        return passed
