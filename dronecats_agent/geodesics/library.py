"""Tools: five-move pieces of shortest paths, quantized, and their descriptions."""

import random
from itertools import accumulate, groupby
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StringConstraints

from ..core.errors import InputError, missing_extra
from ..core.record import Record, check_version
from ..files import decode_json, read_limited, reading
from .world import CELLS, GOAL, MOVES, MOVES_A_TURN, TURNS, Cell, bits, distance, place_cars, sweep

SAMPLES = 250
ONE_MOVE_TOOLS = tuple(move.ljust(MOVES_A_TURN, "W") for move in MOVES)
_SHIPPED = {
    path.stem: path for path in sorted((Path(__file__).parent / "libraries").glob("*.json"))
}
_WORDS = {"W": "wait", "U": "up", "D": "down", "L": "left", "R": "right"}

Moves = Annotated[
    str, StringConstraints(strip_whitespace=True, to_upper=True, pattern="^(?i:[WUDLR]{5})$")
]


class Tool(Record):
    """A sequence of five moves, with a short and a long description for the model."""

    moves: Moves  # also its name
    short: str  # for use with the filter, which does the reasoning about collisions
    long: str


class Library(Record):
    """The set of tools that the agent chooses from, as it is stored in a file."""

    version: Literal[1]
    described_by: str  # "geometry", or a model's name
    tools: Annotated[tuple[Tool, ...], Field(min_length=1, max_length=300)]


def load_library(name: str) -> Library:
    """Read the shipped library of this name, or else the file at this path."""
    path = _SHIPPED.get(name.strip().lower(), Path(name))
    with reading(path):
        data = decode_json(read_limited(path, 8 << 20))
        check_version(data, 1)
        return Library.model_validate(data)


def geodesic(start: Cell, cars: int) -> str | None:
    """Return a shortest path to the goal that meets no car, or None if there is none.

    The path is a string of moves, which is found by breadth-first search in time.
    """
    # Most ways need next to no detour, and a search that allows none is far narrower.
    ways = (_search(start, cars, most) for most in (distance(start) + 2, MOVES_A_TURN * TURNS))
    return next((way for way in ways if way is not None), None)


def _search(start: Cell, cars: int, most_moves: int) -> str | None:
    ways = {start: ""}
    for time in range(most_moves):
        if GOAL in ways or not ways:
            break
        later: dict[Cell, str] = {}
        for cell, way in ways.items():
            for move in MOVES:
                end, danger = sweep(cell, time, move)
                if not danger & cars and time + distance(end) < most_moves:
                    later.setdefault(end, way + move)
        ways = later
    return ways.get(GOAL)


def sample_windows(rng: random.Random) -> list[str]:
    """Sample five-move pieces of shortest paths, each from a random start among random cars."""
    windows: list[str] = []
    while len(windows) < SAMPLES:
        start = rng.choice(CELLS)
        way = geodesic(start, bits(place_cars(rng, start), 0)) or ""
        if len(way) >= MOVES_A_TURN:
            first = rng.randrange(len(way) - MOVES_A_TURN + 1)
            windows.append(way[first : first + MOVES_A_TURN])
    return windows


def offsets(moves: str) -> list[Cell]:
    """Return the offset in rows and columns from the start after each move, ignoring walls."""
    return list(
        accumulate((MOVES[move] for move in moves), lambda a, b: (a[0] + b[0], a[1] + b[1]))
    )


def quantized(windows: list[str], k: int) -> list[str]:
    """Return the K medoids of the windows' cumulative positions, by Euclidean distance."""
    try:
        import kmedoids
    except ImportError:
        raise missing_extra("Making a library", "grid") from None
    if k > len(set(windows)):
        raise InputError(f"--k is at most {len(set(windows))}, the number of different samples")
    points = np.array([offsets(window) for window in windows], float).reshape(len(windows), -1)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return sorted(windows[index] for index in kmedoids.fastpam1(distances, k, init="build").medoids)


def described(moves: str) -> Tool:
    """Return the tool for these moves, with descriptions written from its geometry alone."""
    steps = ", ".join(f"{_WORDS[move]} {len(list(run))}" for move, run in groupby(moves))
    down, right = offsets(moves)[-1]
    short = f"{steps.capitalize()}. Ends {down:+} rows and {right:+} columns away."
    swept = {(row + time, column) for time, (row, column) in enumerate(offsets(moves), 1)}
    swept |= {(r + t, c) for t, (r, c) in enumerate(offsets(moves)) if moves[t] == "D"}
    places = ", ".join(f"({row:+}, {column:+})" for row, column in sorted(swept))
    return Tool(
        moves=moves, short=short, long=f"{short} It hits a car that is now at any of {places}."
    )


def make_library(seed: int, k: int) -> Library:
    """Build a library from the one-move tools and `k` typical pieces of shortest paths."""
    medoids = quantized(sample_windows(random.Random(seed)), k) if k else []
    tools = tuple(map(described, dict.fromkeys([*ONE_MOVE_TOOLS, *medoids])))
    return Library(version=1, described_by="geometry", tools=tools)
