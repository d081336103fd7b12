"""What the supervisor needs from one kind of real drone."""

import bisect
import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ...core.errors import Fault, Finding
from ...core.geometry import Pose, add, scaled, subtract, wrap_deg

POLL_S = 0.02  # how often a wait looks at the drone, and at the safety rules

# Sleeps for one poll and applies the safety rules. It raises when the flight must stop, so an
# aircraft calls it in every loop in which it waits.
Poll = Callable[[], None]
Note = Callable[[str], None]  # adds a line to the flight's `vehicle.log`


class Turn(NamedTuple):
    """A turn on the spot. Positive is to the right."""

    angle_deg: float


class Move(NamedTuple):
    """A straight move along the heading."""

    forward_m: float
    down_m: float

    @property
    def length_m(self) -> float:
        """The length of the move."""
        return math.hypot(self.forward_m, self.down_m)


Leg = Turn | Move


class Telemetry(NamedTuple):
    """The last that is known of the drone."""

    pose: Pose  # from the place of take-off
    measured_s: float  # when the pose was reported, by `time.monotonic`
    battery_percent: float
    silence_s: float  # the age of the oldest report that a flight relies on
    uncertainty_m: float = 0.0  # how far the drone may have flown without our knowing where to

    @property
    def height_m(self) -> float:
        """The height above the place of take-off."""
        return -self.pose.position[2]


class Landing(NamedTuple):
    """How a flight was left."""

    is_confirmed: bool  # the drone says that it is on the ground
    text: str


LANDED = Landing(True, "The drone is on the ground.")


class Aircraft(Protocol):
    """One drone's protocol. Only the supervisor's thread calls the methods that move it."""

    name: str  # for the run; it is known after `connect`

    def connect(self) -> None:
        """Open the link and wait for telemetry, without arming anything. May raise `Fault`."""

    def checks(self) -> list[Finding]:
        """Check what this kind of drone needs for a take-off, apart from battery and picture."""

    def telemetry(self) -> Telemetry:
        """Return the last telemetry at once. Any thread may call this."""

    def loss_of_control(self) -> str | None:
        """Say why the drone no longer follows us, if that is so."""

    def take_off(self, poll: Poll) -> None:
        """Take off, and return when the drone hovers and takes commands."""

    def fly(self, leg: Leg, poll: Poll) -> None:
        """Fly a leg once, and return when the drone is at rest."""

    def stop(self, poll: Poll) -> None:
        """Break off a leg, and return when the drone is at rest."""

    def keep_alive(self) -> None:
        """Keep the drone hovering. This is called at each poll between legs."""

    def land(self) -> Landing:
        """Land from any state, unless somebody else flies the drone, and wait for the result."""

    def close(self) -> None:
        """Close the link. Nothing is sent after this."""


def sleep_one_poll() -> None:
    """Wait without any safety rule, as is right before a take-off and during a landing."""
    time.sleep(POLL_S)


def wait_for(condition: Callable[[], object], most_s: float, poll: Poll = sleep_one_poll) -> bool:
    """Wait until a condition holds, and return whether it did so in time."""
    deadline_s = time.monotonic() + most_s
    while not condition():
        if time.monotonic() > deadline_s:
            return False
        poll()
    return True


def require(condition: Callable[[], object], most_s: float, poll: Poll, otherwise: str) -> None:
    """Wait until a condition holds. Raise `Fault` with the given message if it does not."""
    if not wait_for(condition, most_s, poll):
        raise Fault(otherwise)


class Track:
    """The poses of the last seconds, from which a delayed picture gets the pose that it had."""

    def __init__(self) -> None:
        self._poses: deque[tuple[float, Pose]] = deque(maxlen=256)

    def add(self, t_s: float, pose: Pose) -> None:
        """Record a pose, unless it is no newer than the last."""
        if not self._poses or t_s > self._poses[-1][0] + POLL_S / 2:
            self._poses.append((t_s, pose))

    def at(self, t_s: float) -> Pose:
        """Return the pose at a time, between the two nearest. There must be at least one."""
        poses = self._poses.copy()  # another thread adds to them
        index = bisect.bisect(poses, t_s, key=lambda each: each[0])
        if index in (0, len(poses)):
            return poses[max(index - 1, 0)][1]
        (before_s, before), (after_s, after) = poses[index - 1], poses[index]
        share = (t_s - before_s) / (after_s - before_s)
        position = add(before.position, scaled(subtract(after.position, before.position), share))
        yaw_deg = wrap_deg(before.yaw_deg + share * wrap_deg(after.yaw_deg - before.yaw_deg))
        return after._replace(position=position, yaw_deg=yaw_deg)
