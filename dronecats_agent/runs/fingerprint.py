"""What a score belongs to: the rules of this release, and the settings that a run declares."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

# Raise this, once for a release, with any change that can move a score: to a loop, the parser,
# the controller, the physics, the props or the renderer.
PROTOCOL = 2

# These settings may change when a run is resumed. A server may move to another port, a profile or
# a folder of prompts may be renamed, and the user may confirm the convention of the points.
_MAY_CHANGE = {
    "prompts_name",
    "base_url",
    "endpoint",
    "commander_base_url",
    "commander_endpoint",
    "points_named",
}


def fingerprint(settings: Mapping[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return everything that can change a run's score.

    It has named parts, so that a refused resume can say what differs.

    The settings are kept as they are. Each bulky input, such as the prompts, becomes a digest.
    """
    return {
        "protocol": PROTOCOL,
        **{name: value for name, value in settings.items() if name not in _MAY_CHANGE},
        **{name: digest(value) for name, value in inputs.items()},
    }


def digest(value: Any) -> str:
    """Return a short hash of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
