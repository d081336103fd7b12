"""The options that every kind of run has: where it is stored, and how many jobs run at once."""

from pathlib import Path
from typing import Annotated, TypedDict

from pydantic import Field

from ..core.config import Config, OneOrMany, Option, Text

Repeats = Annotated[int, Field(ge=1, le=10_000), Option("N", "Flights of each episode or route.")]
Only = Annotated[
    tuple[str, ...],
    OneOrMany,
    Option("GLOB", "Only the ids that match; commas separate.", is_setting=False),
]
Fallback = Annotated[
    bool, Option("", "Act for the model after an unusable reply, as the paper does.")
]


class RunOptions(TypedDict, total=False):
    """The keywords of `RunConfig`, for editors and type checkers."""

    out: str | Path | None
    label: str | None
    seed: int
    parallel: int | None
    threads: bool


class RunConfig(Config):
    """Where a run goes, and how its jobs share the machine."""

    out: Annotated[
        Path | None, Option("DIR", "The run's folder; the same one resumes.", is_setting=False)
    ] = None
    label: Annotated[
        Text | None, Option("TEXT", "A name for the run in tables.", is_setting=False)
    ] = None
    seed: Annotated[int, Option("N", "The seed of all that is drawn at random.")] = 0
    parallel: Annotated[
        int | None, Field(ge=1, le=256), Option("N", "Flights at once.", is_setting=False)
    ] = None
    threads: Annotated[
        bool, Option("", "Keep all flights in this process, on threads.", is_setting=False)
    ] = False
