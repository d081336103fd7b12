"""The embedded world as a multicopter: MAVLink 2 on a UDP port, and its video over RTSP."""

import math
import struct
import threading
from collections.abc import Callable
from typing import Any, Self

from pymavlink.dialects.v20 import common as mavlink

from ...core.pictures import Image
from ...vehicles.names import STAND_IN_MARK
from ...world.physics.dynamics import Goal, in_world
from .airframe import Airframe
from .firmware import Firmware, Px4
from .rtsp import RtspServer
from .stand_in import HOST, Address, StandIn

_SYSTEM_ID, _GROUND_STATION_ID = 1, 255
_CLIENT_TIMEOUT_S = 10.0
_VELOCITY_ONLY, _VELOCITY_BITS = 0b111_000_111, 0b111_111_111  # of a setpoint's type mask
_IGNORES_YAW_RATE = 1 << 11


class MavlinkStandIn(StandIn):
    """It sends to whoever has sent to it. As ArduPilot it reports only what it is asked for."""

    def __init__(
        self,
        airframe: Airframe,
        port: int,
        loss: float,
        report: Callable[[str], None],
        firmware: type[Firmware] = Px4,
    ) -> None:
        super().__init__(airframe, port, loss, report)
        self.firmware, self._is_px4 = firmware(airframe, report), issubclass(firmware, Px4)
        self._codec = mavlink.MAVLink(None, _SYSTEM_ID, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self._codec.robust_parsing = True
        self._clients: dict[Address, float] = {}  # and when each was last heard
        self._reports: dict[int, Callable[[], Any]] = {
            mavlink.MAVLINK_MSG_ID_NAMED_VALUE_INT: self._mark,
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._heartbeat,
            mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: self._position,
            mavlink.MAVLINK_MSG_ID_ATTITUDE: self._attitude,
            mavlink.MAVLINK_MSG_ID_BATTERY_STATUS: self._battery,
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._landed_state,
        }
        self._periods_s = dict.fromkeys(self._reports, 1.0 if self._is_px4 else math.inf)
        self._periods_s[mavlink.MAVLINK_MSG_ID_HEARTBEAT] = 1.0
        self._periods_s[mavlink.MAVLINK_MSG_ID_NAMED_VALUE_INT] = 0.1
        self._sent_s = dict.fromkeys(self._reports, 0.0)
        self._video = RtspServer()

    def __enter__(self) -> Self:
        threading.Thread(target=self._video.serve_forever, args=(0.05,), daemon=True).start()
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._video.shutdown()
        self._video.server_close()

    @property
    def options(self) -> list[str]:
        """The options with which `fly` and `probe` reach this stand-in."""
        vehicle = ["--vehicle", f"mavlink://{HOST}:{self.port}"]
        return [*vehicle, "--video", self._video.url, "--camera", self.airframe.camera.name]

    def receive(self, datagram: bytes, sender: Address) -> None:
        """Act on each message that is meant for this system."""
        for message in self._codec.parse_buffer(datagram) or ():
            kind = message.get_type()
            if kind == "BAD_DATA" or getattr(message, "target_system", 0) not in (0, _SYSTEM_ID):
                continue
            self._clients[sender] = self.now_s
            if kind == "HEARTBEAT" and message.get_srcSystem() == _GROUND_STATION_ID:
                self.firmware.ground_station_heard_s = self.firmware.now_s
            elif kind == "COMMAND_LONG":
                self._acknowledge(message, self._run(message), sender)
            elif kind == "SET_POSITION_TARGET_LOCAL_NED":
                self._follow(message)
            elif kind in ("PARAM_REQUEST_READ", "PARAM_SET"):
                self._answer_parameter(message, sender)

    def step(self, dt_s: float) -> None:
        """Fly, and send the reports that are due."""
        self.firmware.step(dt_s)
        clients = [
            to for to, at_s in self._clients.items() if self.now_s - at_s < _CLIENT_TIMEOUT_S
        ]
        for message_id, make in self._reports.items():
            if self.now_s - self._sent_s[message_id] >= self._periods_s[message_id]:
                self._sent_s[message_id], datagram = self.now_s, self._packed(make())
                for client in clients:
                    self.send(datagram, client)

    def picture(self) -> Image | None:
        """Return the camera's picture, while somebody watches."""
        return self.airframe.picture() if self._video.viewers else None

    def send_video(self, data: bytes, number: int, taken_s: float) -> None:
        """Hand a frame to the RTSP server."""
        self._video.send_frame(data, taken_s)

    def _run(self, command: Any) -> bool | None:
        """Return whether a command is accepted, or None if it is not known."""
        firmware = self.firmware
        match command.command:
            case mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
                return firmware.arm(command.param1 == 1)
            case mavlink.MAV_CMD_NAV_TAKEOFF:
                return firmware.take_off(command.param7)
            case mavlink.MAV_CMD_NAV_LAND:
                return firmware.select_mode("Land")
            case mavlink.MAV_CMD_DO_SET_MODE:
                autopilot = firmware.autopilot
                wanted = (command.param2, command.param3 if self._is_px4 else 0)
                modes = (
                    name for name in autopilot.modes if autopilot.mode_parameters(name) == wanted
                )
                return firmware.select_mode(next(modes, ""))
            case mavlink.MAV_CMD_SET_MESSAGE_INTERVAL if command.param1 in self._reports:
                if command.param2 > 0:
                    self._periods_s[command.param1] = command.param2 / 1e6
                return True
        return None

    def _acknowledge(self, command: Any, is_accepted: bool | None, sender: Address) -> None:
        results = {
            True: mavlink.MAV_RESULT_ACCEPTED,
            False: mavlink.MAV_RESULT_DENIED,
            None: mavlink.MAV_RESULT_UNSUPPORTED,
        }
        if is_accepted is False:
            self.report(f"refused: {mavlink.enums['MAV_CMD'][command.command].name}")
        source = (command.get_srcSystem(), command.get_srcComponent())
        reply = self._codec.command_ack_encode(command.command, results[is_accepted], 0, 0, *source)
        self.send_reply(self._packed(reply), sender)

    def _follow(self, target: Any) -> None:
        """Follow a velocity. A position is not modelled, and a yaw rate alone is not supported."""
        frames = {mavlink.MAV_FRAME_LOCAL_NED, mavlink.MAV_FRAME_BODY_NED}
        if not self._is_px4:
            frames.add(mavlink.MAV_FRAME_BODY_OFFSET_NED)
        velocity_mps = (target.vx, target.vy, target.vz)
        rate_dps = 0.0 if target.type_mask & _IGNORES_YAW_RATE else math.degrees(target.yaw_rate)
        is_velocity = target.type_mask & _VELOCITY_BITS == _VELOCITY_ONLY
        is_finite = math.isfinite(sum(velocity_mps) + rate_dps)
        if is_velocity and is_finite and target.coordinate_frame in frames:
            if target.coordinate_frame != mavlink.MAV_FRAME_LOCAL_NED:
                velocity_mps = in_world(velocity_mps, self.airframe.body.yaw_deg)
            self.firmware.follow(Goal(velocity_mps, rate_dps))

    def _answer_parameter(self, request: Any, sender: Address) -> None:
        """PX4 puts an integer's bytes into the float field. ArduPilot converts its value."""
        parameters, name = self.firmware.parameters, request.param_id
        if name not in parameters:
            return
        is_integer = isinstance(parameters[name], int)
        if request.get_type() == "PARAM_SET" and math.isfinite(given := request.param_value):
            if is_integer and self._is_px4:
                (given,) = struct.unpack("<i", struct.pack("<f", given))
            parameters[name] = int(given) if is_integer else given
            self.report(f"{name} is set to {parameters[name]}")
        value = parameters[name]
        if is_integer and self._is_px4:
            (value,) = struct.unpack("<f", struct.pack("<i", value))
        kind = mavlink.MAV_PARAM_TYPE_INT32 if is_integer else mavlink.MAV_PARAM_TYPE_REAL32
        index = list(parameters).index(name)
        reply = self._codec.param_value_encode(name.encode(), value, kind, len(parameters), index)
        self.send_reply(self._packed(reply), sender)

    def _packed(self, message: Any) -> bytes:
        datagram: bytes = message.pack(self._codec)
        self._codec.seq = (self._codec.seq + 1) % 256
        return datagram

    @property
    def _time_ms(self) -> int:
        return int(self.now_s * 1000) % 2**32

    def _mark(self) -> Any:
        return self._codec.named_value_int_encode(self._time_ms, STAND_IN_MARK.encode(), 1)

    def _heartbeat(self) -> Any:
        firmware = self.firmware
        armed_flag = mavlink.MAV_MODE_FLAG_SAFETY_ARMED if firmware.is_armed else 0
        return self._codec.heartbeat_encode(
            mavlink.MAV_TYPE_QUADROTOR,
            mavlink.MAV_AUTOPILOT_PX4 if self._is_px4 else mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA,
            mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | armed_flag,
            firmware.autopilot.modes[firmware.mode],
            mavlink.MAV_STATE_ACTIVE if firmware.is_armed else mavlink.MAV_STATE_STANDBY,
        )

    def _position(self) -> Any:
        # The map's own frame, since an autopilot's origin is seldom where it takes off.
        body = self.airframe.body
        return self._codec.local_position_ned_encode(
            self._time_ms, *body.position, *body.velocity_mps
        )

    def _attitude(self) -> Any:
        body = self.airframe.body
        yaw, pitch, roll = map(math.radians, body.pose[1:])
        yaw_rate = math.radians(body.yaw_rate_dps)
        return self._codec.attitude_encode(self._time_ms, roll, pitch, yaw, 0, 0, yaw_rate)

    def _battery(self) -> Any:
        cells_mv, percent = [3900] * 4 + [65535] * 6, int(self.airframe.battery_percent)
        return self._codec.battery_status_encode(0, 0, 0, 32767, cells_mv, -1, -1, -1, percent)

    def _landed_state(self) -> Any:
        state = mavlink.MAV_LANDED_STATE_IN_AIR
        if self.airframe.is_on_ground:
            state = mavlink.MAV_LANDED_STATE_ON_GROUND
        return self._codec.extended_sys_state_encode(0, state)
