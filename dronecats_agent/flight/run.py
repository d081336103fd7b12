"""Planning a run, flying what it still lacks, and scoring it."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..authoring.load import load_episodes
from ..core.episode import UNREAL
from ..core.errors import InputError
from ..core.protocols import Simulator
from ..endpoint.ledger import Ledger
from ..runs import cluster
from ..runs.folder import RUN_VERSION, Plan, Planned, RunFolder
from ..runs.play import Calls, finished, play
from ..runs.progress import Watcher
from ..runs.schedule import Job
from ..sim.embedded.simulator import EmbeddedSimulator
from ..sim.names import AIRSIM, pool_name
from . import simulators
from .estimate import Estimate, estimate
from .fingerprint import episode_digest, fingerprint
from .job import Flight
from .options import Options
from .piloting import Piloting
from .score import KIND, Score, verdict_of, verify

_EMBEDDED_NOTE = "Embedded simulator: not comparable with the paper's scores, which are Unreal's."
_STAND_IN_NOTE = "Episodes of Unreal maps were flown on flat open ground, with stand-in props."


class _Run(NamedTuple):
    options: Options
    piloting: Piloting
    flights: list[Flight]
    plan: Plan
    folder: RunFolder
    pool: list[Simulator]


def fly(*episodes: str | Path, watcher: Watcher | None = None, **options: Any) -> Score:
    """Fly episode files, folders or suites, and return the verified score.

    The keywords are the options of `dronecats fly`. Raises `InputError` before anything is flown;
    a fault is an `error` in the score.
    """
    with _planned(episodes, options) as run, contextlib.ExitStack() as stack:
        run.folder.refuse_if_busy()  # first, since checking an AirSim would disturb that run
        workers: Sequence[Any] = run.pool
        jobs: Sequence[Job[Any]] = run.flights
        if not run.options.embedded:
            simulators.refuse_unflyable(
                workers, list({f.episode.id: f.episode for f in run.flights}.values())
            )
        if run.options.ray:
            nodes = stack.enter_context(cluster.connected(run.options.ray))
            run.piloting.move_to(
                nodes, nodes.shared(Ledger, run.options.max_calls, run.options.max_cost_usd)
            )
            workers = [nodes] * (run.options.parallel or nodes.cpus)
            jobs = [cluster.RemoteJob(flight, EmbeddedSimulator) for flight in run.flights]
        calls = Calls(run.piloting.ledger.spent, run.piloting.close)
        play(run.folder, run.plan, jobs, workers, verdict_of, calls, watcher or Watcher())
    return verify(run.folder.path)


def dry_run(*episodes: str | Path, **options: Any) -> Estimate:
    """The most that `fly` can take with the same arguments. Makes no call and writes nothing."""
    with _planned(episodes, options) as run:
        judged = finished(run.folder, run.plan, verdict_of) if run.folder.resumes(run.plan) else {}
        return estimate([flight for flight in run.flights if flight.id not in judged])


@contextlib.contextmanager
def _planned(sources: Sequence[str | Path], given: dict[str, Any]) -> Iterator[_Run]:
    options = Options.checked(given)
    if options.map:
        raise InputError("--map goes with --say; an episode names its own map")
    episodes = load_episodes(*sources, only=options.only)
    if options.embedded:
        simulators.refuse_unflyable([EmbeddedSimulator()], episodes)
    with contextlib.closing(Piloting(options)) as piloting:
        folder, pool = (
            RunFolder(options.out),
            simulators.pool(options, len(episodes) * options.repeats),
        )
        simulator = pool_name(pool, folder.setting("simulator"))
        settings = piloting.settings | {"simulator": simulator} | options.settings
        flights = [
            Flight(
                f"{e.id}@{n}" if options.repeats > 1 else e.id,
                e,
                piloting,
                options.timing,
                settings,
            )
            for n in range(1, options.repeats + 1)
            for e in episodes
        ]
        notes = piloting.notes()
        if simulator != AIRSIM:
            notes.append(_EMBEDDED_NOTE)
            notes += [_STAND_IN_NOTE] * any(each.map.startswith(UNREAL) for each in episodes)
        digests = {episode.id: episode_digest(episode) for episode in episodes}
        plan = Plan(
            version=RUN_VERSION,
            kind=KIND,
            label=options.label,
            settings=settings,
            fingerprint=fingerprint(settings, piloting.fingerprint, episodes),
            notes=tuple(notes),
            flights=tuple(
                Planned(
                    id=f.id, task=f.episode.task, map=f.episode.map, digest=digests[f.episode.id]
                )
                for f in flights
            ),
        )
        yield _Run(options, piloting, flights, plan, folder, pool)
