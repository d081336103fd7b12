"""The connection to one autopilot through MAVSDK, and the last that it has reported."""

import contextlib
import json
import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import mavsdk
from mavsdk.plugins.action import Action
from mavsdk.plugins.mavlink_direct import MavlinkDirect, MavlinkMessage
from mavsdk.plugins.param import Param
from mavsdk.plugins.telemetry import LandedState, Telemetry

from ...core.errors import Fault
from ...core.geometry import Vec3
from ..names import STAND_IN_MARK
from .address import MavlinkAddress
from .aircraft import Note, require, sleep_one_poll, wait_for
from .autopilots import ARDUPILOT, PX4

_GROUND_STATION = (255, 191)  # ArduPilot's failsafe watches system 255; 191 is a companion computer
_AUTOPILOT_COMPONENT = 1
_AUTOPILOTS = {mavsdk.Autopilot.PX4: PX4, mavsdk.Autopilot.ARDUPILOT: ARDUPILOT}
_DISCOVERY_S = 6.0
_HEARTBEAT_S = 1.2  # every system sends one within this time
_SLOW_REPORT_S = 5.0  # the battery is reported seldom, so it may be this much older than the rest
_ARMED_FLAG, _CUSTOM_MODE_FLAG, _DO_SET_MODE = 128, 1, 176
_BODY_NED, _VELOCITY_AND_YAW_RATE = 8, 1479  # the frame and the type mask of a setpoint

logger = logging.getLogger(__name__)


class Velocity(NamedTuple):
    """A setpoint along the heading."""

    forward_mps: float = 0.0
    down_mps: float = 0.0
    yaw_rate_dps: float = 0.0


def _log(level: Any, message: str, file: str | None, line: int) -> bool:
    logger.debug("MAVSDK: %s", message)
    return True  # or else MAVSDK prints it


mavsdk.log_subscribe(_log)


def _is_supported(system: Any) -> bool:
    is_multicopter = system.vehicle_type() == mavsdk.Vehicle.MULTICOPTER
    return is_multicopter and system.autopilot_type() in _AUTOPILOTS


class MavlinkLink:
    """Holds MAVSDK's plugins for one autopilot. MAVSDK's own thread fills in the reports."""

    def __init__(self, address: MavlinkAddress, note: Note) -> None:
        self.mode, self.is_armed, self.is_on_ground = "", False, False
        self.position: Vec3 = (0.0, 0.0, 0.0)  # in the autopilot's local frame
        self.attitude_deg: Vec3 = (0.0, 0.0, 0.0)  # yaw, pitch and roll
        self.speed_mps = self.yaw_rate_dps = 0.0
        self.is_stand_in, self.last_warning = False, ""
        self.heard_s = dict.fromkeys(
            ("heartbeat", "position", "attitude", "battery", "landed state"), -math.inf
        )
        self._batteries_percent: dict[int, float] = {}
        self._address, self._note = address, note
        self._sdk: Any = None
        self._closing = threading.Lock()

    def open(self, on_mode: Callable[[str], None]) -> None:
        """Find the autopilot, and wait until it has reported all that we need."""
        self._on_mode = on_mode
        self._sdk = mavsdk.Mavsdk(mavsdk.Configuration.create_manual(*_GROUND_STATION, True))
        result = self._sdk.add_any_connection(self._address.connection)
        if result != mavsdk.ConnectionResult.SUCCESS:
            raise Fault(f"{self._address.connection} cannot be opened: {result.name.lower()}")
        system = self._system = self._named_system()
        # MAVSDK lists a system after any message from it, but only a heartbeat says what it is.
        if not wait_for(lambda: _is_supported(system), _DISCOVERY_S):
            raise Fault("this is not a multicopter with PX4 or ArduPilot")
        self.autopilot = _AUTOPILOTS[system.autopilot_type()]
        self.system_id = system.get_system_id()
        self.action, self.parameters = Action(system), Param(system)
        self._direct, self._telemetry = MavlinkDirect(system), Telemetry(system)
        self._subscribe()
        if not wait_for(lambda: not self._unheard(), _DISCOVERY_S):
            raise Fault(
                f"the autopilot reports no {' and no '.join(self._unheard())}; "
                "a position needs GPS, optical flow or motion capture"
            )

    def close(self) -> None:
        """Close the connection, which also ends our heartbeats."""
        with self._closing:
            if self._sdk:
                self._sdk.destroy()

    @property
    def battery_percent(self) -> float:
        """The charge of the emptiest battery that knows its charge, or else NaN."""
        known = [each for each in self._batteries_percent.copy().values() if each >= 0]
        return min(known, default=math.nan)

    @property
    def silence_s(self) -> float:
        """The age of the oldest report that a flight relies on."""
        heard_s = self.heard_s
        oldest_s = min(heard_s["heartbeat"], heard_s["position"], heard_s["attitude"])
        return time.monotonic() - min(oldest_s, heard_s["battery"] + _SLOW_REPORT_S)

    def select_mode(self, name: str) -> None:
        """Ask for a flight mode. Raise `Fault` if it is refused. Only a heartbeat confirms it."""
        main, sub = self.autopilot.mode_parameters(name)
        fields = {f"param{number}": 0 for number in range(1, 8)}
        fields |= {"param1": _CUSTOM_MODE_FLAG, "param2": main, "param3": sub}
        self._note(f"sent: mode {name}")
        with contextlib.suppress(mavsdk.MavsdkError):  # the reply alone may have been lost
            command = self._message("COMMAND_LONG", fields | {"command": _DO_SET_MODE})
            if json.loads(self._direct.send_command(command).fields_json)["result"] != 0:
                raise Fault(f"the autopilot refused the {name} mode. {self.last_warning}".strip())

    def send_velocity(self, velocity: Velocity) -> None:
        """Send one setpoint, once.

        MAVSDK's `Offboard` plugin would repeat it from a thread of its own. That thread would keep
        the drone flying while Python hangs, and would keep the autopilot's failsafe from acting.
        """
        fields: dict[str, float] = {
            "coordinate_frame": _BODY_NED,
            "type_mask": _VELOCITY_AND_YAW_RATE,
            "vx": velocity.forward_mps,
            "vz": velocity.down_mps,
            "yaw_rate": math.radians(velocity.yaw_rate_dps),
        }
        fields |= dict.fromkeys(
            ("time_boot_ms", "x", "y", "z", "vy", "afx", "afy", "afz", "yaw"), 0
        )
        with contextlib.suppress(mavsdk.MavsdkError):  # the next one follows in a moment
            self._direct.send_message(self._message("SET_POSITION_TARGET_LOCAL_NED", fields))

    def _message(self, name: str, fields: dict[str, Any]) -> Any:
        target = {"target_system": self.system_id, "target_component": _AUTOPILOT_COMPONENT}
        return MavlinkMessage(name, 0, 0, *target.values(), json.dumps(fields | target))

    def _named_system(self) -> Any:
        connection, wanted = self._address

        def found() -> list[Any]:
            systems = [each for each in self._sdk.get_systems() if each.has_autopilot()]
            return [each for each in systems if wanted in (None, each.get_system_id())]

        which = f"autopilot with the system id {wanted}" if wanted else "autopilot"
        require(found, _DISCOVERY_S, sleep_one_poll, f"no {which} answers on {connection}")
        if wanted is None and wait_for(lambda: len(found()) > 1, _HEARTBEAT_S):
            ids = " and ".join(str(each.get_system_id()) for each in found())
            raise Fault(f"the autopilots {ids} share this link; name one with ?system=ID")
        return found()[0]

    def _unheard(self) -> list[str]:
        return [name for name, heard_s in self.heard_s.items() if heard_s == -math.inf]

    def _subscribe(self) -> None:
        telemetry, direct = self._telemetry, self._direct
        direct.subscribe_message("HEARTBEAT", self._take_heartbeat)
        direct.subscribe_message("NAMED_VALUE_INT", self._take_named_value)
        telemetry.subscribe_position_velocity_ned(self._take_position)
        telemetry.subscribe_attitude_euler(self._take_attitude)
        telemetry.subscribe_attitude_angular_velocity_body(self._take_rates)
        telemetry.subscribe_battery(self._take_battery)
        telemetry.subscribe_landed_state(self._take_landed_state)
        telemetry.subscribe_status_text(self._take_text)
        # ArduPilot sends nothing until it is asked. A refusal shows as a report that is missing.
        for set_rate, rate_hz in (
            (telemetry.set_rate_position_velocity_ned, 10),
            (telemetry.set_rate_attitude_euler, 10),
            (telemetry.set_rate_battery, 2),
            (telemetry.set_rate_landed_state, 2),
        ):
            with contextlib.suppress(mavsdk.MavsdkError):
                set_rate(rate_hz)

    def _take_heartbeat(self, message: Any, _: None) -> None:
        if (message.system_id, message.component_id) != (self.system_id, _AUTOPILOT_COMPONENT):
            return
        fields = json.loads(message.fields_json)
        mode = self.autopilot.mode_name(fields["custom_mode"])
        if mode != self.mode:
            self._note(f"mode: {mode}")
        self._on_mode(mode)
        self.mode, self.is_armed = mode, bool(fields["base_mode"] & _ARMED_FLAG)
        self.heard_s["heartbeat"] = time.monotonic()

    def _take_named_value(self, message: Any, _: None) -> None:
        self.is_stand_in |= json.loads(message.fields_json)["name"] == STAND_IN_MARK

    def _take_position(self, report: Any, _: None) -> None:
        place, velocity = report.position, report.velocity
        position = (place.north_m, place.east_m, place.down_m)
        if math.isfinite(sum(position)):
            self.speed_mps = math.hypot(velocity.north_m_s, velocity.east_m_s, velocity.down_m_s)
            self.position, self.heard_s["position"] = position, time.monotonic()

    def _take_attitude(self, report: Any, _: None) -> None:
        attitude_deg = (report.yaw_deg, report.pitch_deg, report.roll_deg)
        if math.isfinite(sum(attitude_deg)):
            self.attitude_deg, self.heard_s["attitude"] = attitude_deg, time.monotonic()

    def _take_rates(self, report: Any, _: None) -> None:
        self.yaw_rate_dps = math.degrees(report.yaw_rad_s)

    def _take_battery(self, report: Any, _: None) -> None:
        self._batteries_percent[report.id] = report.remaining_percent
        self.heard_s["battery"] = time.monotonic()

    def _take_landed_state(self, state: Any, _: None) -> None:
        self.is_on_ground = state == LandedState.ON_GROUND
        self.heard_s["landed state"] = time.monotonic()

    def _take_text(self, report: Any, _: None) -> None:
        self.last_warning = f"It last said: {report.text}"
        self._note(f"autopilot: {report.text!r}")
