"""The outcomes of a drone's recent actions, known from its own odometry and contacts alone."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .actions import Action
from .controller import Setpoint, duration_s
from .geometry import Pose, wrap_deg


class PastAction(NamedTuple):
    """An action, and what the drone did from its start until the next action, or until now."""

    action: Action
    status: Literal["done", "in progress", "interrupted"]
    turned_deg: float  # as measured; positive is right
    moved_m: float  # as measured, in a straight line; this includes what is left of an earlier move
    blocked: bool
    move_commanded: bool = True  # false if the drone was only told to turn or to hover
    notes: tuple[str, ...] = ()  # what the assists said about it


class _Moment(NamedTuple):
    t_s: float
    pose: Pose


@dataclass
class _Entry:
    action: Action
    setpoints: tuple[Setpoint, ...]
    began: _Moment
    notes: tuple[str, ...]
    replaced: _Moment | None = None
    blocked: bool = False


class History:
    """The last `length` actions of one drone, with the poses at which they began and ended."""

    def __init__(self, length: int) -> None:
        self._entries: deque[_Entry] = deque(maxlen=length)

    def begin(
        self,
        action: Action,
        setpoints: tuple[Setpoint, ...],
        t_s: float,
        pose: Pose,
        notes: tuple[str, ...] = (),
    ) -> None:
        """Record that a new action starts now, which ends the action before it."""
        now = _Moment(t_s, pose)
        if self._entries:
            self._entries[-1].replaced = now
        self._entries.append(_Entry(action, setpoints, now, notes))

    def record_contact(self) -> None:
        """Mark the latest action as blocked, because the drone has touched something."""
        if self._entries:
            self._entries[-1].blocked = True

    def at(self, t_s: float, pose: Pose) -> tuple[PastAction, ...]:
        """Return the recent actions and their outcomes at this time and pose, oldest first."""
        return tuple(_outcome(entry, _Moment(t_s, pose)) for entry in self._entries)


def _outcome(entry: _Entry, now: _Moment) -> PastAction:
    began, ended = entry.began, entry.replaced or now
    busy_s = duration_s(setpoint for setpoint in entry.setpoints if setpoint.kind != "hover")
    status: Literal["done", "in progress", "interrupted"] = "done"
    if ended.t_s - began.t_s < busy_s - 1e-9:
        status = "interrupted" if entry.replaced else "in progress"
    return PastAction(
        entry.action,
        status,
        turned_deg=round(wrap_deg(ended.pose.yaw_deg - began.pose.yaw_deg), 1) + 0.0,
        moved_m=round(math.dist(began.pose.position, ended.pose.position), 2),
        blocked=entry.blocked,
        move_commanded=any(setpoint.kind == "move" for setpoint in entry.setpoints),
        notes=entry.notes,
    )
