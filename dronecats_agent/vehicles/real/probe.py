"""`probe --vehicle`: the checks before a take-off, and the video's delay. Nothing is armed."""

import math
import statistics
import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from ...core.camera import Camera
from ...core.errors import Finding
from ...core.pictures import Image
from .aircraft import sleep_one_poll
from .drone import MAX_PICTURE_AGE_S, RealDrone

WATCH_S = 5.0
_LEAST_TURN_DEG = 10.0
_DELAYS_S = np.arange(0.0, 2.0, 0.01)
_LEAST_CORRELATION = 0.9
_DELAY_TOLERANCE_S = 0.15
_WIDTH_PX = 160

Series = list[tuple[float, float]]  # a time, and an angle in degrees


def examine(drone: RealDrone, tell: Callable[[str], None]) -> Iterator[Finding]:
    """Yield the checks, and then watch the video for some seconds."""
    drone.connect()
    yield from drone.checks()
    yield Finding("limits", True, drone.settings.describe())
    if drone.video.newest is None:
        return
    tell(f"To measure the video's delay, turn the drone left and right by hand for {WATCH_S:g} s.")
    count_before = drone.video.count
    drone.video.waits_s.clear()
    headings, seen_turns = _watch(drone)
    count, waits_s = drone.video.count - count_before, drone.video.waits_s.copy()
    wait_s = statistics.median(waits_s) if waits_s else math.inf
    detail = f"{count / WATCH_S:.0f} frames a second, ready {wait_s:.2f} s after they arrive"
    yield Finding("video", wait_s <= MAX_PICTURE_AGE_S, detail if count else drone.video.problem)
    yield _delay_finding(measure_delay_s(headings, seen_turns), drone.settings.video_delay_s)


def measure_delay_s(headings: Series, seen_turns: Series) -> float | None:
    """Return by how much the turns in the video lag behind the heading, if both show turns."""
    if len(seen_turns) < 10:
        return None
    (heading_s, heading_deg), (seen_s, seen_deg) = np.transpose(headings), np.transpose(seen_turns)
    heading_deg = np.unwrap(heading_deg, period=360)
    if np.ptp(heading_deg) < _LEAST_TURN_DEG or np.ptp(seen_deg) < _LEAST_TURN_DEG / 2:
        return None
    with np.errstate(invalid="ignore"):  # a heading that was still for the whole of a window
        fits = [
            np.corrcoef(np.interp(seen_s - delay_s, heading_s, heading_deg), seen_deg)[0, 1]
            for delay_s in _DELAYS_S
        ]
    best = int(np.nan_to_num(fits).argmax())
    return float(_DELAYS_S[best]) if fits[best] >= _LEAST_CORRELATION else None


def _delay_finding(measured_s: float | None, assumed_s: float) -> Finding:
    if measured_s is None:
        detail = f"not measured, as no turn was seen; video_delay_s is taken to be {assumed_s:g}"
        return Finding("delay", True, detail)
    is_close = abs(measured_s - assumed_s) <= _DELAY_TOLERANCE_S
    advice = "" if is_close else f"; set video_delay_s = {measured_s:.2f} in --vehicle-file"
    return Finding("delay", is_close, f"the video is {measured_s:.2f} s behind the drone{advice}")


def _watch(drone: RealDrone) -> tuple[Series, Series]:
    """Return the headings that the drone reports, and the turn that its video shows."""
    headings: dict[float, float] = {}
    seen_turns: Series = []
    last, turned_deg, deadline_s = drone.video.newest, 0.0, time.monotonic() + WATCH_S
    while time.monotonic() < deadline_s:
        telemetry, picture = drone.aircraft.telemetry(), drone.video.newest
        headings[telemetry.measured_s] = telemetry.pose.yaw_deg
        if picture and last and picture is not last:
            turned_deg += _turn_deg(last.bgr, picture.bgr, drone.settings.camera)
            seen_turns.append((picture.arrived_s, turned_deg))
        last = picture
        sleep_one_poll()
    return sorted(headings.items()), seen_turns


def _turn_deg(before: Image, after: Image, camera: Camera) -> float:
    """Return the turn to the right between two pictures, from how far the scene has shifted."""
    size_px = (_WIDTH_PX, round(_WIDTH_PX * camera.height_px / camera.width_px))
    first, second = (
        cv2.resize(each[..., 1], size_px, interpolation=cv2.INTER_AREA).astype(np.float32)
        for each in (before, after)
    )
    window = cv2.createHanningWindow(size_px, cv2.CV_32F)
    (shift_px, _), _ = cv2.phaseCorrelate(first, second, window)
    return -shift_px / _WIDTH_PX * camera.fov_deg
