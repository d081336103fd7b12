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
SimTimeout = Annotated[float, option("SECONDS", "Deadline for each call to AirSim.", min=0.1)]
OneSim = Annotated[str, option("URL", "embedded or airsim://HOST:PORT.")]


def say(line: str) -> None:
    """Progress and errors; results go to stdout."""
    from ..report.text import printable

    sys.stderr.write(printable(line) + "\n")
