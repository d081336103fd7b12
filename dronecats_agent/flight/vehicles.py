"""The vehicles of a run: how many there are, where they run, and what the run says about them."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import user_code
from ..core.episode import UNREAL, Episode
from ..core.vehicle import Vehicle
from ..env import abilities
from ..pilots.identity import identity_of
from ..runs.processes import QUICK_JOBS_FOR_A_PROCESS, local_pool
from ..runs.workers import MODEL_PARALLEL, Pool, ThreadPool, usable_cores
from ..vehicles.connect import airsims, make_vehicle
from ..vehicles.names import EMBEDDED, is_embedded_world, pool_name
from .config import FlyConfig

_EMBEDDED_NOTE = "Embedded simulator: not comparable with the paper's scores, which are Unreal's."
_STAND_IN_NOTE = "Episodes of Unreal maps were flown on flat open ground, with stand-in props."
_OWN_NOTE = "The user's own simulator supplied the frames and the ground truth of this run."


class RunVehicles:
    """The vehicles that a configuration names, one for each flight that may run at a time."""

    def __init__(self, config: FlyConfig, flights: int, earlier_name: object = None) -> None:
        """`earlier_name` is the simulator of the run that is being resumed, if any."""
        self.make: Callable[[], Vehicle] = partial(make_vehicle, config, config.camera)
        self.digested_inputs: dict[str, Any] = {}
        self.is_unidentified = False  # nobody can tell whether an earlier run had this simulator
        self._flights = flights
        self.vehicles: list[Vehicle]
        if config.simulator_kind == "airsim":
            instances = airsims(config, config.camera)[: config.parallel]
            self.vehicles, self.name = list(instances), pool_name(instances, earlier_name)
        elif config.embedded:
            self.vehicles, self.name = [self.make()], EMBEDDED
        else:
            identity = identity_of(user_code.load(config.sim[0], "--sim"))
            self.is_unidentified = identity is None
            self.digested_inputs["the simulator's code or values"] = identity or uuid.uuid4().hex
            self.vehicles, self.name = [self.make()], user_code.name_of(config.sim[0])
        abilities.refuse_missing_senses(config, self.vehicles[0])
        self.clock = abilities.clock_for(config, self.vehicles[0])
        # The run stores the clock that is really used.
        self.config = config.model_copy(update={"clock": self.clock.mode})

    def notes(self, episodes: list[Episode]) -> list[str]:
        """Return what a reader of the scores must know about this simulator."""
        if self.config.simulator_kind == "own":
            return [_OWN_NOTE]
        if not is_embedded_world(self.name):
            return []
        if any(episode.map.startswith(UNREAL) for episode in episodes):
            return [_EMBEDDED_NOTE, _STAND_IN_NOTE]
        return [_EMBEDDED_NOTE]

    def pool(self) -> Pool:
        """Return the workers that fly the run on this machine."""
        config = self.config
        if config.simulator_kind == "airsim":
            return ThreadPool(self.vehicles)
        parallel = min(config.parallel or self._default_parallel(), self._flights)
        if config.calls_a_model:  # its flights wait on the server, and share one client
            processes = 1
        elif config.baseline and config.embedded:
            processes = self._flights // QUICK_JOBS_FOR_A_PROCESS
        else:
            processes = parallel
        return local_pool(config, self.make, parallel, processes, self.vehicles[0])

    def _default_parallel(self) -> int:
        config = self.config
        # The user's code may keep its results in memory, or hold a GPU.
        if config.own_pilot or not config.embedded:
            return 1
        if config.calls_a_model:
            # Our own calls would queue at the server, and the queue would be charged to the model.
            return 1 if self.clock.measures else MODEL_PARALLEL
        return usable_cores()
