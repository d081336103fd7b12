"""The `dronecats` command. Each subcommand imports what it needs, so that `--help` is quick."""

import contextlib
import gc
import io
import signal
import sys
from typing import Annotated

import typer

from .. import shipped
from . import episodes as episodes_cli
from . import grid, lapf, probe, results, serve
from .options import (
    BaseUrl,
    KeyEnv,
    Label,
    MaxCalls,
    MaxCost,
    Model,
    Only,
    Out,
    Points,
    Prices,
    Profile,
    Prompts,
    SimTimeout,
    Sources,
    Textures,
    TexturesAs,
    Timeout,
    given,
    option,
    say,
)
from .repeats import StrictGroup

app = typer.Typer(
    cls=StrictGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(episodes_cli.app, name="episodes")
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


@app.command()
def fly(
    context: typer.Context,
    episodes: Sources = None,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout_s: Timeout = 120,
    prompts: Prompts = None,
    points: Points = None,
    pilot: Annotated[
        str | None,
        option("NAME", "oracle, colour, random, stop or module:attr. With no model: oracle."),
    ] = None,
    sim: Annotated[
        list[str] | None,
        option("URL", "embedded (default) or airsim://HOST:PORT; repeat for a pool."),
    ] = None,
    sim_timeout_s: SimTimeout = 20,
    textures: Textures = None,
    textures_as: TexturesAs = None,
    crew: Annotated[str, option("NAME", "For four drones: fleet or commander.")] = "fleet",
    commander_model: Annotated[str | None, option("NAME", "Default: the same as --model.")] = None,
    commander_base_url: Annotated[str | None, option("URL", "Default: the same server.")] = None,
    commander_api_key_env: Annotated[str | None, option("VAR", "Its key's variable.")] = None,
    commander_endpoint: Annotated[str | None, option("PROFILE", "Its profile.")] = None,
    clock: Annotated[
        str | None, option("MODE", "step (default on embedded) or realtime (default on AirSim).")
    ] = None,
    latency_s: Annotated[
        float | None, option("SECONDS", "Realtime, with each call charged this long.", "--latency")
    ] = None,
    out: Out = None,
    label: Label = None,
    only: Only = None,
    repeats: Annotated[int, option("N", "Flights of each episode.")] = 1,
    seed: Annotated[int, option("N", "For the random pilot.")] = 0,
    full: Annotated[
        bool, typer.Option("--full", help="Fly on to the cap after a success.")
    ] = False,
    parallel: Annotated[int | None, option("N", "Flights at once.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the flights live.")] = False,
    ray: Annotated[str | None, option("ADDRESS", "Fly on this Ray cluster.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the most it can cost.")] = False,
    max_calls: MaxCalls = None,
    max_cost_usd: MaxCost = None,
    prices: Prices = None,
    words: Annotated[
        str | None, option("TEXT", "Fly a free instruction, unscored.", "--say")
    ] = None,
    map: Annotated[str | None, option("NAME", "For --say. Default: residential.", "--map")] = None,
) -> None:
    """Fly episodes, and print their score."""
    from ..core.errors import InputError
    from ..flight import errand, run
    from ..report.progress import LiveWatcher, TerminalWatcher
    from ..report.terminal import print_estimate

    options = given(context, "episodes", "watch", "dry_run", "words")
    if words is not None:
        if episodes or dry_run or watch:
            raise InputError("--say takes no episodes, --dry-run or --watch; it prints each step")
        ending, detail, folder = errand.say(words, TerminalWatcher(), **options)
        if ending == "error":
            say(f"error: {detail}")
            raise typer.Exit(1)
        what = "declared" if ending == "finished" else "had not declared"
        print(f"The pilot {what} after {detail}. Not scored.\nLog and frames: {folder}")
    elif dry_run:
        print_estimate(run.dry_run(*(episodes or ()), **options))
    else:
        with contextlib.closing(LiveWatcher() if watch else TerminalWatcher()) as watcher:
            results.finish(run.fly(*(episodes or ()), watcher=watcher, **options))


for command in (
    results.verify,
    results.replay,
    results.report,
    lapf.lapf,
    probe.probe,
    serve.serve,
):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot take every character
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the drones, as Ctrl-C does
    gc.set_threshold(50_000)  # at the usual 700, a third of reading a log goes on seeking cycles
    try:
        app(prog_name="dronecats")
    except Exception as error:
        from ..core.errors import Fault, InputError

        if not isinstance(error, InputError | Fault):
            raise
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
