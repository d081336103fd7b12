"""What any drone can do, and the further abilities that only a simulator has.

A class may inherit from these protocols to get the default methods, or only match their shape.
Any method may raise `Fault`. Times are seconds since the flight began. Drones are named `Drone1`
to `Drone4`. Positions are north, east and down in metres.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from .controller import Setpoint
from .episode import Episode, FreeFlight, Start
from .errors import InputError
from .geometry import Pose, Vec3
from .log import GroundTruth
from .pictures import Image

Points = NDArray[np.float64]  # each row is one position
DepthImage = NDArray[np.float32]  # rows and columns


class Frame(NamedTuple):
    """A picture from a drone's forward camera, and the drone's pose when it was taken."""

    bgr: Image  # rows, columns, and the colours in OpenCV's order
    pose: Pose


@runtime_checkable
class Vehicle(Protocol):
    """One or more drones that can be flown. This is enough for a free instruction."""

    @abstractmethod
    def take_off(self, flight: FreeFlight) -> Start:
        """Connect, bring Drone1 to a hover where it is, and start the clock at zero.

        Return the ground under the drone, which the controller keeps a distance from.
        """

    @abstractmethod
    def observe(self, drones: Sequence[str]) -> list[Frame]:
        """Take a new frame for each of these drones, at one instant and at the camera's size."""

    @abstractmethod
    def pose(self, drone: str) -> Pose:
        """Return where the drone is now, by its own odometry."""

    def contact(self, drone: str) -> str | None:
        """Name what the drone has touched since the last call. This is called at each tick."""
        return None

    @abstractmethod
    def command(self, drone: str, setpoints: Sequence[Setpoint]) -> None:
        """Replace what the drone is flying, and return at once.

        After the last setpoint the drone holds zero velocity.
        """

    @abstractmethod
    def advance(self, t_s: float) -> None:
        """Fly the setpoints, and return when the flight's clock has reached this time."""

    def close(self) -> None:
        """End the flight: stop or land the drones. It never raises, and a new flight may follow."""
        return


@runtime_checkable
class SceneControl(Protocol):
    """The ability to put an episode's map, props and target in place."""

    def unsupported_reasons(self, episodes: Sequence[Episode]) -> dict[str, str]:
        """Return, by id, why episodes cannot be flown here. Raise `InputError` if none could."""
        return {}

    @abstractmethod
    def reset(self, episode: Episode) -> None:
        """Set the scene, leave each drone hovering above its start, and start the clock at zero."""


@runtime_checkable
class TimeControl(Protocol):
    """The ability to stop the world. A vehicle without it always runs in real time."""

    def runs_in_real_time(self) -> bool:
        """Return whether the world goes on by itself, at the wall clock's pace, until paused."""
        return False

    def pause(self) -> None:
        """Stand still until the next `advance`. Taking a frame pauses the world too."""
        return


@runtime_checkable
class TruthSource(Protocol):
    """The ability to say where the target is. Only the log and the oracle are told."""

    @abstractmethod
    def target_position(self) -> Vec3 | None:
        """Return where the target's origin is now. A free flight has no target."""

    @abstractmethod
    def ground_truth(self, drone: str) -> GroundTruth:
        """Return the truth about the last frame that `observe` took for this drone."""

    @abstractmethod
    def sees_target(self, drones: Sequence[str]) -> list[bool]:
        """Return whether a frame taken now would show the target, for each of these drones."""


@runtime_checkable
class Simulator(Vehicle, SceneControl, TimeControl, TruthSource, Protocol):
    """A vehicle on which episodes can be flown and scored."""

    def take_off(self, flight: FreeFlight) -> Start:
        """Refuse a free instruction. A simulator that can fly one overrides this."""
        raise InputError("this simulator flies only episodes, since it has no take_off")

    def sees_target(self, drones: Sequence[str]) -> list[bool]:
        """Take new frames to find out. A simulator may know a quicker way."""
        self.observe(drones)
        return [self.ground_truth(drone).visible for drone in drones]


@runtime_checkable
class SeveralGoals(Protocol):
    """The ability to tell the truth about each goal in turn, which an episode with stages needs."""

    @abstractmethod
    def select_goal(self, index: int) -> None:
        """Make this one of `episode.goals` the target that the ground truth is about.

        After `reset` it is the first one.
        """


@runtime_checkable
class DepthCamera(Protocol):
    """The ability to measure depth, which `--sense depth` needs."""

    @abstractmethod
    def depth_m(self, drone: str) -> DepthImage:
        """Return the depth along the optical axis at each pixel of the drone's last frame.

        Where the sky shows, the depth is infinite.
        """


@runtime_checkable
class PacesSteps(Protocol):
    """The ability to make the pilot wait, which a real drone uses to stop after each step."""

    @abstractmethod
    def is_ready_for_step(self) -> bool:
        """Return whether the pilot may be shown a frame now. If so, `observe` follows at once."""


class Scanner(Simulator, Protocol):
    """A simulator with the downward camera and the LiDAR that LAPF needs."""

    @abstractmethod
    def scan(self, drone: str) -> tuple[Image, Points]:
        """Pause, and take the downward camera's frame and the LiDAR's returns in the world."""
