"""Telling whether a user's own pilot is the same one as before, so that a run may be resumed.

A pilot is described by its code, by the values that it was built with, and by the globals, modules
and environment variables that its code names. An object is described by the state that `pickle`
would save. A pilot with any part that cannot be described has no identity, unless it declares one
in an attribute `identity`.
"""

import dis
import hashlib
import importlib.util
import inspect
import io
import os
import random
import re
import site
import ssl
import sys
import sysconfig
import threading
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..runs.fingerprint import digest

_PLAIN = (type(None), type(...), bool, int, float, complex, str, re.Pattern)
# The state of these changes from run to run, and says nothing about which pilot holds them.
_WITHOUT_IDENTITY = (
    random.Random,
    np.random.Generator,
    np.random.RandomState,
    type(threading.Lock()),
    type(threading.RLock()),
    threading.local,
    io.IOBase,
    ssl.SSLContext,
)
_MOST_VALUES = 200_000
_PICKLE_PROTOCOL = 4
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),  # this package, for which the protocol stands
)


def identity_of(pilot: Any) -> str | None:
    """Return a digest that changes with the pilot's code or values.

    Return None if that cannot be ensured.
    """
    source = _source(getattr(pilot, "__module__", ""))
    if isinstance(declared := getattr(pilot, "identity", None), str):
        return digest([source, declared])
    try:
        return digest([source, _Describer().describe(pilot)])
    except Exception:  # an object that cannot give its state may raise anything
        return None


class _Describer:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}  # the object is kept, so its id stays its own
        self._values = 0

    def describe(self, thing: Any) -> Any:
        """Return a JSON value that stands for this object."""
        self._values += 1
        if self._values > _MOST_VALUES:
            raise OverflowError("the pilot holds too many values")
        if type(thing) in _PLAIN:
            return repr(thing)
        if isinstance(thing, bytes):
            return hashlib.sha256(thing).hexdigest()
        if isinstance(thing, _WITHOUT_IDENTITY):
            return type(thing).__name__
        if type(thing) is tuple:
            return [self.describe(item) for item in thing]
        if isinstance(thing, set | frozenset):
            return sorted(map(self.describe, thing), key=repr)
        if id(thing) in self._seen:  # it holds itself, or two others hold it
            return self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        return self._contents(thing)

    def _contents(self, thing: Any) -> Any:
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, MethodType | staticmethod | classmethod):
            return self.describe((thing.__func__, getattr(thing, "__self__", None)))
        if isinstance(thing, property):
            return self.describe(thing.fget)
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, ModuleType):
            return [thing.__name__, _package_source(thing.__name__)]
        if isinstance(thing, np.ufunc):
            return thing.__name__
        state = thing.__reduce_ex__(_PICKLE_PROTOCOL)
        if isinstance(state, str):  # the name of a global, such as a function behind a cache
            return [state, self.describe(getattr(thing, "__wrapped__", None))]
        return self.describe(tuple(tuple(x) if isinstance(x, Iterator) else x for x in state))

    def _function(self, function: FunctionType) -> Any:
        module = function.__globals__.get("__name__", "")
        captured = tuple(cell.cell_contents for cell in function.__closure__ or ())
        values = self.describe((function.__defaults__, function.__kwdefaults__, captured))
        if _in_a_library(module):
            return [module, function.__qualname__, values]
        blocks = list(_code_blocks(function.__code__))
        names = sorted({name for block in blocks for name in block.co_names})
        constants = tuple(c for b in blocks for c in b.co_consts if not isinstance(c, CodeType))
        reads_environment = "environ" in names or "getenv" in names
        return [
            _source(module),
            [[block.co_code.hex(), block.co_names] for block in blocks],
            values,
            self.describe((constants, vars(function))),
            self._named_in(function.__globals__, names),
            [_package_source(name or module) for name in _imported_by(blocks)],
            [os.environ.get(c) for c in constants if reads_environment and isinstance(c, str)],
        ]

    def _named_in(self, variables: dict[str, Any], names: list[str]) -> list[Any]:
        """Describe the variables that have these names.

        The user's modules among these variables are searched for the names too.
        """
        found = []
        for name in (name for name in names if name in variables):
            found.append([name, self.describe(value := variables[name])])
            if isinstance(value, ModuleType) and not _in_a_library(value.__name__):
                found.append(self._named_in(vars(value), [n for n in names if n != name]))
        return found

    def _class(self, kind: type) -> Any:
        if _in_a_library(kind.__module__):
            return [kind.__module__, kind.__qualname__]
        members = tuple(
            (name, member)
            for name, member in vars(kind).items()
            # Python keeps its own records under such names.
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
            if not inspect.ismemberdescriptor(member)
        )
        described = self.describe((kind.__bases__, members))
        return [_source(kind.__module__), kind.__qualname__, described]


def _code_blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_blocks(constant)


def _imported_by(blocks: list[CodeType]) -> Iterator[str]:
    """Yield the modules that this code imports as it runs.

    `from . import x` gives an empty name.
    """
    for block in blocks:
        yield from (op.argval for op in dis.get_instructions(block) if op.opname == "IMPORT_NAME")


def _in_a_library(module_name: str) -> bool:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return file.startswith(_LIBRARY_FOLDERS) if file else module_name in sys.stdlib_module_names


def _source(module_name: str) -> str | None:
    try:
        return digest(inspect.getsource(sys.modules[module_name]))
    except KeyError, OSError, TypeError:  # it was typed at a prompt, or is built in
        return None


def _package_source(module_name: str) -> str | None:
    """Return a digest of the user's package that this module is in.

    It covers all the Python files, whether they are imported yet or not.
    """
    top = module_name.partition(".")[0]
    if top == "__main__" or (spec := importlib.util.find_spec(top)) is None:
        return _source(module_name)
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    places = folders or ([Path(spec.origin)] if spec.has_location and spec.origin else [])
    own = [place for place in places if not str(place).startswith(_LIBRARY_FOLDERS)]
    files = [file for place in own for file in (place.rglob("*.py") if folders else [place])]
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(files)])
