"""Who sees which drones. A seat is a place in the crew that a pilot or a commander fills."""

from collections.abc import Sequence

from ..core.episode import Episode, Mission
from ..core.observation import COMMANDER, PILOT


def drones_of(mission: Mission) -> tuple[str, ...]:
    """Return the names of the drones that fly."""
    return tuple(mission.drones) if isinstance(mission, Episode) else ("Drone1",)


def seats_of(drones: Sequence[str], crew: str) -> dict[str, tuple[str, ...]]:
    """Return each seat's drones, in the order in which the seats are asked.

    One drone, or a fleet, has one seat. Under a commander each drone has a seat of its own.
    """
    if crew == "fleet" or len(drones) == 1:
        return {PILOT: tuple(drones)}
    return {COMMANDER: tuple(drones)} | {drone: (drone,) for drone in drones}
