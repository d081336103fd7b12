"""Reading a vehicle: the views that a pilot is shown, and the truth that only the log gets."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.conditions import Conditions
from ..core.errors import FatalFault
from ..core.geometry import Pose
from ..core.history import History
from ..core.log import DroneState, GroundTruth, Tick, rounded
from ..core.observation import View
from ..core.pictures import CameraImage, Image
from ..core.vehicle import DepthCamera, DepthImage, TruthSource, Vehicle
from .camera_flaws import with_flaws
from .config import EnvConfig

_GREY = 128  # the frame that stands in for a withheld image


class Capture(NamedTuple):
    """One drone's frame, with all that was measured at the same instant."""

    t_s: float
    bgr: Image
    pose: Pose  # by the drone's odometry, rounded as the log rounds it
    depth_m: DepthImage | None
    truth: GroundTruth


class Sensors:
    """The sensors and the short memory of the drones of one flight."""

    def __init__(
        self,
        vehicle: Vehicle,
        drones: Sequence[str],
        config: EnvConfig,
        truth: TruthSource | None,
        conditions: Conditions,
    ) -> None:
        """Without `truth` the flight has no target."""
        self._vehicle, self._drones, self._config, self._truth = vehicle, drones, config, truth
        self._conditions = conditions
        self.histories = {drone: History(config.history) for drone in drones}
        self.captures: dict[str, Capture] = {}  # the last one of each drone
        self._past_frames: dict[tuple[str, str], deque[CameraImage]] = defaultdict(
            lambda: deque(maxlen=config.past_frames)
        )

    def tick(self, t_s: float, stage: int | None) -> Tick:
        """Measure where everything is now, and tell the histories about any contact."""
        vehicle, truth, states = self._vehicle, self._truth, {}
        for drone in self._drones:
            contact = vehicle.contact(drone)
            states[drone] = DroneState.of(vehicle.pose(drone), contact)
            if contact is not None:
                self.histories[drone].record_contact()
        target = rounded(truth.target_position()) if truth else None
        if truth and self._config.full:
            for drone, sees in zip(self._drones, truth.sees_target(self._drones), strict=True):
                states[drone] = states[drone].model_copy(update={"visible": bool(sees)})
        return Tick(t=t_s, drones=states, target=target, stage=stage)

    def capture(self, drones: Sequence[str], t_s: float) -> None:
        """Take a frame for each of these drones, unless it has one from this instant."""
        captures = self.captures
        if not (wanted := [d for d in drones if d not in captures or captures[d].t_s != t_s]):
            return
        for drone, (bgr, pose) in zip(wanted, self._vehicle.observe(wanted), strict=True):
            self._refuse_wrong_frame(bgr)
            if self._truth:
                truth = self._truth.ground_truth(drone)
            else:
                truth = GroundTruth.of(pose, None, None)
            depth_m = None
            if self._config.takes_depth and isinstance(self._vehicle, DepthCamera):
                depth_m = self._vehicle.depth_m(drone)
            if self._config.withhold == "image":
                bgr = np.full_like(bgr, _GREY)
            else:
                bgr = with_flaws(bgr, self._conditions, drone, t_s)
            self.captures[drone] = Capture(t_s, bgr, Pose(*rounded(pose)), depth_m, truth)

    def view(self, seat: str, drone: str, jpeg_size_px: tuple[int, int]) -> View:
        """Return what a seat is shown of a drone's last capture."""
        capture, earlier = self.captures[drone], self._past_frames[seat, drone]
        view = View(
            frame=CameraImage(capture.bgr, jpeg_size_px),
            history=self.histories[drone].at(capture.t_s, capture.pose),
            past_frames=tuple(earlier),
            depth_m=capture.depth_m if "depth" in self._config.sense else None,
            pose=capture.pose if "pose" in self._config.sense else None,
        )
        earlier.append(view.frame)
        return view

    def _refuse_wrong_frame(self, bgr: Image) -> None:
        """Points and depths would be misread in a frame of another shape."""
        width_px, height_px = self._config.camera.size_px
        if bgr.shape != (height_px, width_px, 3) or bgr.dtype != np.uint8:
            raise FatalFault(
                f"the simulator gave a frame of shape {bgr.shape} and type {bgr.dtype}; "
                f"the camera needs ({height_px}, {width_px}, 3) and uint8"
            )
