"""`dronecats grid`."""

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
    Timeout,
    given,
    option,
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
    timeout_s: Timeout = 600,
    prompts: Prompts = None,
    tools: Annotated[str, option("LIBRARY", "default, paper, or a file.")] = "default",
    raw: Annotated[bool, typer.Option("--raw", help="The model writes its own moves.")] = False,
    filter: Annotated[
        str | None, option("NAME", "memory (default), paper or none.", "--filter")
    ] = None,
    close_up: Annotated[bool, typer.Option(help="Send the agent-centred picture too.")] = True,
    thinking: Annotated[bool, typer.Option(help="Let the model reason.")] = False,
    fallback: Fallback = False,
    episodes: Annotated[int, option("N", "How many.")] = 100,
    seed: Annotated[int, option("N", "The first episode's; the rest count up.")] = 0,
    parallel: Annotated[int, option("N", "A model's episodes at once.")] = 4,
    max_calls: MaxCalls = None,
    max_cost_usd: MaxCost = None,
    prices: Prices = None,
    out: Out = None,
    label: Label = None,
) -> None:
    """Cross a grid of moving cars with geodesic tools."""
    if context.invoked_subcommand:
        return
    from ..geodesics.run import run_grid
    from ..report.progress import TerminalWatcher

    finish_other(run_grid(TerminalWatcher(), **given(context)))


@app.command("tools")
def make_tools(
    context: typer.Context,
    seed: Annotated[int, option("N", "The shipped default is that of seed 0.")] = 0,
    k: Annotated[int, option("N", "Medoids, beside the five one-move tools.", "--k", min=0)] = 5,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout_s: Timeout = 600,
    long: Annotated[
        bool, typer.Option("--long/--short", help="Which description the model writes.")
    ] = False,
    out: Annotated[Path | None, option("FILE", "A new file. Default: stdout.")] = None,
) -> None:
    """Make a library of tools from sampled shortest paths."""
    from ..core.errors import InputError
    from ..files import save
    from ..geodesics.run import build_library

    if out and out.exists():
        raise InputError(f"{out} exists already")
    library = build_library(k, "long" if long else "short", **given(context, "k", "long", "out"))
    text = library.model_dump_json(indent=2, ensure_ascii=True)
    if out:
        save(out, text + "\n")
    else:
        print(text)
