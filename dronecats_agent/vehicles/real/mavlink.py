"""Flying a multicopter with PX4 or ArduPilot.

The drone is ours only while its heartbeat shows a mode that we asked for. Any other mode means that
the pilot or a failsafe has taken over, and from then on no command is sent.
"""

import contextlib
import math
import time
from collections.abc import Callable

from mavsdk import MavsdkError

from ...core.errors import Fault, Finding
from ...core.geometry import Pose, Vec3, subtract
from ..names import SERVED_PREFIX
from .address import MavlinkAddress
from .aircraft import (
    LANDED,
    Landing,
    Leg,
    Note,
    Poll,
    Telemetry,
    Turn,
    require,
    sleep_one_poll,
    wait_for,
)
from .autopilots import PX4, NeededParameter
from .limits import SafetyLimits
from .mavlink_link import MavlinkLink, Velocity
from .velocity_stream import VelocityStream

_YAW_RATE_DPS = 45.0
_MAX_VERTICAL_MPS = 0.7
_AT_REST_MPS, _AT_REST_DPS = 0.15, 5.0
_REPORT_DELAY_S = 0.3  # a report that is younger than this may not show our last setpoint yet
_STREAM_FIRST_S = 1.2  # PX4 enters Offboard only after a second of setpoints
_HEARTBEAT_WAIT_S = 3.0
_SETTLING_S, _TAKE_OFF_S = 6.0, 30.0
_CLIMBED_SHARE = 0.5  # a take-off may end well under the height that was asked for
_SLOWEST_LANDING_MPS, _LANDING_SPARE_S, _LANDING_TRIES = 0.3, 20.0, 3


class Multicopter:
    """A PX4 or ArduPilot multicopter as an `Aircraft`."""

    def __init__(self, address: MavlinkAddress, limits: SafetyLimits, note: Note) -> None:
        self.name = "mavlink"
        self._limits, self._note = limits, note
        self._link = MavlinkLink(address, note)
        self._stream = VelocityStream(self._link.send_velocity)
        self._origin: Vec3 = (0.0, 0.0, 0.0)
        self._take_off_height_m = limits.take_off_height_m
        self._our_modes: set[str] | None = None  # None until we have asked for one
        self._taken_over_in: str | None = None
        self._is_flying = False

    def connect(self) -> None:
        """Find the autopilot, and ask it for its reports."""
        link = self._link
        link.open(self._watch_mode)
        self._origin = link.position
        self.name = (SERVED_PREFIX if link.is_stand_in else "") + link.autopilot.name

    def checks(self) -> list[Finding]:
        """Check that it is disarmed, that its failsafe lands it, and how high it will take off."""
        link = self._link
        is_idle = link.is_on_ground and not link.is_armed
        state = "on the ground and disarmed" if is_idle else "armed or flying; land and disarm it"
        findings = [Finding("state", is_idle, f"system {link.system_id} is {state}")]
        findings += map(self._check_parameter, link.autopilot.needed_parameters)
        if link.autopilot is PX4:
            findings.append(self._check_take_off_height())
        return findings

    def telemetry(self) -> Telemetry:
        """Return the autopilot's own estimate, from the place of take-off."""
        link = self._link
        pose = Pose(subtract(link.position, self._origin), *link.attitude_deg)
        return Telemetry(pose, link.heard_s["position"], link.battery_percent, link.silence_s)

    def loss_of_control(self) -> str | None:
        """Say so if it is in a mode that we did not ask for, or has disarmed."""
        if self._taken_over_in:
            return f"the pilot or a failsafe took over, in {self._taken_over_in}"
        return "the drone has disarmed" if self._is_flying and not self._link.is_armed else None

    def take_off(self, poll: Poll) -> None:
        """Arm, climb by the autopilot's own take-off, and only then begin to send velocities."""
        link, autopilot = self._link, self._link.autopilot
        self._origin = link.position
        self._enter(autopilot.arming_mode, poll)
        if autopilot is not PX4:  # on PX4 this would change a stored parameter
            link.action.set_takeoff_altitude(self._take_off_height_m)
        self._act("arm", link.action.arm, lambda: link.is_armed, poll)
        self._our_modes = {autopilot.take_off_mode, autopilot.hovering_mode}
        self._act("take off", link.action.takeoff, lambda: not link.is_on_ground, poll)
        self._wait_for_the_climb(poll)
        self._is_flying, self._our_modes = True, {autopilot.hovering_mode}
        self._stream.start()
        if autopilot.velocity_mode != autopilot.hovering_mode:
            wait_for(lambda: False, _STREAM_FIRST_S, poll)
            self._hear_heartbeat(poll)
            self._enter(autopilot.velocity_mode, poll)

    def fly(self, leg: Leg, poll: Poll) -> None:
        """Hold one velocity for as long as the leg takes, and wait until the drone is at rest."""
        if isinstance(leg, Turn):
            duration_s = abs(leg.angle_deg) / _YAW_RATE_DPS
            velocity = Velocity(yaw_rate_dps=math.copysign(_YAW_RATE_DPS, leg.angle_deg))
        elif leg.length_m > 0.01:
            speed_mps = self._limits.max_speed_mps
            duration_s = max(leg.length_m / speed_mps, abs(leg.down_m) / _MAX_VERTICAL_MPS)
            velocity = Velocity(leg.forward_m / duration_s, leg.down_m / duration_s)
        else:
            return
        self._note(
            "sent: {:.2f} m/s forward, {:.2f} m/s down, {:.0f}°/s".format(*velocity)
            + f" for {duration_s:.2f} s"
        )
        self._stream.hold(velocity, duration_s)
        wait_for(lambda: False, duration_s, poll)
        self._wait_for_rest(poll)

    def stop(self, poll: Poll) -> None:
        """Send zero from now on."""
        self._stream.hold(Velocity(), 0.0)
        self._note("sent: zero velocity")
        self._wait_for_rest(poll)

    def keep_alive(self) -> None:
        """Do nothing, since the stream sends zero by itself."""

    def land(self) -> Landing:
        """Stop at once, and land if a new heartbeat shows that the drone is still ours.

        With no heartbeat we cannot know whether the pilot has taken over. We then fall silent, and
        the autopilot's failsafe lands the drone unless the pilot flies it.
        """
        link = self._link
        self._stream.hold(Velocity(), 0.0)
        if self._our_modes is None:
            return LANDED
        self._our_modes = self._our_modes | {"Land"}
        for _ in range(_LANDING_TRIES):
            is_heard = self._hear_heartbeat()
            if not is_heard or self._taken_over_in or not link.is_armed or link.mode == "Land":
                break
            self._note("sent: land")
            with contextlib.suppress(MavsdkError):  # the next heartbeat shows whether it worked
                link.action.land()
        self._stream.end()
        return self._watch_landing()

    def close(self) -> None:
        """End the setpoints and the heartbeats."""
        self._stream.end()
        self._link.close()

    def _watch_mode(self, mode: str) -> None:
        """Let go for good at the first heartbeat with a mode that is not ours."""
        if self._our_modes is not None and mode not in self._our_modes:
            self._taken_over_in = self._taken_over_in or mode
            self._stream.end()

    def _enter(self, mode: str, poll: Poll) -> None:
        link, before = self._link, self._our_modes
        poll()
        if before is not None:
            self._our_modes = before | {mode}
        link.select_mode(mode)
        if not wait_for(lambda: link.mode == mode, _HEARTBEAT_WAIT_S, poll):
            raise Fault(f"the drone did not enter the {mode} mode")
        self._our_modes = {mode}

    def _act(
        self, what: str, send: Callable[[], object], has_worked: Callable[[], bool], poll: Poll
    ) -> None:
        """Send a command. MAVSDK repeats it if the reply is lost, so only the reports can tell."""
        poll()
        self._note(f"sent: {what}")
        result, most_s = "", _SETTLING_S + _HEARTBEAT_WAIT_S
        try:
            send()
        except MavsdkError as error:
            result, most_s = f" ({error.result.name.lower()})", _HEARTBEAT_WAIT_S
        if not wait_for(has_worked, most_s, poll):
            raise Fault(f"the drone did not {what}{result}. {self._link.last_warning}".strip())

    def _wait_for_the_climb(self, poll: Poll) -> None:
        """Wait for a hover, since a velocity that came sooner would break off the climb."""
        link, least_m = self._link, _CLIMBED_SHARE * self._take_off_height_m
        heard_since_s = time.monotonic()

        def hovers() -> bool:
            is_high = self.telemetry().height_m >= least_m
            has_ended = link.mode == link.autopilot.hovering_mode
            is_news = link.heard_s["heartbeat"] > heard_since_s
            return is_high and has_ended and is_news and link.speed_mps < _AT_REST_MPS

        if not wait_for(hovers, _TAKE_OFF_S + self._take_off_height_m, poll):
            raise Fault("the take-off did not end in a hover")

    def _wait_for_rest(self, poll: Poll) -> None:
        link, since_s = self._link, time.monotonic() + _REPORT_DELAY_S

        def is_at_rest() -> bool:
            is_news = min(link.heard_s["position"], link.heard_s["attitude"]) > since_s
            return (
                is_news and link.speed_mps < _AT_REST_MPS and abs(link.yaw_rate_dps) < _AT_REST_DPS
            )

        require(is_at_rest, _SETTLING_S, poll, "the drone does not hold its position")

    def _hear_heartbeat(self, poll: Poll = sleep_one_poll) -> bool:
        """Wait for the next heartbeat. The last one may be a second old, and so may its mode."""
        heard_s, now_s = self._link.heard_s, time.monotonic()
        return wait_for(lambda: heard_s["heartbeat"] > now_s, _HEARTBEAT_WAIT_S, poll)

    def _watch_landing(self) -> Landing:
        link = self._link

        def is_silent() -> bool:
            return time.monotonic() - link.heard_s["heartbeat"] > _HEARTBEAT_WAIT_S

        def is_over() -> bool:
            return not link.is_armed or link.mode != "Land" or is_silent()

        height_m = max(self.telemetry().height_m, 0.0)
        wait_for(is_over, _LANDING_SPARE_S + height_m / _SLOWEST_LANDING_MPS)
        if link.is_on_ground and not link.is_armed and not is_silent():
            return LANDED
        if self._taken_over_in:
            return Landing(False, f"The drone is in {link.mode}. Nothing more is sent to it.")
        return Landing(
            False, "Watch the drone! Its own failsafe should land it. If not, take over."
        )

    def _check_parameter(self, needed: NeededParameter) -> Finding:
        try:
            found = self._link.parameters.get_param_int(needed.name)
        except MavsdkError:
            return Finding("failsafe", False, f"{needed.name} cannot be read")
        if needed.is_met_by(found):
            return Finding("failsafe", True, f"{needed.name} is {found}, so {needed.purpose}")
        wanted = found | needed.value if needed.is_bit else needed.value
        advice = f"set it to {wanted}, so that {needed.purpose}"
        return Finding("failsafe", False, f"{needed.name} is {found}; {advice}")

    def _check_take_off_height(self) -> Finding:
        try:
            height_m = self._take_off_height_m = self._link.action.get_takeoff_altitude()
        except MavsdkError:
            return Finding("take-off", False, "MIS_TAKEOFF_ALT cannot be read")
        ceiling_m, detail = self._limits.ceiling_m, f"MIS_TAKEOFF_ALT is {height_m:g} m"
        if height_m <= ceiling_m:
            return Finding("take-off", True, detail)
        return Finding("take-off", False, f"{detail}; the height limit needs {ceiling_m:g} or less")
