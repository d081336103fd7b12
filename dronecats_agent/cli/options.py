"""Options and helpers that several subcommands share."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ..core.vehicle import Simulator


def option(metavar: str, text: str, *names: str, **more: Any) -> Any:
    """Declare an option that takes a value."""
    return typer.Option(*names, metavar=metavar, help=text, **more)


Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[EPISODES]...", help="Files, folders or suite names. Default: quick."),
]
Only = Annotated[list[str] | None, option("GLOB", "Only the ids that match; commas separate.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the most that it can cost.")]


def simulator_of(options: dict[str, Any]) -> Simulator:
    """Return the one simulator that the options of `SimulatorConfig` name."""
    from ..env.abilities import as_simulator
    from ..vehicles.config import SimulatorConfig
    from ..vehicles.connect import make_vehicle

    return as_simulator(make_vehicle(SimulatorConfig.checked(options)))


def print_message(line: str) -> None:
    """Print progress or an error to stderr. Results go to stdout."""
    from ..report.text import printable

    sys.stderr.write(printable(line) + "\n")
