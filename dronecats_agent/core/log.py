"""The records of a flight's log. They hold measurements, never verdicts."""

from typing import Annotated, Any, Literal, NamedTuple, Protocol

from pydantic import Field, JsonValue, NonNegativeInt, model_validator

from .actions import Action
from .camera import PAPER_CAMERA, Camera
from .controller import Setpoint
from .episode import Episode
from .geometry import Box, Extent, Pose, Vec3
from .record import Record, check_version

LOG_VERSION = 2
TICK_S = 0.5


def rounded(value: Any) -> Any:
    """Round a number, or each number in a tuple, to the four decimals that a log keeps.

    This is done before a record is made, so that the stop rule and the verifier judge the same
    numbers.
    """
    if isinstance(value, tuple):
        return tuple([round(x, 4) + 0.0 if type(x) is float else rounded(x) for x in value])
    return None if value is None else round(value, 4) + 0.0


class LogHeader(Record):
    """The first record of any kind of log."""

    type: Literal["header"] = "header"
    version: Literal[1, 2]
    id: str
    run_id: str | None = None  # that of run.json; version 1 has none
    settings: dict[str, Any] = {}  # those of run.json when this log began
    restarts: NonNegativeInt = 0  # how many earlier tries were given up after their first step

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, data: Any) -> Any:
        check_version(data, LOG_VERSION)
        return data


class Header(LogHeader):
    """The first record of a flight's log, which holds the whole episode."""

    episode: Episode


class DroneState(Record):
    """The true position and heading of one drone at one tick."""

    position: Vec3
    yaw_deg: float
    contact: str | None = None  # what the drone has touched since the tick before
    visible: bool | None = None  # whether it sees the target; measured only in --full runs

    @classmethod
    def of(cls, pose: Pose, contact: str | None) -> DroneState:
        """Make the record from a pose, with its numbers rounded for the log."""
        return cls(position=rounded(pose.position), yaw_deg=rounded(pose.yaw_deg), contact=contact)


class Tick(Record):
    """The state of the drones and the target, which is logged every `TICK_S` seconds."""

    type: Literal["tick"] = "tick"
    t: float
    drones: dict[str, DroneState]
    target: Vec3 | None = None  # a free instruction has none
    stage: NonNegativeInt | None = None  # with several goals: which one `target` is

    @property
    def has_contact(self) -> bool:
        """Whether any drone has touched something since the tick before."""
        return any(state.contact is not None for state in self.drones.values())


class GroundTruth(Record):
    """The true state of the drone and the target, measured when a frame was captured."""

    position: Vec3
    yaw_deg: float
    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    target: Vec3 | None = None
    visible: bool
    box: Box | None = None
    extent: Extent | None = None  # the target's box, from its origin

    @classmethod
    def of(
        cls, pose: Pose, target: Vec3 | None, box: Box | None, extent: Extent | None = None
    ) -> GroundTruth:
        """Make the record with rounded numbers. The target is visible if it has a `box`."""
        measured = pose._asdict() | {"target": target, "box": box, "extent": extent}
        return cls(visible=box is not None, **{k: rounded(value) for k, value in measured.items()})

    @property
    def pose(self) -> Pose:
        """The drone's pose when the frame was captured."""
        return Pose(self.position, self.yaw_deg, self.pitch_deg, self.roll_deg)


class AssistNote(Record):
    """What one assist measured, and what it changed, at one step."""

    assist: str  # as `--assist` names it
    text: str  # the pilot reads this in its history
    depth_m: float | None = None  # of the spot that the pilot pointed at, if it was measured


class Move(Record):
    """One drone's part of a decision: its frame, its action and the resulting setpoints."""

    frame: str  # relative to the log's folder
    capture: GroundTruth
    action: Action  # what was flown, and what the verifier judges
    setpoints: tuple[Setpoint, ...]
    proposed: Action | None = None  # what the pilot answered, if an assist changed that
    assists: tuple[AssistNote, ...] | None = None

    @property
    def pilots_action(self) -> Action:
        """What the pilot answered, whether or not an assist changed it."""
        return self.proposed or self.action


class Prompt(Record):
    """The text of the system message and of the user message that a model was sent."""

    system: str
    user: str


Sent = dict[str, JsonValue]  # a request's fields, apart from the model's name and the messages


class Tokens(Record):
    """The numbers of input and output tokens of one call."""

    prompt: NonNegativeInt
    completion: NonNegativeInt


class Exchange(Record):
    """One call to a pilot or a commander."""

    type: str
    t: float  # of the capture
    reply_t: float  # when the answer took effect
    prompt: Prompt | None = None
    sent: Sent | None = None
    reasoning_on: bool = False
    reply: str
    withheld: str | None = None  # why the reply was not read: it was cut off, or a refusal
    reasoning: str | None = None
    latency_s: float
    tokens: Tokens | None = None
    cost_usd: float | None = None


class Decision(Exchange):
    """A call to a pilot, with the resulting move of each drone that the pilot flies."""

    type: Literal["decision"] = "decision"
    drones: Annotated[dict[str, Move], Field(min_length=1)]
    stage: NonNegativeInt | None = None  # with several goals: which one the truth is about


class Orders(Exchange):
    """A call to a commander, with the orders that it gave to the drones."""

    type: Literal["orders"] = "orders"
    frames: dict[str, str]
    orders: dict[str, str]  # those that took effect, by drone
    unusable: str | None = None


class End(Record):
    """The last record of a log, which says why the flight ended."""

    type: Literal["end"] = "end"
    reason: Literal["cap", "stopped", "error"]  # `stopped`: by the stop rule
    error: str | None = None


LogRecord = Annotated[Header | Tick | Decision | Orders | End, Field(discriminator="type")]


class Log(NamedTuple):
    """The records of a flight that was flown to its end, grouped by type."""

    episode: Episode
    ticks: list[Tick]
    decisions: list[Decision]
    full: bool  # flown to the cap
    orders: list[Orders]
    restarts: int = 0
    camera: Camera = PAPER_CAMERA


class Recorder(Protocol):
    """Where a flight's records and frames go."""

    def write(self, record: Tick | Decision | Orders) -> None:
        """Append a record to the log."""

    def attach(self, path: str, data: bytes) -> None:
        """Store a file beside the log."""
