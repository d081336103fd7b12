"""Grid runs as a table, as CSV, and as a page that steps through their episodes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ..geodesics.score import GridScore, GridVerdict, read_episode
from ..geodesics.world import MOVES_A_TURN, SIGHT, SIZE
from ..runs.folder import RunFolder
from .formats import csv_text
from .frames import FrameLinks
from .page import render
from .statistics import wilson
from .summary import difference_of
from .tables import Document, Table, difference_table

MAX_SHOWN = 200  # episodes of a run in a page


def name_of(score: GridScore) -> str:
    """Return a run's name in a report: its label, model or baseline, and notable settings."""
    settings = score.settings
    name = str(settings.get("model") or f"{settings['policy']} baseline")
    if settings.get("thinking"):
        name += ", thinking"
    if settings.get("close_up") is False:
        name += ", no close-up"
    if score.uses_fallback:
        name += ", with the paper's fallback"
    return f"{score.label} ({name})" if score.label else name


def _condition(score: GridScore) -> str:
    return f"{score.settings['tools']}, filter: {score.settings['filter']}"


def _row(score: GridScore) -> list[str]:
    flights, modes = score.flights, Counter(flight.failure_mode for flight in score.flights)
    if score.success_rate is None:
        rate = "{:.0%} to {:.0%} (bounds)".format(*score.bounds)
    else:
        low, high = wilson(score.success_rate, len(flights))
        rate = f"{score.success_rate:.1%} [{100 * low:.1f}, {100 * high:.1f}]"
    steps_to_goal = [flight.steps or 0 for flight in flights if flight.status == "success"]
    calls, waited_s = sum(f.calls or 0 for f in flights), sum(f.latency_s or 0 for f in flights)
    figures = [
        modes["collision"],
        modes["timed_out"],
        f"{fmean(steps_to_goal):.1f}" if steps_to_goal else "-",
        calls,
    ]
    figures += [
        sum(f.unusable_replies or 0 for f in flights),
        f"{waited_s / calls:.2f} s" if calls else "-",
    ]
    return [name_of(score), _condition(score), f"{rate} n={len(flights)}", *map(str, figures)]


def document(scores: Sequence[GridScore]) -> Document:
    """Build the report of these grid runs.

    Exactly two complete runs with the same seeds and protocol also get a paired difference.
    """
    columns = [
        "run",
        "condition",
        "reached the goal",
        "collided",
        "timed out",
        "turns to goal",
        "calls",
        "unusable",
        "latency",
    ]
    table = Table(
        "Grid world", "With Wilson's 95% interval.", columns, [_row(score) for score in scores]
    )
    played = [[flight.id for flight in score.flights] for score in scores]
    flags = [
        f"{name_of(s)} played other seeds than the first run."
        for s, ids in zip(scores, played, strict=True)
        if ids != played[0]
    ]
    protocols = [RunFolder(Path(s.run)).plan().fingerprint.get("protocol") for s in scores]
    flags += [
        f"Not comparable: {name_of(score)} is from another protocol than the first run."
        for score, protocol in zip(scores, protocols, strict=True)
        if protocol != protocols[0]
    ]
    flags += [
        f"{name_of(score)} was cut short, and lacks {missing} of its {len(score.flights)} "
        "episodes. Repeat its command to play them."
        for score in scores
        if (missing := sum(flight.status == "missing" for flight in score.flights))
    ]
    flags += [f"{f.id}: {f.error}" for score in scores for f in score.flights if f.error]
    flags += [f"{name_of(score)}: {warning}" for score in scores for warning in score.warnings]
    tables = [table]
    alike = played[0] == played[-1] and protocols[0] == protocols[-1]
    if len(scores) == 2 and alike and all(score.complete for score in scores):
        first, second = ({f.id: float(f.status == "success") for f in s.flights} for s in scores)
        conditions = " less ".join(dict.fromkeys(map(_condition, scores[::-1])))
        names = name_of(scores[0]), name_of(scores[1])
        tables.append(
            difference_table(difference_of(first, second), *names, "condition", conditions)
        )
    return Document(tables, flags, list(dict.fromkeys(n for score in scores for n in score.notes)))


def as_csv(scores: Sequence[GridScore]) -> str:
    """Return CSV text with one row for each episode."""
    rows = (
        [name_of(s), _condition(s), *f.model_dump().values(), " ".join(s.warnings)]
        for s in scores
        for f in s.flights
    )
    return csv_text([["run", "condition", *GridVerdict.model_fields, "warnings"], *rows])


def as_html(scores: Sequence[GridScore], page: Path | None = None) -> str:
    """Return the report as an HTML page.

    If `page`, the path of the output file, is given, the episodes are shown too.
    """
    folders, episodes = [RunFolder(Path(score.run)) for score in scores], []
    links = page and FrameLinks(
        [[each] for each in folders], [f.id for s in scores for f in s.flights[:MAX_SHOWN]], page
    )
    for number, score in enumerate(scores):
        for verdict in (flight for flight in score.flights[:MAX_SHOWN] if links and flight.steps):
            played = read_episode(folders[number].log_path(verdict.id), verdict.id)
            turns = [
                turn.model_dump(
                    include={"agent", "offered", "moves", "source", "reply", "reasoning"}
                )
                | {
                    "passed": passed,
                    "frames": [links and links.url(number, verdict.id, f) for f in turn.frames],
                }
                for turn, passed in zip(played.turns, played.passed, strict=True)
            ]
            ending, cars = verdict.failure_mode or "goal", played.header.cars
            title = f"{verdict.id}: {ending.replace('_', ' ')} ({name_of(score)})"
            episodes.append({"title": title, "ending": ending, "cars": cars, "turns": turns})
    notes = [links.note()] if links else []
    if any(len(s.flights) > MAX_SHOWN for s in scores):
        notes.append(f"The first {MAX_SHOWN} episodes of a run are shown.")
    return render(
        "grid.html",
        document=document(scores),
        replays=bool(page),
        episodes=episodes,
        size=SIZE,
        sight=SIGHT,
        moves_a_turn=MOVES_A_TURN,
        remarks=filter(None, notes),
    )
