"""The four things that a pilot can say, and the record of a reply that said none of them."""

from typing import Annotated, Literal

from pydantic import Field

from .geometry import Point
from .record import Record

MAX_ROTATE_DEG = 90.0


class Go(Record):
    action: Literal["go"] = "go"
    point: Point  # always [x, y] in 0-1000, whatever convention the pilot wrote in
    depth_m: float


class Rotate(Record):
    action: Literal["rotate"] = "rotate"
    angle_deg: float  # positive turns right
    clamped_from_deg: float | None = None


class Think(Record):
    action: Literal["think"] = "think"


class Finished(Record):
    action: Literal["finished"] = "finished"


class Unusable(Record):
    """The pilot's fault. The drone hovers, and the pilot reads `reason` in its history."""

    action: Literal["unusable"] = "unusable"
    reason: str


Action = Annotated[Go | Rotate | Think | Finished | Unusable, Field(discriminator="action")]


def action_names(can_think: bool = True) -> list[str]:
    """Return the words that a reply may give as its action."""
    return ["go", "rotate", "think", "finished"] if can_think else ["go", "rotate", "finished"]


def reply_key(index: int) -> str:
    """What a fleet's reply calls its drone at this index."""
    return f"drone_{index + 1}"
