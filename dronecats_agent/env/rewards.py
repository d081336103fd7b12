"""Rewards for reinforcement learning. They use ground truth, and are never a score."""

from collections.abc import Sequence
from typing import Literal

from ..core.actions import Finished
from ..core.episode import Episode
from ..core.log import Decision, Tick
from ..core.verifier import succeeds

RewardKind = Literal["sparse", "shaped"]

# Without a price, a policy learns to declare at every other step and never to judge distance.
WRONG_DECLARATION_COST = 0.1


class Rewards:
    """The rewards of one flight.

    The sparse reward is 1 for the step that makes the flight a success. The shaped reward adds the
    share of the start distance that the step closed, and charges for each wrong declaration. Its
    distance terms add up to the net progress, so flying to and fro earns nothing.
    """

    def __init__(self, kind: RewardKind, episode: Episode, first_tick: Tick) -> None:
        self._kind, self._episode, self._succeeded = kind, episode, False
        self._distance_m = self._nearest_m(first_tick)
        self._scale_m = max(self._distance_m, episode.limits.radius_m)

    def of_step(self, decisions: Sequence[Decision], tick: Tick) -> float:
        """Return the reward for a step that applied these decisions and ended at this tick."""
        reward = 0.0
        for decision in decisions:
            if succeeds(self._episode, decision):
                reward += 0.0 if self._succeeded else 1.0
                self._succeeded = True
            elif self._kind == "shaped":
                wrong = sum(isinstance(move.action, Finished) for move in decision.drones.values())
                reward -= WRONG_DECLARATION_COST * wrong
        if self._kind == "shaped":
            before_m, self._distance_m = self._distance_m, self._nearest_m(tick)
            reward += (before_m - self._distance_m) / self._scale_m
        return reward

    def _nearest_m(self, tick: Tick) -> float:
        states = tick.drones.values()
        return min(self._episode.distance_m(state.position, tick.target) for state in states)
