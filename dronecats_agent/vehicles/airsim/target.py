"""An episode's target in AirSim: putting it there, moving it, and knowing when it is in view."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...core.camera import Camera
from ...core.episode import Episode, Prop
from ...core.errors import Fault
from ...core.geometry import Box, Pose
from . import images, wire
from .inspector import Inspector, Shape
from .rpc import Connection, Pending
from .scenery import Scenery, actor_pose
from .visibility import Bounds, visible_box

_MOVE_PERIOD_S = 0.05


def check_shapes(episode: Episode, inspector: Inspector, shapes: dict[str, Shape]) -> None:
    """Add the episode's assets to `shapes`, and raise `Fault` if one of them would not show."""
    for prop in episode.spawned:
        asset = prop.asset.casefold()
        shape = shapes.get(asset) or inspector.shape_of(prop.asset)
        if shape.extent is None and not shape.shows_in_depth:
            raise Fault(
                f"the asset {prop.asset} cannot be seen when it is spawned. It is probably a "
                "Blueprint; name a static mesh instead"
            )
        shapes[asset] = shape
    if (asset := episode.target.asset or "") and shapes[asset.casefold()].extent is None:
        raise Fault(f"AirSim cannot detect the target {asset}: its mesh has no collision")


def _bounds(prop: Prop, shapes: dict[str, Shape]) -> Bounds | None:
    extent = shapes[prop.asset.casefold()].extent
    return Bounds.of(prop.pose, extent, prop.scale) if extent else None


class StagedTarget:
    """The target of one flight, as an actor in AirSim."""

    def __init__(
        self,
        rpc: Connection,
        camera: Camera,
        episode: Episode,
        scenery: Scenery,
        inspector: Inspector,
        shapes: dict[str, Shape],
    ) -> None:
        """Spawn or find the target, and confirm that it can be seen. Call `check_shapes` first."""
        self._rpc, self._camera, self._episode = rpc, camera, episode
        target, prop = episode.target, episode.target.prop
        if prop:
            turned = prop.model_copy(update={"yaw_deg": target.pose_at(0).yaw_deg})
            self.name = scenery.spawn(turned)
        else:
            self.name = scenery.actors[str(target.actor).casefold()]
        extent = inspector.find(self.name, str(target.asset or target.actor))
        # A map's own actor cannot be turned to measure it, so its bounds follow the world's axes.
        self._bounds = (prop and _bounds(prop, shapes)) or Bounds(Pose(target.position), *extent)
        self._shows_in_depth = prop is None or shapes[prop.asset.casefold()].shows_in_depth
        self._props = [bounds for each in episode.props if (bounds := _bounds(each, shapes))]
        self.last_move: Pending | None = None
        self._moved_s = 0.0

    def move(self, now_s: float) -> None:
        """Move the target to its place at this time, unless it was moved a moment ago."""
        target = self._episode.target
        if not target.motion or now_s < self._moved_s + _MOVE_PERIOD_S:
            return
        # The result means nothing: it can be false for a move that worked.
        if self.last_move is None or self.last_move.done():
            pose = wire.Pose.of(target.pose_at(now_s))
            self.last_move = self._rpc.send("simSetObjectPose", self.name, pose, True)
            self._moved_s = now_s

    def bounds(self, now_s: float) -> Bounds:
        """Return the target's bounds now. Raise `Fault` if it is not where the episode says."""
        target, pose = self._episode.target, actor_pose(self._rpc, self.name)
        # A map's own actor is checked too: if it is elsewhere, another map is loaded.
        slack_m = 1.0 + (target.motion.speed_mps if target.motion else 0.0)
        off_m = math.dist(pose.position, target.pose_at(now_s).position)
        if off_m > (self._episode.limits.radius_m if target.actor else slack_m):
            raise Fault(f"the target is {off_m:.1f} m from where the episode has it")
        return self._bounds._replace(pose=Pose(pose.position) if target.actor else pose)

    def box_in_frame(
        self,
        rpc: Connection,
        drone: str,
        camera_pose: Pose,
        bounds: Bounds,
        depth_m: Callable[[], NDArray[np.float64]],
    ) -> Box | None:
        """Return the target's box in the frame that a drone has just taken, or None if hidden.

        `depth_m` fetches that frame's depth image. It is called only if detection cannot decide.
        """

        def detect() -> Box | None:
            detection = images.detect(rpc, drone, self.name)
            return images.box(detection, self._camera) if detection else None

        usable_depth_m = depth_m if self._shows_in_depth else None
        return visible_box(self._camera, camera_pose, bounds, self._props, detect, usable_depth_m)
