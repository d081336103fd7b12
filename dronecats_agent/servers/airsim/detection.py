"""AirSim's rule for detecting an actor, with its faults (DetectionComponent.cpp).

It never looks at the picture. A corner of the actor's bounds must be on the screen, and one of
eighteen rays towards those bounds must hit the actor first, on the screen or off it.
"""

import itertools
import math
import random
from typing import NamedTuple

import numpy as np

from ...core.geometry import Extent, Pose, Vec3, scaled, subtract, to_body, wrap_deg
from ...vehicles.airsim import wire
from ...vehicles.airsim.settings import Capture
from ...world.scene import Actor, bounds
from ...world.world import World
from .flight_calls import geo_point

_RANDOM_RAYS = 10


class Viewer(NamedTuple):
    """The camera that a detection is made for, and the vehicle that carries it."""

    vehicle: str
    camera_pose: Pose  # in the world
    capture: Capture
    spawn_point: Vec3


def focal_px(capture: Capture) -> float:
    """Return the focal length of a camera that has these settings."""
    return capture.width / (2 * math.tan(math.radians(capture.fov_deg) / 2))


def detect(world: World, name: str, viewer: Viewer, rng: random.Random) -> wire.Detection | None:
    """Return what AirSim would report about an actor, or None if it would not detect it."""
    actor, capture = world.scene.actors[name], viewer.capture
    low, high = _world_bounds(actor)
    corners = [(x, y, z) for x, y, z in itertools.product(*zip(low, high, strict=True))]
    pixels = [_pixel(viewer, corner) for corner in corners]
    if not any(0 <= x < capture.width and 0 <= y < capture.height for x, y in filter(None, pixels)):
        return None
    inside = [
        (rng.uniform(low[0], high[0]), rng.uniform(low[1], high[1]), rng.uniform(low[2], high[2]))
        for _ in range(_RANDOM_RAYS)
    ]
    if not any(_ray_hits(world, viewer, point, name) for point in corners + inside):
        return None

    # A corner behind the camera counts as the top left of the screen.
    on_screen = np.clip([each or (0, 0) for each in pixels], 0, (capture.width, capture.height))
    (left, top), (right, bottom) = on_screen.min(0).tolist(), on_screen.max(0).tolist()
    scale = world.scene.actors[viewer.vehicle].scale[0]

    def relative(point: Vec3) -> Vec3:
        """Return a point along the camera's axes, which have the drone's scale.

        AirSim also subtracts the spawn point, by mistake.
        """
        return subtract(scaled(to_body(viewer.camera_pose, point), 1 / scale), viewer.spawn_point)

    yaw_deg = wrap_deg(actor.pose.yaw_deg - viewer.camera_pose.yaw_deg)
    return wire.Detection(
        name=name,
        geo_point=geo_point(actor.pose.position),
        box2D=wire.Box2D(
            min=wire.Pixel(x_val=left, y_val=top), max=wire.Pixel(x_val=right, y_val=bottom)
        ),
        # Unreal's z points up, so its least corner is the one with the greatest z here.
        box3D=wire.Box3D(
            min=wire.Vector.of(relative((low[0], low[1], high[2]))),
            max=wire.Vector.of(relative((high[0], high[1], low[2]))),
        ),
        relative_pose=wire.Pose.of(Pose(relative(actor.pose.position), yaw_deg)),
    )


def _world_bounds(actor: Actor) -> Extent:
    """Return the box around the mesh's turned box, as Unreal does. It can be too large."""
    own_centre, own_half = bounds(actor.asset)
    centre, half = actor.matrix @ own_centre, np.abs(actor.matrix[:, :3]) @ own_half
    return tuple((centre - half).tolist()), tuple((centre + half).tolist())


def _pixel(viewer: Viewer, point: Vec3) -> tuple[float, float] | None:
    """Return a point's pixel, which may be off the screen, or None if it is behind the camera."""
    forward, right, down = to_body(viewer.camera_pose, point)
    if forward <= 0:
        return None
    px_per_m = focal_px(viewer.capture) / forward
    return viewer.capture.width / 2 + right * px_per_m, viewer.capture.height / 2 + down * px_per_m


def _ray_hits(world: World, viewer: Viewer, point: Vec3, name: str) -> bool:
    """Return whether the actor is the first thing on the line from the camera to a point."""
    way = subtract(point, viewer.camera_pose.position)
    hit = world.cast(viewer.camera_pose.position, way, ignore=viewer.vehicle) if any(way) else None
    return hit is not None and hit.name == name and hit.distance_m <= math.hypot(*way) + 1e-6
