"""The `dronecats` command. Each subcommand imports what it needs, so that `--help` is quick."""

import gc
import io
import signal
import sys
from typing import Annotated

import typer

from .. import shipped
from ..core.errors import Fault, InputError
from . import dataset, episodes, fly, grid, lapf, probe, results, serve, sweep
from .config_options import with_verbose
from .help_groups import GroupedHelp
from .options import print_message
from .repeats import StrictGroup

app = typer.Typer(
    cls=StrictGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(episodes.app, name="episodes")
app.add_typer(grid.app, name="grid")


def _show_release(asked: bool) -> None:
    if asked:
        print(shipped.release())
        raise typer.Exit


@app.callback()
def common(
    version: Annotated[
        bool, typer.Option("--version", help="Print the release.", callback=_show_release)
    ] = False,
) -> None:
    """Put any multimodal model in a drone's control loop, and score the flight."""


app.command(cls=GroupedHelp)(with_verbose(fly.fly))
for command in (
    sweep.sweep,
    results.verify,
    results.replay,
    results.report,
    dataset.dataset,
    lapf.lapf,
    probe.probe,
    serve.serve,
):
    app.command()(with_verbose(command))


def main() -> None:
    """Run the command, and turn our own errors into a message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot take every character
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the drones, as Ctrl-C does
    gc.set_threshold(50_000)  # at the usual 700, a third of reading a log goes on seeking cycles
    try:
        app(prog_name="dronecats")
    except (InputError, Fault) as error:
        print_message(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
