"""The shipped maps, and those that the user names by a path.

A name such as `house@21435678` is that map with its rooms in another order: the room that the map
lists first stands where the second one did, and so on.
"""

from .. import shipped
from ..core.episode import Area, Fixture, Map, Start, Terrain
from ..core.errors import InputError
from ..core.file_names import MAP_SUFFIX, file_name, short_name
from ..core.geometry import add, wrap_deg
from .cache import cached
from .limits import scene_problem
from .own_files import map_file, store
from .world import World, actor_of

HALL = "hall"  # the room in which flights start; it stays where it is
_WALL_M = 0.075  # a room's own walls stand within this distance of its inner area
_UNDER_TERRAIN_M = 0.05  # from its lowest point down to the level ground


def map_names() -> list[str]:
    """Return the names of the shipped maps, in alphabetical order."""
    return sorted(path.stem for path in shipped.MAPS.glob("*.json"))


def base_name(name: str) -> str:
    """Return a map's name without the order of its rooms, or a file's folder and digest."""
    return short_name(name) if file_name(name) else name.partition("@")[0]


def is_known(name: str) -> bool:
    """Return whether `load_map` can give a map of this name."""
    try:
        load_map(name)
    except InputError:
        return False
    return True


def load_map(name: str) -> Map:
    """Read a map. Raise `InputError` if there is none of this name, or if its file is wrong.

    A file is read as it is now. It is a map's JSON, or one model that is the whole scene.
    """
    return _own_map(store.pin(name)) if file_name(name) else _shipped_map(name)


@cached
def _own_map(pinned: str) -> Map:
    file = file_name(pinned)
    if file and file.suffix == MAP_SUFFIX:
        place = Map.model_validate_json(store.main_file(pinned).content)
    else:
        place = Map(version=1, ground="grass", terrain=Terrain(asset=pinned))
    if why := scene_problem(map_file.fixtures(place)):
        raise InputError(f"the map {short_name(pinned)}: {why}")
    given = place.model_fields_set
    if terrain := place.terrain:
        low, high = (add(terrain.position, corner) for corner in actor_of(terrain).extent)
        fitted = {"ground_z": high[2] + _UNDER_TERRAIN_M, "area": (*low[:2], *high[:2])}
        changes = {key: value for key, value in fitted.items() if key not in given}
        place = place.model_copy(update=changes | {"props": map_file.fixtures(place)})
    if "start" not in given:
        x, y = (place.area[0] + place.area[2]) / 2, (place.area[1] + place.area[3]) / 2
        start = Start(position=(x, y, World(place).relief.ground_z(x, y)))
        place = place.model_copy(update={"start": start})
    return place


@cached
def _shipped_map(name: str) -> Map:
    base, has_order, order = name.partition("@")
    if base not in map_names():
        raise InputError(
            f"there is no map {name!r}; the maps are {', '.join(map_names())}, "
            "or the path of a .json file or of a model"
        )
    if has_order:
        return _with_rooms_moved(load_map(base), order)
    return Map.model_validate_json((shipped.MAPS / f"{name}.json").read_bytes())


def movable_rooms(place: Map) -> dict[str, Area]:
    """Return the rooms that can change places. They have one size, and their doors face y = 0."""
    return {name: area for name, area in place.rooms.items() if name != HALL}


def _with_rooms_moved(place: Map, order: str) -> Map:
    rooms = movable_rooms(place)
    digits = "".join(str(number) for number in range(1, len(rooms) + 1))
    if not rooms or "".join(sorted(order)) != digits:
        raise InputError(f"the order of a map's rooms takes each of its digits once: {digits!r}")
    areas = list(rooms.values())
    moved = {name: areas[int(digit) - 1] for name, digit in zip(rooms, order, strict=True)}

    def in_new_place(prop: Fixture) -> Fixture:
        x, y, _ = prop.position
        for name, (low_x, low_y, high_x, high_y) in rooms.items():
            if low_x - _WALL_M < x < high_x + _WALL_M and low_y - _WALL_M < y < high_y + _WALL_M:
                return _moved(prop, rooms[name], moved[name])
        return prop

    props = tuple(map(in_new_place, place.props))
    return place.model_copy(update={"props": props, "rooms": place.rooms | moved})


def _moved(prop: Fixture, old: Area, new: Area) -> Fixture:
    """Move a prop with its room. A room that crosses the corridor is turned round."""
    (old_x, old_y), (new_x, new_y) = (((a[0] + a[2]) / 2, (a[1] + a[3]) / 2) for a in (old, new))
    sign = 1 if old_y * new_y > 0 else -1
    x, y, z = prop.position
    position = (round(new_x + sign * (x - old_x), 3), round(new_y + sign * (y - old_y), 3), z)
    yaw_deg = prop.yaw_deg if sign > 0 else wrap_deg(prop.yaw_deg + 180)
    return prop.model_copy(update={"position": position, "yaw_deg": yaw_deg})
