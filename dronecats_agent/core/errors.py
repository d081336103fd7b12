"""The two kinds of error: wrong input, and a fault during a run. Neither counts as a score."""

from typing import NamedTuple

from pydantic import ValidationError


class InputError(Exception):
    """A wrong call or a bad file, found before anything is flown or spent."""


class Fault(Exception):
    """The endpoint or the simulator failed, so the flight is an `error`."""


class FatalFault(Fault):
    """A fault that every other flight would meet too, so the run stops."""


class SimulatorLost(Fault):
    """This simulator is dead or hung. Others of a pool may fly on."""


class OverBudget(FatalFault):
    """The user's limit on calls or cost has been reached. What it cuts short is `missing`."""


class Finding(NamedTuple):
    """The result of one check that a probe makes, which is shown as one line."""

    subject: str
    ok: bool
    detail: str


def missing_extra(what: str, extra: str) -> InputError:
    """Return the error that tells the user how to install an optional dependency."""
    ways = f'pip install ".[{extra}]", or uv tool install ".[{extra}]"'
    return InputError(f"{what} needs the {extra} extra. In a clone: {ways}")


def explain(error: ValidationError) -> str:
    """Describe the first few problems of a record, each as `field: cause`."""
    problems = []
    # A list whose items are all wrong is reported as too short as well.
    found = [each for each in error.errors() if each["type"] != "too_short"] or error.errors()
    for problem in found[:5]:
        field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
        unknown = problem["type"] == "extra_forbidden"
        cause = "unknown key" if unknown else problem["msg"].removeprefix("Value error, ")
        problems.append(f"{field.lstrip('.')}: {cause}" if field else cause)
    return "; ".join(problems)
