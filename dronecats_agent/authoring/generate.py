"""Generates valid episodes from a seed. The shipped suites are those of seed 0."""

import random
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

from ..core.episode import PAPER_TASKS, Episode, PaperTask
from ..core.errors import InputError
from ..core.file_names import file_name, short_name
from ..world.maps import load_map
from . import fleet_layouts, solo_layouts
from .challenge import draw_pair, with_shortest_path
from .families import family_names, family_of
from .pair_rules import pair_problems
from .site import Site, Unfit

SUM, CHALLENGE = "sum", "challenge"
PAIRS_A_FAMILY = 10
_DRAWS = 5000


class Wanted(NamedTuple):
    """A request for one generated episode, or for one pair of a family."""

    map: str | None  # a family chooses its own
    task: str  # one of the paper's five, "sum", or a family
    number: int
    prefix: str | None = None  # of the id, in place of the map's name

    @property
    def id(self) -> str:
        """The id that the episode will have, such as "campus-tracking-03"."""
        parts = (self.prefix or _id_part(self.map or ""), self.task, f"{self.number:02d}")
        return "-".join(filter(None, parts))


def _id_part(map_name: str) -> str:
    """Return how ids name a map. A file goes by its own name, whatever its folder is."""
    if (file := file_name(map_name)) is None:
        return map_name
    return re.sub(r"[^a-z0-9]+", "-", file.stem.lower()).strip("-")[:60] or "map"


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
    if len({request.id for request in found}) < len(found):
        raise InputError("two of the maps would give the same ids; rename one of their files")
    return found


def wanted_pairs(families: Iterable[str], count: int) -> list[Wanted]:
    """List `count` requests for each family. Raise `InputError` for one that is unknown."""
    found = []
    for name in families:
        if name not in family_names():
            raise InputError(
                f"there is no family {name!r}; choose from {', '.join(family_names())}"
            )
        found += [Wanted(None, name, number) for number in range(1, count + 1)]
    return found


def suite(name: str) -> list[Wanted]:
    """List the requests that make up the shipped suite of this name."""

    def benchmark(count: int) -> list[Wanted]:
        solo = wanted(("residential", "campus"), PAPER_TASKS[:4], count)
        return solo + wanted(("residential", "blocks"), PAPER_TASKS[4:], count)

    suites = {
        "benchmark": benchmark(10),
        CHALLENGE: wanted_pairs(family_names(), PAIRS_A_FAMILY),
        "quick": benchmark(1),
        "sum": wanted(["blocks"], [SUM], 10),
        "portable": wanted(["blocks"], PAPER_TASKS, 4, "portable"),
    }
    if name not in suites:
        raise InputError(f"there is no suite {name!r}; choose from {', '.join(suites)}")
    return suites[name]


def first_valid(
    seed: int, request: Wanted, site_of: Callable[[str], Site], valid: Callable[[Episode], bool]
) -> list[Episode]:
    """Return the first random episode, or pair, that `valid` accepts.

    It depends on the seed and its own id alone, and not on what else is asked for.
    """
    rng = random.Random(f"{seed}/{request.id}")
    for _ in range(_DRAWS):
        try:
            episodes = _draw(site_of, request, rng)
            if not any(pair_problems(episodes)) and all(map(valid, episodes)):
                return [with_shortest_path(each) if each.pair else each for each in episodes]
        except Unfit:
            continue
    where = short_name(request.map) if request.map else "its own map"
    raise InputError(f"found no room for {request.task} on {where}")


def _draw(site_of: Callable[[str], Site], request: Wanted, rng: random.Random) -> list[Episode]:
    name, task, number = request.id, request.task, request.number - 1
    if request.map is None:
        family = family_of(task)
        assert family is not None
        return draw_pair(family, task, name, number, rng)
    site = site_of(request.map)
    if task == SUM:
        return [fleet_layouts.draw_sum(site, name, rng)]
    if task == "commanding":
        return [fleet_layouts.draw(site, name, rng)]
    if "search" in task:
        number += 2  # start at another kind of target, so that even `quick` has variety
    return [solo_layouts.draw(site, cast(PaperTask, task), name, number, rng)]
