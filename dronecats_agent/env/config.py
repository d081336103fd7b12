"""The options of a flight: what the pilot is shown, what it may answer, and how time passes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

from ..core.camera import PAPER_CAMERA, Camera
from ..core.config import Option, PromptsFolder, Text
from ..core.convention import Convention
from ..core.record import AnyCase
from ..files import reading
from ..vehicles.config import SimulatorConfig, SimulatorOptions
from .clock import ClockMode

Sense = Literal["depth", "pose"]
AssistName = Literal["range", "parallax", "shield"]
Withheld = Literal["image", "instruction"]
CrewKind = Literal["fleet", "commander"]


def _camera(given: Any) -> Camera:
    if not isinstance(given, Camera):
        return Camera.named(str(given))
    if Camera.named(given.name) != given:
        raise ValueError("only the size and the field of view can be set, as in 640x360:90")
    return given


def _sorted_words(given: Any) -> Any:
    """Read `depth,pose` or a list. The order must not matter to the fingerprint."""
    words = ",".join(map(str, given)) if isinstance(given, list | tuple | set) else str(given or "")
    return sorted({word.strip().lower() for word in words.split(",")} - {""})


class EnvOptions(SimulatorOptions, total=False):
    """The keywords of `EnvConfig`, for editors and type checkers."""

    camera: str | Camera
    history: int
    past_frames: int
    no_think: bool
    sense: str | Sequence[Sense]
    assist: str | Sequence[AssistName]
    withhold: Withheld | None
    prompts: str | Path | None
    points: str | None
    crew: CrewKind
    clock: ClockMode | None
    latency_s: float | None
    declarations: int | None
    full: bool


class EnvConfig(SimulatorConfig):
    """The rules of a flight. The defaults are the paper's."""

    camera: Annotated[
        Camera,
        PlainValidator(_camera),
        PlainSerializer(lambda camera: camera.name),
        Option("WxH[:FOV]", f"The frames' size and field of view. Default: {PAPER_CAMERA.name}."),
    ] = PAPER_CAMERA
    history: Annotated[
        int, Field(ge=0, le=1000), Option("N", "How many past actions the pilot is told.")
    ] = 5
    past_frames: Annotated[
        int, Field(ge=0, le=64), Option("N", "How many earlier frames it is shown as well.")
    ] = 0
    no_think: Annotated[bool, Option("", "Take THINK out of the prompt and the schema.")] = False
    sense: Annotated[
        tuple[Sense, ...],
        BeforeValidator(_sorted_words),
        Option("depth,pose", "Extra observations, for a pilot that is written in Python."),
    ] = ()
    assist: Annotated[
        tuple[AssistName, ...],
        BeforeValidator(_sorted_words),
        Option("NAME", "Help the pilot with range, parallax or shield. May be repeated."),
    ] = ()
    withhold: Annotated[
        Withheld | None, AnyCase, Option("WHAT", "Fly without the image, or the instruction.")
    ] = None
    prompts: PromptsFolder = None
    points: Annotated[
        Text | None,
        Option(
            "ORDER:UNITS",
            "How it writes points: xy or yx; thousandths, pixels, unit, percent or WxH.",
            is_setting=False,
        ),
    ] = None
    crew: Annotated[CrewKind, AnyCase, Option("NAME", "For four drones: fleet or commander.")] = (
        "fleet"
    )
    clock: Annotated[
        ClockMode | None,
        AnyCase,
        Option("MODE", "step (default on embedded) or realtime (default on AirSim)."),
    ] = None
    latency_s: Annotated[
        float | None,
        Field(ge=0, le=86_400),
        Option("SECONDS", "Realtime, with each call charged this long.", "--latency"),
    ] = None
    declarations: Annotated[
        int | None,
        Field(ge=1, le=10_000),
        Option("N", "A flight fails at its Nth FINISHED that does not qualify."),
    ] = None
    full: Annotated[bool, Option("", "Fly on to the cap after a success.")] = False

    @classmethod
    def of_run(cls, settings: Mapping[str, Any]) -> Self:
        """Return the rules that a run was flown under, from the settings in its `run.json`."""
        names = [name for name, option in cls.options().items() if option.is_setting]
        with reading("run.json: settings"):
            return cls.model_validate({name: settings[name] for name in names if name in settings})

    @property
    def depth_camera_option(self) -> str | None:
        """The first of the given options that needs a depth camera, if any does."""
        options = [f"--assist {name}" for name in self.assist if name != "parallax"]
        options += [f"--sense {name}" for name in self.sense if name == "depth"]
        return options[0] if options else None

    @property
    def takes_depth(self) -> bool:
        """Whether a depth image is taken with each frame, if the vehicle can take one."""
        return self.depth_camera_option is not None

    @property
    def keeps_frames(self) -> bool:
        """Whether a flight's recorder is given the frames as well as the records."""
        return True

    def convention(self, usual: Convention) -> Convention:
        """Return the convention of `--points`, or the usual one if that option is not given."""
        return Convention.named(self.points, usual.size_px) if self.points else usual

    @model_validator(mode="after")
    def _has_consistent_rules(self) -> Self:
        self.convention(Convention())
        if {"range", "parallax"} <= set(self.assist):
            raise ValueError("--assist range and parallax measure the same thing; give one of them")
        if self.latency_s is not None and self.clock == "step":
            raise ValueError("--latency needs --clock realtime: under step, thinking takes no time")
        return self
