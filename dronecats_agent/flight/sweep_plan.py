"""Reading a sweep's plan: a TOML file of `fly` options, in which each list is an axis."""

import itertools
import math
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .. import user_code
from ..core.errors import InputError
from ..files import read_limited, reading
from .config import FlyConfig

MAX_RUNS = 1000
_MAX_FILE_BYTES = 1 << 20
_EPISODES, _LEAVE_OUT = "episodes", "default"
_BUDGET = {"max_calls", "max_cost_usd"}
_ALWAYS_PATHS, _MAYBE_PATHS = ("prompts", "textures"), ("endpoint", "commander_endpoint")

Values = dict[str, Any]  # by the name of a field


class Combination(NamedTuple):
    """One run of a sweep."""

    varied: Values  # the values that come from lists
    sources: list[str | Path]
    config: FlyConfig

    @property
    def description(self) -> str:
        """The values that tell this run from the others."""
        return _describe(self.varied)


def read_plan(path: Path, overrides: Values) -> list[Combination]:
    """Return every combination, checked. `overrides` replace values of the plan."""
    with reading(path):
        table = tomllib.loads(read_limited(path, _MAX_FILE_BYTES).decode("utf-8-sig"))
        fixed, axes = _fixed_and_axes(table)
        if (count := math.prod(map(len, axes))) > MAX_RUNS:
            raise ValueError(f"the lists give {count:,} runs, and the limit is {MAX_RUNS:,}")
        varied = [_merged(choices) for choices in itertools.product(*axes)]
        values = [_merged([fixed, each]) | overrides for each in varied]
    user_code.allow_imports_from(path.parent)
    return [_combination(*pair, path) for pair in zip(varied, values, strict=True)]


def _fixed_and_axes(table: Values) -> tuple[Values, list[list[Values]]]:
    fixed, axes = [], []
    for key, value in table.items():
        if not isinstance(value, list):
            fixed.append({_field(key): value})
            continue
        if not value or {} in value:
            raise ValueError(f"{key} is an empty list, or holds an empty table")
        # A list of tables varies several options together, and its own name means nothing.
        choices = [each if isinstance(each, dict) else {key: each} for each in value]
        axis = [_merged({_field(k): v} for k, v in choice.items()) for choice in choices]
        if any(choice.keys() & _BUDGET for choice in axis):
            raise ValueError("the runs share one budget, so give max_calls and max_cost one value")
        axes.append(axis)
    return _merged(fixed), axes


def _field(key: str) -> str:
    """Return the field that a key names. It may be spelt as in Python or as in the command."""
    names = {name: name for name in (_EPISODES, *FlyConfig.options())}
    for name in FlyConfig.options():
        names[FlyConfig.flag_of(name).lstrip("-").replace("-", "_")] = name
    field = names.get(key.strip().lower().lstrip("-").replace("-", "_"))
    if field is None:
        raise ValueError(f"{key} is not an option that a plan can set")
    if field == "out":
        raise ValueError("a plan has no out; give the sweep's folder with --out")
    return field


def _merged(parts: Iterable[Values]) -> Values:
    merged: Values = {}
    for part in parts:
        if twice := merged.keys() & part.keys():
            raise ValueError(f"{twice.pop()} is given twice")
        merged |= part
    return merged


def _combination(varied: Values, values: Values, plan: Path) -> Combination:
    """Paths count from the plan's folder, so that a plan means the same from anywhere."""

    def beside_plan(value: Any) -> Any:
        with reading(plan):
            is_there = isinstance(value, str) and (plan.parent / value).exists()
        return str(plan.parent / value) if is_there else value

    given = {name: value for name, value in values.items() if value != _LEAVE_OUT}
    episodes = given.pop(_EPISODES, [])
    sources = [
        beside_plan(str(e)) for e in (episodes if isinstance(episodes, list) else [episodes])
    ]
    for name, value in given.items():
        is_profile_file = name in _MAYBE_PATHS and str(value).lower().endswith(".toml")
        if isinstance(value, str) and (name in _ALWAYS_PATHS or is_profile_file):
            given[name] = str(plan.parent / value)
    try:
        # Otherwise a table that lacks its model would put the oracle's score among the models'.
        if not given.keys() & {"model", "pilot"}:
            raise InputError("give a model or a pilot for every run")
        return Combination(varied, sources, FlyConfig.checked(given))
    except InputError as error:
        raise InputError(f"{plan}, {_describe(varied)}: {error}") from None


def _describe(varied: Values) -> str:
    """List the values, apart from addresses and key variables, which may hold a secret."""
    shown = [
        f"{name} {value}"
        for name, value in varied.items()
        if not name.endswith(("base_url", "api_key_env"))
    ]
    return ", ".join(shown) or "the plan's values"
