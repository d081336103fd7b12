"""Exporting a data set: plan it, write the flights that it still lacks, and describe it."""

import contextlib
import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import NamedTuple, Unpack

from ..core.errors import InputError
from ..core.vehicle import Vehicle
from ..files import save
from ..runs.fingerprint import fingerprint
from ..runs.processes import QUICK_JOBS_FOR_A_PROCESS, local_pool
from ..runs.replies import ReplyFiles
from ..runs.workers import Job, Worker, as_fault, usable_cores
from ..vehicles.embedded import EmbeddedSimulator
from .card import data_card
from .config import OPTIONS, DatasetConfig, DatasetOptions
from .folder import DatasetFolder, FlightFiles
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
    waiting = deque(job for job in jobs if not folder.rows_path(job.id).exists())
    done, lock, interrupted = len(jobs) - len(waiting), threading.Lock(), threading.Event()
    on_progress(done, len(jobs))

    def next_job() -> Job[Vehicle] | None:
        with lock:
            return waiting.popleft() if waiting else None

    def work(worker: Worker) -> None:
        nonlocal done
        if not worker.wait_until_ready():
            return
        while job := next_job():
            files = FlightFiles(folder.path / splits[job.id], interrupted)
            try:
                worker.run(job, files, replies)
            except Exception as error:
                raise as_fault(error) from None
            save(folder.rows_path(job.id), "".join(files.lines))
            with lock:
                done += 1
                on_progress(done, len(jobs))

    make, parallel = partial(EmbeddedSimulator, config.camera), config.parallel or usable_cores()
    pool = local_pool(config, make, parallel, len(waiting) // QUICK_JOBS_FOR_A_PROCESS, make())
    with ThreadPoolExecutor(parallel) as threads, contextlib.closing(pool):
        replies = pool.share(ReplyFiles, folder.path, None)  # these jobs never store a reply
        workers = pool.workers(waiting, replies)
        try:
            for future in as_completed([threads.submit(work, worker) for worker in workers]):
                future.result()
        finally:
            interrupted.set()
