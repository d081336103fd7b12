"""Put any multimodal model in a drone's control loop, and score the flight."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .authoring.load import load_episodes
    from .core.episode import Episode
    from .core.errors import Fault, InputError
    from .core.protocols import Observation, Pilot, Reply
    from .core.verifier import Verdict
    from .flight.run import dry_run, fly
    from .flight.score import Score, verify

__all__ = [
    "Episode",
    "Fault",
    "InputError",
    "Observation",
    "Pilot",
    "Reply",
    "Score",
    "Verdict",
    "dry_run",
    "fly",
    "load_episodes",
    "verify",
]

# Lightest first. Loading on demand keeps numba and the SDK out of `--help` and `verify`.
_HOMES = (
    "core.errors",
    "core.verifier",
    "flight.score",
    "authoring.load",
    "core.protocols",
    "flight.run",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if found := getattr(import_module(f".{home}", __name__), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
