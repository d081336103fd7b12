"""Planning a run, flying what it still lacks, and scoring it."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..authoring.load import load_episodes
from ..authoring.refusals import refusals
from ..core.episode import UNREAL
from ..core.errors import InputError
from ..core.protocols import Simulator
from ..runs import cluster
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned, new_plan
from ..runs.play import Share, finished, in_this_process, play
from ..runs.progress import Watcher
from ..runs.schedule import Job
from ..sim.embedded.simulator import EmbeddedSimulator
from ..sim.names import is_embedded_world, pool_name
from . import simulators
from .estimate import Estimate, estimate
from .fingerprint import declared_constants, scenes_of
from .job import Flight
from .options import Options
from .piloting import Piloting
from .points import PointCheck
from .score import KIND, Score, verdict_of, verify

_EMBEDDED_NOTE = "Embedded simulator: not comparable with the paper's scores, which are Unreal's."
_STAND_IN_NOTE = "Episodes of Unreal maps were flown on flat open ground, with stand-in props."
_DECLARE_AN_IDENTITY = (
    "To make this pilot resumable, give it a text attribute `identity` that you change whenever "
    "the pilot changes."
)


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
        share: Share = in_this_process
        if run.options.ray:
            nodes = stack.enter_context(cluster.connected(run.options.ray))
            if module := run.piloting.own_module:
                nodes.carry(module)
            workers, share = [nodes] * (run.options.parallel or nodes.cpus), nodes.shared
            jobs = [cluster.RemoteJob(flight, EmbeddedSimulator) for flight in run.flights]
        points = PointCheck(run.plan.settings)
        judge, watcher = partial(verdict_of, points=points), watcher or Watcher()
        if run.piloting.is_unidentified:
            watcher.say(f"This run cannot be resumed if it stops. {_DECLARE_AN_IDENTITY}")
        play(
            run.folder, run.plan, jobs, workers, judge, run.piloting, watcher, points.inspect, share
        )
    return verify(run.folder.path)


def dry_run(*episodes: str | Path, **options: Any) -> Estimate:
    """The most that `fly` can take with the same arguments. Makes no call and writes nothing."""
    with _planned(episodes, options) as run:
        resumes = run.folder.resumes(run.plan)
        judged = finished(run.folder, run.folder.plan(), verdict_of) if resumes else {}
        return estimate([flight for flight in run.flights if flight.id not in judged])


@contextlib.contextmanager
def _planned(sources: Sequence[str | Path], given: dict[str, Any]) -> Iterator[_Run]:
    options = Options.checked(given)
    if options.map:
        raise InputError("--map goes with --say; an episode names its own map")
    episodes = load_episodes(*sources, only=options.only)
    simulators.refuse(refusals(episodes, embedded=options.embedded), episodes)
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
            Flight(f"{e.id}@{n}" if options.repeats > 1 else e.id, e, piloting, options)
            for n in range(1, options.repeats + 1)
            for e in episodes
        ]
        notes = list(piloting.notes)
        if is_embedded_world(simulator):
            notes.append(_EMBEDDED_NOTE)
            notes += [_STAND_IN_NOTE] * any(each.map.startswith(UNREAL) for each in episodes)
        scenes = scenes_of(episodes)
        digests = scenes["episodes"]
        planned = (
            Planned(id=f.id, task=f.episode.task, map=f.episode.map, digest=digests[f.episode.id])
            for f in flights
        )
        inputs = piloting.models.inputs | {"constants": declared_constants()}
        digested = scenes | piloting.digested_inputs
        plan = new_plan(KIND, options.label, settings, inputs, planned, notes, digested)
        if piloting.is_unidentified and folder.holds_a_run():
            raise InputError(
                f"{folder.path} holds a run, and we cannot tell whether this pilot flew it. Choose "
                f"another --out. {_DECLARE_AN_IDENTITY}"
            )
        yield _Run(options, piloting, flights, plan, folder, pool)
