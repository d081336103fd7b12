"""`dronecats fly`."""

import contextlib
from typing import Annotated

import typer

from ..core.errors import InputError
from ..flight.config import FlyConfig
from .config_options import Given, takes_options_of
from .options import DryRun, Sources, option, print_message
from .results import finish


@takes_options_of(FlyConfig)
def fly(
    *,
    episodes: Sources = None,
    options: Given,
    instruction: Annotated[
        str | None, option("TEXT", "Fly a free instruction, unscored.", "--say")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the flights live.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Fly episodes, and print their score."""
    from ..flight import run
    from ..report.progress import LiveWatcher, TerminalWatcher
    from ..report.terminal import print_estimate

    config = FlyConfig.checked(options)
    if instruction is not None:
        if episodes or dry_run or watch:
            raise InputError("--say takes no episodes, --dry-run or --watch; it prints each step")
        _fly_instruction(instruction, config)
    elif dry_run:
        with run.plan_run(episodes or (), config) as planned:
            print_estimate(planned.estimate())
    else:
        with contextlib.closing(LiveWatcher() if watch else TerminalWatcher()) as watcher:
            finish(run.fly_config(episodes or (), config, watcher))


def _fly_instruction(instruction: str, config: FlyConfig) -> None:
    from ..flight.free_flight import fly_instruction
    from ..report.progress import TerminalWatcher

    ending, detail, folder = fly_instruction(instruction, config, TerminalWatcher())
    if ending == "error":
        print_message(f"error: {detail}")
        raise typer.Exit(1)
    what = "declared" if ending == "finished" else "had not declared"
    print(f"The pilot {what} after {detail}. Not scored.\nLog and frames: {folder}")
