"""Generates valid episodes from a seed. The shipped suites are those of seed 0."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple, cast

from ..core.episode import PAPER_TASKS, Episode, PaperTask
from ..core.errors import InputError
from ..world.maps import load_map
from . import fleet_layouts, solo_layouts
from .site import Site, Unfit

SUM = "sum"
_DRAWS = 5000


class Wanted(NamedTuple):
    """A request for one generated episode."""

    map: str
    task: str  # one of the five, or "sum"
    number: int
    prefix: str | None = None  # of the id, in place of the map's name

    @property
    def id(self) -> str:
        """The id that the episode will have, such as "campus-tracking-03"."""
        return f"{self.prefix or self.map}-{self.task}-{self.number:02d}"


def wanted(
    maps: Iterable[str], tasks: Iterable[str], count: int, prefix: str | None = None
) -> list[Wanted]:
    """List `count` requests for each map and task. Raise `InputError` for one that is unknown."""
    found = []
    for name in maps:
        load_map(name)
        for task in tasks:
            if task not in (*PAPER_TASKS, SUM):
                raise InputError(
                    f"there is no task {task!r}; choose from {', '.join(PAPER_TASKS)}, sum"
                )
            if task == SUM and name != "blocks":
                raise InputError("sum needs the room of the blocks map")
            found += [Wanted(name, task, number, prefix) for number in range(1, count + 1)]
    return found


def suite(name: str) -> list[Wanted]:
    """List the requests that make up the shipped suite of this name."""

    def benchmark(count: int) -> list[Wanted]:
        solo = wanted(("residential", "campus"), PAPER_TASKS[:4], count)
        return solo + wanted(("residential", "blocks"), PAPER_TASKS[4:], count)

    suites = {
        "benchmark": benchmark(10),
        "quick": benchmark(1),
        "sum": wanted(["blocks"], [SUM], 10),
        "portable": wanted(["blocks"], PAPER_TASKS, 4, "portable"),
    }
    if name not in suites:
        raise InputError(f"there is no suite {name!r}; choose from {', '.join(suites)}")
    return suites[name]


def generate(
    seed: int, each: Iterable[Wanted], valid: Callable[[Episode], bool]
) -> Iterator[Episode]:
    """Yield, for each request, the first random episode that `valid` accepts.

    An episode depends on the seed and its own id alone, not on what else is asked for.
    """
    site_of = cache(Site)
    for request in each:
        yield _first_valid(
            site_of(request.map), request, random.Random(f"{seed}/{request.id}"), valid
        )


def _first_valid(
    site: Site, request: Wanted, rng: random.Random, valid: Callable[[Episode], bool]
) -> Episode:
    number = request.number - 1
    if "search" in request.task:
        number += 2  # start at another kind of target, so that even `quick` has variety
    for _ in range(_DRAWS):
        try:
            if request.task == SUM:
                episode = fleet_layouts.draw_sum(site, request.id, rng)
            elif request.task == "commanding":
                episode = fleet_layouts.draw(site, request.id, rng)
            else:
                episode = solo_layouts.draw(
                    site, cast(PaperTask, request.task), request.id, number, rng
                )
        except Unfit:
            continue
        if valid(episode):
            return episode
    raise InputError(f"found no room for {request.task} on {request.map}")
