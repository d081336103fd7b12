"""How far a flight has got through its goals, and whether its rules have ended it.

The loop uses this to stop a flight, and the verifier to judge its log, so the two always agree.
"""

from collections.abc import Iterable
from typing import Literal, Self

from .actions import Finished
from .episode import Episode
from .log import Decision, Move, Tick

# `unknown`: at another radius, the flight would have been told about another goal than it was.
Outcome = Literal["success", "declared", "collided", "unknown"]


def in_reach(episode: Episode, decision: Decision, move: Move, radius_m: float) -> bool:
    """Return whether FINISHED counts on a frame: its goal is within the radius, and in view."""
    truth, goal = move.capture, episode.goals[decision.stage or 0]
    is_near = episode.distance_m(truth.position, truth.target) <= radius_m
    return is_near and (truth.visible or not goal.must_be_seen)


class Progress:
    """The state of one flight under its episode's rules. The first outcome stands."""

    def __init__(self, episode: Episode, radius_m: float | None = None) -> None:
        self._episode = episode
        self._radius_m = episode.limits.radius_m if radius_m is None else radius_m
        self.goals_done = self.wrong_declarations = 0
        self.outcome: Outcome | None = None
        self.reached: list[tuple[Decision, str]] = []  # for each goal that is done, with its drone

    @classmethod
    def of_log(
        cls, episode: Episode, ticks: Iterable[Tick], decisions: Iterable[Decision], radius_m: float
    ) -> Self:
        """Return the state at the end of a log."""
        progress, cap_s = cls(episode, radius_m), episode.limits.time_cap_s
        contacts = ticks if episode.limits.contact_fails else ()
        records: list[Tick | Decision] = [*contacts, *decisions]
        for record in sorted(records, key=_order_in_the_loop):
            if record.t <= cap_s:
                progress.add(record)
        return progress

    @property
    def stage(self) -> int:
        """The index of the goal that the flight is on."""
        return min(self.goals_done, len(self._episode.stages))

    @property
    def has_failed(self) -> bool:
        """Whether a wrong declaration or a contact has ended the flight."""
        return self.outcome in ("declared", "collided")

    def add(self, record: Tick | Decision) -> None:
        """Take in the flight's next tick or decision."""
        if self.outcome is not None:
            return
        if isinstance(record, Decision):
            self._add_declarations(record)
        elif self._episode.limits.contact_fails and record.has_contact:
            self.outcome = "collided"

    def _add_declarations(self, decision: Decision) -> None:
        episode, limit = self._episode, self._episode.limits.declarations
        counts = {
            drone: in_reach(episode, decision, move, self._radius_m)
            for drone, move in decision.drones.items()
            if isinstance(move.action, Finished)
        }
        if counts and (decision.stage or 0) != self.stage:
            self.outcome = "unknown"
            return
        # The wrong ones count first. Otherwise a fleet could declare at four candidates at once.
        self.wrong_declarations += list(counts.values()).count(False)
        if limit is not None and self.wrong_declarations >= limit:
            self.outcome = "declared"
        elif drone := next((drone for drone, is_right in counts.items() if is_right), None):
            self.goals_done += 1
            self.reached.append((decision, drone))
            if self.goals_done == len(episode.goals):
                self.outcome = "success"


def _order_in_the_loop(record: Tick | Decision) -> tuple[float, int]:
    """At one instant, the loop applies earlier answers, then ticks, and then asks again."""
    if isinstance(record, Tick):
        return (record.t, 1)
    return (record.reply_t, 0 if record.t < record.reply_t else 2)
