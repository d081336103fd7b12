"""`fly --say --vehicle`: a free instruction, flown on a real drone."""

import contextlib
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from ..core.episode import FreeFlight
from ..core.errors import Fault, Finding, InputError
from ..core.observation import Observation
from ..core.vehicle import Vehicle
from ..env import abilities
from ..env.answers import Answer
from ..env.driver import Crew
from ..env.drone_env import DroneEnv
from ..runs.progress import Watcher
from ..runs.replies import ReplyFiles
from ..runs.workers import Ending, JobLog
from ..vehicles.real.drone import RealDrone
from .config import FlyConfig
from .crews import CrewFactory
from .free_flight import FreeFlightJob, FreeFlightResult, checked_flight, new_folder, run_job

UNTRIED = (
    "No real flight has been tried with this software. It has flown only its own stand-ins, "
    "and it avoids no obstacle."
)
_NOTE = "Positions are the drone's own estimate. Such a flight has no ground truth."
_OLDEST_RETRY_S = 2.0  # a request is not sent again with a picture that is older than this


class Operator(Protocol):
    """The person who watches the drone."""

    def confirm(self, drone: RealDrone, findings: list[Finding]) -> bool:
        """Show the checks, and return whether the drone may take off."""

    def controls(self, drone: RealDrone) -> AbstractContextManager[object]:
        """Return a context in which the person can make the drone hover or land."""


@dataclass(kw_only=True)
class _RealJob(FreeFlightJob):
    drone: RealDrone

    def run(self, world: Vehicle, log: JobLog, replies: ReplyFiles) -> Ending:
        try:
            return super().run(world, log, replies)
        finally:
            self.drone.close()
            with contextlib.suppress(OSError):  # this must not hide why the flight ended
                log.attach("vehicle.log", self.drone.journal.text().encode())

    def crew(self, env: DroneEnv) -> Crew:
        return {
            seat: member._replace(decide=partial(_ask_while_fresh, member.decide))
            for seat, member in super().crew(env).items()
        }


def fly_real_drone(
    instruction: str, config: FlyConfig, drone: RealDrone, operator: Operator, watcher: Watcher
) -> FreeFlightResult:
    """Check the drone, ask the operator, fly, and land. Whatever goes wrong, it lands first."""
    flight = _real_flight(instruction, config, drone)
    abilities.refuse_missing_senses(config, drone)
    camera, clock = drone.settings.mounted_camera, abilities.clock_for(config, drone)
    config = config.model_copy(update={"camera": camera, "clock": clock.mode})
    with contextlib.closing(CrewFactory(config)) as crews, contextlib.closing(drone):
        folder = new_folder(config)
        drone.connect()
        drone.permit_take_off(partial(operator.confirm, drone))
        settings = drone.settings.model_dump(mode="json", exclude={"camera"})
        settings["simulator"] = drone.aircraft.name
        with operator.controls(drone), contextlib.closing(drone):
            job = _RealJob(flight, config, crews, drone=drone)
            return run_job(job, drone, folder, settings, watcher, notes=[_NOTE])


def _real_flight(instruction: str, config: FlyConfig, drone: RealDrone) -> FreeFlight:
    if "sim" in config.model_fields_set or config.map:
        raise InputError("--vehicle flies a real drone, so leave out --sim and --map")
    if config.withhold:
        raise InputError("a real drone is not flown without its picture or its instruction")
    flight = checked_flight(instruction, config)
    return flight.model_copy(update={"limits": drone.settings.controller_limits})


def _ask_while_fresh(decide: Callable[[Observation], Answer], observation: Observation) -> Answer:
    """Ask a pilot, and end the flight if it would send its picture again much later."""
    asked_s = time.monotonic()

    def refuse_old_picture() -> None:
        if time.monotonic() - asked_s > _OLDEST_RETRY_S:
            raise Fault(
                "the call to the model failed, and its picture is too old to be sent again; "
                "`dronecats probe --model` shows why"
            )

    return decide(replace(observation, stalled=refuse_old_picture))
