"""A grid episode's log, and its verdict: the logged moves are played again on the logged cars."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from ..core.log import End, LogHeader, Prompt, Sent, Tokens
from ..core.record import Record
from ..core.verifier import often, rate_and_bounds
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.reading import BrokenLog, check_belongs, whole
from ..runs.score import RunScore
from .library import Moves
from .world import SIZE, Cell, Grid, distance

KIND = "grid"
_Index = Annotated[int, Field(ge=0, lt=SIZE)]


class Header(LogHeader):
    """The first record of a grid episode's log, which holds the positions of the cars."""

    cars: tuple[tuple[_Index, _Index], ...]  # at time 0


class Turn(Record):
    """The record of one turn: the tools offered, the moves played, and any call to the model."""

    type: Literal["turn"] = "turn"
    agent: Cell
    offered: tuple[Moves, ...] | None = None  # None when the model writes its own moves
    moves: Moves
    source: Literal["chosen", "only one", "none safe", "unusable reply"]
    frames: tuple[str, ...] = ()
    prompt: Prompt | None = None
    sent: Sent | None = None
    reply: str | None = None
    reasoning: str | None = None
    latency_s: float | None = None
    tokens: Tokens | None = None


_LINE: TypeAdapter[Header | Turn | End] = TypeAdapter(
    Annotated[Header | Turn | End, Field(discriminator="type")]
)


class Played(NamedTuple):
    """A grid episode's log, and the grid after the logged moves have been played again."""

    header: Header
    turns: list[Turn]
    passed: list[list[Cell]]  # in each turn
    grid: Grid


class GridVerdict(Record):
    """The outcome and the metrics of one grid episode."""

    id: str
    task: str = KIND
    status: Literal["success", "failure", "error", "missing"]
    failure_mode: Literal["collision", "timed_out"] | None = None
    error: str | None = None
    navigation_error_m: float | None = None  # moves left to the goal, with a cell as a metre
    steps: int | None = None
    calls: int | None = None
    unusable_replies: int | None = None
    latency_s: float | None = None
    completion_tokens: int | None = None


class GridScore(RunScore):
    """The score of a grid run, with the verdict of each episode."""

    uses_fallback: bool
    flights: tuple[GridVerdict, ...]

    @property
    def complete(self) -> bool:
        """Whether every episode ended in a success or a failure."""
        return self.success_rate is not None


def read_episode(path: Path, episode_id: str) -> Played:
    """Read a log and play its moves again. Raise `BrokenLog` if they are not a whole episode."""
    header, turns, _ = whole(path, episode_id, _LINE, Header, Turn)
    grid, passed = Grid(header.cars), []
    for number, turn in enumerate(turns, 1):
        if grid.over or turn.agent != grid.agent:
            raise BrokenLog(f"{path}: turn {number} does not follow from the moves before it")
        passed.append(grid.play(turn.moves))
    if not grid.over:
        raise BrokenLog(f"{path}: the turns stop before the episode's end")
    return Played(header, turns, passed, grid)


def verdict_of(folder: RunFolder, plan: Plan, planned: Planned) -> GridVerdict:
    """Return the verdict of a planned episode, which may be that its log is missing or broken."""
    episode_id = planned.id
    if not (path := folder.log_path(episode_id)).exists():
        return GridVerdict(id=episode_id, status="missing")
    try:
        header, turns, _, grid = read_episode(path, episode_id)
        check_belongs(header, plan)
    except BrokenLog as error:
        return GridVerdict(id=episode_id, status="error", error=str(error))
    return GridVerdict(
        id=episode_id,
        status="success" if grid.ending == "goal" else "failure",
        failure_mode=None if grid.ending == "goal" else grid.ending or "timed_out",
        navigation_error_m=distance(grid.agent),
        steps=len(turns),
        calls=sum(turn.reply is not None for turn in turns),
        unusable_replies=sum(turn.source == "unusable reply" for turn in turns),
        latency_s=sum(turn.latency_s or 0 for turn in turns),
        completion_tokens=sum(turn.tokens.completion for turn in turns if turn.tokens),
    )


def verify(run: Path) -> GridScore:
    """Score the grid run in this folder from its logs."""
    folder = RunFolder(run)
    plan = folder.plan()
    flights = tuple(verdict_of(folder, plan, planned) for planned in plan.flights)
    rate, bounds = rate_and_bounds(flights)
    about = plan.model_dump(include={"label", "settings", "notes"})
    unusable, calls = (
        sum(f.unusable_replies or 0 for f in flights),
        sum(f.calls or 0 for f in flights),
    )
    # In version 1 the fallback was always on under a filter.
    can_fall_back = "model" in plan.settings and plan.settings.get("filter") != "none"
    uses_fallback = can_fall_back and bool(plan.settings.get("fallback", True))
    warning = f"{unusable} of {calls} replies were unusable, "
    if uses_fallback:
        warning += (
            "and a random safe tool was played for each. This score is then not the model's alone."
        )
    else:
        warning += "so the agent waited."
    return GridScore(
        success_rate=rate,
        bounds=bounds,
        uses_fallback=uses_fallback,
        run=str(run),
        warnings=(warning,) if often(unusable, calls) else (),
        flights=flights,
        **about,
    )
