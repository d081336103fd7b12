"""`dronecats dataset`."""

from typing import Annotated

import typer

from ..dataset.config import OPTIONS, DatasetConfig
from .config_options import Given, takes_options_of
from .options import print_message

_PROGRESS_LINES = 20


@takes_options_of(DatasetConfig, only=OPTIONS)
def dataset(
    *,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EPISODES]...", help="Episode files, or the folder of one run."),
    ] = None,
    options: Given,
) -> None:
    """Export training data, labelled by the teacher."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ..dataset.export import export_dataset
    from ..report.text import printable

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Flights", total=None)

        def show(done: int, planned: int) -> None:
            bar.update(task, completed=done, total=planned)
            is_due = done % max(planned // _PROGRESS_LINES, 1) == 0
            if is_due and not console.is_terminal:
                print_message(f"[{done}/{planned}] flights are written")

        try:
            exported = export_dataset(*sources or (), on_progress=show, **options)
        except KeyboardInterrupt:
            print_message("Interrupted. Repeat the command to go on.")
            raise
    for split, counts in exported.counts.items():
        actions = ", ".join(f"{counts[name]:,} {name}" for name in ("go", "rotate", "finished"))
        print(f"{split}: {counts['rows']:,} rows ({actions})")
    if exported.skipped_flights:
        print(f"Flights that were left out, since they have no end: {exported.skipped_flights}")
    print(printable(f"The data card is {exported.path / 'README.md'}"))
