"""`dronecats lapf`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import (
    BaseUrl,
    Fallback,
    KeyEnv,
    Label,
    MaxCalls,
    MaxCost,
    Model,
    Out,
    Prices,
    Profile,
    Prompts,
    SimTimeout,
    Textures,
    TexturesAs,
    Timeout,
    given,
    option,
)
from .results import finish_other


def lapf(
    context: typer.Context,
    method: Annotated[
        str | None, option("NAME", "lapf, cot or pure; with no model, straight.")
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout_s: Timeout = 600,
    prompts: Prompts = None,
    uavscenes: Annotated[
        Path | None, option("DIR", "Replay this recording, as the paper does.")
    ] = None,
    sim: Annotated[
        list[str] | None, option("URL", "airsim://HOST:PORT; repeat for a pool.")
    ] = None,
    sim_timeout: SimTimeout = 20,
    textures: Textures = None,
    textures_as: TexturesAs = None,
    obstacles: Annotated[
        bool, typer.Option("--obstacles/--open-field", help="Towers, or injected clearances.")
    ] = True,
    shield: Annotated[bool | None, typer.Option(help="Default: on for lapf and straight.")] = None,
    fallback: Fallback = False,
    routes: Annotated[int | None, option("N", "Closed-loop routes. Default: 5.")] = None,
    repeats: Annotated[int, option("N", "Trials of each route.")] = 1,
    seed: Annotated[int, option("N", "For the routes.")] = 0,
    changes: Annotated[
        list[str] | None, option("NAME=VALUE", "A constant, as steps=20.", "--set")
    ] = None,
    parallel: Annotated[int | None, option("N", "Trials at once.")] = None,
    max_calls: MaxCalls = None,
    max_cost_usd: MaxCost = None,
    prices: Prices = None,
    out: Out = None,
    label: Label = None,
) -> None:
    """Fly LAPF's waypoint agent, and measure its paths."""
    from ..files import reading, tidy_keys
    from ..flight.simulators import airsims
    from ..lapf.run import run_lapf
    from ..report.progress import TerminalWatcher

    with reading("--set takes NAME=VALUE, with the value in JSON"):
        pairs = (change.partition("=") for change in changes or ())
        constants = tidy_keys([(name, json.loads(value)) for name, _, value in pairs])
    urls = [url for url in sim or () if url.strip().lower() != "embedded"]
    simulators = airsims(urls, textures, textures_as, sim_timeout)
    options = given(context, "changes", "sim", "sim_timeout", "textures", "textures_as")
    finish_other(run_lapf(simulators, TerminalWatcher(), constants=constants, **options))
