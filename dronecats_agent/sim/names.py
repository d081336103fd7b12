"""What a run says that it was flown on. Our world must never pass for Unreal's."""

import contextlib
from collections.abc import Iterable

from ..core.errors import Fault, InputError
from ..core.protocols import Simulator

EMBEDDED, AIRSIM = "embedded", "airsim"
SERVED = "embedded-over-airsim"  # `dronecats serve`


def pool_name(simulators: Iterable[Simulator], earlier: object = None) -> str:
    """If none answers, a resumed run keeps its `earlier` name, and its flights log the fault."""
    names = set()
    for simulator in simulators:
        with contextlib.suppress(Fault):
            names.add(simulator.name())
    if len(names) > 1:
        raise InputError("`dronecats serve` and AirSim are not comparable; fly them as two runs")
    return names.pop() if names else SERVED if earlier == SERVED else AIRSIM
