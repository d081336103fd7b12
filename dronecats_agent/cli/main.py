"""The `dronecats` command. Each subcommand imports what it needs, so that `--help` is quick."""

import io
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import episodes as episodes_cli
from .options import Only, SimTimeout, Sources, Textures, TexturesAs, option, say

if TYPE_CHECKING:
    from ..flight.score import Score

app = typer.Typer(
    help="Put any multimodal model in a drone's control loop, and score the flight.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(episodes_cli.app, name="episodes")


class Rule(StrEnum):
    any = "any"
    first = "first"
    last = "last"
    proximity = "proximity"


@app.command()
def fly(
    episodes: Sources = None,
    model: Annotated[str | None, option("NAME", "The model that flies.", "--model")] = None,
    base_url: Annotated[str | None, option("URL", "Its OpenAI-compatible server.")] = None,
    api_key_env: Annotated[str | None, option("VAR", "The variable that holds its key.")] = None,
    endpoint: Annotated[str | None, option("PROFILE", "A profile's name, or a TOML file.")] = None,
    timeout: Annotated[float, option("SECONDS", "Deadline for each call to the model.")] = 120,
    prompts: Annotated[Path | None, option("DIR", "Templates to use in place of ours.")] = None,
    pilot: Annotated[
        str | None,
        option("NAME", "oracle, colour, random, stop or module:attr. With no model: oracle."),
    ] = None,
    sim: Annotated[
        list[str] | None,
        option("URL", "embedded (default) or airsim://HOST:PORT; repeat for a pool."),
    ] = None,
    sim_timeout: SimTimeout = 20,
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
    latency: Annotated[
        float | None, option("SECONDS", "Realtime, with each call charged this long.")
    ] = None,
    out: Annotated[Path | None, option("DIR", "The run's folder; the same one resumes.")] = None,
    label: Annotated[str | None, option("TEXT", "A name for the run in tables.")] = None,
    only: Only = None,
    repeats: Annotated[int, option("N", "Flights of each episode.")] = 1,
    seed: Annotated[int, option("N", "For the random pilot.")] = 0,
    full: Annotated[
        bool, typer.Option("--full", help="Fly on to the cap after a success.")
    ] = False,
    parallel: Annotated[int | None, option("N", "Flights at once.")] = None,
) -> None:
    """Fly episodes, and print their score."""
    from ..flight import run

    score = run.fly(
        *(episodes or ()),
        progress=say,
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        endpoint=endpoint,
        timeout_s=timeout,
        prompts=prompts,
        pilot=pilot,
        sim=sim or "embedded",
        sim_timeout_s=sim_timeout,
        textures=textures,
        textures_as=textures_as,
        crew=crew,
        commander_model=commander_model,
        commander_base_url=commander_base_url,
        commander_api_key_env=commander_api_key_env,
        commander_endpoint=commander_endpoint,
        clock=clock,
        latency_s=latency,
        out=out,
        label=label,
        only=only or (),
        repeats=repeats,
        seed=seed,
        full=full,
        parallel=parallel,
    )
    _finish(score)


@app.command()
def verify(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every metric as JSON.")] = False,
    radius: Annotated[float | None, option("M", "Judge with this radius instead.")] = None,
    rule: Annotated[
        Rule, typer.Option(case_sensitive=False, help="Which declaration counts.")
    ] = Rule.any,
) -> None:
    """Judge a run from its logs."""
    from ..flight import score

    _finish(score.verify(run, radius, rule.value), as_json)


@app.command()
def probe(
    sim: Annotated[str, option("URL", "airsim://HOST:PORT")],
    sim_timeout: SimTimeout = 20,
    textures: Textures = None,
    textures_as: TexturesAs = None,
) -> None:
    """Check an AirSim, and print the settings.json that it needs."""
    from ..flight.simulators import airsim
    from ..report.probe import print_probe

    raise typer.Exit(0 if print_probe(airsim(sim, textures, textures_as, sim_timeout)) else 1)


@app.command()
def serve(
    port: Annotated[int, option("N", "On 127.0.0.1; 0 picks one.", min=0, max=65535)] = 41451,
    map_name: Annotated[str, option("NAME", "The map.", "--map")] = "open",
    drones: Annotated[int, option("N", "Vehicles Drone1, Drone2...", min=1, max=16)] = 4,
    ground_z: Annotated[
        float | None, option("M", "Move the map's ground to this z.", min=-1e4, max=1e4)
    ] = None,
    speed: Annotated[float, option("X", "AirSim's ClockSpeed.", min=0.01, max=100)] = 1.0,
) -> None:
    """Offer the embedded world over AirSim's RPC."""
    from ..sim.server.engine import Engine
    from ..sim.server.server import HOST, Server

    with Server(Engine(map_name.strip().lower(), drones, ground_z, speed), port) as server:
        print(f"Serving airsim://{HOST}:{server.port} (Ctrl-C stops it)", flush=True)
        server.run()


def _finish(score: "Score", as_json: bool = False) -> None:
    from ..report.terminal import print_score

    if as_json:
        print(score.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_score(score)
    raise typer.Exit(0 if score.complete else 1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot take every character
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the drones, as Ctrl-C does
    try:
        app(prog_name="dronecats")
    except Exception as error:
        from ..core.errors import Fault, InputError

        if not isinstance(error, InputError | Fault):
            raise
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
