"""A map that the user has written, as a JSON file."""

import re
from collections import Counter
from collections.abc import Callable

from ...core.episode import TERRAIN, Fixture, Map, with_asset
from ...core.file_names import MODEL_SUFFIXES, file_name
from ...core.record import check_version
from ...files import decode_json
from ..assets import props
from ..assets.props.scenery import GROUNDS

MAX_BYTES = 32 << 20
_VERSION = 1
# The world gives these names to an episode's own objects, which would replace the map's.
_RESERVED = re.compile(r"target|stage \d+|.* \(prop \d+\)")


def parse(content: bytes) -> Map:
    """Read and check a map. Its props' names are put in lower case, as `actor` is matched."""
    data = decode_json(content)
    if not isinstance(data, dict) or "episodes" in data:
        raise ValueError('a map looks like {"version": 1, "ground": "grass", "props": [...]}')
    check_version(data, _VERSION)
    place = Map.model_validate({"ground": "grass"} | data)
    if place.ground not in GROUNDS:
        raise ValueError(f"ground: {place.ground!r} is none of {', '.join(GROUNDS)}")
    if not (place.area[0] < place.area[2] and place.area[1] < place.area[3]):
        raise ValueError("area: give the least x, the least y, the greatest x and the greatest y")
    named = tuple(prop.model_copy(update={"name": prop.name.lower()}) for prop in place.props)
    place = place.model_copy(update={"props": named})
    for name, count in Counter(prop.name for prop in fixtures(place)).items():
        if count > 1:
            raise ValueError(f"name: {name} is given to {count} props")
        if _RESERVED.fullmatch(name):
            raise ValueError(f"name: {name!r} is kept for an episode's objects; choose another")
    for prop in fixtures(place):
        file = file_name(prop.asset)
        is_model = file is not None and file.suffix in MODEL_SUFFIXES and not file.digest
        if not is_model and (prop.name == TERRAIN or not props.known(prop.asset)):
            raise ValueError(
                f"{prop.name}: {prop.asset} is no {', '.join(MODEL_SUFFIXES)} file"
                + ("" if prop.name == TERRAIN else ", and no shipped asset")
            )
    return place


def fixtures(place: Map) -> tuple[Fixture, ...]:
    """Return a map's terrain, if it has one, and its props."""
    return (place.terrain, *place.props) if place.terrain else place.props


def file_names(place: Map) -> list[str]:
    """Return the names of the models that a map uses."""
    return list(dict.fromkeys(prop.asset for prop in fixtures(place) if file_name(prop.asset)))


def with_names(place: Map, rename: Callable[[str], str]) -> Map:
    """Return a map with a function applied to the names of its assets."""
    terrain = place.terrain and with_asset(place.terrain, rename)
    renamed = tuple(with_asset(prop, rename) for prop in place.props)
    return place.model_copy(update={"terrain": terrain, "props": renamed})
