"""Dead reckoning for a Tello, which reports its heading, height and speed, but no position."""

import math
import threading
from dataclasses import dataclass

from ...core.geometry import Pose, wrap_deg
from .aircraft import Telemetry
from .tello_link import TelloState

_STILL_MPS = 0.1  # one unit of the state; a hovering Tello reports this much now and then
_CONFIRMING_SHARE = 0.5  # of a move must show in the reported speed before its `ok` is believed


@dataclass
class _MoveUnderWay:
    length_m: float  # over the ground
    yaw_deg: float
    flown_m: float = 0.0  # by the reported speed


class TelloOdometry:
    """Adds up the moves that were flown, and the distance that cannot be accounted for."""

    def __init__(self, state: TelloState, now_s: float) -> None:
        self.state, self.heard_s = state, now_s
        self.moved_s = self.motors_ran_s = now_s  # when each was last seen
        self._north_m = self._east_m = self._uncertainty_m = 0.0
        self._move: _MoveUnderWay | None = None
        self._lock = threading.Lock()

    def update(self, state: TelloState, now_s: float) -> None:
        """Take in a state message."""
        with self._lock:
            last, travelled_m = self.state, state.level_mps * (now_s - self.heard_s)
            if self._move:
                along_m = min(travelled_m, max(self._move.length_m - self._move.flown_m, 0.0))
                self._advance(self._move, along_m)
                travelled_m -= along_m
            if state.level_mps > _STILL_MPS:  # it drifts, in a direction that we do not know
                self._uncertainty_m += travelled_m
            is_moving = max(state.level_mps, state.vertical_mps) > _STILL_MPS
            if is_moving or abs(wrap_deg(state.yaw_deg - last.yaw_deg)) > 1:
                self.moved_s = now_s
            if state.motor_time_s != last.motor_time_s:
                self.motors_ran_s = now_s
            self.state, self.heard_s = state, now_s

    def take_off_here(self) -> None:
        """Make this place the start, wherever the drone was carried before."""
        with self._lock:
            self._north_m = self._east_m = self._uncertainty_m = 0.0

    def begin_move(self, length_m: float) -> None:
        """Expect a move of this length along the present heading."""
        with self._lock:
            self._move = _MoveUnderWay(length_m, self.state.yaw_deg)

    def end_move(self, is_confirmed: bool) -> None:
        """End the move. Any part that may or may not have been flown becomes uncertainty."""
        with self._lock:
            move, self._move = self._move, None
            if move is None:
                return
            rest_m = move.length_m - move.flown_m
            if is_confirmed and move.flown_m >= _CONFIRMING_SHARE * move.length_m:
                self._advance(move, rest_m)
            else:
                self._uncertainty_m += rest_m

    def telemetry(self, now_s: float) -> Telemetry:
        """Return the estimate. North is where the drone faced when it was switched on."""
        with self._lock:
            state = self.state
            pose = Pose((self._north_m, self._east_m, -state.height_m), wrap_deg(state.yaw_deg))
            percent, silence_s = state.battery_percent, now_s - self.heard_s
            return Telemetry(pose, self.heard_s, percent, silence_s, self._uncertainty_m)

    def _advance(self, move: _MoveUnderWay, distance_m: float) -> None:
        self._north_m += distance_m * math.cos(math.radians(move.yaw_deg))
        self._east_m += distance_m * math.sin(math.radians(move.yaw_deg))
        move.flown_m += distance_m
