"""Prints scores, reports and cost estimates in the terminal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..core.verifier import Judged, Verdict, rate_and_bounds
from ..flight.score import Score
from .groups import Group
from .settings import changed_from_default, changed_senses, floors_in_words, in_words
from .tables import Document
from .tables import Table as TextTable
from .text import printable

if TYPE_CHECKING:
    from ..flight.estimate import Estimate

_STYLES = {"success": "green", "failure": "red"}


class _Out:
    def __init__(self) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False)
        if not self.console.is_terminal:
            self.console.width = 240  # in a file or a pipe, an id must stay in one piece

    def line(self, text: str, style: str | None = None) -> None:
        self.console.print(printable(text), style=style, soft_wrap=True)

    def table(self, table: TextTable) -> None:
        self.line(table.title, "bold")
        grid = [table.columns, *table.rows]
        needed = sum(max(map(len, column)) + 2 for column in zip(*grid, strict=True))
        if needed > self.console.width and len(grid) < len(table.columns):
            columns, *rows = zip(*grid, strict=True)  # a column for each run fits better
            table = table._replace(columns=columns, rows=rows, labels=1)
        shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
        for number, name in enumerate(table.columns):
            shown.add_column(
                printable(name),
                justify="left" if number < table.labels else "right",
                overflow="fold",
            )
        for row in table.rows:
            shown.add_row(*map(printable, row))
        self.console.print(shown)
        self.line(table.note + "\n", "dim")


def print_document(document: Document) -> None:
    """Print a report's tables, then its notes, then its warnings."""
    out = _Out()
    for table in document.tables:
        out.table(table)
    for note in document.notes:
        out.line(note, "dim")
    for flag in document.flags:
        out.line(flag, "bold yellow")


def print_score(score: Score, audit: bool = False) -> None:
    """Print each flight's verdict and the run's success rate.

    With `audit`, also print how many verdicts each rule changes.
    """
    out = _Out()
    console, line = out.console, out.line
    line(_title(score), "bold")
    console.print(_flights(score.flights))
    tasks = dict.fromkeys(flight.task for flight in score.flights)
    if len(tasks) > 1:
        for task in tasks:
            flights = _rate([flight for flight in score.flights if flight.task == task])
            pairs = [pair for pair in score.pairs if pair.task == task]
            line(
                f"  {task:<18}" + (f"pairs {_rate(pairs)}, flights {flights}" if pairs else flights)
            )
    group = Group(score.flights)
    if score.pairs:
        line(f"Pairs in which both flights succeed: {_rate(score.pairs)}", "bold")
        line(f"Flights that succeed: {_rate(score.flights)}")
    else:
        line(f"Success: {_rate(score.flights)}", "bold")
        line(f"By the first declaration alone: {_rate(group.by_first_declaration.flights)}")
    for text in (*_paths(group), *floors_in_words(score.floors)):
        line(text)
    if audit:
        rows = [
            [rule, *map(str, flips.model_dump().values())] for rule, flips in score.flips.items()
        ]
        columns = ["rule", "to success", "to failure", "to undecided"]
        note = (
            "Against the paper's rule at each episode's radius. --full flights are never undecided."
        )
        out.table(TextTable("\nVerdicts that each rule flips", note, columns, rows, labels=1))
    for warning in score.warnings:
        line(f"WARNING: {warning}", "bold red")
    flights_by_error = defaultdict(list)
    for flight in score.flights:
        if flight.error:
            flights_by_error[flight.error].append(flight.id)
    for error, ids in flights_by_error.items():
        line(f"{', '.join(ids)}: {error}", "yellow")
    if not (score.complete or score.points_misread):
        line(f"To fly what is in error or missing, repeat the command with --out {score.run}")
    for note in (*score.notes, f"Logs and frames: {score.run}"):
        line(note, "dim")


def _title(score: Score) -> str:
    settings = score.settings
    parts = [
        f"model {settings['model']}" if "model" in settings else f"pilot {settings.get('pilot')}",
        f"{settings.get('simulator')} simulator",
        f"{settings.get('clock')} clock",
    ]
    if settings.get("crew") == "commander":
        parts.insert(1, f"commander {settings.get('commander_model', 'that repeats the mission')}")
    if settings.get("latency_s") is not None:
        parts.append(f"latency {settings['latency_s']} s")
    parts += [*changed_senses(settings), *in_words(changed_from_default(settings))]
    if score.rule != "any":
        parts.append(f"rule {score.rule}")
    if score.radius_m is not None:
        parts.append(f"radius {score.radius_m:g} m")
    return (f"{score.label}: " if score.label else "") + ", ".join(parts)


def _flights(flights: Sequence[Verdict]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    # The shipped ids say their task, and 80 columns have no room to say it twice.
    tasks = not all(flight.task in flight.id for flight in flights)
    for name in ("flight", "task", "verdict") if tasks else ("flight", "verdict"):
        table.add_column(name, overflow="fold")
    for name in ("dist m", "time s", "steps", "unusable"):
        table.add_column(name, justify="right")
    for flight in flights:
        mode = f" ({flight.failure_mode})" if flight.failure_mode else ""
        metrics = (flight.navigation_error_m, flight.duration_s)
        counts = (flight.steps, flight.unusable_replies)
        table.add_row(
            printable(flight.id),
            *([printable(flight.task)] if tasks else []),
            Text(flight.status + mode, _STYLES.get(flight.status, "yellow")),
            *("" if value is None else f"{value:.1f}" for value in metrics),
            *("" if value is None else str(value) for value in counts),
        )
    return table


def _paths(group: Group) -> list[str]:
    if group.spl is None or group.collision_free_rate is None:
        return []
    stages = "" if group.stage_rate is None else f"; stages done {group.stage_rate:.0%}"
    return [f"SPL {group.spl:.2f}; without a collision {group.collision_free_rate:.0%}{stages}"]


def _rate(flights: Sequence[Judged]) -> str:
    rate, (low, high) = rate_and_bounds(flights)
    successes = sum(flight.status == "success" for flight in flights)
    if rate is not None:
        return f"{successes}/{len(flights)} ({rate:.0%})"
    unknown = sum(flight.status not in ("success", "failure") for flight in flights)
    return f"between {low:.0%} and {high:.0%}: {unknown} of {len(flights)} have no verdict"


def print_estimate(most: Estimate) -> None:
    """Print the most calls, tokens and money that a run could use."""
    cost = "unknown; give --prices IN,OUT" if most.cost_usd is None else f"${most.cost_usd:,.2f}"
    print(f"{most.flights:,} flights to fly. If each goes to the cap, at most:")
    print(f"  calls              {most.calls:,}")
    print(f"  prompt tokens      {most.prompt_tokens:,}")
    print(f"  completion tokens  {most.completion_tokens:,}")
    print(f"  cost               {cost}")
    if most.has_own_pilot:
        print("The calls that a pilot of your own makes are not known, and are not counted here.")
    print("Retries come on top, and so do replies that need a higher token cap. No call was made.")
