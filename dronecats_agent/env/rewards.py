"""Rewards for reinforcement learning. They use ground truth, and are never a score."""

from typing import Literal

from ..core.episode import Episode
from ..core.log import Tick
from ..core.progress import Progress

RewardKind = Literal["sparse", "shaped"]

# Without a price, a policy learns to declare at every other step and never to judge distance.
MISTAKE_COST = 0.1
STAGE_REWARD = 0.5


class Rewards:
    """The rewards of one flight.

    The sparse reward is 1 for the step that makes the flight a success. The shaped reward adds the
    share of the start distance that the step closed, and a bonus for each stage. It charges for
    each wrong declaration, and for a contact that ends the flight. Its distance terms
    add up to the net progress, so flying to and fro earns nothing.
    """

    def __init__(
        self, kind: RewardKind, episode: Episode, progress: Progress, first_tick: Tick
    ) -> None:
        """`progress` is the flight's own, which its loop keeps up to date."""
        self._kind, self._episode, self._progress = kind, episode, progress
        self._goals_done = self._wrong_declarations = 0
        self._tick, self._was_over = first_tick, False
        self._scale_m = max(self._nearest_m(first_tick), episode.limits.radius_m)

    def of_step(self, tick: Tick) -> float:
        """Return the reward for a step that ended at this tick."""
        progress, before = self._progress, self._tick
        is_new = not self._was_over
        reward = 1.0 if is_new and progress.outcome == "success" else 0.0
        if self._kind == "shaped":
            reward += STAGE_REWARD * (progress.stage - self._goals_done)
            mistakes = progress.wrong_declarations - self._wrong_declarations
            if is_new and progress.outcome == "collided":
                mistakes += 1
            reward -= MISTAKE_COST * mistakes
            if tick.stage == before.stage:  # otherwise the two distances are to different goals
                reward += (self._nearest_m(before) - self._nearest_m(tick)) / self._scale_m
        self._goals_done, self._wrong_declarations = progress.stage, progress.wrong_declarations
        self._tick, self._was_over = tick, progress.outcome is not None
        return reward

    def _nearest_m(self, tick: Tick) -> float:
        states = tick.drones.values()
        return min(self._episode.distance_m(state.position, tick.target) for state in states)
