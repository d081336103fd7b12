"""A small RTSP server on loopback: one H.264 stream, as RTP inside the TCP connection."""

import contextlib
import socket
import socketserver
import struct
import threading
from collections.abc import Iterator
from http.client import HTTPException, parse_headers

from .stand_in import HOST, nal_units

_CLOCK_HZ = 90_000
_PAYLOAD_TYPE, _PAYLOAD_BYTES, _FRAGMENT_UNIT = 96, 1400, 28  # RFC 6184
_SDP = (
    f"v=0\r\no=- 0 0 IN IP4 {HOST}\r\ns=dronecats\r\nc=IN IP4 {HOST}\r\nt=0 0\r\n"
    f"m=video 0 RTP/AVP {_PAYLOAD_TYPE}\r\na=rtpmap:{_PAYLOAD_TYPE} H264/{_CLOCK_HZ}\r\n"
    f"a=fmtp:{_PAYLOAD_TYPE} packetization-mode=1\r\na=control:video\r\n"
)
_HEADERS = {
    "OPTIONS": "Public: OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN\r\n",
    "DESCRIBE": f"Content-Type: application/sdp\r\nContent-Length: {len(_SDP)}\r\n",
    "SETUP": "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\nSession: 1\r\n",
    "PLAY": "Session: 1\r\n",
    "TEARDOWN": "",
}


class RtspServer(socketserver.ThreadingTCPServer):
    """Sends each frame to every viewer. A new viewer joins wherever the stream is."""

    daemon_threads, block_on_close = True, False

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Viewer)
        self.url = f"rtsp://{HOST}:{self.server_address[1]}/"
        self.viewers: set[socket.socket] = set()
        self.writing = threading.Lock()
        self._sequence = 0

    def send_frame(self, data: bytes, taken_s: float) -> None:
        """Send one encoded frame."""
        payloads = [each for unit in nal_units(data) for each in _payloads(unit)]
        stamp, packets = int(taken_s * _CLOCK_HZ) % 2**32, b""
        for number, payload in enumerate(payloads, 1):
            self._sequence = (self._sequence + 1) % 2**16
            marked_type = _PAYLOAD_TYPE | (0x80 if number == len(payloads) else 0)
            packet = struct.pack("!BBHII", 0x80, marked_type, self._sequence, stamp, 1) + payload
            packets += struct.pack("!cBH", b"$", 0, len(packet)) + packet
        with self.writing:
            for viewer in self.viewers.copy():
                try:
                    viewer.sendall(packets)
                except OSError:  # it has gone, or has stopped reading
                    self.viewers.discard(viewer)


def _payloads(unit: bytes) -> Iterator[bytes]:
    if len(unit) <= _PAYLOAD_BYTES:
        yield unit
        return
    for at in range(1, len(unit), _PAYLOAD_BYTES):
        is_first, is_last = at == 1, at + _PAYLOAD_BYTES >= len(unit)
        header = (unit[0] & 0xE0 | _FRAGMENT_UNIT, is_first << 7 | is_last << 6 | unit[0] & 0x1F)
        yield bytes(header) + unit[at : at + _PAYLOAD_BYTES]


class _Viewer(socketserver.StreamRequestHandler):
    server: RtspServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError, HTTPException):
            while first := self.rfile.read(1):
                if first == b"$":  # a report about the stream, which we do not need
                    self.rfile.read(int.from_bytes(self.rfile.read(3)[1:]))
                else:
                    self._respond((first + self.rfile.readline(4096)).decode("latin-1"))
        self.server.viewers.discard(self.connection)

    def _respond(self, request_line: str) -> None:
        method, headers = request_line.partition(" ")[0], parse_headers(self.rfile)
        status, extra = "200 OK", _HEADERS.get(method, "")
        if method not in _HEADERS:
            status = "501 Not Implemented"
        elif method == "SETUP" and "/TCP" not in headers.get("Transport", ""):
            status, extra = "461 Unsupported Transport", ""
        body = _SDP if method == "DESCRIBE" else ""
        text = f"RTSP/1.0 {status}\r\nCSeq: {headers.get('CSeq', 0)}\r\n{extra}\r\n{body}"
        with self.server.writing:
            self.wfile.write(text.encode())
            if method == "PLAY":
                self.server.viewers.add(self.connection)
