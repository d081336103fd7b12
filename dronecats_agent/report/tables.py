"""Builds a report's tables as plain text, for use in any output format."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

from ..core.verifier import FailureMode, Rule
from .summary import Group, Pair, Run, flags, in_order, notes, paired

OUTCOMES = ("success", *get_args(FailureMode), "undecided", "error", "missing")


class Table(NamedTuple):
    """Holds one table of a report, with every cell already written as text."""

    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 2  # the first columns, which are words; the rest are figures


class Document(NamedTuple):
    """Holds a whole report: its tables, its warnings (`flags`) and its notes."""

    tables: Sequence[Table]
    flags: Sequence[str]  # reasons for doubt
    notes: Sequence[str]


def document(runs: Sequence[Run]) -> Document:
    """Build the report of these runs of `fly`."""
    return Document(_tables(runs), flags(runs), notes(runs))


def rate_text(group: Group | None) -> str:
    """Write a group's success rate with its 95% interval and its number of flights.

    If some flights have no verdict, write the bounds of the rate instead.
    """
    if group is None:
        return "-"
    if (interval := group.interval) is None:
        return f"{group.bounds[0]:.0%} to {group.bounds[1]:.0%} (bounds) n={len(group.flights)}"
    low, high = (round(100 * end) for end in interval)
    return f"{group.rate:.0%} [{low}, {high}] n={len(group.flights)}"


def _figure(metric: str, form: str, total: bool = False) -> Callable[[Group], str]:
    def cell(group: Group) -> str:
        value = group.total(metric) if total else group.mean(metric)
        return "-" if value is None else form.format(value)

    return cell


def _entered(group: Group) -> str:
    return "-" if group.rate is None else _figure("entered_radius", "{:.0%}")(group)


def _count(outcome: str) -> Callable[[Group], str]:
    return lambda group: str(group.outcomes[outcome])


def _rate_under(rule: Rule) -> Callable[[Group], str]:
    """Give a rule's success rate, and how many verdicts it changes from those as flown."""

    def cell(group: Group) -> str:
        flights = group.flights
        statuses = [flight.by_rule.get(rule) for flight in flights]
        low = statuses.count("success") / len(flights)
        high = (len(flights) - statuses.count("failure")) / len(flights)
        changed = [s for s, f in zip(statuses, flights, strict=True) if s != f.as_flown]
        rate = f"{low:.0%}" if low == high else f"{low:.0%} to {high:.0%}"
        return f"{rate} (+{changed.count('success')} -{changed.count('failure')})"

    return cell


def _tables(runs: Sequence[Run]) -> list[Table]:
    heads = ["run", "simulator, clock", *runs[0].varied]

    def labels(run: Run) -> list[str]:
        return [run.pilot, run.setting, *run.varied.values()]

    def by(key: str) -> Table:
        names = in_order([name for run in runs for name in run.groups(key)])
        rows = [
            [
                *labels(run),
                *(rate_text(run.groups(key).get(n)) for n in names),
                rate_text(run.overall),
            ]
            for run in runs
        ]
        note = "With the 95% interval, which allows for repeats of an episode; n counts flights."
        return Table(f"Success by {key}", note, [*heads, *names, "all"], rows, len(heads))

    def overall(title: str, note: str, cells: dict[str, Callable[[Group], str]]) -> Table:
        rows = [[*labels(r), *(cell(r.overall) for cell in cells.values())] for r in runs]
        return Table(title, note, [*heads, *cells], rows, len(heads))

    seen = [o for n, o in enumerate(OUTCOMES) if n < 7 or any(r.overall.outcomes[o] for r in runs)]
    arrival = {
        "entered the radius": _entered,
        "succeeded": lambda group: "-" if group.rate is None else f"{group.rate:.0%}",
        "progress": _figure("progress", "{:.0%}"),
        "navigation error": _figure("navigation_error_m", "{:.1f} m"),
        "first declaration at": _figure("declaration_distance_m", "{:.1f} m"),
        "of start distance": _figure("declaration_ratio", "{:.2f}"),
    }
    pointing = {
        "pointing error": _figure("pointing_error_deg", "{:.1f}°"),
        "depth error": _figure("depth_error_share", "{:.0%}"),
        "copied points": _figure("copied_point_share", "{:.0%}"),
        "unusable replies": _figure("unusable_replies", "{:,}", total=True),
        "collisions": _figure("collisions", "{:,}", total=True),
    }
    cost = {
        "steps": _figure("steps", "{:,}", total=True),
        "latency": _figure("mean_latency_s", "{:.2f} s"),
        "prompt tokens": _figure("prompt_tokens", "{:,}", total=True),
        "completion tokens": _figure("completion_tokens", "{:,}", total=True),
        "cost": _figure("cost_usd", "${:,.2f}", total=True),
    }
    return [
        by("task"),
        by("map"),
        *_comparison(runs),
        overall(
            "Success under each rule",
            "In brackets: flights that the rule turns into a success (+) or a failure (-), against "
            "the paper's rule, any. A range means that some flights have no verdict under the "
            "rule; with --full they fly on after a success.",
            {rule: _rate_under(rule) for rule in get_args(Rule)},
        ),
        overall(
            "Arriving and declaring",
            "Progress is the share of the start distance that was ever closed.",
            arrival,
        ),
        overall(
            "How flights ended",
            "Counts of flights. Declared: only where it did not count. Arrived: inside the radius, "
            "but never declared. Oscillated: turned to and fro. Grounded: pointed at the target. "
            "Never grounded: only saw it. Timed out: never saw it.",
            {o.replace("_", " "): _count(o) for o in seen},
        ),
        overall("Pointing", "Errors are means over flights; counts are totals.", pointing),
        overall(
            "Time and cost", "Of the flights that have a verdict; failed calls are not in it.", cost
        ),
    ]


def pair_table(pair: Pair, first: str, second: str, kind: str, setting: str) -> Table:
    """Build the table of the paired difference between the runs `first` and `second`.

    `kind` is the heading of the column that shows `setting`.
    """
    low, high = (round(100 * end) for end in pair.interval)
    row = [
        f"{second} less {first}",
        setting,
        f"{100 * pair.difference:+.0f}",
        f"[{low:+}, {high:+}]",
    ]
    row += [str(pair.episodes), str(len(pair.differing))]
    columns = ["runs", kind, "points", "95% interval", "episodes", "that differ"]
    return Table("Paired difference", "Episode by episode.", columns, [row])


def _comparison(runs: Sequence[Run]) -> list[Table]:
    if (pair := paired(runs)) is None:
        return []
    first, second = runs
    differing = [
        [episode, first.setting, f"{a:.0%}", f"{b:.0%}"] for episode, a, b in pair.differing
    ]
    listed = Table(
        "Episodes that differ",
        "Success in each run.",
        ["episode", "simulator, clock", first.name, second.name],
        differing,
    )
    summary = pair_table(pair, first.name, second.name, "simulator, clock", first.setting)
    return [summary, listed] if differing else [summary]
