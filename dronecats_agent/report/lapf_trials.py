"""What the page says about one LAPF trial: how it ended, and where it touched something."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..authoring.shapes import gap_m
from ..core.episode import Prop
from ..core.geometry import Vec3
from ..lapf.records import Step
from ..lapf.score import Flown
from .text import counted

_TOUCHING_M = 2.0  # the drone's own size, and how far it flies in half a tick


class ShownTrial(NamedTuple):
    """A trial of the run that has the index `run`."""

    run: int
    flown: Flown
    has_arrived: bool
    fixtures: Mapping[str, Prop]  # the map's props by name, if they are known here

    @property
    def outcome(self) -> str:
        """Whether it reached the goal, with its steps and collisions, in words."""
        steps = counted(len(self.flown.steps), "step")
        left_m = math.dist(self.flown.path[-1], self.flown.header.route.goal)
        words = f"did not reach the goal: {left_m:.0f} m short after {steps}"
        if self.has_arrived:
            words = f"reached the goal in {steps}"
        count = sum(step.contact is not None for step in self.flown.steps)
        return f"{words}, {counted(count, 'collision')}" if count else words

    @property
    def collisions(self) -> list[Vec3]:
        """Where the drone touched something, for each step in which it did."""
        return [self._place_of_contact(step) for step in self.flown.steps if step.contact]

    def _place_of_contact(self, step: Step) -> Vec3:
        """Return a step's nearest approach to a solid, since its record has no time of contact.

        If no known solid is near, as on an Unreal map, take the place where the drone stopped.
        """
        fixture = self.fixtures.get(step.contact or "")
        solids = [fixture] if fixture else self.flown.header.route.obstacles
        places = (step.origin, *step.track)
        approaches = ((gap_m(solid, place), place) for solid in solids for place in places)
        nearest_m, place = min(approaches, default=(math.inf, step.origin))
        return place if nearest_m <= _TOUCHING_M else step.track[-1]
