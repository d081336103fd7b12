"""Finding and naming the user's own functions and classes."""

import functools
import pkgutil
import sys
from pathlib import Path
from typing import Any

from .core.errors import InputError


def allow_imports_from(folder: Path) -> None:
    """Let `module:attr` name a module in this folder, unless an installed one has that name."""
    if (name := str(folder.absolute())) not in sys.path:
        sys.path.append(name)


def load(given: Any, flag: str) -> Any:
    """Import `module:attr`, from the current folder too. Anything but text is returned as it is."""
    if not isinstance(given, str):
        return given
    if (module := given.partition(":")[0]).endswith(".py"):
        raise InputError(f"{flag} takes a module's name, so leave .py out of {module}")
    allow_imports_from(Path.cwd())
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
