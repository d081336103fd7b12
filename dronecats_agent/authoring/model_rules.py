"""Why an episode with the user's own models or terrain would give a meaningless score."""

from collections.abc import Iterator

import numpy as np

from ..core.episode import Episode, Prop
from ..core.file_names import short_name
from ..core.geometry import Vec3, add
from ..vehicles.staging import goal_prop, stage, unsupported_reason
from ..world.catalogue import is_model, mesh_of
from ..world.limits import UNITS_ADVICE, size_in_words
from ..world.terrain import Relief
from ..world.world import actor_of
from .shapes import gap_m, longest_side_m

_ORIGIN_REACH_M = 1.0  # from a goal's box, as for an anchor
_LONGEST_GOAL_M = 50.0  # the longest shipped asset has 30 m, and a chair in centimetres has 90
_PATH_STEP_S = 5


def model_problems(episode: Episode) -> Iterator[str]:
    """Yield the reasons to refuse an episode that uses files, once those files can be read."""
    if not episode.file_names or unsupported_reason(episode):
        return
    relief = stage(episode).relief
    for drone, start in episode.drones.items():
        if relief.covers(start.hover.position):
            yield _under_terrain(f"the start of {drone}", start.position, relief)
    for index in range(len(episode.goals)):
        goal = goal_prop(episode, index)
        assert goal is not None
        what = "the target" if index == len(episode.stages) else f"stage {index + 1}"
        if is_model(goal.asset) and not episode.anchors and (why := _wrong_point(goal, episode)):
            yield f"{what} cannot be scored: {why}"
            continue
        cap_s = round(episode.limits.time_cap_s) if goal.motion else 0
        places = [goal.pose_at(t_s).position for t_s in range(0, cap_s + 1, _PATH_STEP_S)]
        yield from _buried(what, goal, places, relief)
        yield from _under_floor(what, min(z for _, _, z in episode.anchors or places), episode)


def _wrong_point(goal: Prop, episode: Episode) -> str | None:
    """Say why a model's origin, which distance is measured to, does not stand for the model."""
    if longest_side_m(goal) > _LONGEST_GOAL_M:
        return f"{size_in_words(goal)}. {UNITS_ADVICE}. If it really is so large, give it anchors"
    corners = mesh_of(goal.asset).corners * goal.scale
    gaps_m = np.maximum(np.maximum(corners.min(1), -corners.max(1)), 0)  # to each triangle's box
    nearest_m = float(np.linalg.norm(gaps_m, axis=1).min())
    if gap_m(goal, goal.position) <= _ORIGIN_REACH_M and nearest_m <= episode.limits.radius_m:
        return None
    return (
        f"distance is measured to the origin of {short_name(goal.asset)}, which is "
        f"{nearest_m:,.1f} m from the model. Add @centred to its name, or give it anchors"
    )


def _buried(what: str, goal: Prop, places: list[Vec3], relief: Relief) -> Iterator[str]:
    actor = actor_of(goal)
    if actor.is_terrain:
        return
    low, high = actor.extent
    top = ((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2])
    if place := next((place for place in places if relief.covers(add(place, top))), None):
        yield _under_terrain(what, place, relief)


def _under_terrain(what: str, place: Vec3, relief: Relief) -> str:
    x, y, z = place
    return (
        f"{what} is under the terrain or inside a model, at z = {z:g}: z points down, and the "
        f"surface at ({x:g}, {y:g}) is at z = {relief.ground_z(x, y):.2f}"
    )


def _under_floor(what: str, goal_z: float, episode: Episode) -> Iterator[str]:
    """Report a goal in a valley that the controller would never let a drone descend to."""
    limits = episode.limits
    start_z = max(start.position[2] for start in episode.starts)
    if goal_z - (start_z - limits.floor_m) >= limits.radius_m:
        yield (
            f"{what} is {goal_z - start_z:.1f} m lower than the start, and a drone stays floor_m "
            f"above its start's ground, so it cannot come within the radius. Give the start "
            f"z = {goal_z:g}, and add {goal_z - start_z:g} to its height_m"
        )
