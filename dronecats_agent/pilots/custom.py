"""The user's own pilot, named as `module:attr` or handed over from Python."""

import functools
import pkgutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

from ..core.errors import InputError
from ..core.protocols import Observation, Reply
from .deadline import call_with_deadline


@dataclass(frozen=True)
class _PilotWithDeadline:
    decide_in_any_time: Callable[[Observation], Reply | str]
    deadline_s: float
    cancelled: threading.Event

    def decide(self, observation: Observation) -> Reply | str:
        call = functools.partial(self.decide_in_any_time, observation)
        return call_with_deadline(call, self.deadline_s, self.cancelled)


class OwnPilot:
    """A class gives each flight an instance of its own; an object or a function is shared."""

    def __init__(self, given: Any, deadline_s: float) -> None:
        self.code = _load(given) if isinstance(given, str) else given
        self.name = given if isinstance(given, str) else _name_of(given)
        is_function = callable(self.code) and not isinstance(self.code, type)
        if not (is_function or hasattr(self.code, "decide")):
            raise InputError(
                "a pilot is a function of an Observation, or has `decide(observation)`"
            )
        self._deadline_s, self._cancelled = deadline_s, threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnPilot, (self.code, self._deadline_s)

    @property
    def module_name(self) -> str:
        return str(getattr(_unwrapped(self.code), "__module__", ""))

    @property
    def may_remember(self) -> bool:
        """Whether it may keep a memory of its flight, which stored replies cannot bring back."""
        return not isinstance(_unwrapped(self.code), FunctionType)

    def for_one_seat(self) -> _PilotWithDeadline:
        pilot = self.code
        if isinstance(pilot, type):
            pilot = call_with_deadline(pilot, self._deadline_s, self._cancelled)
        decide = getattr(pilot, "decide", pilot)
        return _PilotWithDeadline(decide, self._deadline_s, self._cancelled)

    def close(self) -> None:
        """Stop waiting for the calls that are under way."""
        self._cancelled.set()


def _load(name: str) -> Any:
    """From the current folder too, as `python -m` would."""
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"--pilot {name}: {type(error).__name__}: {error}") from None


def _unwrapped(pilot: Any) -> Any:
    return _unwrapped(pilot.func) if isinstance(pilot, functools.partial) else pilot


def _name_of(pilot: Any) -> str:
    pilot = _unwrapped(pilot)
    named = pilot if hasattr(pilot, "__qualname__") else type(pilot)
    return f"{named.__module__}:{named.__qualname__}"
