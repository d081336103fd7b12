"""The options that choose a simulator or a real drone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import Field, field_validator, model_validator

from ..core.config import Config, OneOrMany, Option, Seconds, Text

VehicleFactory = Callable[..., Any]  # it is called with a `Camera`, and returns a `Vehicle`
SimulatorKind = Literal["embedded", "airsim", "own"]


def kind_of(sim: str | VehicleFactory) -> SimulatorKind:
    """Return which kind of simulator a value of `--sim` names."""
    if not isinstance(sim, str):
        return "own"
    if sim.lower() == "embedded":
        return "embedded"
    module, _, attribute = sim.partition(":")
    is_python = all(part.isidentifier() for part in (*module.split("."), *attribute.split(".")))
    return "own" if is_python else "airsim"


class SimulatorOptions(TypedDict, total=False):
    """The keywords of `SimulatorConfig`, for editors and type checkers."""

    sim: str | VehicleFactory | Sequence[str]
    sim_timeout_s: float
    textures: str | Path | None
    textures_as: str | None


class SimulatorConfig(Config):
    """Where the drones fly. A run stores the simulator's name, and not its address."""

    sim: Annotated[
        tuple[Text | VehicleFactory, ...],
        Field(min_length=1),
        OneOrMany,
        Option(
            "URL",
            "embedded (default), airsim://HOST:PORT or module:attr. Repeat for several AirSims.",
            is_setting=False,
        ),
    ] = ("embedded",)
    sim_timeout_s: Annotated[
        Seconds, Option("SECONDS", "Deadline for each call to AirSim.", "--sim-timeout", False)
    ] = 20.0
    textures: Annotated[
        Path | None, Option("DIR", "Where to write textures for AirSim to open.", is_setting=False)
    ] = None
    textures_as: Annotated[
        Text | None, Option("PATH", "That folder's path on AirSim's machine.", is_setting=False)
    ] = None

    @property
    def simulator_kind(self) -> SimulatorKind:
        """The kind that all values of `sim` have."""
        return kind_of(self.sim[0])

    @property
    def embedded(self) -> bool:
        """Whether the drones fly in the embedded simulator, inside this program."""
        return self.simulator_kind == "embedded"

    @field_validator("sim", mode="before")
    @classmethod
    def _is_no_instance(cls, given: Any) -> Any:
        if hasattr(given, "observe") and not isinstance(given, type):
            raise ValueError("give the simulator's class, or a function that takes the camera")
        return given

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        kinds = {kind_of(sim) for sim in self.sim}
        if "own" in kinds and len(self.sim) > 1:
            raise ValueError("give a simulator of your own once; --parallel makes more of it")
        if len(kinds) > 1:
            raise ValueError("embedded and AirSim scores are not comparable; fly them as two runs")
        return self


class RealDroneConfig(Config):
    """Which real drone flies. There is no default, and a run does not store its address."""

    vehicle: Annotated[
        Text,
        Option(
            "URL", "A real drone: tello://HOST[:PORT] or mavlink://HOST:PORT.", is_setting=False
        ),
    ]
    video: Annotated[
        Text | None,
        Option(
            "SOURCE", "With mavlink: an rtsp:// address, or a camera's number.", is_setting=False
        ),
    ] = None
    vehicle_file: Annotated[
        Path | None, Option("FILE", "That drone's camera and limits, in TOML.", is_setting=False)
    ] = None
