"""A real drone as a `Vehicle`. It stops after each step, and the pilot is then asked again."""

import math
import time
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ...core.controller import Setpoint
from ...core.episode import FreeFlight, Start
from ...core.errors import Fault, Finding
from ...core.geometry import Pose, wrap_deg
from ...core.vehicle import Frame
from .aircraft import POLL_S, Aircraft, wait_for
from .journal import Journal
from .limits import MAX_SILENCE_S
from .settings import DroneSettings
from .supervisor import CLOSED, OUT_OF_TIME, Supervisor
from .video import Picture, Video

MAX_PICTURE_AGE_S = 0.5  # since it reached this computer
_FIRST_PICTURE_S = 15.0  # on the ground a Tello sends a key frame only every 12 s
# After this much motion, a picture that has not changed is frozen.
_VISIBLE_MOVE_M, _VISIBLE_TURN_DEG = 0.4, 8.0
_VISIBLE_SHARE_OF_HEIGHT = 0.25  # from higher up, a move shows less


class RealDrone:
    """One flight of one real drone. Call `connect` and `permit_take_off` before `take_off`."""

    def __init__(
        self, aircraft: Aircraft, video: Video, settings: DroneSettings, journal: Journal
    ) -> None:
        self.aircraft, self.video, self.settings, self.journal = aircraft, video, settings, journal
        self.supervisor = Supervisor(aircraft, video, settings, journal)
        self._may_take_off = False

    def connect(self) -> None:
        """Open the link and the video, and wait for the first picture. Nothing is armed."""
        self.video.start()
        self.aircraft.connect()
        wait_for(self._fresh_picture, _FIRST_PICTURE_S)

    def checks(self) -> list[Finding]:
        """Check everything that a take-off needs, as it is now."""
        of_aircraft = self.aircraft.checks()
        wait_for(self._fresh_picture, 2 * MAX_PICTURE_AGE_S)
        now, least_percent = self.aircraft.telemetry(), self.settings.take_off_battery_percent
        has_link = now.silence_s <= MAX_SILENCE_S
        link = f"{self.aircraft.name} " + ("answers" if has_link else "has fallen silent")
        charge = "unknown" if math.isnan(now.battery_percent) else f"{now.battery_percent:.0f}%"
        battery = f"{charge}; a take-off needs {least_percent}%"
        picture, seen = self._fresh_picture(), self.video.problem
        if picture:
            seen = "{1}x{0}".format(*picture.bgr.shape) + f", {self._describe_camera()}"
        return [
            Finding("link", has_link, link),
            *of_aircraft,
            Finding("battery", now.battery_percent >= least_percent, battery),
            Finding("picture", picture is not None, seen),
        ]

    def permit_take_off(self, confirm: Callable[[list[Finding]], bool]) -> None:
        """Show the checks to the user, who must agree. Raise `Fault` if the drone is to stay."""
        findings = self.checks()
        _refuse_failed(findings)
        if not confirm(findings):
            raise Fault("no take-off: it was not confirmed")
        self._may_take_off = True

    def take_off(self, flight: FreeFlight) -> Start:
        """Check once more, since the user may have waited long, and take off."""
        if not self._may_take_off:
            raise Fault("no take-off: it was not confirmed")
        self._may_take_off = False
        _refuse_failed(self.checks())
        self.supervisor.take_off()
        while self.supervisor.began_s is None:
            self._sleep(POLL_S)
        now = self.aircraft.telemetry()
        return Start(position=(0, 0, 0), yaw_deg=now.pose.yaw_deg, height_m=max(now.height_m, 0.1))

    def is_ready_for_step(self) -> bool:
        """Return whether the drone is at rest, and has a fresh picture from after its last move."""
        picture, since_s = self._fresh_picture(), self.supervisor.at_rest_since_s
        if picture is None or since_s is None or self._taken_s(picture) < since_s:
            return False
        if self._is_frozen(picture):
            self.supervisor.land("the video is frozen: the drone moved, but the picture did not")
        return self.supervisor.open_step()

    def observe(self, drones: Sequence[str]) -> list[Frame]:
        """Return the newest picture, and the pose that the drone had when it was taken."""
        while (picture := self._fresh_picture()) is None:
            self._sleep(POLL_S)
            if self.supervisor.reason:
                raise Fault(self.supervisor.reason)
        bgr = cv2.resize(picture.bgr, self.settings.camera.size_px, interpolation=cv2.INTER_AREA)
        return [Frame(np.asarray(bgr, np.uint8), self._pose_of(picture))]

    def pose(self, drone: str) -> Pose:
        """Return the drone's own estimate."""
        return self.aircraft.telemetry().pose

    def contact(self, drone: str) -> str | None:
        """Report the range limit as a wall, so that the pilot learns that it was blocked."""
        has_met, self.supervisor.has_met_range = self.supervisor.has_met_range, False
        return "the range limit" if has_met else None

    def command(self, drone: str, setpoints: Sequence[Setpoint]) -> None:
        """Hand one step to the supervisor, which applies the limits."""
        self.supervisor.fly_step(setpoints)

    def advance(self, t_s: float) -> None:
        """Wait until this time. Raise `Fault` if the flight has been ended."""
        assert self.supervisor.began_s is not None
        self._sleep(0.0)
        while (left_s := self.supervisor.began_s + t_s - time.monotonic()) > 0:
            self._sleep(min(left_s, POLL_S))

    def close(self) -> None:
        """Land, wait for the landing, and close the link."""
        self._may_take_off = False
        self.supervisor.land(CLOSED)
        self.supervisor.wait()
        self.aircraft.close()
        self.video.close()

    def _sleep(self, duration_s: float) -> None:
        time.sleep(duration_s)
        # The loop has the same time limit, and ends the flight without an error.
        if self.supervisor.reason not in (None, OUT_OF_TIME):
            raise Fault(self.supervisor.reason)

    def _fresh_picture(self) -> Picture | None:
        picture = self.video.newest
        is_fresh = picture and time.monotonic() - picture.arrived_s <= MAX_PICTURE_AGE_S
        return picture if is_fresh else None

    def _taken_s(self, picture: Picture) -> float:
        return picture.arrived_s - self.settings.video_delay_s

    def _pose_of(self, picture: Picture) -> Pose:
        return self.supervisor.track.at(self._taken_s(picture))

    def _is_frozen(self, picture: Picture) -> bool:
        """Return whether the drone has moved since its picture last changed.

        A video receiver that loses its signal may go on sending the last picture that it had.
        """
        then, now = self._pose_of(self.video.last_change or picture), self._pose_of(picture)
        has_turned = abs(wrap_deg(then.yaw_deg - now.yaw_deg)) > _VISIBLE_TURN_DEG
        visible_m = max(_VISIBLE_MOVE_M, _VISIBLE_SHARE_OF_HEIGHT * -now.position[2])
        return has_turned or math.dist(then.position, now.position) > visible_m

    def _describe_camera(self) -> str:
        camera = self.settings.mounted_camera
        way = f"{abs(camera.tilt_deg):g}° {'up' if camera.tilt_deg > 0 else 'down'}"
        return f"taken to span {camera.fov_deg:g}° and look {way if camera.tilt_deg else 'level'}"


def _refuse_failed(findings: list[Finding]) -> None:
    if failed := [f"{each.subject}: {each.detail}" for each in findings if not each.ok]:
        raise Fault("no take-off. " + ". ".join(failed))
