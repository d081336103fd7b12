"""Visit two or three goals in order. One of them may be the start."""

import random
from collections.abc import Iterator

from ...core.episode import Episode, Prop, Target
from .. import placing
from ..describing import by_look, landmark, others
from ..family import Describe, Family, Order, Scene

_START = "your start, which is the paved pad by the street lamp"
_PAD = "paving"
_SENTENCES = {
    2: ("Fly to {}, and then to {}.", "First visit {}. After that, go to {}."),
    3: (
        "Fly to {}, then to {}, and last to {}.",
        "Visit three places in this order: {}; {}; {}.",
    ),
}


def lay_out(number: int, rng: random.Random) -> Scene:
    """Put eight distinct candidates all round a start that can be found again."""
    start = placing.random_start(rng)
    spots, looks = placing.spots(start, rng, (10, 28), 330, 3), placing.distinct_looks(rng, 4)
    candidates = [
        placing.candidate(look, spot, round(rng.uniform(0, 2), 1))
        for look, spot in zip(looks, spots, strict=True)
    ]
    lamp = landmark("street_lamp", placing.Spot(start.position, start.yaw_deg).shifted(-2))
    pad = Prop(asset=_PAD, position=start.position, yaw_deg=start.yaw_deg, scale=(5, 5, 3))
    return Scene("park", (start,), candidates, [pad, lamp, *placing.posts_under(candidates)])


def order(first: Prop, scene: Scene, describe: Describe, style: random.Random) -> Order:
    """Return the order to visit this candidate, and then one or two other places."""
    count, returns = style.choice((2, 3)), style.random() < 0.4
    sentence, start_index = style.choice(_SENTENCES[count]), style.randrange(1, count)
    # Each order of a pair draws its own later goals, or the two would share them.
    own = random.Random(f"{style.random()}/{first.position}")
    props = [first, *own.sample(list(others(first, scene)), count - 1)]
    goals, phrases = [Target.of(p) for p in props], [describe(p, scene)[0] for p in props]
    if returns:
        pad = next(prop for prop in scene.scenery if prop.asset == _PAD)
        goals[start_index], phrases[start_index] = Target.of(pad, must_be_seen=False), _START
    return Order(sentence.format(*phrases), goals)


def problems(episode: Episode) -> Iterator[str]:
    """Report a mission that has only one goal."""
    if not episode.stages:
        yield "a mission needs at least one stage before its target"


FAMILY = Family(lay_out, [by_look], problems, order)
