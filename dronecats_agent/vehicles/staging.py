"""From an episode to the embedded world: which props it has, and what they are named there."""

import math

from ..core.episode import UNREAL, Episode, Prop
from ..core.errors import InputError
from ..core.file_names import short_name
from ..world.catalogue import known
from ..world.limits import scene_problem
from ..world.maps import load_map
from ..world.render.renderer import Renderer
from ..world.world import World, actor_of

TARGET = "target"


def goal_name(episode: Episode, index: int) -> str:
    """Return the name of the actor of one of `episode.goals`, in the world that `stage` builds."""
    own_name = TARGET if index == len(episode.stages) else f"stage {index + 1}"
    return (episode.goals[index].actor or own_name).lower()


def goal_prop(episode: Episode, index: int) -> Prop | None:
    """Return one of `episode.goals` as a prop, or None if only Unreal knows its shape."""
    return episode.goals[index].prop or _fixtures(episode).get(goal_name(episode, index))


def target_name(episode: Episode) -> str:
    """Return the name of the target's actor."""
    return goal_name(episode, len(episode.stages))


def target_prop(episode: Episode) -> Prop | None:
    """Return the target as a prop, or None if only Unreal knows its shape."""
    return goal_prop(episode, len(episode.stages))


def spawned_by_name(episode: Episode) -> dict[str, Prop]:
    """Return the props that an episode adds to its map, by the names of their actors."""
    named = {
        f"{short_name(prop.asset)} (prop {n})": prop for n, prop in enumerate(episode.props, 1)
    }
    goals = {goal_name(episode, index): goal.prop for index, goal in enumerate(episode.goals)}
    return named | {name: prop for name, prop in goals.items() if prop}


def _fixtures(episode: Episode) -> dict[str, Prop]:
    fixed = () if episode.map.startswith(UNREAL) else load_map(episode.map).props
    return {fixture.name: fixture for fixture in fixed}


def stage(episode: Episode, camera: Renderer | None = None) -> World:
    """Build the world as it is when an episode begins. A renderer may be given for reuse."""
    if episode.map.startswith(UNREAL):
        world = World(load_map("open"), _stand_in_ground_z(episode), camera)
    else:
        world = World(load_map(episode.map), camera=camera)
    world.weather = episode.weather
    world.conditions = episode.conditions
    for name, prop in spawned_by_name(episode).items():
        world.add_prop(name, prop)
        if prop.motion:
            world.scene.move(name, prop.pose_at(0))
    for drone, start in episode.drones.items():
        world.add_drone(drone, start.hover)
    return world


def obstacles_of(episode: Episode, goal_index: int) -> list[Prop]:
    """Return the map's and the episode's props whose shapes are known, without one goal."""
    everything, goal = (
        _fixtures(episode) | spawned_by_name(episode),
        goal_name(episode, goal_index),
    )
    return [prop for name, prop in everything.items() if name != goal and known(prop.asset)]


def scenery_of(episode: Episode) -> list[Prop]:
    """Return the props whose shapes are known, without the target."""
    return obstacles_of(episode, len(episode.stages))


def _stand_in_ground_z(episode: Episode) -> float:
    """Return a ground level for an Unreal map: below the starts and the target's whole path."""
    target = episode.target
    way = [target.position, *(target.motion.waypoints if target.motion else ())]
    under_m = actor_of(target.prop).extent[1][2] if target.prop else 0.0
    return max(*(s.position[2] for s in episode.starts), *(point[2] + under_m for point in way))


def unsupported_reason(episode: Episode) -> str | None:
    """Return why the embedded simulator cannot fly an episode, or None if it can."""
    try:
        fixtures = _fixtures(episode).values()
    except InputError as error:
        return str(error)
    # The limits on models are for the whole scene. A shipped map has none.
    if why := scene_problem([*episode.spawned, *(fixtures if episode.file_names else ())]):
        return why
    for index, goal in enumerate(episode.goals):
        prop = goal_prop(episode, index)
        if prop is None and episode.map.startswith(UNREAL):
            return f"its target {goal.actor} is an actor of an Unreal map; it needs AirSim"
        if prop is None or math.dist(prop.position, goal.position) > 0.5:
            return f"the map {short_name(episode.map)} has no actor {goal.actor} at {goal.position}"
    return None
