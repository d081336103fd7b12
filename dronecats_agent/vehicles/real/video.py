"""A real drone's video: decoded on a thread, of which only the newest good picture is kept."""

import logging
import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import av
import cv2
import numpy as np

from ...core.pictures import Image

_BLANK_SPREAD = 2.0  # of 255; a picture whose pixels spread less than this shows nothing
_THUMBNAIL_PX = (32, 24)
# In a thumbnail, compression alone changes a pixel by up to 4 of 255. A move of 0.4 m at a height
# of 2 m changes some pixel by 14 or more. Both were measured in the embedded world.
_LEAST_CHANGE = 6
_SHAPE_TOLERANCE = 0.02
_RTSP_TIMEOUT_S = 5.0
_RETRY_S = 0.5
_CLOCK_DRIFT = 1e-3  # the camera's clock may be this much slower than ours

logger = logging.getLogger(__name__)


class Picture(NamedTuple):
    """A decoded frame, and when it reached this computer, by `time.monotonic`."""

    bgr: Image
    arrived_s: float


# Yields pictures until the event is set, or until its stream breaks.
Source = Callable[[threading.Event], Iterator[Picture]]


class Video:
    """Keeps the newest usable picture of a source, and opens the source again if it breaks."""

    def __init__(self, source: Source, size_px: tuple[int, int]) -> None:
        self.newest: Picture | None = None
        self.problem = "no frame has arrived"  # why there may be no fresh picture
        self.waits_s: deque[float] = deque(maxlen=256)  # from each picture's arrival to its use
        self.count = 0
        self.last_change: Picture | None = None  # all pictures since this one look like it
        self._last_changed_thumbnail = np.zeros(_THUMBNAIL_PX[::-1], np.int16)
        self._source, self._size_px, self._closed = source, size_px, threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)

    def start(self) -> None:
        """Begin to read the source."""
        self._thread.start()

    def close(self) -> None:
        """Stop reading, and wait for the decoder to end."""
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(_RTSP_TIMEOUT_S)

    @property
    def age_s(self) -> float:
        """How long ago the newest picture arrived."""
        return time.monotonic() - self.newest.arrived_s if self.newest else math.inf

    def _read(self) -> None:
        while not self._closed.is_set():
            try:
                for picture in self._source(self._closed):
                    self._keep_if_usable(picture)
            except (av.FFmpegError, OSError) as error:
                # The whole message would repeat the address, which may hold a password.
                self.problem = f"the video cannot be read: {error.strerror}"
                logger.debug("%s", self.problem)
            self._closed.wait(_RETRY_S)

    def _keep_if_usable(self, picture: Picture) -> None:
        (height_px, width_px, _), wanted = picture.bgr.shape, self._size_px
        if not math.isclose(width_px / height_px, wanted[0] / wanted[1], rel_tol=_SHAPE_TOLERANCE):
            self.problem = (
                f"the video is {width_px}x{height_px}, which has another shape than the camera's "
                f"{wanted[0]}x{wanted[1]}"
            )
        elif (thumbnail := _thumbnail(picture.bgr)).std() < _BLANK_SPREAD:
            self.problem = "the picture is blank"
        else:
            if np.abs(thumbnail - self._last_changed_thumbnail).max() >= _LEAST_CHANGE:
                self.last_change, self._last_changed_thumbnail = picture, thumbnail
            self.newest, self.problem = picture, "the video has stopped, or falls behind"
            self.waits_s.append(time.monotonic() - picture.arrived_s)
            self.count += 1


def _thumbnail(bgr: Image) -> np.ndarray:
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, _THUMBNAIL_PX, interpolation=cv2.INTER_AREA).astype(np.int16)


def h264_source(chunks: queue.SimpleQueue[tuple[float, bytes]]) -> Source:
    """Decode raw H.264 from pieces that each come with their time of arrival."""

    def pictures(closed: threading.Event) -> Iterator[Picture]:
        codec, decoder = av.CodecContext.create("h264", "r"), _Decoder()
        began_s = None
        while not closed.is_set():
            try:
                arrived_s, chunk = chunks.get(timeout=0.1)
            except queue.Empty:
                continue
            began_s = began_s or arrived_s
            # The parser gives a frame only when the next one begins, which may be much later.
            for packet in codec.parse(chunk):
                for frame in decoder.whole_frames(codec, packet):
                    yield Picture(_bgr(frame), began_s)
                began_s = arrived_s

    return pictures


def rtsp_source(url: str) -> Source:
    """Read an RTSP stream over TCP.

    TCP loses nothing, so frames queue up on a slow link. Their time stamps show by how much.
    """

    def pictures(closed: threading.Event) -> Iterator[Picture]:
        options = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
        with av.open(url, options=options, timeout=_RTSP_TIMEOUT_S) as container:
            if not container.streams.video:
                raise OSError(0, "the stream has no video")
            stream, decoder, clock = container.streams.video[0], _Decoder(), StreamClock()
            for packet in container.demux(stream):
                if closed.is_set():
                    return
                for frame in decoder.whole_frames(stream.codec_context, packet):
                    if frame.time is not None:
                        yield Picture(_bgr(frame), clock.due_s(frame.time, time.monotonic()))

    return pictures


def local_camera_source(number: int) -> Source:
    """Read a camera that is plugged into this computer."""

    def pictures(closed: threading.Event) -> Iterator[Picture]:
        capture = cv2.VideoCapture(number)
        try:
            while not closed.is_set():
                is_read, bgr = capture.read()
                if not is_read:
                    raise OSError(0, f"camera {number} gives no picture")
                yield Picture(np.asarray(bgr, np.uint8), time.monotonic())
        finally:
            capture.release()

    return pictures


class StreamClock:
    """Turns a stream's time stamps into our own time, by the frame that came soonest."""

    def __init__(self) -> None:
        self._offset_s, self._last_s = math.inf, 0.0

    def due_s(self, stamp_s: float, now_s: float) -> float:
        """Return when a frame would have arrived if it had waited in no queue."""
        drifted_s = self._offset_s + _CLOCK_DRIFT * (now_s - self._last_s)
        self._offset_s, self._last_s = min(drifted_s, now_s - stamp_s), now_s
        return stamp_s + self._offset_s


class _Decoder:
    """Leaves out damaged frames, and the grey or smeared ones before the first key frame."""

    def __init__(self) -> None:
        self._has_key_frame = False

    def whole_frames(
        self, codec: av.VideoCodecContext, packet: av.Packet[Any]
    ) -> list[av.VideoFrame]:
        try:
            frames = codec.decode(packet)
        except av.InvalidDataError:  # a lost datagram, or a stream that was joined half way
            return []
        self._has_key_frame |= any(frame.key_frame for frame in frames)
        return [frame for frame in frames if self._has_key_frame and not frame.is_corrupt]


def _bgr(frame: av.VideoFrame) -> Image:
    return np.asarray(frame.to_ndarray(format="bgr24"), np.uint8)
