"""The user's own pilot, named as `module:attr` or handed over from Python."""

import functools
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from .. import user_code
from ..core.errors import InputError
from ..core.observation import Observation
from ..env.answers import Answer
from .deadline import call_with_deadline


class OwnPilot:
    """A class gives each flight an instance of its own; an object or a function is shared."""

    def __init__(self, given: Any, deadline_s: float) -> None:
        self.code, self.name = user_code.load(given, "--pilot"), user_code.name_of(given)
        inner = user_code.unwrapped(self.code)
        self._is_a_class = isinstance(inner, type)
        if not (hasattr(inner, "decide") or (callable(inner) and not self._is_a_class)):
            raise InputError(
                "a pilot is a function of an Observation, or has `decide(observation)`"
            )
        self._deadline_s, self._cancelled = deadline_s, threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnPilot, (self.code, self._deadline_s)

    @property
    def module_name(self) -> str:
        """The name of the module that holds the pilot's code."""
        return str(getattr(user_code.unwrapped(self.code), "__module__", ""))

    @property
    def may_remember(self) -> bool:
        """Whether it may keep a memory of its flight, which stored replies cannot bring back."""
        return not isinstance(user_code.unwrapped(self.code), FunctionType)

    def for_one_seat(self) -> Callable[[Observation], Answer]:
        """Return what answers for one seat of one flight, within the deadline."""
        pilot = self.code
        if self._is_a_class:
            pilot = call_with_deadline(pilot, self._deadline_s, self._cancelled)
        decide = getattr(pilot, "decide", pilot)
        return lambda observation: call_with_deadline(
            functools.partial(decide, observation), self._deadline_s, self._cancelled
        )

    def close(self) -> None:
        """Stop waiting for the calls that are under way."""
        self._cancelled.set()
