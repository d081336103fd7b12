"""The shipped maps."""

from .. import shipped
from ..core.episode import Map
from ..core.errors import InputError
from .cache import cached


def map_names() -> list[str]:
    """Return the names of the shipped maps, in alphabetical order."""
    return sorted(path.stem for path in shipped.MAPS.glob("*.json"))


@cached
def load_map(name: str) -> Map:
    """Read a shipped map. Raise `InputError` if there is none of this name."""
    if name not in map_names():
        raise InputError(f"there is no map {name!r}; the maps are {', '.join(map_names())}")
    return Map.model_validate_json((shipped.MAPS / f"{name}.json").read_bytes())
