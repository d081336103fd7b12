"""Pilots with no model. They answer in the same JSON, through the same parser and controller."""

import json
import random
from collections.abc import Sequence
from typing import Any

from ..core.actions import reply_key
from ..core.protocols import Observation, Reply

Said = dict[str, Any]


def say(actions: Sequence[Said]) -> Reply:
    """With no latency, so that a baseline's flight is the same on any machine."""
    fleet = {reply_key(index): action for index, action in enumerate(actions)}
    return Reply(json.dumps(actions[0] if len(actions) == 1 else fleet), latency_s=0.0)


class Stop:
    """Declares arrival at once, and ever after."""

    def decide(self, observation: Observation) -> Reply:
        return say([{"action": "finished"} for _ in observation.views])


class Relay:
    """The commander of a crew that has no model: it gives every drone the mission."""

    def decide(self, observation: Observation) -> Reply:
        orders = {reply_key(n): observation.instruction for n in range(len(observation.views))}
        return Reply(json.dumps(orders), latency_s=0.0)


class Random:
    def __init__(self, seed: str) -> None:
        self._rng = random.Random(seed)

    def decide(self, observation: Observation) -> Reply:
        return say([self._action() for _ in observation.views])

    def _action(self) -> Said:
        rng = self._rng
        point = [rng.randint(0, 1000), rng.randint(0, 1000)]
        actions: list[Said] = [
            {"action": "go", "point": point, "depth_m": rng.randint(1, 30)},
            {"action": "rotate", "angle_deg": rng.randint(-90, 90)},
            {"action": "think"},
            {"action": "finished"},
        ]
        return rng.choice(actions)
