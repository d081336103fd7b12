"""Everything that can change a score, in parts, so that a refused resume can name what differs."""

from collections.abc import Sequence
from typing import Any

from ..core import actions, controller, crew, geometry, history, log, orders, pictures
from ..core.episode import UNREAL, Episode
from ..runs.folder import digest
from ..sim.embedded import contact, dynamics
from ..sim.maps import load_map

# Raise this with any change to the loop, the parser, the props or the renderer that can move a
# score. Changes to the constants of the modules below are noticed by themselves.
PROTOCOL = 1
_CONSTANTS_OF = (
    actions,
    controller,
    crew,
    geometry,
    history,
    log,
    orders,
    pictures,
    contact,
    dynamics,
)
# A server may move to another port, and a profile's file may be renamed.
_HARMLESS = ("base_url", "endpoint", "commander_base_url", "commander_endpoint")


def fingerprint(
    settings: dict[str, Any], pilot_parts: dict[str, Any], episodes: Sequence[Episode]
) -> dict[str, Any]:
    maps = sorted({episode.map for episode in episodes if not episode.map.startswith(UNREAL)})
    constants = {
        name: value
        for module in _CONSTANTS_OF
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, int | float | tuple)
    }
    bulky = {
        "constants": constants,
        "episodes": {episode.id: episode_digest(episode) for episode in episodes},
        "maps": [load_map(name).model_dump() for name in maps],
        **pilot_parts,
    }
    return {
        "protocol": PROTOCOL,
        **{key: value for key, value in settings.items() if key not in _HARMLESS},
        **{key: digest(value) for key, value in bulky.items()},
    }


def episode_digest(episode: Episode) -> str:
    """Without defaults, so that a key that is added later leaves it as it is."""
    return digest(episode.model_dump(mode="json", exclude_defaults=True))
