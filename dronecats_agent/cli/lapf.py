"""`dronecats lapf`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import (
    BaseUrl,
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
    option,
    say,
)
from .results import finish_other


def lapf(
    method: Annotated[
        str | None, option("NAME", "lapf, cot or pure; with no model, straight.")
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout: Timeout = 600,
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
    routes: Annotated[int | None, option("N", "Closed-loop routes. Default: 5.")] = None,
    repeats: Annotated[int, option("N", "Trials of each route.")] = 1,
    seed: Annotated[int, option("N", "For the routes.")] = 0,
    changes: Annotated[
        list[str] | None, option("NAME=VALUE", "A constant, as steps=20.", "--set")
    ] = None,
    parallel: Annotated[int | None, option("N", "Trials at once.")] = None,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    prices: Prices = None,
    out: Out = None,
    label: Label = None,
) -> None:
    """Fly LAPF's waypoint agent or a baseline, and print its path measures."""
    from ..core.inputs import reading
    from ..flight.simulators import airsims
    from ..lapf.run import run_lapf

    with reading("--set takes NAME=VALUE, with the value in JSON"):
        pairs = (change.partition("=") for change in changes or ())
        constants = {name.strip().lower(): json.loads(value) for name, _, value in pairs}
    urls = [url for url in sim or () if url.strip().lower() != "embedded"]
    score = run_lapf(
        airsims(urls, textures, textures_as, sim_timeout),
        say,
        method=method,
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        endpoint=endpoint,
        timeout_s=timeout,
        prompts=prompts,
        uavscenes=uavscenes,
        obstacles=obstacles,
        shield=shield,
        routes=routes,
        repeats=repeats,
        seed=seed,
        constants=constants,
        parallel=parallel,
        max_calls=max_calls,
        max_cost_usd=max_cost,
        prices=prices and prices.split(","),
        out=out,
        label=label,
    )
    finish_other(score)
