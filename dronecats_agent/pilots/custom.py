"""The user's own pilot, named as `module:attr` or handed over from Python."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ..core.errors import InputError
from ..core.protocols import Observation, Pilot, Reply


@dataclass(frozen=True)
class _Function:
    decide: Callable[[Observation], Reply | str]


def load(name: str) -> Any:
    """From the current folder too, as `python -m` would."""
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"--pilot {name}: {type(error).__name__}: {error}") from None


def source_of(thing: Any) -> str | None:
    """Of its whole module, so that an edited pilot does not resume an old run."""
    try:
        return inspect.getsource(sys.modules[thing.__module__])
    except (AttributeError, KeyError, OSError, TypeError):  # typed at a prompt, or built in
        return None


def factory(thing: Any) -> Callable[[], Pilot]:
    """A class gives each flight an instance of its own; an object or a function is shared."""
    if hasattr(thing, "decide"):
        return cast(Callable[[], Pilot], thing if isinstance(thing, type) else lambda: thing)
    if callable(thing) and not isinstance(thing, type):
        return lambda: cast(Pilot, _Function(thing))
    raise InputError("a pilot is a function of an Observation, or has `decide(observation)`")
