"""The options of `dronecats dataset`, which are also the keywords of `export_dataset`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ..core.config import Option
from ..env.config import EnvConfig, EnvOptions
from ..runs.config import Only, RunConfig, RunOptions

# The options of `fly` that shape a prompt or a frame. A run brings its own values of them.
PROMPT_OPTIONS = ("camera", "history", "past_frames", "no_think", "points", "declarations")
OWN_OPTIONS = ("out", "only", "repeats", "validation", "allow_shipped", "seed", "parallel")
OPTIONS = (*OWN_OPTIONS, *PROMPT_OPTIONS, "prompts")


class DatasetOptions(RunOptions, EnvOptions, total=False):
    """The keywords of `DatasetConfig`, for editors and type checkers."""

    only: str | Sequence[str]
    repeats: int
    validation: float
    allow_shipped: bool


class DatasetConfig(RunConfig, EnvConfig):
    """What is exported, and with which prompts."""

    out: Annotated[
        Path | None, Option("DIR", "The data set's folder; the same one resumes.", is_setting=False)
    ] = None
    only: Only = ()
    repeats: Annotated[
        int, Field(ge=1, le=1000), Option("N", "Flights of each episode, each on another path.")
    ] = 2
    validation: Annotated[
        float, Field(ge=0, lt=1), Option("SHARE", "The share of scenes to keep out of training.")
    ] = 0.1
    allow_shipped: Annotated[
        bool,
        Option(
            "",
            "Export scenes of the shipped suites, which spoils them as a test.",
            is_setting=False,
        ),
    ] = False

    @property
    def takes_depth(self) -> bool:
        """The teacher avoids obstacles by a depth image. No row holds one."""
        return True
