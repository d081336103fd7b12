"""Flying a Tello by its text commands.

It flies by `go`, `cw` and `ccw`, which end by themselves. A stick command (`rc`) would keep it
flying if this program died. A move is sent once, whatever happens to its reply.
"""

import math
import time

from ...core.errors import Fault, Finding
from ..names import SERVED_PREFIX, STAND_IN_MARK
from .address import TelloAddress
from .aircraft import (
    LANDED,
    Landing,
    Leg,
    Move,
    Note,
    Poll,
    Telemetry,
    Turn,
    require,
    sleep_one_poll,
    wait_for,
)
from .limits import MAX_SILENCE_S, SafetyLimits
from .tello_link import TelloLink, TelloState
from .tello_odometry import TelloOdometry

SHORTEST_MOVE_CM = 20  # a move is refused unless it is longer than this along some axis
_MAX_SPEED_CMPS = 100
_KEEP_ALIVE_S = 3.0  # it lands by itself after 15 s without a command
_SETUP_TRIES, _SETUP_REPLY_S = 5, 1.0
_FASTEST_TURN_DPS, _SLOWEST_TURN_DPS = 180.0, 30.0
_SPARE_S = 3.0  # for speeding up, slowing down, and the reply
_TAKE_OFF_S, _LANDING_S = 20.0, 15.0
_REST_S = 0.3  # it is at rest once it has not moved for this long
_ON_GROUND_M, _MOTORS_OFF_S = 0.3, 1.5
_UNANSWERED_IN_A_ROW = 3
_BUSY = "error not joystick"  # it was still busy with something else; this passes


class Tello:
    """A Tello, a Tello EDU or a RoboMaster TT, as an `Aircraft`."""

    def __init__(self, address: TelloAddress, limits: SafetyLimits, note: Note) -> None:
        self.name = "tello"
        self.link = TelloLink(address, note)
        self._address = address
        self._speed_cmps = min(int(limits.max_speed_mps * 100), _MAX_SPEED_CMPS)
        self._estimate: TelloOdometry | None = None
        self._unanswered = 0
        self._was_told_to_take_off = self._is_flying = False

    def connect(self) -> None:
        """Enter the SDK mode, and start the state and the video."""
        state_port, video_port = self.link.open(self._take_in)
        self._set_up("command")
        if self._address.uses_free_ports:
            self._set_up(f"port {state_port} {video_port}")
        self._set_up("streamon")
        no_state = f"the Tello answers, but sends no state; let UDP port {state_port} through"
        require(lambda: self._estimate, MAX_SILENCE_S, sleep_one_poll, no_state + " the firewall")
        if self._serial_number() == STAND_IN_MARK.lower():
            self.name = SERVED_PREFIX + "tello"

    def checks(self) -> list[Finding]:
        """Check that it stands on the ground."""
        to_ground_m = self._odometry.state.to_ground_m
        is_down = to_ground_m <= _ON_GROUND_M
        detail = "on the ground" if is_down else f"{to_ground_m:g} m above the ground; put it down"
        return [Finding("state", is_down, detail)]

    def telemetry(self) -> Telemetry:
        """Return the dead-reckoned pose and the battery."""
        return self._odometry.telemetry(time.monotonic())

    def loss_of_control(self) -> str | None:
        """Say so if it has landed by itself, or has fallen."""
        return "the Tello has come down by itself" if self._is_flying and self._is_down() else None

    def take_off(self, poll: Poll) -> None:
        """Take off. If the reply is lost, the state shows whether it did."""
        odometry, replies = self._odometry, set[str]()
        odometry.take_off_here()
        self._was_told_to_take_off = True
        self.link.send("takeoff")

        def hovers() -> bool:
            replies.add(self._next_reply("takeoff"))
            rest_s = _REST_S if "ok" in replies else _SPARE_S
            return odometry.state.to_ground_m > _ON_GROUND_M and self._has_rested(rest_s)

        require(hovers, _TAKE_OFF_S, poll, "the Tello did not take off")
        self._is_flying = True

    def fly(self, leg: Leg, poll: Poll) -> None:
        """Send one turn or move, and wait for its end. One that is too small is left out."""
        if isinstance(leg, Turn):
            self._turn(round(leg.angle_deg), poll)
        else:
            self._move(leg, poll)

    def stop(self, poll: Poll) -> None:
        """Ask it to hover. A Tello with SDK 1.3 does not know `stop`, and finishes its move."""
        self.link.send("stop")
        longest_move_s = 500 / self._speed_cmps
        require(lambda: self._has_rested(1.0), longest_move_s, poll, "the Tello does not stop")
        self._odometry.end_move(is_confirmed=False)

    def keep_alive(self) -> None:
        """Centre the sticks now and then. That has no reply, which could be taken for another's."""
        if time.monotonic() - self.link.sent_s > _KEEP_ALIVE_S:
            self.link.send("rc 0 0 0 0")

    def land(self) -> Landing:
        """Repeat `land` until the state shows it on the ground. A busy Tello ignores it."""
        if not self._was_told_to_take_off:
            return LANDED
        began_s = time.monotonic()
        self.link.send("stop")

        def has_landed() -> bool:
            # Just after `takeoff`, a drone that is on the ground may be about to rise.
            return self._is_down() and (self._is_flying or time.monotonic() - began_s > _SPARE_S)

        while time.monotonic() - began_s < _LANDING_S:
            self.link.send("land")
            if wait_for(has_landed, 1.0):
                return LANDED
        return Landing(False, "Watch the drone! A Tello lands by itself after 15 s of silence.")

    def close(self) -> None:
        """Close the sockets."""
        self.link.close()

    @property
    def _odometry(self) -> TelloOdometry:
        assert self._estimate is not None, "connect comes first"
        return self._estimate

    def _take_in(self, state: TelloState) -> None:
        if self._estimate:
            self._estimate.update(state, time.monotonic())
        else:
            self._estimate = TelloOdometry(state, time.monotonic())

    def _set_up(self, command: str) -> None:
        """Send a command that moves nothing, and so may be repeated."""
        for _ in range(_SETUP_TRIES):
            self.link.send(command)
            if wait_for(lambda: self.link.reply() == "ok", _SETUP_REPLY_S):
                return
        host, port, _ = self._address
        raise Fault(
            f"no Tello at {host}:{port} accepts `{command}`; is this computer on its Wi-Fi?"
        )

    def _serial_number(self) -> str | None:
        for _ in range(_SETUP_TRIES):
            self.link.send("sn?")
            while time.monotonic() - self.link.sent_s < _SETUP_REPLY_S:
                if (reply := self.link.reply()) not in (None, "ok"):
                    return reply
                sleep_one_poll()
        return None

    def _turn(self, angle_deg: int, poll: Poll) -> None:
        if size_deg := abs(angle_deg):
            command = f"{'cw' if angle_deg > 0 else 'ccw'} {size_deg}"
            self._run(command, size_deg / _FASTEST_TURN_DPS, size_deg / _SLOWEST_TURN_DPS, poll)

    def _move(self, move: Move, poll: Poll) -> None:
        forward_cm, up_cm = int(move.forward_m * 100), int(-move.down_m * 100)  # never longer
        if max(forward_cm, abs(up_cm)) > SHORTEST_MOVE_CM:
            usual_s = math.hypot(forward_cm, up_cm) / self._speed_cmps
            self._odometry.begin_move(forward_cm / 100)
            self._run(f"go {forward_cm} 0 {up_cm} {self._speed_cmps}", 0.7 * usual_s, usual_s, poll)

    def _run(self, command: str, least_s: float, most_s: float, poll: Poll) -> None:
        """Send a turn or a move once, and wait until it is confirmed and the drone is at rest."""
        self.link.send(command)
        is_confirmed = False

        def has_ended() -> bool:
            nonlocal is_confirmed
            # An `ok` that comes sooner than the move can end belongs to an earlier command.
            is_ok = self._next_reply(command) == "ok"
            is_confirmed |= is_ok and time.monotonic() - self.link.sent_s >= least_s
            return is_confirmed and self._has_rested(_REST_S)

        if wait_for(has_ended, most_s + _SPARE_S, poll):
            self._odometry.end_move(is_confirmed=True)
            self._unanswered = 0
            return
        self._unanswered += 1
        if self._unanswered == _UNANSWERED_IN_A_ROW:
            raise Fault(f"the link is lost: {self._unanswered} moves in a row were not confirmed")
        self.stop(poll)

    def _next_reply(self, command: str) -> str:
        """Return a waiting reply, or else nothing. Raise `Fault` if it is a refusal."""
        reply = self.link.reply() or ""
        if reply.startswith(("error", "out of range")) and reply != _BUSY:
            advice = "; it needs more light, and a floor with a pattern" if "imu" in reply else ""
            raise Fault(f"the Tello answered `{command}` with `{reply}`{advice}")
        return reply

    def _has_rested(self, duration_s: float) -> bool:
        """Whether the states since the last command show no motion for this long."""
        odometry = self._odometry
        return odometry.heard_s - max(odometry.moved_s, self.link.sent_s) >= duration_s

    def _is_down(self) -> bool:
        odometry = self._odometry
        is_low = odometry.state.to_ground_m <= _ON_GROUND_M
        is_fresh = time.monotonic() - odometry.heard_s < 1.0
        return is_fresh and is_low and odometry.heard_s - odometry.motors_ran_s > _MOTORS_OFF_S
