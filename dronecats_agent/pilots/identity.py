"""Telling whether a user's own pilot is the same one as before, so that a run may be resumed.

A pilot is described by its code, by the values that it was built with, and by the globals that
its code reads. A pilot that holds something which we cannot look into has no identity, unless it
declares one in an attribute `identity`.
"""

import enum
import functools
import hashlib
import inspect
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..runs.fingerprint import digest

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, PurePath, enum.Enum, np.generic)
_MOST_VALUES = 200_000
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


class _Unknowable(Exception):
    """Part of the pilot cannot be described."""


def identity_of(pilot: Any) -> str | None:
    """A digest that changes with the pilot's code or values. None if that cannot be ensured."""
    source = _source(getattr(pilot, "__module__", ""))
    if isinstance(declared := getattr(pilot, "identity", None), str):
        return digest([source, declared])
    try:
        return digest([source, _Describer().describe(pilot)])
    except (_Unknowable, RecursionError):
        return None


class _Describer:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}  # the object is kept, so its id stays its own
        self._values = 0

    def describe(self, thing: Any) -> Any:
        """A JSON value that stands for this object."""
        self._values += 1
        if self._values > _MOST_VALUES:
            raise _Unknowable
        if isinstance(thing, _PLAIN):
            return repr(thing)
        if isinstance(thing, tuple | frozenset | set):
            items = [self.describe(item) for item in thing]
            return items if isinstance(thing, tuple) else sorted(items, key=repr)
        if id(thing) in self._seen:  # it holds itself, or two others hold it
            return self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        return self._contents(thing)

    def _contents(self, thing: Any) -> Any:
        if isinstance(thing, list | deque):
            return self.describe(tuple(thing))
        if isinstance(thing, dict):
            return self.describe(tuple(thing.items()))
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return [str(thing.dtype), thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()]
        if isinstance(thing, functools.partial):
            return self.describe((thing.func, thing.args, thing.keywords))
        if isinstance(thing, MethodType):
            return self.describe((thing.__func__, thing.__self__))
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, ModuleType):
            return [
                thing.__name__,
                None if _in_a_library(thing.__name__) else _source(thing.__name__),
            ]
        if inspect.isbuiltin(thing) and isinstance(thing.__self__, ModuleType):
            return [thing.__module__, thing.__name__]
        if not _keeps_everything_in_attributes(thing):
            raise _Unknowable
        return self.describe((type(thing), vars(thing)))

    def _function(self, function: FunctionType) -> Any:
        module = function.__globals__.get("__name__", "")
        try:
            captured = tuple(cell.cell_contents for cell in function.__closure__ or ())
        except ValueError:  # a variable that has no value yet
            raise _Unknowable from None
        values = self.describe((function.__defaults__, function.__kwdefaults__, captured))
        if _in_a_library(module):
            return [module, function.__qualname__, values]
        blocks = list(_code_blocks(function.__code__))
        code = [
            [block.co_code.hex(), block.co_names, [self._leniently(c) for c in block.co_consts]]
            for block in blocks
        ]
        read = sorted(
            {name for block in blocks for name in block.co_names} & {*function.__globals__}
        )
        globals_read = {name: self._leniently(function.__globals__[name]) for name in read}
        return [_source(module), code, values, self._leniently(vars(function)), globals_read]

    def _class(self, kind: type) -> Any:
        if _in_a_library(kind.__module__):
            return [kind.__module__, kind.__qualname__]
        # A class that a function made may hold whatever that function was given.
        describe = self.describe if "<locals>" in kind.__qualname__ else self._leniently
        members = {
            # A static method and a class method are described by the function inside them.
            name: describe(getattr(member, "__func__", member))
            for name, member in vars(kind).items()
            if name in ("__init__", "__call__") or not name.startswith(("__", "_abc_"))
        }
        return [_source(kind.__module__), kind.__qualname__, self.describe(kind.__bases__), members]

    def _leniently(self, thing: Any) -> Any:
        """For what a module's own code has made, such as a client. Its source stands for it."""
        try:
            return self.describe(thing)
        except _Unknowable:
            if self._values > _MOST_VALUES:
                raise
            return type(thing).__qualname__


def _keeps_everything_in_attributes(thing: Any) -> bool:
    """An object of a library's class may hold more than Python can see, such as a GPU's memory."""
    for kind in type(thing).__mro__:
        only_declares = kind is object or kind.__module__ in ("typing", "abc")
        if not only_declares and (_in_a_library(kind.__module__) or "__slots__" in vars(kind)):
            return False
    return hasattr(thing, "__dict__")


def _code_blocks(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_blocks(constant)


def _in_a_library(module_name: str) -> bool:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return file.startswith(_LIBRARY_FOLDERS) if file else module_name in sys.stdlib_module_names


def _source(module_name: str) -> str | None:
    try:
        return digest(inspect.getsource(sys.modules[module_name]))
    except (KeyError, OSError, TypeError):  # it was typed at a prompt, or is built in
        return None
