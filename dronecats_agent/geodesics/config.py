"""The options of `dronecats grid`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..core.config import Option
from ..core.record import AnyCase
from ..endpoint.config import ModelConfig
from ..runs.config import Fallback, RunConfig
from .choosing import Filter

MODEL_SETTINGS = {"close_up", "thinking", "fallback"}  # a baseline's run does not store these


class GridConfig(RunConfig, ModelConfig):
    """Who chooses the tools, and which tools are offered."""

    seed: Annotated[int, Option("N", "The first episode's; the rest count up.")] = 0
    policy: Annotated[
        Literal["model", "random", "greedy", "montecarlo"] | None,
        AnyCase,
        Option("NAME", "With no model: random, greedy (default) or montecarlo.", is_setting=False),
    ] = None
    tools: Annotated[str, Option("LIBRARY", "default, paper, or a file.", is_setting=False)] = (
        "default"
    )
    raw: Annotated[bool, Option("", "The model writes its own moves.", is_setting=False)] = False
    filter: Annotated[
        Filter | None, AnyCase, Option("NAME", "memory (default), paper or none.", is_setting=False)
    ] = None
    close_up: Annotated[
        bool, Option("", "Send the agent-centred picture too.", "--close-up/--no-close-up")
    ] = True
    thinking: Annotated[bool, Option("", "Let the model reason.", "--thinking/--no-thinking")] = (
        False
    )
    fallback: Fallback = False
    episodes: Annotated[int, Field(ge=1, le=100_000), Option("N", "How many episodes.")] = 100

    @property
    def chosen_policy(self) -> str:
        """The policy that was asked for, or else the default."""
        return self.policy or ("model" if self.model else "greedy")

    @property
    def chosen_filter(self) -> Filter:
        """The filter that was asked for, or else the default."""
        return self.filter or ("none" if self.raw else "memory")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.chosen_policy == "model") != bool(self.model):
            raise ValueError("give --model, or a baseline as --policy, but not both")
        if not self.model and (self.raw or self.thinking or self.prompts or not self.close_up):
            raise ValueError("--raw, --thinking, --no-close-up and --prompts need --model")
        if self.fallback and not (self.model and self.chosen_filter != "none"):
            raise ValueError(
                "--fallback plays a random safe tool, so it needs --model and a filter"
            )
        if self.raw and self.chosen_filter != "none":
            raise ValueError("--raw has no tools to filter")
        return self
