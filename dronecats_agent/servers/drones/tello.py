"""The embedded world as a Tello, with the rules of Ryze's SDK 3.0 guide and the known traps."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.geometry import Vec3, scaled
from ...core.pictures import Image
from ...vehicles.names import STAND_IN_MARK
from ...vehicles.real.address import TELLO_STATE_PORT, TELLO_VIDEO_PORT
from ...world.physics.dynamics import Goal, in_world
from .airframe import Airframe
from .stand_in import HOST, Address, StandIn, nal_units

SILENCE_S = 15.0  # it lands after this long without a command
_TAKE_OFF_M, _VERTICAL_MPS, _TURN_DPS = 0.8, 0.7, 90.0
_START_DELAY_S = 0.3  # before a command begins to move it
_STATE_PERIOD_S = 0.1
_GREY_S = 1.0
_DATAGRAM_BYTES = 1460
_KEY_FRAME_UNIT = 5
_EMPTY_BATTERY_PERCENT = 10
_WAYS: dict[str, Vec3] = {  # forward, left and up, as `go` takes them
    "forward": (1, 0, 0),
    "back": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
_SETTINGS_WITHOUT_EFFECT = ("command", "keepalive", "setfps", "setbitrate", "setresolution")


@dataclass
class _Manoeuvre:
    """A command that is being flown. Its reply comes at its end."""

    name: str
    goal: Goal
    left_s: float
    sender: Address | None
    delay_s: float = _START_DELAY_S


class TelloStandIn(StandIn):
    """One command runs at a time, replies carry no id, and the state has no position."""

    def __init__(
        self, airframe: Airframe, port: int, loss: float, report: Callable[[str], None]
    ) -> None:
        """With port 0, no state or video is sent until the command `port` says where to."""
        super().__init__(airframe, port, loss, report)
        self.is_flying = False
        self._uses_free_ports = port == 0
        self._ports = None if self._uses_free_ports else (TELLO_STATE_PORT, TELLO_VIDEO_PORT)
        self._client_host: str | None = None  # known after `command`
        self._manoeuvre: _Manoeuvre | None = None
        self._sticks = (0, 0, 0, 0)
        self._speed_cmps = 50
        self._streams_since_s: float | None = None
        self._commanded_s = self._state_due_s = self._motor_time_s = 0.0

    @property
    def options(self) -> list[str]:
        """The options with which `fly` and `probe` reach this stand-in."""
        query = "?ports=free" if self._uses_free_ports else ""
        return ["--vehicle", f"tello://{HOST}:{self.port}{query}"]

    def receive(self, datagram: bytes, sender: Address) -> None:
        """Run a command. Everything before the first `command` is ignored."""
        text = datagram.decode(errors="replace").strip()
        if text == "command":
            self._client_host = sender[0]
        if self._client_host is None:
            return
        self._commanded_s = self.now_s
        reply = self._run(text, sender)
        if not text.startswith("rc "):
            self.report(text if reply in (None, "ok") else f"{text}: {reply}")
        if reply:
            self.send_reply(reply.encode(), sender)

    def step(self, dt_s: float) -> None:
        """Fly the running command or the sticks, and apply the failsafes."""
        if self.is_flying:
            self._motor_time_s += dt_s
            self._apply_failsafes()
        self._fly_for(dt_s)
        if self.now_s >= self._state_due_s and self._client_host and self._ports:
            self._state_due_s = self.now_s + _STATE_PERIOD_S
            self.send(self._state().encode(), (self._client_host, self._ports[0]))

    def picture(self) -> Image | None:
        """Return the camera's picture, which is grey at first."""
        if (since_s := self._streams_since_s) is None:
            return None
        bgr = self.airframe.picture()
        return np.full_like(bgr, 128) if self.now_s - since_s < _GREY_S else bgr

    def send_video(self, data: bytes, number: int, taken_s: float) -> None:
        """Send raw H.264. The first key frame is missing, as if the stream were joined half way."""
        if number == 0:
            kept = (unit for unit in nal_units(data) if unit[0] & 0x1F != _KEY_FRAME_UNIT)
            data = b"".join(b"\0\0\0\1" + unit for unit in kept)
        if self._client_host and self._ports:
            for at in range(0, len(data), _DATAGRAM_BYTES):
                self.send(data[at : at + _DATAGRAM_BYTES], (self._client_host, self._ports[1]))

    def _run(self, text: str, sender: Address) -> str | None:
        """Return the reply to a command, or None if it has none yet."""
        name, *words = text.split() or [""]
        if name.endswith("?"):
            return self._answer(name)
        numbers = [int(word) for word in words if re.fullmatch(r"-?[0-9]{1,6}", word)]
        match name, numbers if len(numbers) == len(words) else None:
            case _ if name in _SETTINGS_WITHOUT_EFFECT:
                pass
            case "streamon" | "streamoff", []:
                since_s = self._streams_since_s or self.now_s
                self._streams_since_s = since_s if name == "streamon" else None
            case "port", [state, video] if 1025 <= min(numbers) <= max(numbers) <= 65535:
                self._ports = (state, video)
            case "speed", [speed_cmps] if 10 <= speed_cmps <= 100:
                self._speed_cmps = speed_cmps
            case "rc", [right, forward, up, yaw]:
                if max(map(abs, numbers)) <= 100:
                    self._sticks = (right, forward, up, yaw)
                return None
            case "emergency", []:
                self.is_flying, self._manoeuvre = False, None
                return None
            case "stop", []:
                self._sticks = (0, 0, 0, 0)
                if self._manoeuvre and self._manoeuvre.name not in ("takeoff", "land"):
                    self._manoeuvre = None
                    return "forced stop"
            case _ if name in ("takeoff", "land", "go", "cw", "ccw", *_WAYS):
                return self._begin(name, numbers, sender) if len(numbers) == len(words) else "error"
            case _:
                return "error" if name in ("port", "speed") else f"unknown command: {name[:40]}"
        return "ok"

    def _begin(self, name: str, numbers: list[int], sender: Address) -> str | None:
        if self._manoeuvre:
            return "error Not joystick"
        if self.is_flying == (name == "takeoff"):
            return "error" if self.is_flying else "error Motor stop"
        match name, numbers:
            case "takeoff", []:
                if self.airframe.battery_percent <= _EMPTY_BATTERY_PERCENT:
                    return "error"
                self.is_flying, self._sticks = True, (0, 0, 0, 0)
                flight = self._straight((0, 0, 100 * _TAKE_OFF_M), 100 * _VERTICAL_MPS)
            case "land", []:
                flight = Goal((0.0, 0.0, _VERTICAL_MPS)), math.inf
            case "cw" | "ccw", [angle_deg] if 1 <= angle_deg <= 360:
                rate_dps = _TURN_DPS if name == "cw" else -_TURN_DPS
                flight = Goal(yaw_rate_dps=rate_dps), angle_deg / _TURN_DPS
            case "go", [x, y, z, speed] if (
                20 < max(map(abs, (x, y, z))) <= 500 and 10 <= speed <= 100
            ):
                flight = self._straight((x, y, z), speed)
            case _, [distance_cm] if name in _WAYS and 20 <= distance_cm <= 500:
                flight = self._straight(scaled(_WAYS[name], distance_cm), self._speed_cmps)
            case _:
                return "out of range"
        self._manoeuvre = _Manoeuvre(name, *flight, sender)
        return None

    def _straight(self, way_cm: Vec3, speed_cmps: float) -> tuple[Goal, float]:
        duration_s = math.hypot(*way_cm) / speed_cmps
        forward, left, up = scaled(way_cm, 0.01 / duration_s)
        return Goal(in_world((forward, -left, -up), self.airframe.body.yaw_deg)), duration_s

    def _apply_failsafes(self) -> None:
        is_silent = self.now_s - self._commanded_s > SILENCE_S
        is_empty = self.airframe.battery_percent <= _EMPTY_BATTERY_PERCENT
        if (is_silent or is_empty) and self._manoeuvre is None:
            self.report(
                "failsafe: landing, " + ("with no command" if is_silent else "battery empty")
            )
            self._manoeuvre = _Manoeuvre("land", Goal((0.0, 0.0, _VERTICAL_MPS)), math.inf, None)

    def _fly_for(self, dt_s: float) -> None:
        airframe, running = self.airframe, self._manoeuvre
        if running is None:
            # The sticks stay where they were put, so a client that dies leaves it flying.
            right, forward, up, yaw = self._sticks
            velocity_mps = in_world(scaled((forward, right, -up), 0.01), airframe.body.yaw_deg)
            airframe.step(Goal(velocity_mps, yaw) if self.is_flying else None, dt_s, at_once=True)
        elif running.delay_s > 0:
            running.delay_s -= dt_s
            airframe.step(Goal(), dt_s, at_once=True)
        else:
            airframe.step(running.goal, min(dt_s, running.left_s), at_once=True)
            running.left_s -= dt_s
            has_landed = running.name == "land" and airframe.is_on_ground
            if has_landed:
                self.is_flying = False
                self.report("on the ground")
            if has_landed or running.left_s <= 0:
                self._manoeuvre = None
                if running.sender:
                    self.send_reply(b"ok", running.sender)

    def _answer(self, question: str) -> str:
        answers = {
            "battery?": int(self.airframe.battery_percent),
            "speed?": float(self._speed_cmps),
            "time?": f"{int(self._motor_time_s)}s",
            "wifi?": 90,
            "sdk?": 30,
            "sn?": STAND_IN_MARK,
        }
        return str(answers.get(question, f"unknown command: {question[:40]}"))

    def _state(self) -> str:
        airframe, pose = self.airframe, self.airframe.body.pose
        vgx, vgy, vgz = (round(-10 * each) for each in airframe.body.velocity_mps)
        height_cm = round(100 * airframe.height_m)
        tof_cm = 10 if airframe.is_on_ground else height_cm + 10
        return (
            f"pitch:{round(pose.pitch_deg)};roll:{round(pose.roll_deg)};yaw:{round(pose.yaw_deg)};"
            f"vgx:{vgx};vgy:{vgy};vgz:{vgz};templ:60;temph:62;tof:{tof_cm};"
            f"h:{round(height_cm, -1)};bat:{int(airframe.battery_percent)};"
            f"baro:{100 + airframe.height_m:.2f};time:{int(self._motor_time_s)};"
            "agx:0.00;agy:0.00;agz:-1000.00;\r\n"
        )
