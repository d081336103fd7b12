"""A report as CSV, Markdown, LaTeX and HTML. Labels and names stay text in each."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from .groups import Group
from .page import render
from .summary import Run, differences, latency_series
from .tables import OUTCOMES, Document, Table
from .tables import document as flight_document
from .text import printable

_GROUPINGS = ("task", "map", "conditions")
_MEANS = (
    "entered_radius",
    "progress",
    "navigation_error_m",
    "declaration_distance_m",
    "declaration_ratio",
    "pointing_error_deg",
    "depth_error_share",
    "copied_point_share",
    "mean_latency_s",
)
_TOTALS = (
    "steps",
    "unusable_replies",
    "collisions",
    "prompt_tokens",
    "completion_tokens",
    "cost_usd",
)
_LATEX = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after a row's end these would be its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"\textpm{}",
    "°": r"\textdegree{}",
}


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def csv_text(rows: Sequence[Sequence[object]]) -> str:
    """Write rows as CSV, in such a way that a spreadsheet runs no cell as a formula."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return round(value, 4) if isinstance(value, float) else value
        line = _one_line(value)
        return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line  # not a formula

    out = io.StringIO()
    csv.writer(out).writerows(map(cell, row) for row in rows)
    return out.getvalue()


def as_csv(runs: Sequence[Run]) -> str:
    """Return CSV text with plain numbers.

    Each run has one overall row, and one row for each task and each map.
    """

    def rows(run: Run) -> Iterator[list[object]]:
        groups: list[tuple[str, str, Group]] = [("all", "all", run.overall)]
        groups += [(key, *named) for key in _GROUPINGS for named in run.groups(key).items()]
        settings, unlike = run.score.settings, " ".join(differences(runs[0], run))
        judged = (run.score.rule, run.score.radius_m)
        for by, name, group in groups:
            words = (run.pilot, settings.get("simulator"), settings.get("clock"), unlike, by, name)
            figures = [
                settings.get("latency_s"),
                len(group.by_episode),
                len(group.flights),
                group.rate,
            ]
            figures += [*(group.interval or (None, None)), *group.bounds]
            figures += [*_pair_figures(group), group.by_first_declaration.rate]
            figures += [group.spl, group.collision_free_rate, group.stage_rate]
            figures += [*map(group.mean, _MEANS), *map(group.total, _TOTALS)]
            figures += [group.outcomes[outcome] for outcome in OUTCOMES]
            yield [*words, *figures, " ".join(run.score.warnings), *judged, *run.varied.values()]

    head = ["run", "simulator", "clock", "differs_from_first_in", "by", "group", "latency_s"]
    head += ["episodes", "flights", "success_rate", "interval_low", "interval_high"]
    head += ["bound_low", "bound_high", "pairs", "pair_success_rate", "pair_interval_low"]
    head += ["pair_interval_high", "first_declaration_rate", "spl", "collision_free_rate"]
    head += ["stage_rate", *_MEANS, *_TOTALS, *OUTCOMES, "warnings"]
    head += ["rule", "radius_m", *runs[0].varied]
    return csv_text([head, *(row for run in runs for row in rows(run))])


def _pair_figures(group: Group) -> list[float | None]:
    if (rate := group.pair_rate) is None:
        return [0, None, None, None]
    return [rate.samples, rate.value, *(rate.interval or (None, None))]


def as_markdown(document: Document) -> str:
    """Return a report as Markdown, with its warnings first."""

    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$!#])", r"\\\1", _one_line(words))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    def block(table: Table) -> str:
        rule = "|---" * table.labels + "|--:" * (len(table.columns) - table.labels) + "|"
        return "\n".join(
            [
                f"## {table.title}\n",
                line(table.columns),
                rule,
                *map(line, table.rows),
                f"\n{table.note}",
            ]
        )

    warned = (f"> **{text(flag)}**" for flag in document.flags)
    return "\n\n".join([*warned, *map(block, document.tables), *map(text, document.notes)]) + "\n"


def as_latex(document: Document) -> str:
    """Return a report as LaTeX tables.

    Each caption carries the flags and notes, since a table is pasted on its own.
    """
    caveats = " ".join([*document.flags, *document.notes])

    def text(words: str) -> str:
        return "".join(_LATEX.get(c, c) for c in _one_line(words))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    def block(table: Table) -> str:
        alignment = "l" * table.labels + "r" * (len(table.columns) - table.labels)
        lines = [
            r"\begin{table*}\centering",
            rf"\caption{{{text(f'{table.title}. {table.note} {caveats}')}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}\toprule",
            line(table.columns) + r" \midrule",
            *map(line, table.rows),
            r"\bottomrule\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines)

    return (
        "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}", *map(block, document.tables)])
        + "\n"
    )


def as_html(runs: Sequence[Run]) -> str:
    """Return the report of these runs as an HTML page."""
    series = latency_series(runs)
    slowest_s = max((latency_s for points in series.values() for latency_s, _ in points), default=1)
    return render(
        "report.html",
        runs=runs,
        document=flight_document(runs),
        outcomes=[o for o in OUTCOMES if any(run.overall.outcomes[o] for run in runs)],
        series=series,
        slowest_s=slowest_s or 1,
    )
