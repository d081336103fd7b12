"""What the loop needs of a simulator, a pilot and a recorder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .controller import Setpoint
from .episode import Episode, Errand, Start
from .geometry import Pose
from .history import Past
from .log import Decision, Orders, Prompt, Sent, Sighting, Tick, Tokens
from .orders import Order
from .pictures import Image

Points = NDArray[np.float64]  # one xyz a row


class Capture(NamedTuple):
    image: Image
    sighting: Sighting


class Simulator(Protocol):
    """Any method may raise `Fault`. Times are simulated seconds since `reset`."""

    @property
    def live(self) -> bool:
        """Whether the world can go on by itself, at the wall clock's pace."""

    def name(self) -> str:
        """As runs and tables give it. Disturbs nothing."""

    def check(self, episodes: Sequence[Episode]) -> dict[str, str]:
        """Why episodes cannot fly here, by id. Raises `InputError` if none could."""

    def reset(self, episode: Episode) -> None:
        """Set the scene, and leave each drone in a settled hover above its start."""

    def present(self, map_name: str) -> Start:
        """Where Drone1 is now; if the world does not outlive a flight, that map's default start."""

    def take_up(self, errand: Errand) -> None:
        """As `reset`, but leave the scene as it is, and take off only if on the ground."""

    def command(self, drone: str, setpoints: Sequence[Setpoint]) -> None:
        """Replace what the drone is flying. After the last setpoint it holds zero velocity."""

    def advance(self, t_s: float) -> None:
        """Return once the world has reached this time. A live world then goes on."""

    def pause(self) -> None:
        """Stand still until the next `advance`."""

    def pose(self, drone: str) -> Pose: ...

    def tick(self, t_s: float) -> Tick:
        """Where everything is now, with the contacts since the last call."""

    def capture(self, drones: Sequence[str]) -> list[Capture]:
        """Pause, and take each drone's frame and the truth about it at one instant."""

    def scan(self, drone: str) -> tuple[Image, Points]:
        """Pause, and take the downward camera's frame and the LiDAR's returns in the world."""

    def sees(self, drones: Sequence[str]) -> list[bool]:
        """Whether a capture now would show each drone the target. May pause."""

    def close(self) -> None:
        """Stop the drones and clear the scene. Never raises; `reset` may follow."""


@dataclass(frozen=True)
class View:
    jpeg: bytes
    history: tuple[Past, ...]  # oldest first
    truth: Sighting | None = None  # for the oracle alone
    order: Order | None = None  # for a commander: what this drone was last told


@dataclass(frozen=True)
class Observation:
    instruction: str
    views: Mapping[str, View]  # by drone, in the order of drone_1, drone_2...
    reasoning: bool = False  # the last reply said THINK
    notes: str | None = None  # for a commander: what it last wrote to itself
    # Call before waiting out a transport fault, so that a live world stops for the wait.
    stalled: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Reply:
    text: str
    latency_s: float | None = None  # None: however long `decide` took
    unusable: str | None = None  # why the text must not be read: it was cut off, or a refusal
    prompt: Prompt | None = None
    reasoning: str | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    sent: Sent | None = None


class Pilot(Protocol):
    def decide(self, observation: Observation) -> Reply | str:
        """Answer in the JSON of the prompts. May raise `Fault`."""


class Recorder(Protocol):
    def write(self, record: Tick | Decision | Orders) -> None: ...

    def attach(self, path: str, data: bytes) -> None:
        """Store a file beside the log."""
