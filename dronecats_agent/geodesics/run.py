"""The `dronecats grid` command, which runs each episode as a job in a run's folder."""

import contextlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import shipped
from ..endpoint.config import ModelConfig
from ..env.prompts import Templates
from ..pilots.models import Models, asking_once
from ..runs.folder import RunFolder
from ..runs.plan import Planned, new_plan
from ..runs.processes import local_pool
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
from .choosing import BASELINES, Tools, offered
from .config import MODEL_SETTINGS, GridConfig
from .library import Library, load_library, make_library
from .model import ModelChooser, describe
from .pictures import WIDE_SIZE_PX
from .score import KIND, GridScore, Turn, verdict_of, verify
from .world import WAIT, Cell, Grid, place_cars

_PROMPTS = shipped.PROMPTS / "grid"

_EPISODES_FOR_A_PROCESS = 50  # starting a process takes about as long as this many episodes

MakeChooser = Callable[[Replies], ModelChooser]  # for one episode, with its stored replies


def turns(
    cars: list[Cell],
    tools: Tools,
    config: GridConfig,
    model: ModelChooser | None,
    rng: random.Random,
) -> Iterator[tuple[Turn, dict[str, bytes]]]:
    """Play one episode, and yield each turn with the pictures that the model got."""
    grid, kind = Grid(cars), config.chosen_filter
    remembered = grid.sight()
    while not grid.over:
        seen, frames = grid.sight(), dict[str, bytes]()
        remembered = seen.joined(remembered)
        choices = tuple(offered(kind, seen, remembered, tools))
        if len(choices) < 2 and not config.raw:
            source: Any = "only one" if choices else "none safe"
            moves = choices[0] if choices else WAIT
            turn = Turn(agent=seen.agent, offered=choices, moves=moves, source=source)
        elif model:
            turn, frames = model.choose(seen, None if config.raw else choices, rng)
        else:
            moves = BASELINES[config.chosen_policy](
                remembered if kind == "memory" else seen, choices, tools, rng
            )
            turn = Turn(agent=seen.agent, offered=choices, moves=moves, source="chosen")
        grid.play(turn.moves)
        yield turn, frames


@dataclass(frozen=True)
class _Episode:
    """The job that plays one episode. Its number is its seed."""

    number: int
    tools: Tools
    config: GridConfig
    make_chooser: MakeChooser | None

    @property
    def resumption(self) -> Resumption:
        return "from replies" if self.make_chooser else "repeats itself"

    @property
    def id(self) -> str:
        return f"seed-{self.number}"

    def _cars(self) -> list[Cell]:
        return place_cars(random.Random(f"cars/{self.number}"))

    def header(self) -> dict[str, Any]:
        return {"cars": self._cars()}

    def run(self, world: None, log: JobLog, replies: ReplyFiles) -> Ending:
        model = self.make_chooser(Replies(replies, self.id)) if self.make_chooser else None
        rng = random.Random(f"choices/{self.number}")
        for turn, frames in turns(self._cars(), self.tools, self.config, model, rng):
            for path, jpeg in frames.items():
                log.attach(path, jpeg)
            log.write(turn)
        return "stopped"


def run_grid(watcher: Watcher | None = None, **given: Any) -> GridScore:
    """Play grid episodes, and return their score. The keywords are the command's options."""
    config = GridConfig.checked(given)
    library = load_library(config.tools)
    tools = tuple(dict.fromkeys(tool.moves for tool in library.tools))
    settings: dict[str, Any] = {"policy": config.chosen_policy, "filter": config.chosen_filter}
    settings["tools"] = (
        "raw moves" if config.raw else f"{len(tools)} tools ({Path(config.tools).stem})"
    )
    unused = set() if config.model else MODEL_SETTINGS
    settings |= {name: value for name, value in config.settings().items() if name not in unused}
    notes = [] if config.model else [f"No model played this: {config.chosen_policy} is a baseline."]
    if config.chosen_filter == "memory":
        notes.append("The memory filter is not the paper's; --filter paper is.")
    with contextlib.closing(Models(config)) as models:
        make_chooser = _chooser_maker(config, library, models)
        numbers = range(config.seed, config.seed + config.episodes)
        jobs = [_Episode(number, tools, config, make_chooser) for number in numbers]
        inputs = models.inputs | {"library": library.model_dump(mode="json")}
        planned = (Planned(id=job.id, task=KIND) for job in jobs)
        plan = new_plan(KIND, config.label, settings | models.settings, inputs, planned, notes)
        folder = RunFolder(config.out)
        run_jobs(folder, plan, jobs, _pool(config), verdict_of, models, watcher or Watcher())
    return verify(folder.path)


def _pool(config: GridConfig) -> Pool:
    if config.model:
        return ThreadPool([None] * (config.parallel or MODEL_PARALLEL))
    # A baseline is pure Python, so only processes make it quicker.
    processes = max(1, min(usable_cores(), config.episodes // _EPISODES_FOR_A_PROCESS))
    return local_pool(config, lambda: None, config.parallel or processes, processes, None)


def _chooser_maker(config: GridConfig, library: Library, models: Models) -> MakeChooser | None:
    if not config.server:
        return None
    templates = Templates(_PROMPTS, config.prompts)
    # The pictures have their own size, which a cost limit must allow for.
    endpoint = models.connect(
        "model", config.server, templates.sources, config.thinking, image_size=WIDE_SIZE_PX
    )
    return lambda replies: ModelChooser(
        asking_once(endpoint, replies),
        templates,
        library,
        filtered=config.chosen_filter != "none",
        close_up=config.close_up,
        thinking=config.thinking,
        fallback=config.fallback,
    )


def build_library(seed: int, k: int, form: str, **given: Any) -> Library:
    """Build a library of tools. If the keywords name a model, that model describes each tool."""
    config = ModelConfig.checked(given)
    library = make_library(seed, k)
    if not config.server:
        return library
    with contextlib.closing(config.connect(config.server, config.ledger())) as endpoint:
        return describe(library, endpoint, Templates(_PROMPTS), form)
