"""Which episodes show the same scene. Those must never be on both sides of a test."""

from collections.abc import Iterable
from typing import Literal

from ..authoring.load import load_episodes, suites
from ..core.episode import Episode
from ..runs.fingerprint import digest

Split = Literal["train", "validation"]
SPLITS: tuple[Split, ...] = ("train", "validation")


def scene_of(episode: Episode) -> str:
    """Return a digest of an episode's map, starts and props.

    It is the same for both episodes of a pair, and for a copy with another id or instruction.
    """
    starts = [start.position for start in episode.starts]
    return digest([episode.map, starts, sorted(prop.position for prop in episode.spawned)])


def shipped_scenes() -> set[str]:
    """Return the scenes of all shipped suites."""
    return {scene_of(episode) for episode in load_episodes(*suites())}


def splits_of(scenes: Iterable[str], validation: float) -> dict[str, Split]:
    """Put a share of the scenes into validation. Their digests are as good as a random order."""
    ordered = sorted(set(scenes))
    held_out = min(round(validation * len(ordered)), len(ordered) - 1)
    return {scene: "validation" if n < held_out else "train" for n, scene in enumerate(ordered)}
