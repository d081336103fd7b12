"""The one thread that moves a real drone, from its take-off to its landing.

It applies the safety rules many times a second, and waits for nothing but the drone. So the rules
hold whatever the pilot, the model's server, the disk or the rest of this program does. Other
threads only leave requests here.
"""

import math
import threading
import time
from collections.abc import Sequence

from ...core.controller import Setpoint
from ...core.errors import Fault
from .aircraft import POLL_S, Aircraft, Landing, Leg, Move, Track
from .journal import Journal
from .limits import SafetyLimits, legs_of, limit_move, reason_to_land
from .video import Video

OUT_OF_TIME = "the flight time is over"
CLOSED = "the vehicle was closed"  # whoever closed it knows why, and tells the user
_LEAST_CLIMB_M = 0.3


class _HoverRequested(Exception):
    """Breaks off the leg that is being flown."""


class Supervisor:
    """Flies one flight, which always ends with `Aircraft.land`."""

    def __init__(
        self, aircraft: Aircraft, video: Video, limits: SafetyLimits, journal: Journal
    ) -> None:
        self.track = Track()
        self.began_s: float | None = None  # when the take-off ended; the flight's clock starts then
        self.at_rest_since_s: float | None = None  # None while it moves, or is about to
        self.reason: str | None = None  # why the flight ends
        self.landing: Landing | None = None
        self.has_met_range = False
        self._aircraft, self._video, self._limits, self._journal = aircraft, video, limits, journal
        self._lock = threading.RLock()  # a signal's handler may run while the main thread holds it
        self._legs: list[Leg] = []
        self._is_paused = self._must_stop = self._takes_step = False
        self._waiting_since_s = math.inf
        # It is no daemon, so Python does not exit before the landing.
        self._thread = threading.Thread(target=self._run, name="supervisor")

    def take_off(self) -> None:
        """Begin the flight, and return at once."""
        self._thread.start()

    def open_step(self) -> bool:
        """Agree to fly the next step, unless the drone moves, is paused or is landing."""
        with self._lock:
            if self.at_rest_since_s is None or self._is_paused or self.reason:
                return False
            self._takes_step = True
            return True

    def fly_step(self, setpoints: Sequence[Setpoint]) -> None:
        """Fly one step. It is dropped unless `open_step` agreed to it, with no hover since then."""
        with self._lock:
            self._waiting_since_s = time.monotonic()
            if not self._takes_step:
                self._journal.tell("That answer was not flown, since the drone was stopped.")
                return
            self._takes_step, self._legs = False, legs_of(setpoints, self._limits)
            if self._legs:
                self.at_rest_since_s = None

    def hover(self) -> None:
        """Stop the drone, drop any answer that is on its way, and wait for `resume`."""
        with self._lock:
            if not self._is_paused:
                self._journal.tell("Hovering. Press C to continue, or L to land.")
            self._is_paused, self._must_stop, self._takes_step, self._legs = True, True, False, []

    def resume(self) -> None:
        """Let the pilot go on after `hover`."""
        with self._lock:
            if self._is_paused:
                self._journal.tell("Continuing.")
                self._is_paused, self._waiting_since_s = False, time.monotonic()

    def land(self, reason: str) -> None:
        """End the flight for this reason, unless it has ended already. This returns at once."""
        with self._lock:
            self.reason = self.reason or reason

    def wait(self) -> None:
        """Return when the landing is over."""
        while self._thread.is_alive():
            self._thread.join(0.2)

    def _run(self) -> None:
        try:
            self._take_off()
            while True:
                self._poll()
                self._fly_what_is_waiting()
        except Fault as fault:
            self.land(str(fault))
        except BaseException as error:  # a mistake of ours must end in a landing too
            self.land(f"{type(error).__name__}: {error}")
        why = "" if self.reason == CLOSED else f": {self.reason}".removesuffix(".")
        self._journal.tell(f"The flight ends{why}.")
        try:
            self.landing = self._aircraft.land()
        except Exception as error:
            self.landing = Landing(False, f"Watch the drone! The landing failed: {error}")
        finally:
            self._aircraft.close()  # with no sign of life from us, the drone's own failsafe acts
        self._journal.tell(self.landing.text)

    def _take_off(self) -> None:
        self._poll()
        self._journal.tell("Taking off.")
        self._aircraft.take_off(self._poll)
        climb_m = self._limits.take_off_height_m - self._aircraft.telemetry().height_m
        with self._lock:
            if climb_m >= _LEAST_CLIMB_M and not self._is_paused:
                self._legs = [Move(0.0, -min(climb_m, self._limits.max_step_m))]
        self._fly_what_is_waiting()
        self.began_s = self._journal.zero_s = time.monotonic()

    def _fly_what_is_waiting(self) -> None:
        try:
            while leg := self._next_leg():
                self._poll_during_leg()
                self._aircraft.fly(self._limited(leg), self._poll_during_leg)
        except _HoverRequested:
            self._aircraft.stop(self._poll)
        self._aircraft.keep_alive()

    def _next_leg(self) -> Leg | None:
        with self._lock:
            self._must_stop = False  # a request to hover has emptied the list
            if self._legs:
                self._waiting_since_s = math.inf
                return self._legs.pop(0)
            if self.at_rest_since_s is None:
                self.at_rest_since_s = self._waiting_since_s = time.monotonic()
            return None

    def _limited(self, leg: Leg) -> Leg:
        """Apply the limits where the drone really is, after any turn."""
        if not isinstance(leg, Move):
            return leg
        limited = limit_move(leg, self._aircraft.telemetry(), self._limits)
        self.has_met_range |= limited.met_range
        if limited.met_range or limited.met_height:
            limit = "range" if limited.met_range else "height"
            self._journal.tell(f"The {limit} limit shortened this step.")
        return limited.move

    def _poll_during_leg(self) -> None:
        self._poll()
        if self._must_stop:
            raise _HoverRequested

    def _poll(self) -> None:
        """Sleep for a moment, and then raise `Fault` if the flight must end."""
        time.sleep(POLL_S)
        now_s, telemetry, limits = time.monotonic(), self._aircraft.telemetry(), self._limits
        self.track.add(telemetry.measured_s, telemetry.pose)
        reason = (
            self._aircraft.loss_of_control()
            or self.reason
            or reason_to_land(telemetry, self._video.age_s, limits)
        )
        if reason:
            raise Fault(reason)
        if not threading.main_thread().is_alive():
            raise Fault("the program has ended")
        if self.began_s is not None and now_s - self.began_s >= limits.max_flight_s:
            raise Fault(OUT_OF_TIME)
        if not self._is_paused and now_s - self._waiting_since_s > limits.max_answer_s:
            raise Fault(f"the pilot gave no answer for {limits.max_answer_s:g} s")
