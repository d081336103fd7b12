"""What a flight's score depends on, beside the run's settings and its pilots."""

from collections.abc import Sequence
from typing import Any

from ..core import actions, controller, log, orders, pictures
from ..core.camera import PAPER_CAMERA
from ..core.episode import UNREAL, Episode
from ..core.file_names import file_name
from ..world.maps import load_map
from .logs import episode_digest
from .own_files import pinned, pinned_names


def declared_constants() -> dict[str, Any]:
    """Return the constants that define the task, and that a researcher may well edit.

    `PROTOCOL` stands for the rest of the code.
    """
    return {
        "camera_mount_m": list(PAPER_CAMERA.mount_m),
        "jpeg_quality": pictures.JPEG_QUALITY,
        "tick_s": log.TICK_S,
        "max_rotate_deg": actions.MAX_ROTATE_DEG,
        "yaw_rate_dps": controller.YAW_RATE_DPS,
        "turn_threshold_deg": controller.TURN_THRESHOLD_DEG,
        "rest_s": controller.REST_S,
        "move_s": controller.MOVE_S,
        "level_slope": controller.LEVEL_SLOPE,
        "slow_factor": controller.SLOW_FACTOR,
        "commander_period_s": orders.COMMANDER_PERIOD_S,
        "order_steps": orders.ORDER_STEPS,
    }


def scenes_of(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Return the episodes' digests, their maps and their files, for a run's fingerprint.

    Defaults are left out, so that a key that is added later changes nothing. A file counts by its
    contents, so its folder may move.
    """
    names = {episode.map for episode in episodes}
    maps = sorted(name for name in names if not (name.startswith(UNREAL) or file_name(name)))
    files = sorted(pinned_names(episodes))
    return ({"map and model files": files} if files else {}) | {
        "episodes": {episode.id: episode_digest(pinned(episode)) for episode in episodes},
        "maps": [load_map(name).model_dump(exclude_defaults=True) for name in maps],
    }
