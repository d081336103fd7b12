"""How a run is to be flown: the options of `dronecats fly`, checked before anything starts."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from ..core.record import AnyCase, Record

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Options(Record):
    model: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None
    endpoint: Text | None = None
    timeout_s: Seconds = 120.0
    prompts: Path | None = None
    pilot: Any = None  # a baseline's name, "module:attr", or the function or class itself
    sim: Annotated[tuple[Text, ...], Field(min_length=1)] = ("embedded",)
    sim_timeout_s: Seconds = 20.0
    textures: Path | None = None
    textures_as: Text | None = None
    crew: Annotated[Literal["fleet"], AnyCase] = "fleet"
    clock: Annotated[Literal["step", "realtime"] | None, AnyCase] = None
    latency_s: Annotated[float, Field(ge=0, le=86_400)] | None = None
    out: Path | None = None
    label: Text | None = None
    only: tuple[str, ...] = ()
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 1
    seed: int = 0
    full: bool = False
    parallel: Annotated[int, Field(ge=1, le=256)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_or_many(cls, data: dict[str, Any]) -> dict[str, Any]:
        return data | {k: (data[k],) for k in ("sim", "only") if isinstance(data.get(k), str)}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.model and self.pilot is not None:
            raise ValueError("give --model or --pilot, not both")
        # Otherwise a forgotten --model would fly the oracle, and pass for a perfect model.
        for name in ("base_url", "api_key_env", "endpoint", "prompts"):
            if getattr(self, name) and not self.model:
                raise ValueError(f"--{name.replace('_', '-')} needs --model")
        if self.latency_s is not None and self.clock == "step":
            raise ValueError("--latency needs --clock realtime: under step, thinking takes no time")
        return self
