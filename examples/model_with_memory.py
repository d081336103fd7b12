"""Give a model a memory: tell it how far it has turned since it last flew.

Run it with `python examples/model_with_memory.py MODEL BASE_URL`.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from dronecats_agent import ModelPilot, Observation, Reply, fly


class RemembersTurns:
    """Each flight gets an instance of its own, so nothing is carried from one to the next."""

    def __init__(self, model: ModelPilot) -> None:
        self.model = model
        self.turned_deg = 0.0

    def decide(self, observation: Observation) -> Reply:
        """Add the memory to the instruction, and ask the model as `fly` would."""
        if history := observation.views["Drone1"].history:
            last = history[-1]
            self.turned_deg = 0.0 if last.move_commanded else self.turned_deg + last.turned_deg
        memory = f"You have turned {self.turned_deg:.0f} degrees since you last flew."
        return self.model(replace(observation, instruction=f"{observation.instruction} {memory}"))


model_name, base_url = sys.argv[1:]
with ModelPilot(model_name, base_url) as model:
    score = fly(
        Path(__file__).with_name("red_cubes.json"),
        pilot=partial(RemembersTurns, model),
        label=f"{model_name} with memory",
        max_calls=200,
    )
print(f"Success rate: {score.success_rate}. Logs: {score.run}")
