"""Exporting a data set: plan it, write the flights that it still lacks, and describe it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Unpack

from ..core.errors import InputError
from ..core.vehicle import Vehicle
from ..files import save
from ..runs.fingerprint import fingerprint
from ..runs.simple_jobs import JobOutput, run_all
from ..runs.workers import Job
from ..vehicles.embedded import EmbeddedSimulator
from .card import data_card
from .config import OPTIONS, DatasetConfig, DatasetOptions
from .folder import DatasetFolder
from .scenes import Split, scene_of, shipped_scenes, splits_of
from .sources import source_of

OnProgress = Callable[[int, int], None]  # the flights that are done, and all flights


class Exported(NamedTuple):
    """What an export has written."""

    path: Path
    counts: dict[Split, Counter[str]]  # of "rows", and of each kind of action
    skipped_flights: int  # those of a run that did not come to an end


def export_dataset(
    *sources: str | Path, on_progress: OnProgress | None = None, **options: Unpack[DatasetOptions]
) -> Exported:
    """Write training data from episode files, or from the folder of one run.

    The keywords are the options of `dronecats dataset`. The same `out` resumes an export.
    """
    if unknown := sorted(options.keys() - set(OPTIONS)):
        raise InputError(f"a data set has no option {unknown[0]}; it has {', '.join(OPTIONS)}")
    config = DatasetConfig.checked(options)
    if config.out is None:
        raise InputError("give --out, the folder for the data set")
    source, folder = source_of(sources, config), DatasetFolder(config.out)
    scenes = {job.id: scene_of(episode) for job, episode in source.jobs}
    spoilt = shipped_scenes().intersection(scenes.values())
    if spoilt and not config.allow_shipped:
        example = next(episode.id for job, episode in source.jobs if scenes[job.id] in spoilt)
        raise InputError(
            f"{example} is a scene of a shipped suite, and a model that was trained on it could "
            "not be scored there. Make other episodes with `dronecats episodes generate --seed 1`, "
            "or add --allow-shipped if you mean this."
        )
    by_scene = splits_of(scenes.values(), config.validation)
    splits = {job_id: by_scene[scene] for job_id, scene in scenes.items()}
    with folder.claim(fingerprint(config.settings() | source.settings, source.inputs)):
        jobs = [job for job, _ in source.jobs]
        _write_flights(jobs, splits, folder, config, on_progress or (lambda done, planned: None))
        counts = folder.finish(splits)
        card = data_card(counts, len(by_scene), source.origin, source.settings, bool(spoilt))
        save(folder.path / "README.md", card)
    return Exported(folder.path, counts, source.skipped)


def _write_flights(
    jobs: Sequence[Job[Vehicle]],
    splits: Mapping[str, Split],
    folder: DatasetFolder,
    config: DatasetConfig,
    on_progress: OnProgress,
) -> None:
    waiting = [job for job in jobs if not folder.rows_path(job.id).exists()]
    done = len(jobs) - len(waiting)
    on_progress(done, len(jobs))

    def store(job_id: str, output: JobOutput) -> None:
        nonlocal done
        folder.store(job_id, splits[job_id], output)
        done += 1
        on_progress(done, len(jobs))

    run_all(waiting, partial(EmbeddedSimulator, config.camera), store, config)
