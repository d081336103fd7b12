"""Fresh, valid episodes from a seed. The shipped suites are those of seed 0."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple, cast

from ..core.episode import TASKS, Episode, Task
from ..core.errors import InputError
from ..world.maps import load_map
from . import fleet_layouts, solo_layouts
from .site import Site, Unfit

SUM = "sum"
_DRAWS = 5000


class Wanted(NamedTuple):
    map: str
    task: str  # one of the five, or "sum"
    number: int
    prefix: str | None = None  # of the id, in place of the map's name

    @property
    def id(self) -> str:
        return f"{self.prefix or self.map}-{self.task}-{self.number:02d}"


def wanted(
    maps: Iterable[str], tasks: Iterable[str], count: int, prefix: str | None = None
) -> list[Wanted]:
    found = []
    for name in maps:
        load_map(name)
        for task in tasks:
            if task not in (*TASKS, SUM):
                raise InputError(f"there is no task {task!r}; choose from {', '.join(TASKS)}, sum")
            if task == SUM and name != "blocks":
                raise InputError("sum needs the room of the blocks map")
            found += [Wanted(name, task, number, prefix) for number in range(1, count + 1)]
    return found


def suite(name: str) -> list[Wanted]:
    def benchmark(count: int) -> list[Wanted]:
        solo = wanted(("residential", "campus"), TASKS[:4], count)
        return solo + wanted(("residential", "blocks"), TASKS[4:], count)

    suites = {
        "benchmark": benchmark(10),
        "quick": benchmark(1),
        "sum": wanted(["blocks"], [SUM], 10),
        "portable": wanted(["blocks"], TASKS, 4, "portable"),
    }
    if name not in suites:
        raise InputError(f"there is no suite {name!r}; choose from {', '.join(suites)}")
    return suites[name]


def generate(
    seed: int, each: Iterable[Wanted], valid: Callable[[Episode], bool]
) -> Iterator[Episode]:
    """An episode depends on the seed and its own id alone, not on what else is asked for."""
    site_of = cache(Site)
    for one in each:
        yield _first_valid(site_of(one.map), one, random.Random(f"{seed}/{one.id}"), valid)


def _first_valid(
    site: Site, one: Wanted, rng: random.Random, valid: Callable[[Episode], bool]
) -> Episode:
    # Each task starts its round of target kinds elsewhere, so that even `quick` has variety.
    number = one.number - 1 + 2 * ("search" in one.task)
    for _ in range(_DRAWS):
        try:
            if one.task == SUM:
                episode = fleet_layouts.draw_sum(site, one.id, rng)
            elif one.task == "commanding":
                episode = fleet_layouts.draw(site, one.id, rng)
            else:
                episode = solo_layouts.draw(site, cast(Task, one.task), one.id, number, rng)
        except Unfit:
            continue
        if valid(episode):
            return episode
    raise InputError(f"found no room for {one.task} on {one.map}")
