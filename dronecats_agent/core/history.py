"""What became of a drone's recent actions, from its own commands and contacts alone."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .actions import Action
from .controller import Setpoint, duration_s

HISTORY_LENGTH = 5


class Past(NamedTuple):
    action: Action
    status: Literal["done", "in progress", "interrupted"]
    turned_deg: float  # as commanded so far; positive is right
    moved_m: float
    blocked: bool


@dataclass
class _Entry:
    action: Action
    setpoints: tuple[Setpoint, ...]
    began_s: float
    replaced_s: float = math.inf
    blocked: bool = False


class History:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=HISTORY_LENGTH)

    def begin(self, action: Action, setpoints: tuple[Setpoint, ...], t_s: float) -> None:
        if self._entries:
            self._entries[-1].replaced_s = t_s
        self._entries.append(_Entry(action, setpoints, t_s))

    def touch(self) -> None:
        if self._entries:
            self._entries[-1].blocked = True

    def at(self, t_s: float) -> tuple[Past, ...]:
        return tuple(_outcome(entry, t_s) for entry in self._entries)


def _outcome(entry: _Entry, t_s: float) -> Past:
    elapsed_s = min(t_s, entry.replaced_s) - entry.began_s
    left_s, turned_deg, moved_m = elapsed_s, 0.0, 0.0
    for setpoint in entry.setpoints:
        flown_s = max(0.0, min(left_s, setpoint.duration_s))
        turned_deg += setpoint.yaw_rate_dps * flown_s
        moved_m += math.hypot(setpoint.forward_mps, setpoint.down_mps) * flown_s
        left_s -= flown_s
    if elapsed_s >= duration_s(s for s in entry.setpoints if s.kind != "hover") - 1e-9:
        return Past(entry.action, "done", turned_deg, moved_m, entry.blocked)
    flying = entry.replaced_s == math.inf
    return Past(
        entry.action, "in progress" if flying else "interrupted", turned_deg, moved_m, entry.blocked
    )
