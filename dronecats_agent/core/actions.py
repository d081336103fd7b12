"""The four actions that a pilot can choose, and the record of a reply that gave none of them."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from .geometry import Point
from .record import Record

MAX_ROTATE_DEG = 90.0


class Go(Record):
    """An action that flies towards an image point, which the pilot judges to be `depth_m` away."""

    action: Literal["go"] = "go"
    point: Point  # always [x, y] in 0-1000, whatever convention the pilot wrote in
    depth_m: float


class Rotate(Record):
    """An action that turns on the spot. `clamped_from_deg` is the angle asked for, if too large."""

    action: Literal["rotate"] = "rotate"
    angle_deg: float  # positive turns right
    clamped_from_deg: float | None = None


class Think(Record):
    """An action that hovers, and switches reasoning on for the pilot's next call."""

    action: Literal["think"] = "think"


class Finished(Record):
    """An action that declares that the drone has reached the target."""

    action: Literal["finished"] = "finished"


class Unusable(Record):
    """A reply that gave no valid action, which is the pilot's fault.

    The drone hovers, and the pilot reads `reason` in its history.
    """

    action: Literal["unusable"] = "unusable"
    reason: str


Action = Annotated[Go | Rotate | Think | Finished | Unusable, Field(discriminator="action")]


def action_names(can_think: bool = True) -> list[str]:
    """Return the words that a reply may give as its action."""
    return ["go", "rotate", "think", "finished"] if can_think else ["go", "rotate", "finished"]


def reply_key(index: int) -> str:
    """Return the key that a fleet's reply uses for the drone at this index."""
    return f"drone_{index + 1}"


def reply_text(actions: Sequence[Mapping[str, Any]]) -> str:
    """Return the JSON of a reply, given the fields of one action for each drone."""
    by_drone = {reply_key(index): fields for index, fields in enumerate(actions)}
    return json.dumps(actions[0] if len(actions) == 1 else by_drone)
