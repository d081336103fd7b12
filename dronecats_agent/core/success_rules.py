"""The definitions of success, and the status that each gives a flight."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .actions import Finished
from .episode import Episode
from .log import TICK_S, Decision, Log, Move
from .progress import Progress, in_reach

Rule = Literal["any", "first", "last", "dwell", "proximity"]
Status = Literal["success", "failure", "undecided", "error", "missing"]
DWELL_S = 10.0


class DroneStep(NamedTuple):
    """What one drone did on one frame."""

    t: float
    stage: int | None
    drone: str
    move: Move
    distance_m: float
    in_reach: bool  # whether FINISHED counts on this frame, at the radius that is being judged

    @property
    def declares(self) -> bool:
        """Whether the action is FINISHED."""
        return isinstance(self.move.action, Finished)

    @property
    def qualifies(self) -> bool:
        """Whether the action is a FINISHED that counts."""
        return self.declares and self.in_reach


def drone_steps(
    episode: Episode, decisions: Sequence[Decision], radius_m: float
) -> list[DroneStep]:
    """List each drone's steps in order of capture, without those captured after the time cap."""
    return [
        DroneStep(
            decision.t,
            decision.stage,
            drone,
            move,
            episode.distance_m(move.capture.position, move.capture.target),
            in_reach(episode, decision, move, radius_m),
        )
        for decision in sorted(decisions, key=lambda decision: decision.t)
        if decision.t <= episode.limits.time_cap_s
        for drone, move in decision.drones.items()
    ]


class LastGoal(NamedTuple):
    """What a flight did about its episode's target, once any stages were done."""

    declared: list[DroneStep]
    entered: bool
    ended_by_a_limit: bool  # then there is no more of the flight, as there is none after the cap


def status_of(progress: Progress, log: Log) -> Status:
    """Return the status that a flight has by its episode's own rules."""
    if progress.outcome == "success":
        return "success"
    is_over = progress.has_failed or (progress.outcome is None and log.full)
    return "failure" if is_over else "undecided"


def status_under(
    log: Log, progress: Progress, goal: LastGoal, radius_m: float, rule: Rule
) -> Status:
    """Return the flight's status under one rule of success."""
    episode, declared = log.episode, goal.declared
    if rule == "any" or progress.outcome == "collided":
        return status_of(progress, log)
    if rule == "first" and (episode.stages or episode.limits.declarations):
        strict = Progress.of_log(episode.with_declarations(1), log.ticks, log.decisions, radius_m)
        return status_of(strict, log)
    is_over = log.full or goal.ended_by_a_limit
    if rule == "dwell":
        held = {_dwells(log, step) for step in declared if step.qualifies}
        if True in held:
            return "success"
        return "failure" if is_over and None not in held else "undecided"
    if rule == "last" and not is_over:
        return "undecided"
    if rule in ("first", "last") and declared:
        t = declared[0 if rule == "first" else -1].t
        at_once = [step.qualifies for step in declared if step.t == t]
        is_good = all(at_once) if episode.limits.declarations else any(at_once)
        return "success" if is_good else "failure"
    if rule == "proximity" and goal.entered:
        return "success"
    return "failure" if is_over else "undecided"


def _dwells(log: Log, step: DroneStep) -> bool | None:
    """Return whether the drone then saw the target at every tick for 10 s; None if not logged."""
    if step.t + DWELL_S > log.episode.limits.time_cap_s:
        return False
    first, count = round(step.t / TICK_S), round(DWELL_S / TICK_S) + 1
    visible = [tick.drones[step.drone].visible for tick in log.ticks[first : first + count]]
    if False in visible:
        return False
    return True if visible.count(True) == count else None
