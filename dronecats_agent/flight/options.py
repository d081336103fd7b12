"""How a run is to be flown: the options of `dronecats fly`, checked before anything starts."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..core.convention import Convention
from ..core.crew import Clock
from ..core.geometry import IMAGE_SIZE_PX
from ..core.record import AnyCase, Word
from ..endpoint.access import Access, Seconds, Server, Text


class Options(Access):
    timeout_s: Seconds = 120.0
    pilot: Any = None  # a baseline's name, "module:attr", or the function or class itself
    sim: Annotated[tuple[Text, ...], Field(min_length=1)] = ("embedded",)
    sim_timeout_s: Seconds = 20.0
    textures: Path | None = None
    textures_as: Text | None = None
    crew: Annotated[Literal["fleet", "commander"], AnyCase] = "fleet"
    commander_model: Text | None = None
    commander_base_url: Text | None = None
    commander_api_key_env: Text | None = None
    commander_endpoint: Text | None = None
    clock: Annotated[Literal["step", "realtime"] | None, AnyCase] = None
    latency_s: Annotated[float, Field(ge=0, le=86_400)] | None = None
    only: tuple[str, ...] = ()
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 1
    full: bool = False
    points: Text | None = None  # ORDER:UNITS
    ray: Text | None = None
    map: Word | None = None  # for a free instruction

    @property
    def embedded(self) -> bool:
        return self.sim[0].lower() == "embedded"

    @property
    def timing(self) -> Clock:
        stepped = self.embedded and self.latency_s is None
        return Clock(self.clock or ("step" if stepped else "realtime"), self.latency_s)

    @property
    def settings(self) -> dict[str, Any]:
        """Those that a reader of the scores must know, but for who flew and where."""
        return {
            "clock": self.timing.mode,
            **self.model_dump(include={"latency_s", "crew", "full", "repeats", "seed"}),
        }

    @property
    def own_pilot(self) -> bool:
        return ":" in self.pilot if isinstance(self.pilot, str) else self.pilot is not None

    @property
    def calls_a_model(self) -> bool:
        return bool(self.model or self.commander_model)

    @property
    def commander_server(self) -> Server | None:
        """The pilots' server and key serve the commander too, unless it is given another."""
        if self.crew != "commander" or not self.commander_model:
            return self.server if self.crew == "commander" else None
        if self._commander_has_own_server:
            own = (self.commander_base_url, self.commander_api_key_env, self.commander_endpoint)
            return Server(self.commander_model, *own)
        endpoint = self.commander_endpoint or self.endpoint
        return Server(self.commander_model, self.base_url, self.api_key_env, endpoint)

    @property
    def _commander_has_own_server(self) -> bool:
        return bool(self.commander_base_url or (self.commander_endpoint and not self.base_url))

    @model_validator(mode="before")
    @classmethod
    def _one_or_many(cls, data: dict[str, Any]) -> dict[str, Any]:
        return data | {k: (data[k],) for k in ("sim", "only") if isinstance(data.get(k), str)}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.model and self.pilot is not None:
            raise ValueError("give --model or --pilot, not both")
        self._refuse_without_model("commander_")
        if self.commander_api_key_env and not self._commander_has_own_server:
            raise ValueError(
                "--commander-api-key-env needs the server that the key is for: "
                "give --commander-base-url"
            )
        if self.points:
            Convention.named(self.points, IMAGE_SIZE_PX)
            if not (self.model or self.own_pilot):
                raise ValueError("--points needs --model, or a pilot of your own")
        if any((sim.lower() == "embedded") != self.embedded for sim in self.sim):
            raise ValueError("embedded and AirSim scores are not comparable; fly them as two runs")
        if self.ray and not self.embedded:
            raise ValueError("--ray flies the embedded simulator; for AirSim, repeat --sim")
        if self.prompts and not self.calls_a_model:
            raise ValueError("--prompts needs --model")
        if self.commander_model and self.crew != "commander":
            raise ValueError("--commander-model needs --crew commander")
        if self.latency_s is not None and self.clock == "step":
            raise ValueError("--latency needs --clock realtime: under step, thinking takes no time")
        return self
