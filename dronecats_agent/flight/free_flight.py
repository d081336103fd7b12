"""`fly --say`: a free instruction, flown unscored until the pilot declares that it is done."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from ..core.episode import FreeFlight
from ..core.errors import InputError
from ..core.log import Decision
from ..core.vehicle import Vehicle
from ..env.driver import fly_to_end
from ..env.drone_env import DroneEnv
from ..runs.folder import RunFolder
from ..runs.plan import Planned, new_plan
from ..runs.progress import Watcher
from ..runs.replies import ReplyFiles
from ..runs.schedule import Schedule
from ..runs.workers import Ending, JobLog, Resumption, ThreadPool
from ..world.maps import load_map
from .config import FlyConfig
from .crews import CrewFactory
from .vehicles import RunVehicles

KIND = "say"


class FreeFlightResult(NamedTuple):
    """How a free flight ended."""

    ending: Literal["finished", "cap", "error"]
    detail: str  # when and where it ended, or the fault
    run: Path


@dataclass
class _Job:
    flight: FreeFlight
    config: FlyConfig
    crews: CrewFactory
    id: str = KIND
    resumption: Resumption = "starts over"
    ending: Ending | None = None

    def header(self) -> dict[str, Any]:
        return {"free_flight": self.flight.model_dump(mode="json")}

    def run(self, world: Vehicle, log: JobLog, replies: ReplyFiles) -> Ending:
        env = DroneEnv(self.config, vehicle=world, prompter_for=self.crews.prompter_for)
        crew = self.crews.crew(self.flight, env, str(self.config.seed))
        self.ending = fly_to_end(env, self.flight, crew, log)
        return self.ending


def fly_instruction(instruction: str, config: FlyConfig, watcher: Watcher) -> FreeFlightResult:
    """Fly from where the drone is now, or from an embedded map's default start."""
    flight = _free_flight(instruction, config)
    vehicles, folder = RunVehicles(config, flights=1), RunFolder(config.out)
    decisions: list[Decision] = []

    def show(job_id: str, record: BaseModel) -> None:
        if isinstance(record, Decision):
            decisions.append(record)
            action = record.drones["Drone1"].action
            watcher.message(f"{record.t:6.1f} s  {action.model_dump_json(exclude_none=True)}")

    with contextlib.closing(CrewFactory(vehicles.config)) as crews:
        if folder.holds_a_run():
            raise InputError(f"{folder.path} holds a run already; choose another --out")
        settings = crews.settings | {"simulator": vehicles.name} | vehicles.config.settings()
        planned = [Planned(id=KIND, task="free")]
        plan = new_plan(KIND, config.label, settings, crews.models.inputs, planned)
        job, pool = _Job(flight, vehicles.config, crews), ThreadPool(vehicles.vehicles)
        watcher.message(f"Flying on {vehicles.name}, under the {vehicles.clock.mode} clock")
        with folder.claim(plan) as stored:
            crews.join_run(folder, stored, pool)
            replies = ReplyFiles(folder.replies_path, stored.run_id)
            schedule = Schedule(folder, stored, [job], replies, lambda _: None, show)
            schedule.run(pool.workers([job], replies), cancel=crews.close)
    if job.ending is None or not decisions:
        return FreeFlightResult("error", str(schedule.last_fault), folder.path)
    x, y, z = decisions[-1].drones["Drone1"].capture.position
    where = f"{decisions[-1].t:g} s, at north {x:.1f}, east {y:.1f}, down {z:.1f} m"
    return FreeFlightResult("finished" if job.ending == "stopped" else "cap", where, folder.path)


def _free_flight(instruction: str, config: FlyConfig) -> FreeFlight:
    if config.baseline == "oracle":
        raise InputError("--say needs --model or --pilot: the oracle has no target to be told of")
    if config.repeats > 1 or config.only or config.ray or config.full or len(config.sim) > 1:
        raise InputError(
            "--say flies one drone once: leave out --repeats, --only, --ray and --full"
        )
    if config.declarations:
        raise InputError("--say ends at the first declaration, so leave out --declarations")
    if not instruction.strip() or (config.map and not config.embedded):
        raise InputError("--say needs some words, and takes --map only on the embedded simulator")
    if config.map is None:
        return FreeFlight(instruction=instruction.strip())
    load_map(config.map)  # an unknown map is refused before a folder is made
    return FreeFlight(instruction=instruction.strip(), map=config.map)
