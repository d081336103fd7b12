"""The assists of one drone, applied one after the other."""

from collections import deque
from collections.abc import Sequence

from ...core.actions import Action
from ...core.coasting import resting_place
from ...core.geometry import Pose, Vec3, scaled, subtract
from ...core.log import TICK_S, AssistNote
from ..config import AssistName
from .arrival import ArrivalAssist
from .depth_camera import DepthRangefinder
from .parallax import ParallaxRangefinder
from .protocols import Assist, Sensed, Setup, Situation
from .shield import Shield


class AssistChain:
    """Holds the assists of one drone. The shield comes last, so it checks what is really flown."""

    def __init__(self, names: Sequence[AssistName], setup: Setup) -> None:
        self._assists: list[Assist] = []
        self._parallax: ParallaxRangefinder | None = None
        if "range" in names:
            self._assists.append(ArrivalAssist("range", DepthRangefinder(setup.start[2]), setup))
        if "parallax" in names:
            self._parallax = ParallaxRangefinder(setup.start[2])
            self._assists.append(ArrivalAssist("parallax", self._parallax, setup))
        if "shield" in names:
            self._assists.append(Shield(setup))
        self._track: deque[tuple[float, Vec3]] = deque(maxlen=2)

    def record_position(self, t_s: float, position: Vec3) -> None:
        """Take in the odometry of a tick."""
        self._track.append((t_s, position))

    def record_frame(self, sensed: Sensed) -> None:
        """Take in a frame of the video, whether or not the pilot is shown it."""
        if self._parallax:
            self._parallax.add(sensed)

    def revise(
        self, action: Action, sensed: Sensed, t_s: float, pose: Pose
    ) -> tuple[Action, tuple[AssistNote, ...]]:
        """Return the action to fly now, and the assists' notes. The pilot was shown `sensed`."""
        rest = resting_place(pose.position, self._velocity_mps(t_s, pose.position))
        situation, notes = Situation(sensed, pose, rest), []
        for assist in self._assists:
            action, note = assist.revise(action, situation)
            if note:
                notes.append(note)
        return action, tuple(notes)

    def _velocity_mps(self, t_s: float, position: Vec3) -> Vec3:
        for earlier_s, earlier in reversed(self._track):
            if t_s - earlier_s >= TICK_S / 2:
                return scaled(subtract(position, earlier), 1 / (t_s - earlier_s))
        return (0.0, 0.0, 0.0)
