"""Episodes that must not be flown on any simulator, because their score would mean nothing.

Reading a file accepts them, so that stored runs still open and the editor can mend them. Nothing
here draws a frame or talks to a simulator.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..core.episode import Episode
from ..vehicles.staging import target_prop
from ..world import catalogue
from ..world.assets.surfaces import missing_letters
from ..world.maps import is_known
from .ground import buried_goals, ground_of
from .ids import describe_character, id_problems
from .model_rules import model_problems
from .pair_rules import pair_problems
from .shapes import gap_m

ANCHOR_REACH_M = 1.0  # from the target's box


def refusals(episodes: Sequence[Episode], *, embedded: bool) -> dict[str, str]:
    """Return, by id, why episodes must not be flown. `embedded` is False for any AirSim."""
    reasons = defaultdict(list)
    for name, why in id_problems([episode.id for episode in episodes]):
        reasons[name].append(why)
    for name, why in pair_problems(episodes):
        reasons[name].append(why)
    for episode in episodes:
        for why in content_problems(episode, embedded=embedded):
            reasons[episode.id].append(why)
    return {name: ". Also, ".join(dict.fromkeys(found)) for name, found in reasons.items()}


def content_problems(episode: Episode, *, embedded: bool) -> Iterator[str]:
    """Yield the reasons to refuse one episode that have nothing to do with its id."""
    if ground := ground_of(episode, embedded):
        yield from buried_goals(episode, ground)
    if embedded:
        yield from model_problems(episode)
    yield from _stray_anchors(episode)
    yield from _undrawable_texts(episode)


def _stray_anchors(episode: Episode) -> Iterator[str]:
    """Report an anchor far from the target, which would fail a drone that reaches the target."""
    if not episode.anchors:
        return
    target = target_prop(episode) if is_known(episode.map) else episode.target.prop
    if target is None or not catalogue.known(target.asset):
        return  # only Unreal knows how large it is
    anchor = max(episode.anchors, key=lambda point: gap_m(target, point))
    if (distance_m := gap_m(target, anchor)) > ANCHOR_REACH_M:
        yield describe_stray_anchor(anchor, distance_m)


def describe_stray_anchor(anchor: Sequence[float], distance_m: float) -> str:
    """Return the message that tells the user that an anchor is too far from the target."""
    x, y, z = anchor
    return (
        f"the anchor at ({x:g}, {y:g}, {z:g}) is {distance_m:.1f} m from the target, so the wrong "
        f"place would be scored; move it to within {ANCHOR_REACH_M:g} m of the target, or remove it"
    )


def _undrawable_texts(episode: Episode) -> Iterator[str]:
    texts = dict.fromkeys(prop.text for prop in episode.spawned if prop.text)
    if missing := missing_letters("\n".join(texts)):
        letters = ", ".join(map(describe_character, missing))
        affected = ", ".join(repr(text) for text in texts if missing_letters(text))
        yield (
            f'the font has no {letters}, and would draw "?" for each; '
            f"write {affected} in other letters"
        )
