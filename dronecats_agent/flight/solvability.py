"""Checking an episode in full: its layout, and whether the oracle can solve it."""

from ..authoring.check import Checked, check
from ..core.episode import Episode
from ..core.errors import Fault, SimulatorLost
from ..core.observation import PILOT
from ..core.vehicle import Simulator
from ..env.config import EnvConfig
from ..env.driver import CrewMember, fly_to_end
from ..env.drone_env import DroneEnv
from ..pilots.oracle import Oracle


def examine(episode: Episode, simulator: Simulator) -> Checked:
    """Return every problem that an episode has on this simulator."""
    checked = check(episode, simulator)
    if checked.first_frames and not checked.refused and (why := _unsolved(episode, simulator)):
        checked.problems.append(why)
    return checked


def is_valid(episode: Episode, simulator: Simulator) -> bool:
    """Return whether an episode has no problem. A wrong layout spares the oracle's flight."""
    return not check(episode, simulator).problems and not _unsolved(episode, simulator)


def _unsolved(episode: Episode, simulator: Simulator) -> str | None:
    env = DroneEnv(EnvConfig(clock="step"), vehicle=simulator)
    crew = {PILOT: CrewMember(Oracle(episode, env).decide)}
    try:
        fly_to_end(env, episode, crew)
    except SimulatorLost:
        raise
    except Fault as fault:
        return f"the oracle's flight ended in an error: {fault}"
    assert env.verdict is not None
    if env.verdict.failure_mode == "collided":
        return "the oracle touches something, which fails this episode"
    return None if env.verdict.status == "success" else "the oracle cannot solve it within the cap"
