"""`dronecats sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from ..flight.config import FlyConfig
from .config_options import Given, takes_options_of
from .options import DryRun, option, print_message


@takes_options_of(FlyConfig, only=("max_calls", "max_cost_usd", "parallel"))
def sweep(
    plan: Annotated[
        Path, typer.Argument(metavar="PLAN", help="A TOML file of fly's options. Lists are varied.")
    ],
    out: Annotated[Path, option("DIR", "The sweep's folder; the same one resumes.")],
    options: Given,
    dry_run: DryRun = False,
) -> None:
    """Fly one run for each combination of options, and report them together."""
    from ..files import save
    from ..flight.estimate import total
    from ..flight.sweep import fly_runs, plan_sweep
    from ..report import formats, tables
    from ..report.progress import TerminalWatcher
    from ..report.summary import load_runs
    from ..report.terminal import print_document, print_estimate
    from ..report.text import printable

    runs = plan_sweep(plan, out, options)
    if dry_run:
        estimates = [run.estimate() for run in runs]
        for run, most in zip(runs, estimates, strict=True):
            left = f"{most.flights:,} flights, at most {most.calls:,} calls"
            print(printable(f"{run.combination.description}: {left}"))
        print_estimate(total(estimates))
        return
    scores = list(fly_runs(runs, TerminalWatcher()))
    loaded = load_runs([run.folder for run in runs])
    save(out / "report.html", formats.as_html(loaded))
    save(out / "report.csv", formats.as_csv(loaded))
    print_document(tables.document(loaded))
    print_message(f"The report is also in {out / 'report.html'} and {out / 'report.csv'}")
    if not all(score.complete for score in scores):
        print_message("To fly what is in error or missing, repeat the command.")
        raise typer.Exit(1)
