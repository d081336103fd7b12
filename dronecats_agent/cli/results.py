"""`dronecats verify`, `replay` and `report`: everything that needs only a run's folder."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import Only, option, print_message

if TYPE_CHECKING:
    from ..flight.score import Score
    from ..report.kinds import Kind
    from ..runs.score import RunScore

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs' folders.")]


class Rule(StrEnum):
    """The rules of success, in the form that typer takes choices in."""

    any = "any"
    first = "first"
    last = "last"
    dwell = "dwell"
    proximity = "proximity"


Radius = Annotated[float | None, option("M", "Judge with this radius instead.")]
RuleOption = Annotated[Rule, typer.Option(case_sensitive=False, help="What counts as success.")]


def finish(score: Score, as_json: bool = False, audit: bool = False) -> None:
    """Print a flight run's score, and exit with 1 if the run is not complete."""
    from ..report.terminal import print_score

    if as_json:
        print(score.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_score(score, audit)
    raise typer.Exit(0 if score.complete else 1)


def finish_other(score: RunScore, as_json: bool = False) -> None:
    """Do the same as `finish`, for a run of `lapf` or `grid`."""
    from ..report.terminal import print_document

    if as_json:
        print(score.model_dump_json(indent=2, ensure_ascii=True))
    elif kind := _other_kind([Path(score.run)]):
        print_document(kind.document([score]))
        print_message(f"Logs: {score.run}; `dronecats replay` shows them")
    raise typer.Exit(0 if score.complete else 1)


def _other_kind(runs: list[Path], *flight_options: object) -> Kind[Any] | None:
    from ..core.errors import InputError
    from ..report.kinds import kind_of

    if (kind := kind_of(runs)) and any(flight_options):
        raise InputError("--radius, --rule, --only, --video and --check are for runs of `fly`")
    return kind


def _check_outputs(*files: Path | None) -> None:
    """No output may replace a folder, a part of a run, or another output."""
    from ..core.errors import InputError
    from ..files import real_path
    from ..runs.folder import refuse_to_write_over_a_run

    written = set()
    for file in filter(None, files):
        refuse_to_write_over_a_run(file)
        if file.is_dir():
            raise InputError(f"{file}: this is a folder; name a file")
        if real_path(file) in written:
            raise InputError(f"{file} is named for two outputs")
        written.add(real_path(file))


def verify(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every metric as JSON.")] = False,
    radius: Radius = None,
    rule: RuleOption = Rule.any,
) -> None:
    """Judge a run from its logs, under each rule."""
    from ..flight import score

    if kind := _other_kind([run], radius, rule != Rule.any):
        finish_other(kind.verify(run), as_json)
    finish(score.verify(run, radius, rule.value), as_json, audit=True)


def replay(
    runs: Runs,
    html: Annotated[Path | None, option("FILE", "Write the page here, and open nothing.")] = None,
    video: Annotated[Path | None, option("FILE", "Write an MP4 or a GIF.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Fly the replies again; compare.")] = False,
    only: Only = None,
) -> None:
    """Show a run's flights in the browser, or two runs side by side."""
    import webbrowser

    from ..authoring.load import selected
    from ..core.errors import InputError
    from ..flight.reflight import audit
    from ..report.redrawing import with_frames
    from ..report.replay import write_page
    from ..report.shown_runs import open_replay
    from ..report.text import printable
    from ..report.video import write_video

    _check_outputs(html, video)
    page = html or runs[0] / "replay.html"

    def offer_page() -> None:
        print(page)
        if not html:
            webbrowser.open(page.resolve().as_uri())

    if kind := _other_kind(runs, video, check, only):
        from ..files import save

        save(page, kind.as_html([kind.verify(run) for run in runs], page))
        offer_page()
        return
    if len(runs) > (1 if video or check else 2):
        raise InputError("a page takes one run or two; --video and --check take one")
    loaded = open_replay(runs)
    ids = selected(loaded.flight_ids, only or ["*"])
    wants_page = bool(html) or not (video or check)
    if video or wants_page:
        with with_frames(loaded, set(ids), print_message) as shown:
            if video:
                write_video(shown, ids, video)
                print(video)
            if wants_page:
                if beside := write_page(shown, ids, page):
                    print_message(beside)
                offer_page()
    if check:

        def show(flight_id: str, difference: str | None) -> None:
            print(printable(f"{flight_id}: {difference or 'matches'}"), flush=True)

        matching = sum(difference is None for _, difference in audit(runs[0], set(ids), show))
        print(f"{matching} of {len(ids)} flights match their replies")
        raise typer.Exit(0 if matching == len(ids) else 1)


def report(
    runs: Runs,
    html: Annotated[Path | None, option("FILE", "Also write a page with charts.")] = None,
    csv: Annotated[Path | None, option("FILE", "Also write the figures as CSV.")] = None,
    markdown: Annotated[Path | None, option("FILE", "Also write Markdown tables.")] = None,
    latex: Annotated[Path | None, option("FILE", "Also write LaTeX tables.")] = None,
    radius: Radius = None,
    rule: RuleOption = Rule.any,
) -> None:
    """Tabulate and compare runs."""
    from ..files import save
    from ..report import formats, tables
    from ..report.summary import load_runs
    from ..report.terminal import print_document

    _check_outputs(html, csv, markdown, latex)
    if kind := _other_kind(runs, radius, rule != Rule.any):
        scores = [kind.verify(run) for run in runs]
        document, complete = kind.document(scores), all(score.complete for score in scores)
        own = (partial(kind.as_html, scores, None), partial(kind.as_csv, scores))
    else:
        loaded = load_runs(runs, radius, rule.value)
        document, complete = tables.document(loaded), all(run.score.complete for run in loaded)
        own = (partial(formats.as_html, loaded), partial(formats.as_csv, loaded))
    writers = (*own, partial(formats.as_markdown, document), partial(formats.as_latex, document))
    for file, write in zip((html, csv, markdown, latex), writers, strict=True):
        if file:
            save(file, write())
    print_document(document)
    raise typer.Exit(0 if complete else 1)
