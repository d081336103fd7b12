"""What a data set is made from: episodes to fly, or runs that have been flown."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..authoring.load import load_episodes, selected
from ..authoring.refusals import refusals
from ..core.episode import Episode
from ..core.errors import InputError
from ..core.vehicle import Vehicle
from ..env import abilities
from ..env.prompter import Prompter
from ..flight.fingerprint import scenes_of
from ..flight.logs import BrokenFlight, episode_digest, read_log
from ..flight.reflight import prompter_of_run
from ..flight.score import flight_plan
from ..runs.fingerprint import digest
from ..runs.folder import RunFolder
from ..runs.workers import Job
from ..vehicles.embedded import EmbeddedSimulator
from .config import PROMPT_OPTIONS, DatasetConfig
from .flights import TeachingFlight
from .relabel import StoredFlight


class Source(NamedTuple):
    """The jobs that write a data set's rows, and what those rows depend on."""

    jobs: list[tuple[Job[Vehicle], Episode]]
    origin: str  # for the data card
    settings: dict[str, Any]  # with which to fly the trained model
    inputs: dict[str, Any]
    skipped: int = 0  # flights of a run that did not come to an end


def source_of(paths: Sequence[str | Path], config: DatasetConfig) -> Source:
    """Read episode files, or the folder of one run."""
    if not paths:
        raise InputError(
            "name the episodes to export, or a run's folder. To make episodes for training: "
            "dronecats episodes generate --suite benchmark --seed 1 --out train.json"
        )
    if not any(Path(path).is_dir() and RunFolder(Path(path)).holds_a_run() for path in paths):
        return _episodes(paths, config)
    if len(paths) > 1:
        raise InputError("export a run on its own, since it brings its own prompts")
    return _run(Path(paths[0]), config)


def _episodes(paths: Sequence[str | Path], config: DatasetConfig) -> Source:
    loaded = load_episodes(*paths, only=config.only)
    episodes = [episode.with_declarations(config.declarations) for episode in loaded]
    abilities.refuse(refusals(episodes, embedded=True), episodes)
    abilities.refuse_unsupported([EmbeddedSimulator(config.camera)], episodes)
    # A file's name is a digest, since loaders read a word such as "test" in it as a split.
    jobs: list[tuple[Job[Vehicle], Episode]] = [
        (TeachingFlight(digest([episode_digest(each), n, config.seed]), each, config), each)
        for each in episodes
        for n in range(config.repeats)
    ]
    prompter = Prompter.of(config)
    inputs = scenes_of(episodes) | {"prompts": prompter.prompts.sources}
    origin = "flights on the embedded simulator that follow the teacher, with random mistakes"
    return Source(jobs, origin, _settings(prompter), inputs)


def _run(path: Path, config: DatasetConfig) -> Source:
    if given := config.model_fields_set & {*PROMPT_OPTIONS, "prompts", "repeats", "seed"}:
        flags = ", ".join(sorted(map(config.flag_of, given)))
        raise InputError(f"a run is labelled as it was flown, so leave out {flags}")
    folder = RunFolder(path)
    plan = flight_plan(folder)
    prompter = prompter_of_run(plan)
    if prompter.config.withhold or prompter.config.crew == "commander":
        raise InputError(
            "the teacher answers the episode's own instruction from the frame, so it cannot label "
            "a run with --withhold or --crew commander"
        )
    chosen = set(selected([planned.id for planned in plan.flights], config.only or ["*"]))
    jobs: list[tuple[Job[Vehicle], Episode]] = []
    for planned in (each for each in plan.flights if each.id in chosen):
        with contextlib.suppress(BrokenFlight):
            episode = read_log(folder, plan, planned).episode
            jobs.append(
                (StoredFlight(digest([plan.run_id, planned.id]), path, plan, planned), episode)
            )
    if not jobs:
        raise InputError(f"{path} has no flight that was flown to its end")
    inputs = {"run": [plan.fingerprint, [job.id for job, _ in jobs]]}
    origin = "a stored run, whose frames and prompts are kept as they were"
    return Source(jobs, origin, _settings(prompter), inputs, skipped=len(chosen) - len(jobs))


def _settings(prompter: Prompter) -> dict[str, Any]:
    config = prompter.config
    stored = config.model_dump(mode="json", include={*PROMPT_OPTIONS, "assist"})
    return stored | {"points": prompter.convention.name(prompter.jpeg_size_px)}
