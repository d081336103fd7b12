"""What both adapters share: the episodes that they draw from, and how a flight's end is told."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..authoring.load import load_episodes
from ..core.episode import Episode
from ..core.errors import InputError
from ..env.drone_env import DroneEnv
from .spaces import INSTRUCTION_BYTES

EpisodeSources = str | Path | Episode | Sequence[str | Path | Episode]


class StepEnding(NamedTuple):
    """Whether a step ended the flight, in Gymnasium's terms."""

    terminated: bool  # by a success, or by a limit on declarations or contact
    truncated: bool  # the time cap was reached
    info: dict[str, Any]


def episodes_for(sources: EpisodeSources, fleet: bool) -> list[Episode]:
    """Load the episodes that have several drones, or those that have one."""
    given = [sources] if isinstance(sources, str | Path | Episode) else list(sources)
    paths = [each for each in given if not isinstance(each, Episode)]
    loaded = [each for each in given if isinstance(each, Episode)]
    if paths:
        loaded += load_episodes(*paths)
    episodes = [episode for episode in loaded if (len(episode.starts) > 1) == fleet]
    if not episodes:
        needed, other = ("several drones", "FlightEnv") if fleet else ("one drone", "FleetEnv")
        raise InputError(f"none of these episodes has {needed}; the others are for {other}")
    for episode in episodes:
        if len(episode.instruction.encode()) > INSTRUCTION_BYTES:
            raise InputError(f"{episode.id}: the instruction is over {INSTRUCTION_BYTES} bytes")
    return episodes


def choose(
    episodes: Sequence[Episode], options: Mapping[str, Any] | None, random: np.random.Generator
) -> Episode:
    """Return the episode whose id is `options["episode_id"]`, or else one at random."""
    if unknown := [key for key in options or {} if "episode" in key and key != "episode_id"]:
        raise InputError(f"the option that chooses an episode is episode_id, not {unknown[0]}")
    if (wanted := (options or {}).get("episode_id")) is None:
        return episodes[int(random.integers(len(episodes)))]
    for episode in episodes:
        if episode.id == wanted:
            return episode
    raise InputError(f"this environment has no episode {wanted!r}")


def refuse_commander(env: DroneEnv) -> None:
    """Raise `InputError` for a crew whose orders are words, which no array can hold."""
    if env.config.crew == "commander":
        raise InputError("a commander gives its orders in words, so step DroneEnv itself")


def ending_of(env: DroneEnv) -> StepEnding:
    """Return how the last step ended. At a flight's end, `success` is the verifier's verdict."""
    info = {"success": verdict.status == "success"} if (verdict := env.verdict) else {}
    return StepEnding(env.ending == "stopped", env.ending == "cap", info)
