"""What two episodes must have in common to be scored as a pair."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..core.episode import Episode

_SHARED_FIELDS = ("task", "map", "starts", "limits", "weather", "conditions")


def pair_problems(episodes: Sequence[Episode]) -> Iterator[tuple[str, str]]:
    """Yield the id of each episode whose pair would give a meaningless score, and the reason."""
    for name, members in _by_pair(episodes).items():
        if why := _problem(members):
            yield from ((episode.id, f"the pair {name} {why}") for episode in members)


def lone_halves(episodes: Sequence[Episode]) -> Iterator[tuple[str, str]]:
    """Yield the id of each episode whose partner is not among these, and a message."""
    for name, (first, *rest) in _by_pair(episodes).items():
        if not rest:
            yield first.id, f"no other episode is in the pair {name}"


def _by_pair(episodes: Sequence[Episode]) -> dict[str, list[Episode]]:
    members = defaultdict(list)
    for episode in episodes:
        if episode.pair is not None:
            members[episode.pair].append(episode)
    return members


def _problem(members: list[Episode]) -> str | None:
    if len(members) != 2:
        return f"has {len(members)} episodes, and takes two" if len(members) > 2 else None
    a, b = members
    differing = [name for name in _SHARED_FIELDS if getattr(a, name) != getattr(b, name)]
    if _objects(a) != _objects(b):
        differing.append("props")
    if differing:
        return f"must share one scene, but differs in {', '.join(differing)}"
    if a.instruction == b.instruction:
        return "needs two different instructions"
    first, second = a.goals[0], b.goals[0]
    if first.position == second.position:
        return "needs two different targets"
    stand_still = not (first.motion or second.motion)
    if stand_still and math.dist(first.position, second.position) <= 2 * a.limits.radius_m:
        return "has targets so near each other that one flight could win both episodes"
    return None


def _objects(episode: Episode) -> Counter[str]:
    """Count the scene's objects, whichever of them are the goals."""
    return Counter(prop.model_dump_json(exclude={"candidate"}) for prop in episode.spawned)
