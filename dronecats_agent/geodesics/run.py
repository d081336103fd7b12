"""`dronecats grid`: episodes as jobs in a run's folder."""

import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .. import shipped
from ..core.record import AnyCase
from ..endpoint.access import Access
from ..pilots.prompts import Templates
from ..runs.folder import RUN_VERSION, Plan, Planned, RunFolder, digest
from ..runs.play import Calls, play
from ..runs.progress import Watcher
from ..runs.schedule import Recorder
from .choosing import BASELINES, Filter, Tools, offered
from .library import Library, load_library, make_library
from .pictures import WIDE_SIZE_PX
from .score import KIND, GridScore, Turn, verdict_of, verify
from .world import WAIT, Cell, Grid, place_cars

if TYPE_CHECKING:
    from .model import ModelChooser

_PROMPTS = shipped.PROMPTS / "grid"


class Options(Access):
    policy: Annotated[Literal["model", "random", "greedy", "montecarlo"] | None, AnyCase] = None
    tools: str = "default"
    raw: bool = False
    filter: Annotated[Filter | None, AnyCase] = None
    close_up: bool = True
    thinking: bool = False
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
        if self.raw and self.filtering != "none":
            raise ValueError("--raw has no tools to filter")
        return self


def turns(
    cars: list[Cell],
    tools: Tools,
    options: Options,
    model: "ModelChooser | None",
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
    model: "ModelChooser | None"

    @property
    def id(self) -> str:
        return f"seed-{self.number}"

    def _cars(self) -> list[Cell]:
        return place_cars(random.Random(f"cars/{self.number}"))

    def header(self) -> dict[str, Any]:
        return {"cars": self._cars()}

    def play(self, worker: None, recorder: Recorder) -> Literal["cap", "stopped"]:
        rng = random.Random(f"choices/{self.number}")
        for turn, frames in turns(self._cars(), self.tools, self.options, self.model, rng):
            for path, jpeg in frames.items():
                recorder.attach(path, jpeg)
            recorder.write(turn)
        for note in self.model.endpoint.notes if self.model else ():
            recorder.note(note)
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
    parts: dict[str, Any] = {
        "library": library.model_dump(),
        "episodes": [options.seed, options.episodes],
    }
    with contextlib.ExitStack() as stack:
        model, ledger = None, options.ledger()
        if options.server:
            from .model import ModelChooser

            templates = Templates(_PROMPTS, options.prompts)
            endpoint = stack.enter_context(
                contextlib.closing(options.connect(options.server, ledger))
            )
            # The pictures have their own size, which a cost limit must allow for.
            endpoint.profile = endpoint.profile.model_copy(update={"image_size": WIDE_SIZE_PX})
            filtered = options.filtering != "none"
            model = ModelChooser(
                endpoint, templates, library, filtered, options.close_up, options.thinking
            )
            settings |= options.model_dump(include={"model", "close_up", "thinking"})
            parts |= {"prompts": templates.sources, "profile": endpoint.profile.scoring_fields}
        jobs = [_Episode(options.seed + n, tools, options, model) for n in range(options.episodes)]
        notes = [] if model else [f"No model played this: {options.chosen} is a baseline."]
        notes += ["The memory filter is not the paper's; --filter paper is."] * (
            options.filtering == "memory"
        )
        plan = Plan(
            version=RUN_VERSION,
            kind=KIND,
            label=options.label,
            settings=settings,
            fingerprint=settings | {key: digest(value) for key, value in parts.items()},
            notes=tuple(notes),
            flights=tuple(Planned(id=job.id, task=KIND) for job in jobs),
        )
        folder, workers = RunFolder(options.out), [None] * ((options.parallel or 4) if model else 1)
        calls = Calls(ledger.spent, stack.close)
        play(folder, plan, jobs, workers, verdict_of, calls, watcher or Watcher())
    return verify(folder.path)


def build_library(k: int, form: str, **given: Any) -> Library:
    """With a model among the keywords, it describes each tool."""
    access = Access.checked(given)
    library = make_library(access.seed, k)
    if not access.server:
        return library
    from .model import describe

    with contextlib.closing(access.connect(access.server, access.ledger())) as endpoint:
        return describe(library, endpoint, Templates(_PROMPTS), form)
