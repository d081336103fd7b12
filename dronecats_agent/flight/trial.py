"""Checking an episode in full: its layout, and whether the oracle can solve it."""

from ..authoring.check import Checked, check
from ..core import loop
from ..core.crew import Clock, Crew, Seat
from ..core.episode import Episode
from ..core.errors import Fault, SimulatorLost
from ..core.protocols import Simulator
from ..core.verifier import succeeds
from ..pilots.oracle import Oracle


class _Unrecorded:
    def write(self, record: object) -> None:
        """A trial keeps nothing."""

    def attach(self, path: str, data: bytes) -> None:
        """A trial keeps nothing."""


def examine(episode: Episode, simulator: Simulator) -> Checked:
    checked = check(episode, simulator)
    if checked.first_frames and not checked.refused and (why := _unsolved(episode, simulator)):
        checked.problems.append(why)
    return checked


def is_valid(episode: Episode, simulator: Simulator) -> bool:
    """Spares the flight when the layout is wrong already."""
    return not check(episode, simulator).problems and not _unsolved(episode, simulator)


def _unsolved(episode: Episode, simulator: Simulator) -> str | None:
    crew = Crew((Seat(Oracle(episode), tuple(episode.drones), sees_truth=True),))
    try:
        simulator.reset(episode)
        ending = loop.fly(
            episode, simulator, crew, Clock(), _Unrecorded(), lambda step: succeeds(episode, step)
        )
    except SimulatorLost:
        raise
    except Fault as fault:
        return f"the oracle's flight ended in an error: {fault}"
    finally:
        simulator.close()
    return None if ending == "stopped" else "the oracle cannot solve it within the cap"
