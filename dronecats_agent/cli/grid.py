"""`dronecats grid`."""

from pathlib import Path
from typing import Annotated

import typer

from ..endpoint.config import ModelConfig, Server
from ..geodesics.config import GridConfig
from .config_options import Given, takes_options_of, with_verbose
from .options import option
from .results import finish_other

app = typer.Typer(invoke_without_command=True)


@app.callback()
@with_verbose
@takes_options_of(GridConfig)
def grid(context: typer.Context, options: Given) -> None:
    """Cross a grid of moving cars with geodesic tools."""
    if context.invoked_subcommand:
        return
    from ..geodesics.run import run_grid
    from ..report.progress import TerminalWatcher

    finish_other(run_grid(TerminalWatcher(), **options))


@app.command("tools")
@with_verbose
@takes_options_of(ModelConfig, only=(*Server._fields, "timeout_s"))
def make_tools(
    options: Given,
    seed: Annotated[int, option("N", "The shipped default is that of seed 0.")] = 0,
    k: Annotated[int, option("N", "Medoids, beside the five one-move tools.", "--k", min=0)] = 5,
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
    library = build_library(seed, k, "long" if long else "short", **options)
    text = library.model_dump_json(indent=2, ensure_ascii=True)
    if out:
        save(out, text + "\n")
    else:
        print(text)
