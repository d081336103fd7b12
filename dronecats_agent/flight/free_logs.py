"""Reads the log of a `fly --say` flight, which has no episode, no target and no verdict."""

from typing import Annotated, Literal, NamedTuple

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter

from ..core.camera import Camera
from ..core.log import Decision, End, Tick
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.reading import BrokenLog, numbered
from ..vehicles.names import EMBEDDED
from .logs import camera_of

KIND = "say"


class _Request(BaseModel):
    instruction: str
    map: str


class _Header(BaseModel):
    """The part of the header that is shown. Its other keys differ between releases."""

    type: Literal["header"]
    request: _Request = Field(validation_alias=AliasChoices("free_flight", "errand"))


_Line = _Header | Tick | Decision | End
_LINE: TypeAdapter[_Line] = TypeAdapter(Annotated[_Line, Field(discriminator="type")])


class FreeLog(NamedTuple):
    """The records of a free flight, as far as they can be read."""

    instruction: str
    map: str | None  # None unless it was flown in the embedded simulator
    camera: Camera
    ticks: list[Tick]
    decisions: list[Decision]
    end: End | None  # None while it flies, and if it was killed


def read_free_log(folder: RunFolder, plan: Plan, planned: Planned) -> FreeLog:
    """Read a free flight's log. Damage after the header ends the flight with an error.

    Raise `BrokenLog` if the log has no header.
    """
    path = folder.log_path(planned.id)
    lines = numbered(path, _LINE)
    _, header = next(lines, (0, None))
    if not isinstance(header, _Header):
        raise BrokenLog(f"{path} does not begin with the header of a free flight")
    ticks, decisions, end = [], [], None
    try:
        for _, record in lines:
            if isinstance(record, Tick):
                ticks.append(record)
            elif isinstance(record, Decision):
                decisions.append(record)
            elif isinstance(record, End):
                end = record
    except BrokenLog as damage:
        end = End(reason="error", error=str(damage))
    map_name = header.request.map if plan.settings.get("simulator") == EMBEDDED else None
    return FreeLog(header.request.instruction, map_name, camera_of(plan), ticks, decisions, end)
