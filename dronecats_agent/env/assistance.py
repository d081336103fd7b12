"""The link between a flight's loop and its assists. No ground truth passes through it."""

from collections.abc import Mapping

from ..core.actions import Action
from ..core.episode import Mission, Start
from ..core.geometry import Pose
from ..core.log import AssistNote, Tick
from ..core.observation import Rules
from .assists.chain import AssistChain
from .assists.protocols import Sensed, Setup
from .config import EnvConfig
from .sensors import Capture, Sensors


class Assistance:
    """The assists of all drones of one flight. Without `--assist` it changes nothing."""

    def __init__(
        self, config: EnvConfig, mission: Mission, starts: Mapping[str, Start], sensors: Sensors
    ) -> None:
        self._config, self._sensors, goals = config, sensors, Rules.of(mission).goals
        has_shield = "shield" in config.assist
        self._chains = {
            drone: AssistChain(
                config.assist,
                Setup(config.camera, mission.limits, start.position, goals, has_shield),
            )
            for drone, start in starts.items()
            if config.assist
        }

    def watch(self, tick: Tick) -> None:
        """Give the assists the odometry of a tick, and a frame if they use the video."""
        for drone, chain in self._chains.items():
            chain.record_position(tick.t, tick.drones[drone].position)
        if "parallax" in self._config.assist:
            self._sensors.capture(list(self._chains), tick.t)
            for drone, chain in self._chains.items():
                chain.record_frame(self._sensed(self._sensors.captures[drone]))

    def revise(
        self, drone: str, action: Action, shown: Capture, t_s: float, pose: Pose
    ) -> tuple[Action, tuple[AssistNote, ...]]:
        """Return the action that a drone at this pose is to fly now, and the assists' notes."""
        if drone not in self._chains:
            return action, ()
        return self._chains[drone].revise(action, self._sensed(shown), t_s, pose)

    def _sensed(self, capture: Capture) -> Sensed:
        return Sensed(capture.t_s, capture.bgr, capture.pose, capture.depth_m, self._config.camera)
