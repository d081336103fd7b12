"""`dronecats grid`: episodes as jobs in a run's folder."""

import contextlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .. import shipped
from ..core.record import AnyCase
from ..endpoint.access import Access
from ..pilots.models import Models, asking_once
from ..pilots.prompts import Templates
from ..runs.folder import RunFolder
from ..runs.plan import Planned, new_plan
from ..runs.play import play
from ..runs.progress import Watcher
from ..runs.replies import Replies, ReplyFiles
from ..runs.schedule import Recorder, Resumption
from .choosing import BASELINES, Filter, Tools, offered
from .library import Library, load_library, make_library
from .model import ModelChooser, describe
from .pictures import WIDE_SIZE_PX
from .score import KIND, GridScore, Turn, verdict_of, verify
from .world import WAIT, Cell, Grid, place_cars

_PROMPTS = shipped.PROMPTS / "grid"

MakeChooser = Callable[[Replies], ModelChooser]  # for one episode, with its stored replies


class Options(Access):
    policy: Annotated[Literal["model", "random", "greedy", "montecarlo"] | None, AnyCase] = None
    tools: str = "default"
    raw: bool = False
    filter: Annotated[Filter | None, AnyCase] = None
    close_up: bool = True
    thinking: bool = False
    fallback: bool = False
    episodes: Annotated[int, Field(ge=1, le=100_000)] = 100

    @property
    def chosen(self) -> str:
        return self.policy or ("model" if self.model else "greedy")

    @property
    def filtering(self) -> Filter:
        return self.filter or ("none" if self.raw else "memory")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.chosen == "model") != bool(self.model):
            raise ValueError("give --model, or a baseline as --policy, but not both")
        if not self.model and (self.raw or self.thinking or self.prompts or not self.close_up):
            raise ValueError("--raw, --thinking, --no-close-up and --prompts need --model")
        if self.fallback and not (self.model and self.filtering != "none"):
            raise ValueError(
                "--fallback plays a random safe tool, so it needs --model and a filter"
            )
        if self.raw and self.filtering != "none":
            raise ValueError("--raw has no tools to filter")
        return self


def turns(
    cars: list[Cell],
    tools: Tools,
    options: Options,
    model: ModelChooser | None,
    rng: random.Random,
) -> Iterator[tuple[Turn, dict[str, bytes]]]:
    """One episode. Each turn comes with the pictures that the model got."""
    grid, kind = Grid(cars), options.filtering
    remembered = grid.sight()
    while not grid.over:
        seen, frames = grid.sight(), dict[str, bytes]()
        remembered = seen.joined(remembered)
        choices = tuple(offered(kind, seen, remembered, tools))
        if len(choices) < 2 and not options.raw:
            source: Any = "only one" if choices else "none safe"
            turn = Turn(agent=seen.agent, offered=choices, moves=(*choices, WAIT)[0], source=source)
        elif model:
            turn, frames = model.choose(seen, None if options.raw else choices, rng)
        else:
            moves = BASELINES[options.chosen](
                remembered if kind == "memory" else seen, choices, tools, rng
            )
            turn = Turn(agent=seen.agent, offered=choices, moves=moves, source="chosen")
        grid.play(turn.moves)
        yield turn, frames


@dataclass(frozen=True)
class _Episode:
    number: int
    tools: Tools
    options: Options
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

    def play(
        self, worker: None, recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]:
        model = self.make_chooser(Replies(replies, self.id)) if self.make_chooser else None
        rng = random.Random(f"choices/{self.number}")
        for turn, frames in turns(self._cars(), self.tools, self.options, model, rng):
            for path, jpeg in frames.items():
                recorder.attach(path, jpeg)
            recorder.write(turn)
        return "stopped"


def run_grid(watcher: Watcher | None = None, **given: Any) -> GridScore:
    """The keywords are the options of `dronecats grid`."""
    options = Options.checked(given)
    library = load_library(options.tools)
    tools = tuple(dict.fromkeys(tool.moves for tool in library.tools))
    settings: dict[str, Any] = {"policy": options.chosen, "filter": options.filtering}
    settings["tools"] = (
        "raw moves" if options.raw else f"{len(tools)} tools ({Path(options.tools).stem})"
    )
    settings |= options.model_dump(include={"seed", "episodes"})
    notes = [] if options.model else [f"No model played this: {options.chosen} is a baseline."]
    if options.filtering == "memory":
        notes.append("The memory filter is not the paper's; --filter paper is.")
    with contextlib.closing(Models(options)) as models:
        make_chooser = _chooser_maker(options, library, models)
        if options.model:
            settings |= options.model_dump(include={"close_up", "thinking", "fallback"})
        numbers = range(options.seed, options.seed + options.episodes)
        jobs = [_Episode(number, tools, options, make_chooser) for number in numbers]
        inputs = models.inputs | {"library": library.model_dump(mode="json")}
        planned = (Planned(id=job.id, task=KIND) for job in jobs)
        plan = new_plan(KIND, options.label, settings | models.settings, inputs, planned, notes)
        folder = RunFolder(options.out)
        workers = [None] * ((options.parallel or 4) if options.model else 1)
        play(folder, plan, jobs, workers, verdict_of, models, watcher or Watcher())
    return verify(folder.path)


def _chooser_maker(options: Options, library: Library, models: Models) -> MakeChooser | None:
    if not options.server:
        return None
    templates = Templates(_PROMPTS, options.prompts)
    # The pictures have their own size, which a cost limit must allow for.
    endpoint = models.connect(
        "model", options.server, templates.sources, options.thinking, image_size=WIDE_SIZE_PX
    )
    return lambda replies: ModelChooser(
        asking_once(endpoint, replies),
        templates,
        library,
        filtered=options.filtering != "none",
        close_up=options.close_up,
        thinking=options.thinking,
        fallback=options.fallback,
    )


def build_library(k: int, form: str, **given: Any) -> Library:
    """With a model among the keywords, it describes each tool."""
    access = Access.checked(given)
    library = make_library(access.seed, k)
    if not access.server:
        return library
    with contextlib.closing(access.connect(access.server, access.ledger())) as endpoint:
        return describe(library, endpoint, Templates(_PROMPTS), form)
