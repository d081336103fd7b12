"""`dronecats fly`."""

import contextlib
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InputError
from ..flight.config import FlyConfig
from .config_options import Given, takes_options_of
from .drone_options import FlyAndDroneOptions, names_a_drone, split_drone_options
from .options import DryRun, Sources, option, print_message
from .results import finish

if TYPE_CHECKING:
    from ..flight.free_flight import FreeFlightResult
    from ..runs.progress import Watcher


@takes_options_of(FlyAndDroneOptions)
def fly(
    *,
    episodes: Sources = None,
    options: Given,
    instruction: Annotated[
        str | None, option("TEXT", "Fly a free instruction, unscored.", "--say")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Take off without being asked.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Show the flights live.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Fly episodes, and print their score."""
    from ..flight import run
    from ..flight.free_flight import fly_instruction
    from ..report.progress import LiveWatcher, TerminalWatcher
    from ..report.terminal import print_estimate

    is_real = yes or names_a_drone(options)
    if instruction is None and is_real:
        raise InputError("a real drone flies only a free instruction: give --say and --vehicle")
    if instruction is not None and (episodes or dry_run):
        raise InputError("--say takes no episodes and no --dry-run")
    if options.get("no_frames") and (watch or instruction is not None):
        raise InputError("--watch and --say need the frames, so leave out --no-frames")
    if dry_run:
        with run.plan_run(episodes or (), FlyConfig.checked(options)) as planned:
            print_estimate(planned.estimate())
        return
    with contextlib.closing(LiveWatcher() if watch else TerminalWatcher()) as watcher:
        if instruction is None:
            finish(run.fly_config(episodes or (), FlyConfig.checked(options), watcher))
        elif is_real:
            _print_result(_fly_real_drone(instruction, options, yes, watcher))
        else:
            _print_result(fly_instruction(instruction, FlyConfig.checked(options), watcher))


def _fly_real_drone(
    instruction: str, options: Given, has_agreed: bool, watcher: Watcher
) -> FreeFlightResult:
    from ..vehicles.real.connect import make_real_drone

    of_drone, others = split_drone_options(options)
    config = FlyConfig.checked(others)
    drone = make_real_drone(of_drone, others.get("camera"), watcher.message)
    # These need the extra, for which `make_real_drone` has a clear message.
    from ..flight.real_flight import fly_real_drone
    from .operator import TerminalOperator

    with contextlib.closing(drone.journal):
        result = fly_real_drone(instruction, config, drone, TerminalOperator(has_agreed), watcher)
    landing = drone.supervisor.landing
    if landing and not landing.is_confirmed and result.ending != "error":
        return result._replace(ending="error", detail="the landing was not confirmed")
    return result


def _print_result(result: FreeFlightResult) -> None:
    ending, detail, folder = result
    if ending == "error":
        print_message(f"error: {detail}")
        print(f"Log and frames: {folder}")
        raise typer.Exit(1)
    what = "declared" if ending == "finished" else "had not declared"
    print(f"The pilot {what} after {detail}. Not scored.\nLog and frames: {folder}")
