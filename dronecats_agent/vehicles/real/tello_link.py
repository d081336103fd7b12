"""The three UDP sockets of a Tello: commands with their replies, state, and video."""

import contextlib
import math
import queue
import selectors
import socket
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from ...core.errors import Fault
from .address import TELLO_STATE_PORT, TELLO_VIDEO_PORT, TelloAddress
from .aircraft import Note

_VIDEO_BUFFER_BYTES = 8 << 20  # the usual size cuts key frames
_COMMAND_GAP_S = 0.1  # a Tello drops a command that follows another at once
_MAX_DATAGRAM_BYTES = 65_536


class TelloState(NamedTuple):
    """What we use of one state message. It has no position."""

    yaw_deg: float
    level_mps: float  # the speed; the guide does not say along which axes its parts are
    vertical_mps: float  # without a sign
    height_m: float  # above the place of take-off
    to_ground_m: float  # by the sensor under the drone, which reads 0.1 on the ground
    battery_percent: float
    motor_time_s: float


def parse_state(datagram: bytes) -> TelloState | None:
    """Read `key:value;` pairs. Return None if any that we use is missing or is no number."""
    pairs = (pair.partition(":") for pair in datagram.decode(errors="replace").split(";"))
    texts = {key.strip(): text for key, _, text in pairs}
    try:
        keys = ("yaw", "vgx", "vgy", "vgz", "h", "tof", "bat", "time")
        yaw, vgx, vgy, vgz, h, tof, battery, motor_time = (float(int(texts[key])) for key in keys)
    except KeyError, ValueError, OverflowError:
        return None
    # Speeds are in decimetres a second, and heights in centimetres.
    level_mps = math.hypot(vgx, vgy) / 10
    return TelloState(yaw, level_mps, abs(vgz) / 10, h / 100, tof / 100, battery, motor_time)


class TelloLink:
    """Sends to one Tello, and reads on a thread what that Tello sends. It repeats nothing."""

    def __init__(self, address: TelloAddress, note: Note) -> None:
        self.video_chunks: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self.sent_s = 0.0  # when the last command went out
        self._address, self._note = address, note
        self._replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._sockets = contextlib.ExitStack()
        self._closed = threading.Event()

    def open(self, on_state: Callable[[TelloState], None]) -> tuple[int, int]:
        """Open the sockets without sending anything. Return our ports for state and video."""
        address = self._address
        self._commands, state, video = (
            self._sockets.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(3)
        )
        try:
            self._commands.connect((address.host, address.port))
        except OSError as error:
            raise Fault(f"{address.host} cannot be reached: {error.strerror}") from None
        for each, port in ((state, TELLO_STATE_PORT), (video, TELLO_VIDEO_PORT)):
            try:
                # Listen only on the network that the drone is on.
                each.bind((self._commands.getsockname()[0], 0 if address.uses_free_ports else port))
            except OSError as error:
                raise Fault(
                    f"port {port} cannot be opened ({error.strerror}); "
                    "another program may be flying a Tello"
                ) from None
        video.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _VIDEO_BUFFER_BYTES)

        def read_state(datagram: bytes) -> None:
            if parsed := parse_state(datagram):
                on_state(parsed)

        selector = self._sockets.enter_context(selectors.DefaultSelector())
        readers = {self._commands: self._read_reply, state: read_state, video: self._read_video}
        for each, read in readers.items():
            each.setblocking(False)
            selector.register(each, selectors.EVENT_READ, read)
        receiver = threading.Thread(target=self._receive, args=(selector,), daemon=True)
        receiver.start()
        self._sockets.callback(receiver.join)
        return state.getsockname()[1], video.getsockname()[1]

    def send(self, command: str) -> None:
        """Send a command once. Replies that came before it are dropped, since they carry no id."""
        time.sleep(max(self.sent_s + _COMMAND_GAP_S - time.monotonic(), 0.0))
        while self.reply() is not None:
            pass
        self.sent_s = time.monotonic()
        try:
            self._commands.send(command.encode())
        except OSError as error:  # this is the same as a datagram that is lost on its way
            self._note(f"not sent: {command} ({error.strerror})")
        else:
            self._note(f"sent: {command}")

    def reply(self) -> str | None:
        """Return the next reply, if one is waiting. It may be a late one to an earlier command."""
        try:
            return self._replies.get_nowait()
        except queue.Empty:
            return None

    def close(self) -> None:
        """Close the sockets."""
        self._closed.set()
        self._sockets.close()

    def _receive(self, selector: selectors.BaseSelector) -> None:
        while not self._closed.is_set():
            for key, _ in selector.select(0.05):
                assert isinstance(key.fileobj, socket.socket)
                with contextlib.suppress(OSError):  # such as a port that nobody listens on
                    datagram, (host, _) = key.fileobj.recvfrom(_MAX_DATAGRAM_BYTES)
                    if datagram and host == self._address.host:
                        key.data(datagram)

    def _read_reply(self, datagram: bytes) -> None:
        reply = datagram.decode(errors="replace").strip()[:80].lower()
        self._note(f"reply: {reply!r}")
        self._replies.put(reply)

    def _read_video(self, datagram: bytes) -> None:
        self.video_chunks.put((time.monotonic(), datagram))
