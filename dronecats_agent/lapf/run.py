"""The `dronecats lapf` command, which runs each trial as a job in a run's folder."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import shipped
from ..core.episode import UNREAL
from ..core.errors import Fault, InputError
from ..core.vehicle import Scanner
from ..env.prompts import Templates
from ..pilots.models import Models, asking_once
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned, new_plan
from ..runs.processes import QUICK_JOBS_FOR_A_PROCESS, local_pool
from ..runs.progress import Watcher
from ..runs.replies import Replies, ReplyFiles
from ..runs.runner import run_jobs
from ..runs.workers import (
    MODEL_PARALLEL,
    Ending,
    JobLog,
    Pool,
    Resumption,
    ThreadPool,
    usable_cores,
)
from ..vehicles.connect import airsims
from ..vehicles.embedded import EmbeddedSimulator
from ..vehicles.names import EMBEDDED, pool_name
from ..world.maps import load_map
from . import uavscenes
from .agent import navigate
from .config import LapfConfig
from .planners import ModelPlanner, Planner, Straight
from .records import Constants, Route
from .score import KIND, LapfScore, trial_of, verify
from .world import ClosedLoop, Sensed, World, draw_route, scene_of

_TOWN = "town"

MakePlanner = Callable[[Replies | None], Planner]  # for one trial, with its stored replies


@dataclass(frozen=True)
class _Trial:
    """The job that flies one route once."""

    id: str
    route: Route
    constants: Constants
    make_planner: MakePlanner
    shield: bool
    place: str | list[Sensed]  # a map, or a recording
    injects: bool
    resumption: Resumption

    def header(self) -> dict[str, Any]:
        parts = {"route": self.route, "constants": self.constants}
        return {key: part.model_dump(mode="json", exclude_none=True) for key, part in parts.items()}

    def run(self, simulator: Scanner, log: JobLog, replies: ReplyFiles) -> Ending:
        stored = Replies(replies, self.id) if self.resumption == "from replies" else None
        planner = self.make_planner(stored)
        world: World
        try:
            if isinstance(self.place, str):
                simulator.reset(scene_of(self.route, self.place))
                world = ClosedLoop(simulator, self.route, self.constants)
            else:
                injected_m = self.constants.injected_m if self.injects else {}
                world = uavscenes.Replay(self.place, self.route, injected_m)
            for step, jpeg in navigate(self.route, world, planner, self.constants, self.shield):
                log.attach(step.frame, jpeg)
                log.write(step)
        finally:
            simulator.close()
        return "cap" if step.number == self.constants.steps else "stopped"


def run_lapf(watcher: Watcher | None = None, **options: Any) -> LapfScore:
    """Fly LAPF's trials, and return their score. The keywords are the command's options."""
    config = LapfConfig.checked(options)
    servers = [] if config.embedded else airsims(config)
    folder = RunFolder(config.out)
    folder.refuse_if_busy()
    with contextlib.closing(Models(config)) as models:
        make_planner = _planner_maker(config, models)
        remote = pool_name(servers, folder.setting("world")) if servers else None
        trials, plan = _planned(config, make_planner, models, remote)
        scene = scene_of(trials[0].route, UNREAL + "level")
        for simulator in servers:
            with contextlib.suppress(Fault):  # its first trial logs it
                if refused := simulator.unsupported_reasons([scene]):
                    raise InputError(*refused.values())
        pool = ThreadPool(servers) if servers else _embedded_pool(config, len(trials))
        run_jobs(folder, plan, trials, pool, trial_of, models, watcher or Watcher())
    return verify(folder.path)


def _embedded_pool(config: LapfConfig, trials: int) -> Pool:
    parallel = min(config.parallel or (MODEL_PARALLEL if config.model else usable_cores()), trials)
    processes = 1 if config.model or config.uavscenes else trials // QUICK_JOBS_FOR_A_PROCESS
    return local_pool(config, EmbeddedSimulator, parallel, processes, EmbeddedSimulator())


def _planner_maker(config: LapfConfig, models: Models) -> MakePlanner:
    if not config.server:
        return lambda _: Straight(config.constants)
    templates = Templates(shipped.PROMPTS / "lapf", config.prompts)
    endpoint = models.connect("model", config.server, templates.sources, can_think=False)

    def make_planner(replies: Replies | None) -> Planner:
        ask = asking_once(endpoint, replies) if replies else endpoint.ask
        return ModelPlanner(ask, templates, config.chosen_method, config.constants, config.fallback)

    return make_planner


def _planned(
    config: LapfConfig, make_planner: MakePlanner, models: Models, remote: str | None
) -> tuple[list[_Trial], Plan]:
    constants, method = config.constants, config.chosen_method
    # In the paper only LAPF answers hazards.
    shield = method in ("lapf", "straight") if config.shield is None else config.shield
    place: str | list[Sensed]
    if config.uavscenes:
        place = uavscenes.load_sequence(config.uavscenes)
        routes, world = {"replay": uavscenes.route_of(place)}, "UAVScenes replay"
        scenery: Any = [(each.jpeg.hex(), each.pose, each.lidar.model_dump()) for each in place]
        notes = ["Open loop, as in the paper: waypoints never change what is seen next."]
    else:
        place, world = (UNREAL + "level", remote) if remote else (_TOWN, EMBEDDED)
        names = (f"route-{n:02d}" for n in range(1, (config.routes or 5) + 1))
        routes = {n: draw_route(f"{config.seed}/{n}", constants, config.obstacles) for n in names}
        scenery = None if remote else load_map(_TOWN).model_dump(exclude_defaults=True)
        notes = ["Closed loop: not the paper's experiment, and not comparable with its figures."]
    if method == "straight":
        notes.append("No model flew this: straight is a script that heads for the goal.")
    resumption: Resumption = "from replies" if config.model else "repeats itself"
    trials = [
        _Trial(
            f"{name}@{n}" if config.repeats > 1 else name,
            route,
            constants,
            make_planner,
            shield,
            place,
            config.obstacles,
            "starts over" if remote else resumption,
        )
        for n in range(1, config.repeats + 1)
        for name, route in routes.items()
    ]
    settings = {"method": method, "shield": shield, "world": world} | models.settings
    settings |= config.settings()
    inputs = models.inputs | {"constants": constants.model_dump(mode="json")}
    digested = {
        "scenery": scenery,
        "routes": {n: route.model_dump(exclude_defaults=True) for n, route in routes.items()},
    }
    planned = (Planned(id=trial.id, task=KIND) for trial in trials)
    return trials, new_plan(KIND, config.label, settings, inputs, planned, notes, digested)
