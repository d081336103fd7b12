"""The loop that every stand-in runs: datagrams on loopback, physics, and H.264 video."""

import contextlib
import heapq
import random
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from typing import Self

import av
import numpy as np

from ...core.pictures import Image
from ...files import reading
from .airframe import Airframe

HOST = "127.0.0.1"
FRAMES_PER_S = 15
VIDEO_DELAY_S = 0.25
_KEY_FRAME_S = 2
_STEP_S = 0.02
_LATE_S = 1.5

Address = tuple[str, int]


class StandIn(ABC):
    """A drone on a loopback port. It runs on threads of its own, within a `with` block."""

    def __init__(
        self, airframe: Airframe, port: int, loss: float, report: Callable[[str], None]
    ) -> None:
        """`loss` is the share of replies that are lost. As many again come late."""
        self.airframe, self.report = airframe, report
        self.now_s = 0.0  # the drone's own clock
        self._loss, self._random = loss, random.Random(0)
        self._late: list[tuple[float, bytes, Address]] = []
        self._closed = threading.Event()
        self._threads = [threading.Thread(target=f, daemon=True) for f in (self._fly, self._film)]
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        with reading(f"port {port}"):
            self._socket.bind((HOST, port))
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join()
        self._socket.close()

    @property
    @abstractmethod
    def options(self) -> list[str]:
        """The options with which `fly` and `probe` reach this stand-in."""

    @abstractmethod
    def receive(self, datagram: bytes, sender: Address) -> None:
        """Act on one datagram."""

    @abstractmethod
    def step(self, dt_s: float) -> None:
        """Fly for a short time, and send the reports that are due."""

    @abstractmethod
    def picture(self) -> Image | None:
        """Return the next picture of the video, or None while nobody receives it."""

    @abstractmethod
    def send_video(self, data: bytes, number: int, taken_s: float) -> None:
        """Send one encoded frame. The first of a stream has the number 0."""

    def send(self, datagram: bytes, to: Address) -> None:
        """Send a datagram, unless the link is lost."""
        if "link" not in self.airframe.faults:
            with contextlib.suppress(OSError):
                self._socket.sendto(datagram, to)

    def send_reply(self, datagram: bytes, to: Address) -> None:
        """Send a reply, which may be lost or come late."""
        draw = self._random.random()
        if draw >= 2 * self._loss:
            self.send(datagram, to)
        elif draw >= self._loss:
            heapq.heappush(self._late, (self.now_s + _LATE_S, datagram, to))

    def _fly(self) -> None:
        began_s = time.monotonic()
        while not self._closed.wait(_STEP_S / 2):
            while (left_s := time.monotonic() - began_s - self.now_s) > _STEP_S / 4:
                self.now_s += (dt_s := min(left_s, _STEP_S))
                self.step(dt_s)
            while self._late and self._late[0][0] <= self.now_s:
                self.send(*heapq.heappop(self._late)[1:])
            for datagram, sender in iter(self._next_datagram, None):
                if "link" not in self.airframe.faults:
                    self.receive(datagram, sender)

    def _next_datagram(self) -> tuple[bytes, Address] | None:
        try:
            return self._socket.recvfrom(4096)
        except OSError:  # nothing is waiting
            return None

    def _film(self) -> None:
        while not self._closed.wait(0.05):
            if self.picture() is not None:
                self._stream()

    def _stream(self) -> None:
        """Encode pictures for as long as they are wanted, and send each after the video's delay."""
        encoder, number, due_s = _encoder(*self.airframe.camera.size_px), 0, time.monotonic()
        on_their_way: deque[tuple[bytes, int, float]] = deque()
        while not self._closed.is_set():
            if (taken_s := time.monotonic()) >= due_s:
                due_s = max(due_s + 1 / FRAMES_PER_S, taken_s)
                if (bgr := self.picture()) is None:
                    return
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(bgr), format="bgr24")
                frame.pts = number
                on_their_way += [(bytes(each), number, taken_s) for each in encoder.encode(frame)]
                number += 1
            while on_their_way and on_their_way[0][2] + VIDEO_DELAY_S <= time.monotonic():
                encoded = on_their_way.popleft()
                if not self.airframe.faults & {"video", "link"}:
                    self.send_video(*encoded)
            next_s = min(due_s, on_their_way[0][2] + VIDEO_DELAY_S) if on_their_way else due_s
            time.sleep(max(next_s - time.monotonic(), 0.0))


def nal_units(data: bytes) -> list[bytes]:
    """Split H.264 at its start codes, and leave those out."""
    return [unit.rstrip(b"\0") for unit in data.split(b"\0\0\1")[1:]]


def _encoder(width_px: int, height_px: int) -> av.VideoCodecContext:
    encoder = av.CodecContext.create("libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = width_px, height_px, "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, FRAMES_PER_S), Fraction(FRAMES_PER_S)
    encoder.gop_size, encoder.thread_count = _KEY_FRAME_S * FRAMES_PER_S, 1
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "26"}
    return encoder
