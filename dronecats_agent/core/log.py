"""The records of a flight's log. They hold measurements, never verdicts."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from .actions import Action
from .controller import Setpoint
from .episode import Episode
from .geometry import Box, Extent, Pose, Vec3
from .record import Record, check_version

LOG_VERSION = 1
TICK_S = 0.5

# Rounded as they enter a record, so that the stop rule and the verifier judge the same numbers.
Rounded = Annotated[float, AfterValidator(lambda value: round(value, 4) + 0.0)]
Spot = tuple[Rounded, Rounded, Rounded]


class Header(Record):
    type: Literal["header"] = "header"
    version: Literal[1]
    id: str
    episode: Episode
    settings: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, data: Any) -> Any:
        check_version(data, LOG_VERSION)
        return data


class Whereabouts(Record):
    position: Spot
    yaw_deg: Rounded
    contact: str | None = None  # what the drone has touched since the tick before


class Tick(Record):
    type: Literal["tick"] = "tick"
    t: float
    drones: dict[str, Whereabouts]
    target: Spot | None = None  # a free instruction has none


class Sighting(Record):
    """The truth about one frame, measured as it was captured."""

    position: Spot
    yaw_deg: Rounded
    pitch_deg: Rounded = 0.0
    roll_deg: Rounded = 0.0
    target: Spot | None = None
    visible: bool
    box: tuple[Rounded, Rounded, Rounded, Rounded] | None = None
    extent: tuple[Spot, Spot] | None = None  # the target's, from its origin; AirSim needs to see it

    @classmethod
    def of(
        cls, pose: Pose, target: Vec3 | None, box: Box | None, extent: Extent | None
    ) -> "Sighting":
        return cls(**pose._asdict(), target=target, visible=box is not None, box=box, extent=extent)

    @property
    def pose(self) -> Pose:
        return Pose(self.position, self.yaw_deg, self.pitch_deg, self.roll_deg)


class Move(Record):
    """One drone's share of a decision."""

    frame: str  # relative to the log's folder
    capture: Sighting
    action: Action
    setpoints: tuple[Setpoint, ...]


class Prompt(Record):
    system: str
    user: str


class Tokens(Record):
    prompt: NonNegativeInt
    completion: NonNegativeInt


class Exchange(Record):
    """One call to a pilot or a commander."""

    type: str
    t: float  # of the capture
    reply_t: Rounded  # when the answer took effect
    prompt: Prompt | None = None
    reasoning_on: bool = False
    reply: str
    reasoning: str | None = None
    latency_s: Rounded
    tokens: Tokens | None = None


class Decision(Exchange):
    type: Literal["decision"] = "decision"
    drones: Annotated[dict[str, Move], Field(min_length=1)]


class Orders(Exchange):
    type: Literal["orders"] = "orders"
    frames: dict[str, str]
    orders: dict[str, str]  # those that took effect, by drone
    unusable: str | None = None


class End(Record):
    type: Literal["end"] = "end"
    reason: Literal["cap", "stopped", "error"]  # `stopped`: by the stop rule
    error: str | None = None


LogRecord = Annotated[Header | Tick | Decision | Orders | End, Field(discriminator="type")]


class Log(NamedTuple):
    """A flight that was flown to its end."""

    episode: Episode
    ticks: list[Tick]
    decisions: list[Decision]
    full: bool  # flown to the cap
    orders: list[Orders]
