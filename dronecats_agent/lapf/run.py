"""`dronecats lapf`: trials as jobs in a run's folder."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .. import shipped
from ..core.episode import UNREAL
from ..core.errors import Fault, InputError
from ..core.protocols import Simulator
from ..core.record import AnyCase
from ..endpoint.access import Access
from ..pilots.models import Models, asking_once
from ..pilots.prompts import Templates
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned, new_plan
from ..runs.play import play
from ..runs.progress import Watcher
from ..runs.replies import Replies, ReplyFiles
from ..runs.schedule import Recorder, Resumption
from ..sim.embedded.simulator import EmbeddedSimulator
from ..sim.maps import load_map
from ..sim.names import EMBEDDED, pool_name
from . import uavscenes
from .agent import navigate
from .planners import ModelPlanner, Planner, Straight
from .records import Constants, Method, Route
from .score import KIND, LapfScore, trial_of, verify
from .world import ClosedLoop, Sensed, World, draw_route, scene_of

_TOWN = "town"
_Many = Annotated[int, Field(ge=1, le=10_000)]


class Options(Access):
    method: Annotated[Method | None, AnyCase] = None
    uavscenes: Path | None = None
    obstacles: bool = True
    shield: bool | None = None
    fallback: bool = False
    routes: _Many | None = None
    repeats: _Many = 1
    constants: Constants = Constants()

    @property
    def chosen(self) -> Method:
        return self.method or ("lapf" if self.model else "straight")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.chosen == "straight" and (self.model or self.prompts or self.fallback):
            raise ValueError("straight is a script; for a model give --model, and another --method")
        if self.chosen != "straight" and not self.model:
            raise ValueError(f"--method {self.chosen} needs --model")
        if self.uavscenes and self.routes:
            raise ValueError("a recording has one route; use --repeats")
        return self


MakePlanner = Callable[[Replies | None], Planner]  # for one trial, with its stored replies


@dataclass(frozen=True)
class _Trial:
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

    def play(
        self, worker: Simulator, recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]:
        stored = Replies(replies, self.id) if self.resumption == "from replies" else None
        planner = self.make_planner(stored)
        world: World
        try:
            if isinstance(self.place, str):
                worker.reset(scene_of(self.route, self.place))
                world = ClosedLoop(worker, self.route, self.constants)
            else:
                injected_m = self.constants.injected_m if self.injects else {}
                world = uavscenes.Replay(self.place, self.route, injected_m)
            for step, jpeg in navigate(self.route, world, planner, self.constants, self.shield):
                recorder.attach(step.frame, jpeg)
                recorder.write(step)
        finally:
            worker.close()
        return "cap" if step.number == self.constants.steps else "stopped"


def run_lapf(
    airsims: Sequence[Simulator] = (), watcher: Watcher | None = None, **given: Any
) -> LapfScore:
    """The keywords are the options of `dronecats lapf`."""
    options = Options.checked(given)
    if airsims and options.uavscenes:
        raise InputError("a recording needs no --sim")
    folder = RunFolder(options.out)
    folder.refuse_if_busy()
    with contextlib.closing(Models(options)) as models:
        make_planner = _planner_maker(options, models)
        remote = pool_name(airsims, folder.setting("world")) if airsims else None
        trials, plan = _planned(options, make_planner, models, remote)
        for simulator in airsims:
            with contextlib.suppress(Fault):  # its first trial logs it
                if refused := simulator.check([scene_of(trials[0].route, UNREAL + "level")]):
                    raise InputError(*refused.values())
        parallel = min(
            options.parallel or (4 if options.model else os.cpu_count() or 1), len(trials)
        )
        workers = airsims or [EmbeddedSimulator() for _ in range(parallel)]
        play(folder, plan, trials, workers, trial_of, models, watcher or Watcher())
    return verify(folder.path)


def _planner_maker(options: Options, models: Models) -> MakePlanner:
    if not options.server:
        return lambda _: Straight(options.constants)
    templates = Templates(shipped.PROMPTS / "lapf", options.prompts)
    endpoint = models.connect("model", options.server, templates.sources, can_think=False)

    def make_planner(replies: Replies | None) -> Planner:
        ask = asking_once(endpoint, replies) if replies else endpoint.ask
        return ModelPlanner(ask, templates, options.chosen, options.constants, options.fallback)

    return make_planner


def _planned(
    options: Options, make_planner: MakePlanner, models: Models, remote: str | None
) -> tuple[list[_Trial], Plan]:
    constants, method = options.constants, options.chosen
    # In the paper only LAPF answers hazards.
    shield = method in ("lapf", "straight") if options.shield is None else options.shield
    place: str | list[Sensed]
    if options.uavscenes:
        place = uavscenes.load_sequence(options.uavscenes)
        routes, world = {"replay": uavscenes.route_of(place)}, "UAVScenes replay"
        scenery: Any = [(each.jpeg.hex(), each.pose, each.lidar.model_dump()) for each in place]
        notes = ["Open loop, as in the paper: waypoints never change what is seen next."]
    else:
        place, world = (UNREAL + "level", remote) if remote else (_TOWN, EMBEDDED)
        names = (f"route-{n:02d}" for n in range(1, (options.routes or 5) + 1))
        routes = {n: draw_route(f"{options.seed}/{n}", constants, options.obstacles) for n in names}
        scenery = None if remote else load_map(_TOWN).model_dump(exclude_defaults=True)
        notes = ["Closed loop: not the paper's experiment, and not comparable with its figures."]
    if method == "straight":
        notes.append("No model flew this: straight is a script that heads for the goal.")
    resumption: Resumption = "from replies" if options.model else "repeats itself"
    trials = [
        _Trial(
            f"{name}@{n}" if options.repeats > 1 else name,
            route,
            constants,
            make_planner,
            shield,
            place,
            options.obstacles,
            "starts over" if remote else resumption,
        )
        for n in range(1, options.repeats + 1)
        for name, route in routes.items()
    ]
    settings = {"method": method, "shield": shield, "world": world} | models.settings
    settings |= options.model_dump(include={"obstacles", "fallback", "repeats", "seed"})
    inputs = models.inputs | {"constants": constants.model_dump(mode="json")}
    digested = {
        "scenery": scenery,
        "routes": {n: route.model_dump(exclude_defaults=True) for n, route in routes.items()},
    }
    planned = (Planned(id=trial.id, task=KIND) for trial in trials)
    return trials, new_plan(KIND, options.label, settings, inputs, planned, notes, digested)
