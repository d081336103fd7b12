"""Looking at things before a flight, to measure them and to confirm that they can be seen.

AirSim lists Blueprints among its assets, and spawns one as an actor with no mesh. It has no call
that tells them apart, and none that gives an actor's bounds. Only a camera can find out.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.camera import Camera
from ...core.episode import Prop
from ...core.errors import Fault
from ...core.geometry import Extent, Pose, Vec3, add, to_world
from . import images, wire
from .drone import AirSimDrone
from .rpc import Connection
from .scenery import Scenery, actor_pose
from .visibility import half_frame, points_ahead

_IN_THE_SKY = Pose((0.0, 0.0, -800.0))  # from the drone's spawn point
_SKY_IS_EMPTY_M = 500.0
_SAMPLE_DISTANCES_M = (60.0, 300.0) * 3  # far off, since an asset may be as large as a house
_UNKNOWN_SIZE_DISTANCES_M = (60.0, 15.0, 4.0)  # for an asset that cannot be measured
_VIEWPOINT_DISTANCES_M = (6.0, 15.0, 3.0, 40.0, 1.5)
_VIEWPOINT_HEADINGS_DEG = (0, 180, 90, 270, 45, 225, 135, 315)
# Things are seen from a little above, so that flat ones show too. They then lie below the frame's
# centre, by no more than this share of the way to its bottom edge.
_MAX_SLOPE, _MAX_SHARE_BELOW_CENTRE = 0.25, 0.45
_DETECTION_TRIES = 10  # AirSim's random rays often miss a thin mesh


class Shape(NamedTuple):
    """The size of an unscaled and unturned asset, and whether depth images show it."""

    extent: Extent | None  # None if AirSim cannot detect it: it has no mesh, or no collision
    shows_in_depth: bool


class Inspector:
    """A tool that moves a drone and uses its camera to measure assets and actors."""

    def __init__(
        self,
        rpc: Connection,
        scenery: Scenery,
        vehicle: AirSimDrone,
        camera: Camera,
        settle: Callable[[], None],
    ) -> None:
        """`settle` lets the world run for a few frames, and then pauses it."""
        self._rpc, self._scenery, self._vehicle, self._settle = rpc, scenery, vehicle, settle
        self._camera = camera
        self._slope = min(_MAX_SLOPE, _MAX_SHARE_BELOW_CENTRE * float(half_frame(camera)[1]))
        self.moved_drone = False

    def shape_of(self, asset: str) -> Shape:
        """Spawn a sample of an asset in the empty sky, and measure it there."""
        self.moved_drone = True
        self._vehicle.teleport_local(_IN_THE_SKY)
        self._settle()
        name = self._scenery.spawn(Prop(asset=asset, position=self._ahead(_SAMPLE_DISTANCES_M[0])))
        images.set_detection_filter(self._rpc, self._vehicle.name, name)
        extent = None
        for distance_m in _SAMPLE_DISTANCES_M:
            self._move_sample(name, distance_m)
            if extent := self._measure(name):
                break
        reach_m = math.hypot(*np.abs(extent).max(0)) if extent else None
        distances_m = _UNKNOWN_SIZE_DISTANCES_M if reach_m is None else (1 + 2 * reach_m,)
        shows = any(self._shows_in_depth(name, distance_m) for distance_m in distances_m)
        self._scenery.destroy(name)
        return Shape(extent, shows)

    def find(self, name: str, label: str) -> Extent:
        """Look at an actor from one side after another, and return its extent.

        Raise `Fault` if no side shows it. The error calls the actor `label`.
        """
        images.set_detection_filter(self._rpc, self._vehicle.name, name)
        self._settle()
        if extent := self._measure(name):
            return extent
        self.moved_drone = True
        for viewpoint in _viewpoints(actor_pose(self._rpc, name).position, self._slope):
            self._vehicle.teleport(viewpoint)
            self._settle()
            if extent := self._measure(name):
                return extent
        raise Fault(
            f"the target {label} cannot be seen from any side: it is buried or walled in, or it "
            "has no mesh with collision. Is the episode's map the one that is loaded?"
        )

    def _ahead(self, distance_m: float) -> Vec3:
        drone = actor_pose(self._rpc, self._vehicle.name)
        return to_world(drone, (distance_m, 0.0, self._slope * distance_m))

    def _move_sample(self, name: str, distance_m: float) -> None:
        pose = wire.Pose.of(Pose(self._ahead(distance_m)))
        self._rpc.call("simSetObjectPose", name, pose, True)
        self._settle()

    def _measure(self, name: str) -> Extent | None:
        frame = images.frame(self._rpc, self._vehicle.name, self._camera)
        found = images.detect(self._rpc, self._vehicle.name, name, _DETECTION_TRIES)
        return images.extent(found, frame.local_pose, self._vehicle.scale) if found else None

    def _shows_in_depth(self, name: str, distance_m: float) -> bool:
        self._move_sample(name, distance_m)
        points = points_ahead(images.depth_m(self._rpc, self._vehicle.name), self._camera)
        # Compare distances, not depths: in a wide frame the far ground can have a small depth.
        return bool((np.linalg.norm(points, axis=1) < _SKY_IS_EMPTY_M).any())


def _viewpoints(position: Vec3, slope: float) -> Iterator[Pose]:
    """Yield poses that face a position from all sides, and from a little above."""
    for distance_m, heading_deg in itertools.product(
        _VIEWPOINT_DISTANCES_M, _VIEWPOINT_HEADINGS_DEG
    ):
        behind = to_world(Pose(position, heading_deg), (-distance_m, 0.0, 0.0))
        yield Pose(add(behind, (0.0, 0.0, -0.3 - slope * distance_m)), heading_deg)
