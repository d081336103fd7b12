"""`dronecats grid`."""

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
    Timeout,
    option,
    say,
)
from .results import finish_other

app = typer.Typer(invoke_without_command=True)


@app.callback()
def grid(
    context: typer.Context,
    policy: Annotated[
        str | None, option("NAME", "With no model: random, greedy (default) or montecarlo.")
    ] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout: Timeout = 600,
    prompts: Prompts = None,
    tools: Annotated[str, option("LIBRARY", "default, paper, or a file.")] = "default",
    raw: Annotated[bool, typer.Option("--raw", help="The model writes its own moves.")] = False,
    filtering: Annotated[
        str | None, option("NAME", "memory (default), paper or none.", "--filter")
    ] = None,
    close_up: Annotated[bool, typer.Option(help="Send the agent-centred picture too.")] = True,
    thinking: Annotated[bool, typer.Option(help="Let the model reason.")] = False,
    episodes: Annotated[int, option("N", "How many.")] = 100,
    seed: Annotated[int, option("N", "The first episode's; the rest count up.")] = 0,
    parallel: Annotated[int, option("N", "A model's episodes at once.")] = 4,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    prices: Prices = None,
    out: Out = None,
    label: Label = None,
) -> None:
    """Cross a grid of moving cars with geodesic tools."""
    if context.invoked_subcommand:
        return
    from ..geodesics.run import run_grid

    score = run_grid(
        say,
        policy=policy,
        model=model,
        base_url=base_url,
        api_key_env=api_key_env,
        endpoint=endpoint,
        timeout_s=timeout,
        prompts=prompts,
        tools=tools,
        raw=raw,
        filter=filtering,
        close_up=close_up,
        thinking=thinking,
        episodes=episodes,
        seed=seed,
        parallel=parallel,
        max_calls=max_calls,
        max_cost_usd=max_cost,
        prices=prices and prices.split(","),
        out=out,
        label=label,
    )
    finish_other(score)


@app.command("tools")
def make_tools(
    seed: Annotated[int, option("N", "The shipped default is that of seed 0.")] = 0,
    k: Annotated[int, option("N", "Medoids, beside the five one-move tools.", "--k", min=0)] = 5,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout: Timeout = 600,
    long: Annotated[
        bool, typer.Option("--long/--short", help="Which description the model writes.")
    ] = False,
    out: Annotated[Path | None, option("FILE", "A new file. Default: stdout.")] = None,
) -> None:
    """Make a library of tools from sampled shortest paths."""
    from ..authoring.write import save
    from ..core.errors import InputError
    from ..geodesics.run import build_library

    if out and out.exists():
        raise InputError(f"{out} exists already")
    server = {
        "model": model,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "endpoint": endpoint,
    }
    library = build_library(seed, k, "long" if long else "short", timeout_s=timeout, **server)
    text = library.model_dump_json(indent=2, ensure_ascii=True)
    if out:
        save(out, text + "\n")
    else:
        print(text)
