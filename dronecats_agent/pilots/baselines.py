"""Pilots with no model. They answer in the same JSON, through the same parser and controller."""

import json
import random
from collections.abc import Sequence
from typing import Any

from ..core.actions import action_names, reply_key, reply_text
from ..core.observation import Observation, Reply

ActionFields = dict[str, Any]


def reply_with(actions: Sequence[ActionFields]) -> Reply:
    """Return a reply with one action for each drone.

    It has no latency, so that a baseline's flight is the same on any machine.
    """
    return Reply(reply_text(actions), latency_s=0.0)


class Stop:
    """Declares arrival at every step, and never moves."""

    def decide(self, observation: Observation) -> Reply:
        """Return the action "finished" for every drone."""
        return reply_with([{"action": "finished"} for _ in observation.views])


class Relay:
    """Commands a crew that has no model, by giving every drone the mission."""

    def decide(self, observation: Observation) -> Reply:
        """Return the instruction, unchanged, as the order for every drone."""
        orders = {reply_key(n): observation.instruction for n in range(len(observation.views))}
        return Reply(json.dumps(orders), latency_s=0.0)


class Random:
    """Chooses actions at random. The same seed gives the same actions."""

    def __init__(self, seed: str, can_think: bool) -> None:
        self._rng, self._names = random.Random(seed), action_names(can_think)

    def decide(self, observation: Observation) -> Reply:
        """Return a random action for every drone."""
        return reply_with([self._action() for _ in observation.views])

    def _action(self) -> ActionFields:
        rng = self._rng
        point = [rng.randint(0, 1000), rng.randint(0, 1000)]
        actions: list[ActionFields] = [
            {"action": "go", "point": point, "depth_m": rng.randint(1, 30)},
            {"action": "rotate", "angle_deg": rng.randint(-90, 90)},
            {"action": "think"},
            {"action": "finished"},
        ]
        return rng.choice([action for action in actions if action["action"] in self._names])
