"""What a pilot is shown, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from .camera import PAPER_CAMERA, Camera
from .episode import Episode, Mission
from .geometry import Pose
from .history import PastAction
from .log import Prompt, Sent, Tokens
from .orders import Order
from .pictures import CameraImage, Image
from .vehicle import DepthImage

PILOT, COMMANDER = "pilot", "commander"  # seats; under a commander each drone's name is one too


@dataclass(frozen=True)
class View:
    """What one drone sees now, and what it did lately."""

    frame: CameraImage
    history: tuple[PastAction, ...] = ()  # oldest first
    past_frames: tuple[CameraImage, ...] = ()  # with --past-frames; oldest first
    order: Order | None = None  # for a commander: what this drone was last told
    depth_m: DepthImage | None = None  # with --sense depth
    pose: Pose | None = None  # with --sense pose: the drone's own odometry

    @property
    def image(self) -> Image:
        """The frame as an array of rows, columns and RGB."""
        return self.frame.rgb

    @property
    def jpeg(self) -> bytes:
        """The frame as the JPEG that a model gets. It is encoded when it is first asked for."""
        return self.frame.jpeg


class Rules(NamedTuple):
    """What the pilot is told about how its flight can end. The defaults are the paper's."""

    wrong_declarations: int | None = None  # the flight fails at this many
    contact_fails: bool = False
    goals: int = 1
    goals_done: int = 0
    radius_m: float = 5.0

    @classmethod
    def of(cls, mission: Mission, goals_done: int = 0) -> Rules:
        """Return the rules of a mission, once so many of its goals are done."""
        limits = mission.limits
        goals = len(mission.goals) if isinstance(mission, Episode) else 1
        return cls(limits.declarations, limits.contact_fails, goals, goals_done, limits.radius_m)

    @property
    def go_beyond_the_paper(self) -> bool:
        """Whether the flight has a rule that the paper's flights lack."""
        return self.wrong_declarations is not None or self.contact_fails or self.goals > 1


class MessageWriter(Protocol):
    """Something that can put an observation into words for a model."""

    def messages(self, observation: Observation) -> list[dict[str, Any]]:
        """Return the chat messages that ask a model about this observation."""


@dataclass(frozen=True)
class Observation:
    """Everything that a pilot may know at one step. It never holds ground truth."""

    instruction: str
    views: Mapping[str, View]  # by drone, in the order of drone_1, drone_2...
    writer: MessageWriter = field(repr=False)
    seat: str = PILOT  # who is asked
    camera: Camera = PAPER_CAMERA
    reasoning: bool = False  # the last reply said THINK
    notes: str | None = None  # for a commander: what it last wrote to itself
    rules: Rules = field(default_factory=Rules)
    # Call this before waiting out a transport fault, so that a real-time world stops for the wait.
    stalled: Callable[[], None] = field(default=lambda: None, repr=False)

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The chat messages that `fly` would send to a model, in OpenAI's format."""
        return self.writer.messages(self)


@dataclass(frozen=True)
class Reply:
    """A pilot's answer, with what the log keeps about how it was made."""

    text: str
    latency_s: float | None = None  # None: however long the pilot took
    unusable: str | None = None  # why the text must not be read: it was cut off, or a refusal
    prompt: Prompt | None = None
    reasoning: str | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    sent: Sent | None = None


class Pilot(Protocol):
    """Anything that answers observations: a model, a baseline or the user's own code."""

    def decide(self, observation: Observation) -> Reply | str:
        """Answer in the JSON that the prompts describe. May raise `Fault`."""
