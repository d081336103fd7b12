"""Finding and naming the user's own functions and classes."""

import functools
import pkgutil
import sys
from pathlib import Path
from typing import Any

from .core.errors import InputError


def load(given: Any, flag: str) -> Any:
    """Import `module:attr`, from the current folder too. Anything but text is returned as it is."""
    if not isinstance(given, str):
        return given
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(given)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"{flag} {given}: {type(error).__name__}: {error}") from None


def unwrapped(code: Any) -> Any:
    """Return the function or class inside any `functools.partial`."""
    return unwrapped(code.func) if isinstance(code, functools.partial) else code


def name_of(given: Any) -> str:
    """Return `module:attr` for a function, a class or an object. Text is its own name."""
    if isinstance(given, str):
        return given
    code = unwrapped(given)
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"
