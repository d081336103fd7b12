"""Planning a run, flying what it still lacks, and scoring it."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Unpack

from ..authoring.load import load_episodes
from ..authoring.refusals import refusals
from ..core.episode import Episode
from ..core.errors import InputError
from ..core.file_names import file_name, short_name
from ..env import abilities
from ..runs import cluster
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned, new_plan
from ..runs.progress import Watcher
from ..runs.runner import finished, run_jobs
from ..runs.workers import Pool
from ..world.maps import base_name
from ..world.own_files import store
from .config import FlyConfig, FlyOptions
from .crews import CrewFactory
from .estimate import Estimate, estimate
from .fingerprint import declared_constants, scenes_of
from .job import Flight
from .own_files import FileSource, keep_files, pinned, pinned_names
from .points import PointCheck
from .score import KIND, Score, verdict_of, verify
from .vehicles import RunVehicles

_DECLARE_AN_IDENTITY = (
    "To make this {0} resumable, give it a text attribute `identity` that you change whenever "
    "the {0} changes."
)


class PlannedRun(NamedTuple):
    """A run that has been checked, and of which nothing has been flown or written."""

    config: FlyConfig
    crews: CrewFactory
    vehicles: RunVehicles
    episodes: list[Episode]
    flights: list[Flight]
    plan: Plan
    folder: RunFolder

    @property
    def unidentified(self) -> str | None:
        """The part of the user's code that cannot be told from another version of itself."""
        if self.crews.is_unidentified:
            return "pilot"
        return "simulator" if self.vehicles.is_unidentified else None

    def estimate(self) -> Estimate:
        """Return the most that the flights which are still to be flown can take."""
        resumes = self.folder.resumes(self.plan)
        judged = finished(self.folder, self.folder.plan(), verdict_of) if resumes else {}
        return estimate([flight for flight in self.flights if flight.id not in judged])


def fly(
    *episodes: str | Path, watcher: Watcher | None = None, **options: Unpack[FlyOptions]
) -> Score:
    """Fly episode files, folders or suites, and return the verified score.

    The keywords are the options of `dronecats fly`. A wrong one raises `InputError` before anything
    is flown. A fault of the endpoint or the simulator is an `error` in the score.
    """
    return fly_config(episodes, FlyConfig.checked(options), watcher or Watcher())


def dry_run(*episodes: str | Path, **options: Unpack[FlyOptions]) -> Estimate:
    """Return the most that `fly` can take with these arguments. It makes no call or file."""
    with plan_run(episodes, FlyConfig.checked(options)) as run:
        return run.estimate()


def fly_config(sources: Sequence[str | Path], config: FlyConfig, watcher: Watcher) -> Score:
    """Do what `fly` does, with a configuration that is already checked."""
    with plan_run(sources, config) as run:
        run.folder.refuse_if_busy()  # first, since checking an AirSim would disturb that run
        if config.simulator_kind == "airsim":
            abilities.refuse_unsupported(run.vehicles.vehicles, run.episodes)
        if run.unidentified:
            cure = _DECLARE_AN_IDENTITY.format(run.unidentified)
            watcher.message(f"This run cannot be resumed if it stops. {cure}")
        points = PointCheck(run.plan.settings)
        judge = partial(verdict_of, points=points)
        with _pool(run) as pool:
            flights = _with_files(run, pool)
            run_jobs(run.folder, run.plan, flights, pool, judge, run.crews, watcher, points.inspect)
    return verify(run.folder.path)


@contextlib.contextmanager
def plan_run(sources: Sequence[str | Path], config: FlyConfig) -> Iterator[PlannedRun]:
    """Check everything that can be checked without a call to a model or a flight."""
    if config.map:
        raise InputError("--map goes with --say; an episode names its own map")
    loaded = load_episodes(*sources, only=config.only)
    episodes = [episode.with_declarations(config.declarations) for episode in loaded]
    abilities.refuse(refusals(episodes, embedded=config.embedded), episodes)
    folder = RunFolder(config.out)
    vehicles = RunVehicles(config, len(episodes) * config.repeats, folder.setting("simulator"))
    config = vehicles.config
    if config.simulator_kind != "airsim":
        abilities.refuse_unsupported(vehicles.vehicles, episodes)
    if config.embedded:  # from here on, a file that is saved again changes nothing
        episodes = list(map(pinned, episodes))
    with contextlib.closing(CrewFactory(config)) as crews:
        flights = [
            Flight(
                f"{episode.id}@{n}" if config.repeats > 1 else episode.id, episode, crews, config
            )
            for n in range(1, config.repeats + 1)
            for episode in episodes
        ]
        plan = _plan(config, crews, vehicles, episodes, flights)
        run = PlannedRun(config, crews, vehicles, episodes, flights, plan, folder)
        if run.unidentified and folder.holds_a_run():
            raise InputError(
                f"{folder.path} holds a run, and we cannot tell whether this {run.unidentified} "
                f"flew it. Choose another --out. {_DECLARE_AN_IDENTITY.format(run.unidentified)}"
            )
        yield run


def _plan(
    config: FlyConfig,
    crews: CrewFactory,
    vehicles: RunVehicles,
    episodes: list[Episode],
    flights: list[Flight],
) -> Plan:
    scenes = scenes_of(episodes)
    digests, map_labels = scenes["episodes"], _map_labels(episodes)
    planned = (
        Planned(
            id=flight.id,
            task=flight.episode.task,
            map=map_labels[flight.episode.map],
            digest=digests[flight.episode.id],
            pair=flight.episode.pair,
            conditions=flight.episode.conditions.labels,
        )
        for flight in flights
    )
    return new_plan(
        KIND,
        config.label,
        settings=crews.settings | {"simulator": vehicles.name} | config.settings(),
        inputs=crews.models.inputs | {"constants": declared_constants()},
        flights=planned,
        notes=[*crews.notes, *vehicles.notes(episodes), *_file_notes(episodes)],
        digested_inputs=scenes | crews.digested_inputs | vehicles.digested_inputs,
    )


def _map_labels(episodes: list[Episode]) -> dict[str, str]:
    """Return what reports call each map. Two files of one name are told apart by their digests."""
    pins = {name: store.pin(name) for name in {episode.map for episode in episodes}}
    uses = Counter(short_name(each) for each in set(pins.values()) if file_name(each))
    return {
        name: each if uses[short_name(each)] > 1 else base_name(each) for name, each in pins.items()
    }


def _file_notes(episodes: list[Episode]) -> list[str]:
    if not any(episode.file_names for episode in episodes):
        return []
    return ["Flown with the user's own maps or models. The run's folder has copies, in files/."]


def _with_files(run: PlannedRun, pool: Pool) -> list[Flight]:
    """Copy the user's maps and models into the run, and return flights that can fetch them."""
    if not (names := pinned_names(run.episodes)):
        return run.flights
    with run.folder.claim(run.plan):
        keep_files(run.folder, names)
    source = pool.share(FileSource, {name: store.files_of(name) for name in names})
    return [replace(flight, files=source) for flight in run.flights]


@contextlib.contextmanager
def _pool(run: PlannedRun) -> Iterator[Pool]:
    if not run.config.ray:
        yield run.vehicles.pool()
        return
    with cluster.connected(run.config.ray, run.vehicles.make, run.config.parallel) as nodes:
        if module := run.crews.own_module:
            nodes.send_with_jobs(module)
        yield nodes
