"""What an episode puts under the ground. Most often the cause is a height written as +z."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..core.episode import UNREAL, Episode, Prop
from ..core.file_names import short_name
from ..core.geometry import Vec3
from ..core.log import TICK_S
from ..world import catalogue
from ..world.maps import is_known, load_map
from .shapes import asset_box

# How far AirSim's ground may lie below the lowest start before we stop believing in it: a step
# nearby, or a gentle slope farther off. Published targets stand up to 0.4 m lower than a start.
_STEP_M = 0.5
_SLOPE = 0.03


class Ground(NamedTuple):
    """Where an episode's ground is, as far as that is known."""

    z: float
    measured_at: Vec3 | None = None  # a start, if the ground is known only there

    def covers(self, point: Vec3) -> bool:
        """Return whether a point is under the ground, with a margin if the ground is uncertain."""
        if self.measured_at is None:
            return point[2] > self.z
        distance_m = math.dist(point[:2], self.measured_at[:2])
        return point[2] > self.z + max(_STEP_M, _SLOPE * distance_m)

    def covers_prop(self, prop: Prop, position: Vec3) -> bool:
        """Return whether all of a prop is under the ground; False if only Unreal knows its size."""
        if not catalogue.known(prop.asset):
            return False
        top_z = position[2] + asset_box(prop.asset)[0][2] * prop.scale[2]
        # A top that is level with the ground is hidden too.
        return self.covers((position[0], position[1], top_z + 0.001))

    def explain(self, what: str, z: float) -> str:
        """Return the message that tells the user that something is under the ground."""
        where = f"{what} is under the ground, at z = {z:+g}"
        reminder = f"z points down, so 1.5 m above the ground is z = {self.z - 1.5:+g}"
        if self.measured_at is None:
            return f"{where}: the ground is at z = {self.z:g}, and {reminder}"
        return (
            f"{where}: the ground is at z = {self.z:g} as far as the starts show, and {reminder}. "
            "If the ground really is lower there, give a start that z, and add the difference to "
            "its height_m"
        )


def ground_of(episode: Episode, embedded: bool) -> Ground | None:
    """Return the ground, or None if there is none that could hide the target.

    The embedded simulator lays the ground of an Unreal map under the starts and the target.
    AirSim flies on whatever it has loaded, so there only the starts tell where the ground is.
    """
    if not embedded:
        lowest = max((start.position for start in episode.starts), key=lambda point: point[2])
        if is_known(episode.map):
            lowest = (lowest[0], lowest[1], max(lowest[2], load_map(episode.map).ground_z))
        return Ground(lowest[2], measured_at=lowest)
    if episode.map.startswith(UNREAL) or not is_known(episode.map):
        return None
    return Ground(load_map(episode.map).ground_z)


def buried_goals(episode: Episode, ground: Ground) -> Iterator[str]:
    """Yield a complaint for a target, an anchor or a drone that is under the ground."""
    target, prop = episode.target, episode.target.prop
    if prop and ground.covers_prop(prop, prop.position):
        yield ground.explain("the whole target", prop.position[2])
    elif prop and (t_s := _sinks_at_s(episode, prop, ground)):
        z = round(target.pose_at(t_s).position[2], 2)
        yield ground.explain(f"at {t_s:g} s of its path, the whole target", z)
    elif anchor := next(filter(ground.covers, episode.anchors), None):
        yield ground.explain("an anchor", anchor[2])
    for number, stage in enumerate(episode.stages, 1):
        if stage.prop and ground.covers_prop(stage.prop, stage.position):
            yield ground.explain(f"the whole of stage {number}", stage.position[2])
    for drone, start in episode.drones.items():
        if ground.covers(start.hover.position):
            yield ground.explain(f"the start of {drone}", start.position[2])
            return


def buried_props(episode: Episode, ground: Ground) -> Iterator[str]:
    """Yield a complaint for the first prop that no drone could see, such as a buried decoy."""
    for number, prop in enumerate(episode.props, 1):
        if ground.covers_prop(prop, prop.position):
            yield ground.explain(
                f"the whole {short_name(prop.asset)} (prop {number})", prop.position[2]
            )
            return


def _sinks_at_s(episode: Episode, prop: Prop, ground: Ground) -> float | None:
    """Return the first time within the cap at which a moving target is wholly covered."""
    motion = episode.target.motion
    if not (motion and any(ground.covers_prop(prop, point) for point in motion.waypoints)):
        return None
    for tick in range(1, round(episode.limits.time_cap_s / TICK_S) + 1):
        if ground.covers_prop(prop, episode.target.pose_at(tick * TICK_S).position):
            return tick * TICK_S
    return None
