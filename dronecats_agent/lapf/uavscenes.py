"""The paper's open loop, which repeats recorded frames whatever waypoints are chosen."""

import json
import math
from pathlib import Path
from typing import Annotated, cast

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from ..core.errors import InputError
from ..core.geometry import Pose, Vec3
from ..core.log import rounded
from ..core.pictures import Image, as_jpeg
from ..files import read_limited, reading
from . import lidar
from .operators import halfway
from .records import Route
from .world import FRAME_SIZE_PX, Sensed

FRAMES = 41  # the paper's count; which 41 is not known, so they are spread over the sequence
_POSES = "sampleinfos_interpolated.json"
_PAPERS_SEQUENCE = "amtown03"
_MAX_POSES_BYTES = 512 << 20
_NED_FROM_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_Row = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class _Sample(BaseModel):
    name: str = Field(alias="OriginalImageName")
    camera_to_world: Annotated[list[_Row], Field(alias="T4x4", min_length=3)]


def load_sequence(folder: Path) -> list[Sensed]:
    """Load evenly spaced frames of a UAVScenes sequence, with their poses and LiDAR summaries.

    `folder` is the sequence's folder or any folder above it. If it holds several sequences,
    AMtown03 is used.
    """
    with reading(folder):
        candidates = sorted(path.parent for path in folder.rglob(_POSES))
        candidates = (
            candidates
            if len(candidates) == 1
            else [h for h in candidates if _PAPERS_SEQUENCE in h.name.lower()]
        )
        if len(candidates) != 1:
            raise ValueError(f"give the folder of one UAVScenes sequence, which holds {_POSES}")
    (sequence,) = candidates
    with reading(sequence / _POSES):
        listed = json.loads(read_limited(sequence / _POSES, _MAX_POSES_BYTES))
        # It lists more frames than a key-frame download has, so only the name can join them.
        samples = {Path(s.name).stem: s for s in TypeAdapter(list[_Sample]).validate_python(listed)}
    scans = {
        path.stem.removeprefix("image").split("_lidar")[0]: path
        for path in sequence.glob("*_LIDAR/*.txt")
    }
    images = sorted(
        p for p in sequence.glob("*_CAM/*.jpg") if p.stem in samples and p.stem in scans
    )
    if len(images) < 2:
        raise InputError(f"{sequence}: fewer than two images have both a pose and a LiDAR scan")
    picks = np.linspace(0, len(images) - 1, min(FRAMES, len(images))).round().astype(int)
    return [_sensed(images[n], scans[images[n].stem], samples[images[n].stem]) for n in picks]


def _sensed(image_file: Path, scan_file: Path, sample: _Sample) -> Sensed:
    with reading(image_file):
        data = np.fromfile(image_file, np.uint8)
        if not data.size or (image := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
            raise ValueError("this is not a picture")
    with reading(scan_file):
        # Its x is the boresight; y and z are taken as right and forward.
        points = np.array(scan_file.read_text("utf-8-sig").split(), float).reshape(-1, 3)[:, ::-1]
    points = points[np.isfinite(points).all(1) & points.any(1)]  # a miss is written as zeros
    matrix = _NED_FROM_ENU @ np.array(sample.camera_to_world[:3])
    # The camera looks down with the top of its picture forward: its axes are right, back, down.
    right, forward, down = matrix[:, 0], -matrix[:, 1], matrix[:, 2]
    yaw, roll = math.atan2(forward[1], forward[0]), math.atan2(right[2], down[2])
    pitch = math.atan2(-forward[2], math.hypot(forward[0], forward[1]))
    pose = Pose(rounded(tuple(matrix[:, 3].tolist())), *map(math.degrees, (yaw, pitch, roll)))
    return Sensed(as_jpeg(cast(Image, image), FRAME_SIZE_PX), pose, lidar.summary(points))


def route_of(frames: list[Sensed]) -> Route:
    """Return the route from the first frame's position to the position furthest from it.

    This is our choice, because the paper's start and goal are not known.
    """
    start = frames[0].pose.position
    goal = max((frame.pose.position for frame in frames), key=lambda p: math.dist(p, start))
    if goal == start:
        raise InputError("this sequence never moves")
    return Route(start=start, goal=goal)


class Replay:
    """A world that shows recorded frames in a cycle, and in which every waypoint is reached."""

    leg_m = math.inf
    ends_on_arrival = False  # the paper judges arrival at the horizon

    def __init__(self, frames: list[Sensed], route: Route, injected_m: dict[int, float]) -> None:
        self._frames, self._goal, self._injected_m = frames, route.goal, injected_m

    def sense(self, step: int) -> Sensed:
        """Return the recorded frame for this step, with its injected clearance if it has one."""
        sensed = self._frames[(step - 1) % len(self._frames)]
        self._clearance_m = self._injected_m.get(step, sensed.lidar.clearance_m)
        return sensed._replace(
            lidar=sensed.lidar.model_copy(update={"clearance_m": self._clearance_m})
        )

    def clearance_m(self, origin: Vec3, waypoint: Vec3) -> float | None:
        """Return the clearance below the drone, whatever the waypoint is, as in the paper."""
        return self._clearance_m

    def correction(self, origin: Vec3, wanted: Vec3) -> Vec3:
        """Return the point halfway to the goal, which is the paper's correction."""
        return halfway(origin, self._goal)

    def travel(self, waypoint: Vec3) -> tuple[list[Vec3], str | None]:
        """Move straight to the waypoint. Nothing can be hit in a replay."""
        return [waypoint], None
