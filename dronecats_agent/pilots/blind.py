"""A baseline that never looks at its frames. Its score is what a suite gives away for no sight.

It knows where the generators tend to put targets, but nothing about any one episode or map.
"""

import re

import numpy as np

from ..core.actions import Finished
from .dead_reckoning import Places, Reckoning, Script, Scripted, bearing
from .guessing import Belief, declare_everywhere, fan, paper_belief

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


class Blind(Scripted):
    """Searches where targets tend to be: by declaring if that is free, and otherwise by touch."""

    _belief: Belief | None = None  # a fleet shares it

    def _script(self, drone: Reckoning) -> Script:
        words = set(re.findall(r"[a-z]+", self._observation.instruction.lower()))
        rng = np.random.default_rng(self._rng.getrandbits(64))
        if drone.rules.wrong_declarations is None:
            self._belief = self._belief or paper_belief(words, drone.in_fleet, rng)
            return declare_everywhere(drone, self._belief, self._rng)
        if not drone.may_declare:
            return iter(())
        return self._declare_with_care(drone, words, _challenge_places(words, drone, rng))

    def _declare_with_care(self, drone: Reckoning, words: set[str], places: Places) -> Script:
        """Declare at the first thing that the drone touches, since that is often a candidate."""
        if drone.rules.contact_fails:  # so it can only guess
            yield from drone.hop_over_walls()
            yield from drone.fly_to(self._rng.choice(places[abs(places) > 40]), 2.5)
            yield Finished()
        height_m = 2.1 if "sign" in words else 1.2
        while True:
            if drone.rules.goals_done == 1:
                yield from drone.declare_at_the_start()
            yield from drone.fly_to(self._rng.choice(places), height_m)
            if not drone.is_blocked:
                yield drone.step_to_height(height_m)
            if drone.is_blocked:
                if "behind" in words:
                    yield from _look_behind_the_wall(drone)
                yield Finished()


def _look_behind_the_wall(drone: Reckoning) -> Script:
    """Cross a low wall that faces the start, and look back at it from the other side."""
    wall, outwards = drone.place, drone.place / (abs(drone.place) or 1)
    yield from drone.fly_to(wall - 6 * outwards, 5.5)
    yield from drone.fly_to(wall + 3 * outwards, 5.5)
    yield from drone.fly_to(wall + 7 * outwards)
    yield from drone.fly_to(wall + 5 * outwards)


def _challenge_places(words: set[str], drone: Reckoning, rng: np.random.Generator) -> Places:
    """Return places at which the families of `challenge` might put the target of these words."""
    if drone.rules.contact_fails:
        return fan(rng, (24, 54), 96)
    if drone.rules.goals > 1:
        return fan(rng, (10, 28), 330)
    ranks = [rank for rank, word in enumerate(_ORDINALS) if word in words]
    if ranks and words & {"left", "right"}:
        from_the_left_deg = (ranks[0] - 3.5) * 10.5
        turn_deg = from_the_left_deg if "left" in words else -from_the_left_deg
        return fan(rng, (20, 76), 7) * bearing(turn_deg)
    for keywords, distance_m, fan_deg in (
        ({"sign"}, (24, 42), 140),
        ({"behind"}, (20, 40), 360),
        ({"moving"}, (16, 44), 360),
        ({"larger", "smaller"}, (14, 56), 84),
        ({"not", "neither"}, (10, 48), 150),
    ):
        if words & keywords:
            return fan(rng, distance_m, fan_deg)
    return fan(rng, (10, 38), 240)
