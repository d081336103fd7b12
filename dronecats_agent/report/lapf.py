"""LAPF's runs as a table, as CSV, and as a page with their paths."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from ..lapf.score import LapfScore, Measures, read_trial
from ..runs.folder import RunFolder
from ..vehicles.names import EMBEDDED
from ..world.footprints import footprints
from ..world.maps import load_map
from .formats import csv_text
from .frames import FrameLinks
from .lapf_trials import ShownTrial
from .page import render
from .tables import Document, Table
from .timeline import backdrop

_COLUMNS = {
    "travelled_m": ("travelled m", "{:.1f}", 1),
    "projected_m": ("with residual m", "{:.1f}", 1),
    "efficiency": ("efficiency %", "{:.2f}", 100),
    "detour_ratio": ("detour ratio", "{:.3f}", 1),
    "clamp_events": ("clamp events", "{:.1f}", 1),
    "hazards": ("hazards", "{:.1f}", 1),
    "responses": ("responses", "{:.1f}", 1),
    "unusable_steps": ("unusable steps", "{:.1f}", 1),
    "collisions": ("collisions", "{:.1f}", 1),
}
_SHARED = ("protocol", "world", "obstacles", "routes", "constants", "scenery")


def name_of(score: LapfScore) -> str:
    """Return a run's name in a report: its label, method, model and notable settings."""
    settings = score.settings
    name = f"{settings['method']}, {settings.get('model', 'a script')}"
    if not settings["shield"]:
        name += ", no shield"
    if score.uses_fallback:
        name += ", with the paper's fallback"
    return f"{score.label} ({name})" if score.label else name


def _world(score: LapfScore) -> str:
    return (
        f"{score.settings['world']}, {'obstacles' if score.settings['obstacles'] else 'open field'}"
    )


def _row(score: LapfScore) -> list[str]:
    measured = [trial.measures for trial in score.trials if trial.measures]

    def cell(key: str) -> str:
        if not score.complete:  # the trials that fail are not a fair sample to leave out
            return "-"
        _, form, factor = _COLUMNS[key]
        if any(getattr(each, key) is None for each in measured):
            return "-"
        values = [getattr(each, key) * factor for each in measured]
        spread = f" ± {form.format(stdev(values))}" if len(values) > 1 else ""
        return form.format(fmean(values)) + spread

    return [name_of(score), _world(score), _reached(score), *map(cell, _COLUMNS)]


def _reached(score: LapfScore) -> str:
    least, most = (round(bound * len(score.trials)) for bound in score.bounds)
    if least == most:
        return f"{least}/{len(score.trials)}"
    return f"{least} to {most} of {len(score.trials)} (bounds)"


def document(scores: Sequence[LapfScore]) -> Document:
    """Build the report of these LAPF runs, with one row for each run."""
    columns = ["run", "world", "reached", *(title for title, _, _ in _COLUMNS.values())]
    note = (
        "Mean ± standard deviation over trials. Efficiency is the mean of the trials' own ratios."
    )
    first, *others = (RunFolder(Path(score.run)).plan().fingerprint for score in scores)
    flags = [
        f"Not comparable: {name_of(score)} differs from {name_of(scores[0])} in {', '.join(keys)}."
        for score, other in zip(scores[1:], others, strict=True)
        if (keys := [key for key in _SHARED if other.get(key) != first.get(key)])
    ]
    flags += [f"{name_of(score)}: {warning}" for score in scores for warning in score.warnings]
    flags += [f"{t.id}: {t.error or t.status}" for s in scores for t in s.trials if not t.measures]
    flags += [
        f"{name_of(score)} stopped short of the goal in some trials. The paper's efficiency counts "
        "the rest of the way as flown perfectly, so even standing still scores 100%."
        for score in scores
        if any(t.status == "failure" and t.measures and t.measures.efficiency for t in score.trials)
    ]
    notes = list(dict.fromkeys(note for score in scores for note in score.notes))
    return Document([Table("LAPF", note, columns, [_row(score) for score in scores])], flags, notes)


def as_csv(scores: Sequence[LapfScore]) -> str:
    """Return CSV text with one row for each trial."""
    rows = [
        [
            name_of(score),
            _world(score),
            trial.id,
            trial.status,
            *(getattr(trial.measures, name, None) for name in Measures.model_fields),
            " ".join(score.warnings),
        ]
        for score in scores
        for trial in score.trials
    ]
    return csv_text(
        [["run", "world", "trial", "status", *Measures.model_fields, "warnings"], *rows]
    )


def as_html(scores: Sequence[LapfScore], page: Path | None = None) -> str:
    """Return an HTML page that has a plot for each route, with every run's paths.

    If `page`, the path of the output file, is given, each step and its frame are shown too.
    """
    folders = [RunFolder(Path(score.run)) for score in scores]
    ids = [trial.id for score in scores for trial in score.trials]
    links = page and FrameLinks([[each] for each in folders], ids, page)
    town = {prop.name: prop for prop in load_map("town").props}
    plots: dict[tuple[str, str], list[ShownTrial]] = {}
    for number, (score, folder) in enumerate(zip(scores, folders, strict=True)):
        for trial in (trial for trial in score.trials if trial.measures):
            flown = read_trial(folder.log_path(trial.id), trial.id)
            key = (
                f"{trial.id.split('@')[0]} · {_world(score)}",
                flown.header.route.model_dump_json(),
            )
            fixtures = town if score.settings["world"] == EMBEDDED else {}
            shown = ShownTrial(number, flown, trial.status == "success", fixtures)
            plots.setdefault(key, []).append(shown)

    def view(trials: list[ShownTrial]) -> list[float]:
        """Return the area that a plot shows.

        North runs to the right, as the routes are long and narrow.
        """
        places = [
            point for each in trials for point in (*each.flown.path, each.flown.header.route.goal)
        ]
        low, high = ([end(p[k] for p in places) for k in (0, 1)] for end in (min, max))
        pad = 0.07 * max(high[0] - low[0], high[1] - low[1])
        return [low[0] - pad, low[1] - pad, high[0] - low[0] + 2 * pad, high[1] - low[1] + 2 * pad]

    in_town = any(score.settings["world"] == EMBEDDED for score in scores)
    return render(
        "lapf.html",
        document=document(scores),
        names=[name_of(score) for score in scores],
        replays=bool(page),
        plots=plots,
        view=view,
        footprints=footprints,
        town=backdrop("town" if in_town else "open"),
        links=links,
    )
