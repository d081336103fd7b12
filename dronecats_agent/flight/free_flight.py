"""`fly --say`: a free instruction, flown unscored until the pilot declares that it is done."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from ..core.episode import FreeFlight
from ..core.errors import InputError
from ..core.file_names import file_name
from ..core.log import Decision
from ..core.vehicle import Vehicle
from ..env.driver import Crew, fly_to_end
from ..env.drone_env import DroneEnv
from ..runs.folder import RunFolder
from ..runs.plan import Planned, new_plan
from ..runs.progress import Watcher
from ..runs.replies import ReplyFiles
from ..runs.schedule import Schedule
from ..runs.workers import Ending, JobLog, Resumption, ThreadPool
from ..world.maps import load_map
from ..world.own_files import store
from .baselines import BASELINES
from .config import FlyConfig
from .crews import CrewFactory
from .free_logs import KIND
from .own_files import keep_files
from .vehicles import RunVehicles


class FreeFlightResult(NamedTuple):
    """How a free flight ended."""

    ending: Literal["finished", "cap", "error"]
    detail: str  # when and where it ended, or the fault
    run: Path


@dataclass
class FreeFlightJob:
    """The one job of a `--say` run."""

    flight: FreeFlight
    config: FlyConfig
    crews: CrewFactory
    id: str = KIND
    resumption: Resumption = "starts over"
    ending: Ending | None = None

    def header(self) -> dict[str, Any]:
        """Return the instruction and the limits, for the log's header."""
        return {"free_flight": self.flight.model_dump(mode="json")}

    def run(self, world: Vehicle, log: JobLog, replies: ReplyFiles) -> Ending:
        """Fly until the pilot declares, or until the time cap."""
        env = DroneEnv(self.config, vehicle=world, prompter_for=self.crews.prompter_for)
        self.ending = fly_to_end(env, self.flight, self.crew(env), log)
        return self.ending

    def crew(self, env: DroneEnv) -> Crew:
        """Return the pilot of this flight."""
        return self.crews.crew(self.flight, env, str(self.config.seed))


def fly_instruction(instruction: str, config: FlyConfig, watcher: Watcher) -> FreeFlightResult:
    """Fly from where a simulator's drone is now, or from an embedded map's default start."""
    flight, vehicles = checked_flight(instruction, config), RunVehicles(config, flights=1)
    with contextlib.closing(CrewFactory(vehicles.config)) as crews:
        job, settings = FreeFlightJob(flight, vehicles.config, crews), {"simulator": vehicles.name}
        return run_job(job, vehicles.vehicles[0], new_folder(config), settings, watcher)


def new_folder(config: FlyConfig) -> RunFolder:
    """Return the run's folder, without making it. A free flight is never resumed."""
    folder = RunFolder(config.out)
    if folder.holds_a_run():
        raise InputError(f"{folder.path} holds a run already; choose another --out")
    return folder


def run_job(
    job: FreeFlightJob,
    vehicle: Vehicle,
    folder: RunFolder,
    vehicle_settings: dict[str, Any],
    watcher: Watcher,
    notes: Sequence[str] = (),
) -> FreeFlightResult:
    """Fly a job into a folder, and tell the watcher of each step."""
    config, crews, pool = job.config, job.crews, ThreadPool([vehicle])
    decisions: list[Decision] = []

    def show(job_id: str, record: BaseModel) -> None:
        if isinstance(record, Decision):
            decisions.append(record)
            action = record.drones["Drone1"].action
            watcher.message(f"{record.t:6.1f} s  {action.model_dump_json(exclude_none=True)}")

    settings = crews.settings | vehicle_settings | config.settings()
    planned = [Planned(id=KIND, task="free")]
    plan = new_plan(KIND, config.label, settings, crews.models.inputs, planned, notes)
    watcher.message(f"Flying on {settings['simulator']}, under the {config.clock} clock")
    with folder.claim(plan) as stored:
        if file_name(job.flight.map):
            keep_files(folder, [job.flight.map])
        crews.join_run(folder, stored, pool)
        replies = ReplyFiles(folder.replies_path, stored.run_id)
        schedule = Schedule(folder, stored, [job], replies, lambda _: None, show)
        watcher.watch(folder.path)
        schedule.run(pool.workers([job], replies), cancel=crews.close)
    if job.ending is None or not decisions:
        return FreeFlightResult("error", str(schedule.last_fault), folder.path)
    x, y, z = decisions[-1].drones["Drone1"].capture.position
    where = f"{decisions[-1].t:g} s, at north {x:.1f}, east {y:.1f}, down {z:.1f} m"
    return FreeFlightResult("finished" if job.ending == "stopped" else "cap", where, folder.path)


def checked_flight(instruction: str, config: FlyConfig) -> FreeFlight:
    """Return the flight. Raise `InputError` if an option does not go with `--say`."""
    name = config.baseline
    if name in BASELINES and BASELINES[name].knows_the_truth:
        raise InputError(f"--say needs --model or --pilot: the {name} has no target to be told of")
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
    name = store.pin(config.map) if file_name(config.map) else config.map
    return FreeFlight(instruction=instruction.strip(), map=name)
