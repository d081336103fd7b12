"""Which episodes an AirSim server can fly."""

from ...core.episode import UNREAL, Episode
from ...core.errors import InputError
from ...core.file_names import short_name
from ...world.maps import load_map
from . import time_of_day
from .rpc import Address
from .scenery import Scenery
from .settings import Settings


def unsupported_reason(
    episode: Episode, address: Address, settings: Settings, scenery: Scenery
) -> str | None:
    """Return why the server at this address cannot fly an episode, or None if it can."""
    actor = episode.target.actor
    if episode.file_names:
        listed = ", ".join(map(short_name, episode.file_names))
        return (
            f"it uses {listed}, and only the embedded simulator can load a map's or a model's file"
        )
    if episode.stages:
        return "it has stages, which only the embedded simulator can judge"
    if any(prop.motion for prop in episode.props):
        return "a prop has motion, and on AirSim only the target can move"
    if episode.conditions.fog_m is not None:
        return "it has fog_m, and AirSim's fog is an amount from 0 to 1, with no set distance"
    if episode.conditions.hour is not None and (
        why := time_of_day.why_no_hours(settings, scenery.actors)
    ):
        return f"its hour cannot be set at {address}: {why}"
    levels = settings.levels
    served = levels is not None and episode.map in levels.all
    if not served and not episode.map.startswith(UNREAL):
        try:
            place = load_map(episode.map)
        except InputError as error:
            return str(error)
        if place.props and not place.unreal:
            return f"the map {episode.map} is only in the embedded simulator; try `portable`"
    elsewhere = levels is not None and served and episode.map != levels.loaded
    if actor and not elsewhere and actor.casefold() not in scenery.actors:
        return f"the map at {address} has no actor {actor}"
    lacking = {p.asset for p in episode.spawned if p.asset.casefold() not in scenery.assets}
    return f"{address} has no asset {', '.join(sorted(lacking))}" if lacking else None
