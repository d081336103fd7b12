"""The options of `dronecats lapf`."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..core.config import Option
from ..core.record import AnyCase
from ..endpoint.config import ModelConfig
from ..runs.config import Fallback, Repeats, RunConfig
from ..vehicles.config import SimulatorConfig
from .records import Constants, Method


class LapfConfig(RunConfig, SimulatorConfig, ModelConfig):
    """Which planner flies, and in which world."""

    method: Annotated[
        Method | None,
        AnyCase,
        Option("NAME", "lapf, cot or pure; with no model, straight.", is_setting=False),
    ] = None
    uavscenes: Annotated[
        Path | None, Option("DIR", "Replay this recording, as the paper does.", is_setting=False)
    ] = None
    obstacles: Annotated[
        bool, Option("", "Towers, or injected clearances.", "--obstacles/--open-field")
    ] = True
    shield: Annotated[
        bool | None,
        Option("", "Default: on for lapf and straight.", "--shield/--no-shield", is_setting=False),
    ] = None
    fallback: Fallback = False
    routes: Annotated[
        int | None,
        Field(ge=1, le=10_000),
        Option("N", "Closed-loop routes. Default: 5.", is_setting=False),
    ] = None
    repeats: Repeats = 1
    constants: Constants = Constants()  # the command line sets these one by one, with --set

    @property
    def chosen_method(self) -> Method:
        """The method that was asked for, or else the default."""
        return self.method or ("lapf" if self.model else "straight")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.chosen_method == "straight" and (self.model or self.prompts or self.fallback):
            raise ValueError("straight is a script; for a model give --model, and another --method")
        if self.chosen_method != "straight" and not self.model:
            raise ValueError(f"--method {self.chosen_method} needs --model")
        if self.uavscenes and self.routes:
            raise ValueError("a recording has one route; use --repeats")
        if self.uavscenes and not self.embedded:
            raise ValueError("a recording needs no --sim")
        if self.simulator_kind == "own":
            raise ValueError("--sim takes embedded or airsim://HOST:PORT here")
        return self
