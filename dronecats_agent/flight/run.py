"""Planning a run, flying what it still lacks, and scoring it."""

import contextlib
import itertools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..authoring.load import load_episodes
from ..core.crew import Clock
from ..core.episode import UNREAL, Episode
from ..core.errors import InputError, explain
from ..core.verifier import Verdict
from ..runs.folder import RUN_VERSION, Plan, Planned, RunFolder
from ..runs.schedule import Schedule
from . import simulators
from .fingerprint import fingerprint
from .job import Flight
from .options import Options
from .piloting import Piloting
from .score import KIND, Score, verdict_of, verify

_EMBEDDED_NOTE = "Embedded simulator: not comparable with the paper's scores, which are Unreal's."
_STAND_IN_NOTE = "Episodes of Unreal maps were flown on flat open ground, with stand-in props."


def fly(
    *episodes: str | Path, progress: Callable[[str], None] = lambda line: None, **options: Any
) -> Score:
    """Fly episode files, folders or suites, and return the verified score.

    The keywords are the options of `dronecats fly`. `progress` is given lines of text.
    Raises `InputError` before anything is flown; a fault is an `error` in the score.
    """
    try:
        checked = Options(**options)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    chosen = load_episodes(*episodes, only=checked.only)
    with contextlib.closing(Piloting(checked)) as piloting:
        return _run(chosen, checked, piloting, progress)


def _run(
    episodes: Sequence[Episode],
    options: Options,
    piloting: Piloting,
    progress: Callable[[str], None],
) -> Score:
    embedded = simulators.is_embedded(options)
    stepped = embedded and options.latency_s is None
    clock = Clock(options.clock or ("step" if stepped else "realtime"), options.latency_s)
    settings = piloting.settings | {
        "simulator": "embedded" if embedded else "airsim",
        "clock": clock.mode,
        "latency_s": clock.latency_s,
        **options.model_dump(include={"crew", "full", "repeats", "seed"}),
    }
    flights = [
        Flight(f"{e.id}@{n}" if options.repeats > 1 else e.id, e, piloting, clock, settings)
        for n in range(1, options.repeats + 1)
        for e in episodes
    ]
    workers = simulators.pool(options, len(flights), clock.measures)
    folder = RunFolder(options.out or _fresh_folder())
    folder.refuse_if_busy()  # first, since checking an AirSim would disturb that run's flight
    simulators.refuse_unflyable(workers[:1] if embedded else workers, episodes)
    stand_ins = embedded and any(episode.map.startswith(UNREAL) for episode in episodes)
    plan = Plan(
        version=RUN_VERSION,
        kind=KIND,
        label=options.label,
        settings=settings,
        fingerprint=fingerprint(settings, piloting.fingerprint, episodes),
        notes=(*piloting.notes(), *[_EMBEDDED_NOTE] * embedded, *[_STAND_IN_NOTE] * stand_ins),
        flights=tuple(Planned(id=flight.id, task=flight.episode.task) for flight in flights),
    )
    with folder.claim(plan):
        planned = {each.id: each for each in plan.flights}
        todo = [
            f for f in flights if verdict_of(folder, planned[f.id]).status in ("error", "missing")
        ]
        progress(f"Flying {len(todo)} of {len(flights)} flights into {folder.path}")
        count = itertools.count(len(flights) - len(todo) + 1)

        def done(flight_id: str) -> None:
            verdict = verdict_of(folder, planned[flight_id])
            progress(f"[{next(count)}/{len(flights)}] {flight_id}: {_outcome(verdict)}")

        schedule = Schedule(folder, todo, done)
        try:
            schedule.play(workers, cancel=piloting.close)
        except KeyboardInterrupt:
            progress(f"Interrupted. To resume, repeat the command with --out {folder.path}")
            raise
        finally:
            with contextlib.suppress(OSError):
                folder.add_notes(piloting.notes())
        if schedule.stopped_by:
            progress(f"The run stopped: {schedule.stopped_by}")
    return verify(folder.path)


def _outcome(verdict: Verdict) -> str:
    why = verdict.failure_mode or verdict.error
    return f"{verdict.status} ({why})" if why else verdict.status


def _fresh_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    places = (Path("runs", f"{stamp}-{n}" if n > 1 else stamp) for n in itertools.count(1))
    return next(place for place in places if not place.exists())
