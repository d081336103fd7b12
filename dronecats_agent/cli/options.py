"""Options that several subcommands share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer


def option(metavar: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **more)


Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[EPISODES]...", help="Files, folders or suite names. Default: quick."),
]
Only = Annotated[list[str] | None, option("GLOB", "Only the ids that match; commas separate.")]
Textures = Annotated[Path | None, option("DIR", "Where to write textures for AirSim to open.")]
TexturesAs = Annotated[str | None, option("PATH", "That folder's path on AirSim's machine.")]
SimTimeout = Annotated[
    float, option("SECONDS", "Deadline for each call to AirSim.", "--sim-timeout", min=0.1)
]
Model = Annotated[str | None, option("NAME", "The model that flies.", "--model")]
BaseUrl = Annotated[str | None, option("URL", "Its OpenAI-compatible server.")]
KeyEnv = Annotated[str | None, option("VAR", "The variable that holds its key.")]
Profile = Annotated[str | None, option("PROFILE", "A profile's name, or a TOML file.")]
Timeout = Annotated[
    float, option("SECONDS", "Deadline for each call to the model or pilot.", "--timeout")
]
Prompts = Annotated[Path | None, option("DIR", "Templates to use in place of ours.")]
Points = Annotated[
    str | None,
    option(
        "ORDER:UNITS", "How it writes points: xy or yx; thousandths, pixels, unit, percent or WxH."
    ),
]
Fallback = Annotated[
    bool,
    typer.Option(
        "--fallback", help="Act for the model after an unusable reply, as the paper does."
    ),
]
MaxCalls = Annotated[int | None, option("N", "Stop after this many calls.")]
MaxCost = Annotated[float | None, option("USD", "Stop before spending more.", "--max-cost")]
Prices = Annotated[str | None, option("IN,OUT", "USD for a million tokens of --model.")]
Out = Annotated[Path | None, option("DIR", "The run's folder; the same one resumes.")]
Label = Annotated[str | None, option("TEXT", "A name for the run in tables.")]
OneSim = Annotated[str, option("URL", "embedded or airsim://HOST:PORT.")]


def given(context: typer.Context, *but: str) -> dict[str, Any]:
    """A command's options as the keywords of its function in Python, whose names they have."""
    values = context.params.items()
    return {
        name: value for name, value in values if name not in but and value not in (None, (), [])
    }


def say(line: str) -> None:
    """Progress and errors; results go to stdout."""
    from ..report.text import printable

    sys.stderr.write(printable(line) + "\n")
