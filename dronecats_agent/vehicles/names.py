"""What a run says that it was flown on. Our world must never pass for Unreal's."""

import contextlib
from collections.abc import Iterable
from typing import Protocol

from ..core.errors import Fault, InputError

EMBEDDED, AIRSIM = "embedded", "airsim"  # a fork of AirSim goes by the name of its dialect
SERVED_PREFIX = "embedded-over-"  # before the dialect's name, for `dronecats serve`
STAND_IN_MARK = "STAND-IN"  # by which `serve` tells our client that it is no real drone


class Named(Protocol):
    """A simulator that can say what it is."""

    def name(self) -> str:
        """Return the name that runs and tables give it. This disturbs no flight."""


def is_embedded_world(name: str) -> bool:
    """Whether a simulator of this name flies in our own world, directly or over RPC."""
    return name == EMBEDDED or name.startswith(SERVED_PREFIX)


def pool_name(simulators: Iterable[Named], earlier: object = None) -> str:
    """If none answers, a resumed run keeps its `earlier` name, and its flights log the fault."""
    names = set()
    for simulator in simulators:
        with contextlib.suppress(Fault):
            names.add(simulator.name())
    if len(names) > 1:
        listed = " and ".join(sorted(names))
        raise InputError(f"the simulators {listed} are not comparable; fly a run on each")
    if names:
        return names.pop()
    return earlier if isinstance(earlier, str) and earlier != EMBEDDED else AIRSIM
