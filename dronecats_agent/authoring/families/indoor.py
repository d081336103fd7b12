"""Find an object in another room of a house. Each room holds one that looks the same."""

import math
import random
from collections.abc import Iterator

from ...core.episode import INDOOR, Area, Episode, Prop, Start
from ...core.geometry import Vec3
from ...world.maps import HALL, is_known, load_map, movable_rooms
from .. import placing
from ..describing import look_of, others
from ..family import Family, Scene
from ..site import Site, Unfit, require, within

_MAP = "house"
# A drone may have to look into every room, at 0.6 m/s.
_LIMITS = INDOOR.model_copy(update={"declarations": 1, "time_cap_s": 420.0})
_SIZE_M, _FROM_WALLS_M, _FROM_FURNITURE_M = 0.55, 1.2, 0.5
_TRIES = 100


def lay_out(number: int, rng: random.Random) -> Scene:
    """Start in the hall, and put one candidate on the floor of each other room.

    The rooms are shuffled, or a room's name would give its place to a pilot that knows the house.
    """
    count = len(movable_rooms(load_map(_MAP)))
    order = "".join(map(str, rng.sample(range(1, count + 1), count)))
    site, look = Site(f"{_MAP}@{order}"), placing.random_look(rng)
    position = site.anywhere(rng, site.map.rooms[HALL])
    start = Start(position=position, yaw_deg=rng.randrange(-180, 180), height_m=1.2)
    require(site.can_start(start))
    candidates: list[Prop] = []
    for room in movable_rooms(site.map).values():
        candidates.append(_in_room(site, look, room, candidates, rng))
    return Scene(site.name, (start,), candidates, limits=_LIMITS)


def _in_room(
    site: Site, look: placing.Look, room: Area, placed: list[Prop], rng: random.Random
) -> Prop:
    low_x, low_y, high_x, high_y = room
    inset_m = _FROM_WALLS_M
    inner = (low_x + inset_m, low_y + inset_m, high_x - inset_m, high_y - inset_m)
    for _ in range(_TRIES):
        spot = placing.Spot(site.anywhere(rng, inner), rng.uniform(0, 90))
        prop = placing.candidate(look, spot, raised_m=0.03, size_m=_SIZE_M)
        gap_m = min((math.dist(prop.position, p.position) for p in placed), default=math.inf)
        if gap_m > 2 * _LIMITS.radius_m and site.fits(prop, _FROM_FURNITURE_M):
            return prop
    raise Unfit


def _room_at(map_name: str, point: Vec3) -> str | None:
    rooms = load_map(map_name).rooms if is_known(map_name) else {}
    return next((name for name, area in rooms.items() if within(area, point)), None)


def by_room(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by the room that it is in."""
    room = _room_at(scene.map, prop.position)
    if room is None or room in (_room_at(scene.map, o.position) for o in others(prop, scene)):
        return []
    return [f"the {look_of(prop)} {words} the {room}" for words in ("in", "on the floor of")]


def problems(episode: Episode) -> Iterator[str]:
    """Report a target in the start's own room, and limits that are meant for outdoors."""
    room = _room_at(episode.map, episode.target.position)
    if room and room == _room_at(episode.map, episode.starts[0].position):
        yield f"the target must be in another room than the start, and both are in the {room}"
    if episode.limits.radius_m > INDOOR.radius_m:
        yield f"indoors, limits.radius_m must be at most {INDOOR.radius_m:g}"


FAMILY = Family(lay_out, [by_room], problems)
