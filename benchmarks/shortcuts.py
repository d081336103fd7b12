"""Whether a candidate's place or look tells that it is the first goal, without the instruction.

uv run python benchmarks/shortcuts.py challenge [FILE...]
uv run python benchmarks/shortcuts.py --draw 100    # so many fresh pairs of each family
uv run python benchmarks/shortcuts.py --draw 100 --plant 0.3    # check that a bias is found
"""

import argparse
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dronecats_agent import load_episodes
from dronecats_agent.authoring.challenge import draw_pair
from dronecats_agent.authoring.families import family_names, family_of
from dronecats_agent.authoring.family import VIVID_COLOURS, Scene
from dronecats_agent.authoring.placing import SHAPES, bearing_deg
from dronecats_agent.authoring.site import Unfit
from dronecats_agent.core.episode import Episode

Floats = NDArray[np.float64]

FOLDS = 10
NEIGHBOURS = 25
RIDGE = 5.0
NEWTON_STEPS = 8
Z_95 = 1.96


class Choice(NamedTuple):
    """The candidates of one episode, in random order, and which of them is the first goal."""

    family: str
    pair: str
    features: Floats  # a row for each candidate; the first column is the distance in metres
    goal: int


Scorer = Callable[[Floats], Floats]  # it gives each candidate of an episode a score


def choice_of(episode: Episode, rng: random.Random) -> Choice:
    """Describe an episode's candidates. They are shuffled, since a scene lists its goals first."""
    in_file_order, start = Scene.of(episode).candidates, episode.starts[0]
    order = rng.sample(range(len(in_file_order)), len(in_file_order))
    props = [in_file_order[index] for index in order]
    measures = np.array(
        [
            (
                math.dist(start.position[:2], prop.position[:2]),
                bearing_deg(start, prop),
                abs(bearing_deg(start, prop)),
                start.position[2] - prop.position[2],
                max(prop.scale),
                prop.motion.speed_mps if prop.motion else 0.0,
            )
            for prop in props
        ]
    )
    # Equal values share a rank, so that a tie cannot be broken by the order of the rows.
    ranks = np.sign(measures[:, None] - measures[None]).mean(axis=1)
    extremes = [measures == measures.min(axis=0), measures == measures.max(axis=0)]
    colours = [[prop.colour == colour for colour in VIVID_COLOURS] for prop in props]
    shapes = [[prop.asset == shape for shape in SHAPES] for prop in props]
    features = np.hstack([measures, ranks, *extremes, colours, shapes])
    return Choice(episode.task, episode.pair or episode.id, features, order.index(0))


def with_planted_bias(choice: Choice, share: float, rng: random.Random) -> Choice:
    """Make the nearest candidate the goal, with this probability."""
    is_planted = rng.random() < share
    return choice._replace(goal=int(choice.features[:, 0].argmin())) if is_planted else choice


def standardised(features: Floats) -> Floats:
    """Measure each feature against the other candidates of the same episode."""
    scaled: Floats = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
    return scaled


def conditional_logit(training: Sequence[Choice]) -> Scorer:
    """Fit weights under which a softmax over each episode's candidates favours its goal."""
    tables = [standardised(choice.features) for choice in training]
    weights = np.zeros(tables[0].shape[1])
    for _ in range(NEWTON_STEPS):
        slope, curvature = -RIDGE * weights, RIDGE * np.eye(len(weights))
        for table, choice in zip(tables, training, strict=True):
            scores = table @ weights
            chances = np.exp(scores - np.logaddexp.reduce(scores))
            centred = table - chances @ table
            slope += centred[choice.goal]
            curvature += (centred.T * chances) @ centred
        # A whole step overshoots when one feature gives the goal away.
        weights += 0.5 * np.linalg.solve(curvature, slope)
    return lambda features: standardised(features) @ weights


def nearest_neighbours(training: Sequence[Choice]) -> Scorer:
    """Score a candidate by the share of goals among the training candidates most like it."""
    known = np.vstack([standardised(choice.features) for choice in training])
    is_goal = np.concatenate([np.arange(len(each.features)) == each.goal for each in training])
    squared_lengths = (known**2).sum(axis=1)

    def score(features: Floats) -> Floats:
        distances = squared_lengths - 2 * standardised(features) @ known.T  # less a constant
        count = min(NEIGHBOURS, len(known))
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        shares: Floats = is_goal[nearest].mean(axis=1)
        return shares

    return score


def right_guesses(choices: Sequence[Choice], fit: Callable[[Sequence[Choice]], Scorer]) -> int:
    """Count the goals that a classifier guesses when it has seen neither half of their pair."""
    pairs = dict.fromkeys(choice.pair for choice in choices)
    fold_of = {pair: number % FOLDS for number, pair in enumerate(pairs)}
    right = 0
    for fold in set(fold_of.values()):
        score = fit([choice for choice in choices if fold_of[choice.pair] != fold])
        held_out = (choice for choice in choices if fold_of[choice.pair] == fold)
        right += sum(int(score(choice.features).argmax()) == choice.goal for choice in held_out)
    return right


def with_interval(right: int, count: int) -> str:
    """Return an accuracy with its 95% Wilson interval."""
    middle = (right + Z_95**2 / 2) / (count + Z_95**2)
    half = Z_95 * math.sqrt(right * (count - right) / count + Z_95**2 / 4) / (count + Z_95**2)
    return f"{right / count:.1%} ({max(middle - half, 0):.1%} to {middle + half:.1%})"


def fresh_episodes(pairs_a_family: int, rng: random.Random) -> Iterator[Episode]:
    """Yield pairs as the families draw them, before `episodes generate` rejects any."""
    for task in family_names():
        family, number = family_of(task), 0
        while family and number < pairs_a_family:
            try:
                yield from draw_pair(family, task, f"fresh-{task}-{number}", number, rng)
            except Unfit:
                continue
            number += 1


def main() -> None:
    """Print each classifier's accuracy beside chance, for each family and for all together."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", metavar="FILE", help="an episode file or a suite")
    parser.add_argument("--draw", type=int, default=0, help="fresh pairs of each family")
    parser.add_argument(
        "--plant", type=float, default=0, help="share of goals moved to the nearest"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    episodes = [episode for file in options.files for episode in load_episodes(file)]
    episodes += fresh_episodes(options.draw, rng)
    choices = [choice_of(each, rng) for each in episodes if len(Scene.of(each).candidates) > 1]
    choices = [with_planted_bias(choice, options.plant, rng) for choice in choices]
    if len({choice.pair for choice in choices}) < 2:
        parser.error("give a file that has at least two pairs with candidates, or --draw")

    print("| Family | Episodes | Chance | Conditional logit | Nearest neighbours |")
    print("|---|---|---|---|---|")
    families = sorted({choice.family for choice in choices})
    groups = {name: [each for each in choices if each.family == name] for name in families}
    for name, group in (groups | {"all": choices}).items():
        if len({choice.pair for choice in group}) > 1:
            chance = np.mean([1 / len(choice.features) for choice in group])
            logit, neighbours = (
                with_interval(right_guesses(group, fit), len(group))
                for fit in (conditional_logit, nearest_neighbours)
            )
            print(f"| {name} | {len(group)} | {chance:.1%} | {logit} | {neighbours} |", flush=True)


if __name__ == "__main__":
    main()
