"""Builds a report's tables as plain text, for use in any output format."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

from ..core.metrics import FailureMode
from ..core.success_rules import Rule
from .groups import Group, Rate
from .summary import Difference, Run, flags, in_order, notes, paired

OUTCOMES = ("success", *get_args(FailureMode), "undecided", "error", "missing")
_FLIGHTS_NOTE = (
    "With the 95% interval, which allows for pairs and for repeats of an episode; n counts flights."
)
_PAIRS_NOTE = "The share of pairs in which both flights succeed, with its 95% interval."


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


def rate_text(rate: Rate | None) -> str:
    """Write a success rate with its 95% interval and its count, or else its bounds."""
    if rate is None:
        return "-"
    if rate.interval is None:
        return f"{rate.bounds[0]:.0%} to {rate.bounds[1]:.0%} (bounds) n={rate.samples}"
    low, high = (round(100 * end) for end in rate.interval)
    return f"{rate.value:.0%} [{low}, {high}] n={rate.samples}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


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

    has_pairs = any(run.score.pairs for run in runs)

    def by(key: str, of_pairs: bool = False) -> Table:
        def cell(group: Group | None) -> str:
            return rate_text(group and (group.pair_rate if of_pairs else group.flight_rate))

        groups = [run.groups(key) for run in runs]
        names = in_order([name for each in groups for name in each])
        rows = [
            [*labels(run), *(cell(each.get(name)) for name in names), cell(run.overall)]
            for run, each in zip(runs, groups, strict=True)
        ]
        columns = [*heads, *names, "all"]
        if of_pairs:
            return Table(f"Pairs by {key}", _PAIRS_NOTE, columns, rows, len(heads))
        if key == "task" and not has_pairs:
            columns.append("by first declaration")
            for run, row in zip(runs, rows, strict=True):
                row.append(cell(run.overall.by_first_declaration))
        return Table(f"Success by {key}", _FLIGHTS_NOTE, columns, rows, len(heads))

    rates = [by("task", of_pairs=True)] if has_pairs else []
    rates += [by("task"), by("map")]
    if any(len({flight.conditions for flight in run.plan.flights}) > 1 for run in runs):
        rates.append(by("conditions", has_pairs))
    paths: dict[str, Callable[[Group], str]] = {
        "SPL": lambda group: "-" if group.spl is None else f"{group.spl:.2f}",
        "without a collision": lambda group: _share(group.collision_free_rate),
    }
    if any(run.overall.stage_rate is not None for run in runs):
        paths["stages done"] = lambda group: _share(group.stage_rate)

    def overall(title: str, note: str, cells: dict[str, Callable[[Group], str]]) -> Table:
        rows = [[*labels(r), *(cell(r.overall) for cell in cells.values())] for r in runs]
        return Table(title, note, [*heads, *cells], rows, len(heads))

    seen = [o for n, o in enumerate(OUTCOMES) if n < 7 or any(r.overall.outcomes[o] for r in runs)]
    arrival = {
        "entered the radius": _entered,
        "succeeded": lambda group: _share(group.rate),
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
        *rates,
        *_comparison(runs),
        overall(
            "Paths",
            "SPL is success times the shortest path over the path that was flown. Stages are the "
            "goals of missions.",
            paths,
        ),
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
            "Never grounded: only saw it. Timed out: never saw it. Collided: touched something "
            "where that ends the flight.",
            {o.replace("_", " "): _count(o) for o in seen},
        ),
        overall("Pointing", "Errors are means over flights; counts are totals.", pointing),
        overall(
            "Time and cost", "Of the flights that have a verdict; failed calls are not in it.", cost
        ),
    ]


def difference_table(
    difference: Difference, first: str, second: str, kind: str, setting: str, unit: str = "episode"
) -> Table:
    """Build the table of the paired difference between the runs `first` and `second`.

    `kind` is the heading of the column that shows `setting`.
    """
    low, high = (round(100 * end) for end in difference.interval)
    row = [
        f"{second} less {first}",
        setting,
        f"{100 * difference.difference:+.0f}",
        f"[{low:+}, {high:+}]",
    ]
    row += [str(difference.episodes), str(len(difference.differing))]
    columns = ["runs", kind, "points", "95% interval", f"{unit}s", "that differ"]
    return Table("Paired difference", f"{unit.capitalize()} by {unit}.", columns, [row])


def _comparison(runs: Sequence[Run]) -> list[Table]:
    if (difference := paired(runs)) is None:
        return []
    first, second = runs
    unit = "pair" if first.score.pairs else "episode"
    differing = [
        [episode, first.setting, f"{a:.0%}", f"{b:.0%}"] for episode, a, b in difference.differing
    ]
    listed = Table(
        f"{unit.capitalize()}s that differ",
        "Success in each run.",
        [unit, "simulator, clock", first.name, second.name],
        differing,
    )
    summary = difference_table(
        difference, first.name, second.name, "simulator, clock", first.setting, unit
    )
    return [summary, listed] if differing else [summary]
