"""Checks for an episode with candidates: nothing but the instruction may give its target away."""

import math
from collections.abc import Iterator
from itertools import combinations

from ..core.episode import Episode
from .families import family_of
from .family import DISTANCE_M, LEAST_CANDIDATES, VIVID_COLOURS, Family, Scene
from .wording import position_of


def has_candidates(episode: Episode) -> bool:
    """Return whether an episode claims to follow the rules of `challenge`."""
    return episode.pair is not None or any(prop.candidate for prop in episode.props)


def candidate_problems(episode: Episode) -> Iterator[str]:
    """Yield each way in which an episode breaks the rules of `challenge`, or of its family."""
    scene = Scene.of(episode)
    if episode.limits.declarations is None:
        yield "set limits.declarations, or a pilot can declare at each candidate in turn"
    if len(scene.candidates) < LEAST_CANDIDATES:
        yield (
            f"it has {len(scene.candidates)} candidates, and needs {LEAST_CANDIDATES}; "
            'mark the look-alikes with "candidate": true'
        )
    if len({prop.colour in VIVID_COLOURS for prop in scene.candidates}) > 1:
        yield "some candidates are vivid and some are dull, so a pilot could rule some out"
    yield from _placing_problems(scene)
    if family := family_of(episode.task):
        yield from _wording_problems(episode, scene, family)


def _placing_problems(scene: Scene) -> Iterator[str]:
    near_m, far_m = DISTANCE_M
    for prop in scene.candidates:
        distance_m = min(math.dist(start.hover.position, prop.position) for start in scene.starts)
        if not near_m <= distance_m <= far_m:
            yield (
                f"the candidate at {_place(prop.position)} is {distance_m:.0f} m from the start, "
                f"and must be {near_m:g} to {far_m:g} m"
            )
    for a, b in combinations((prop.position for prop in scene.candidates if not prop.motion), 2):
        if math.dist(a, b) <= 2 * scene.limits.radius_m:
            yield f"one declaration could count for both candidates at {_place(a)} and {_place(b)}"


def _wording_problems(episode: Episode, scene: Scene, family: Family) -> Iterator[str]:
    """Compare the instruction with the family's own phrases. Other words cannot be checked."""
    named = {}
    for index, prop in enumerate(scene.candidates):
        phrases = (phrase for describe in family.describers for phrase in describe(prop, scene))
        places = [position_of(episode.instruction, phrase) for phrase in phrases]
        if found := [place for place in places if place is not None]:
            named[index] = min(found)
    goals = list(range(sum(goal.must_be_seen for goal in episode.goals)))
    if wrong := [scene.candidates[index] for index in named if index not in goals]:
        yield f"the instruction names the candidate at {_place(wrong[0].position)}, not a goal"
    elif len(named) == len(goals) and sorted(named, key=named.__getitem__) != goals:
        yield "the instruction names the goals in another order than the stages"


def _place(position: tuple[float, ...]) -> str:
    return f"({position[0]:g}, {position[1]:g})"
