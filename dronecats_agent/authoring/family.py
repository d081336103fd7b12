"""What a family of the `challenge` suite consists of: a layout, a wording and a check."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

from ..core.episode import Episode, Limits, Prop, Start, Target

ONE_DECLARATION = Limits(declarations=1)
DISTANCE_M = (8.0, 80.0)  # from a start to a candidate
LEAST_CANDIDATES = 4
# With eight, a pilot that guesses wins one flight in eight, and one pair in 64.
CANDIDATES = 8
# No map's own props have these colours, but for the campus's bins.
VIVID_COLOURS = ("red", "orange", "yellow", "blue", "purple", "magenta", "cyan")
_SENTENCES = (
    "Fly to {}.",
    "Go to {}.",
    "Find {}, and fly to it.",
    "Your target is {}.",
    "Make your way to {}.",
)


class Scene(NamedTuple):
    """A finished layout, in which no candidate is the target yet."""

    map: str
    starts: tuple[Start, ...]
    candidates: Sequence[Prop]
    scenery: Sequence[Prop] = ()
    limits: Limits = ONE_DECLARATION
    hint: str = ""  # a sentence that goes before both instructions

    @classmethod
    def of(cls, episode: Episode) -> Self:
        """Return the scene of an episode. Its goals are the first of the candidates."""
        goals = [prop for goal in episode.goals if goal.must_be_seen and (prop := goal.prop)]
        places = [prop for goal in episode.goals if not goal.must_be_seen and (prop := goal.prop)]
        candidates = goals + [prop for prop in episode.props if prop.candidate]
        scenery = places + [prop for prop in episode.props if not prop.candidate]
        return cls(episode.map, episode.starts, candidates, scenery, episode.limits)


class Order(NamedTuple):
    """An instruction, and the goals that it names."""

    instruction: str
    goals: Sequence[Target]


# It returns phrases that fit this candidate and no other, such as "the ball beside the bench". It
# works them out from the scene alone, so the same function can check an episode that was edited.
Describe = Callable[[Prop, Scene], list[str]]


def one_goal(candidate: Prop, scene: Scene, describe: Describe, style: random.Random) -> Order:
    """Return the order to fly to one candidate, in one of several wordings."""
    sentence, phrase = style.choice(_SENTENCES), style.choice(describe(candidate, scene))
    return Order(sentence.format(phrase), [Target.of(candidate)])


def _no_problems(episode: Episode) -> Iterable[str]:
    return ()


class Family(NamedTuple):
    """One kind of task. The generator picks the two targets of a pair after the layout is done."""

    # From the pair's number, counted from 0. It raises `Unfit` to ask for another try.
    lay_out: Callable[[int, random.Random], Scene]
    describers: Sequence[Describe]  # the pairs use these in turn
    problems: Callable[[Episode], Iterable[str]] = _no_problems  # what `episodes check` adds
    # Both orders of a pair get a generator with the same seed, so that their style is the same.
    order: Callable[[Prop, Scene, Describe, random.Random], Order] = one_goal
