"""Spreading jobs over the cores, when they make something other than a run."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..core.errors import Fault
from .config import RunConfig
from .processes import QUICK_JOBS_FOR_A_PROCESS, local_pool
from .replies import ReplyFiles
from .workers import Job, Resumption, Worker, as_fault, usable_cores


class SimpleJob:
    """The parts of a `Job` that are the same for all jobs which store no log and no replies."""

    @property
    def resumption(self) -> Resumption:
        """A job that was stopped is done again."""
        return "starts over"

    def header(self) -> dict[str, Any]:
        """Return nothing, since there is no log."""
        return {}


@dataclass
class JobOutput:
    """What one job has written: records as JSON, and files by name."""

    interrupted: threading.Event
    records: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def write(self, record: BaseModel) -> None:
        """Take a record."""
        self.write_json(record.model_dump_json(exclude_none=True))

    def write_json(self, line: str) -> None:
        """Take a record that another process has already turned into JSON."""
        self.raise_if_interrupted()
        self.records.append(line)

    def attach(self, path: str, data: bytes) -> None:
        """Take a file."""
        self.files[path] = data

    def raise_if_interrupted(self) -> None:
        """Raise `Fault` if the work is to stop."""
        if self.interrupted.is_set():
            raise Fault("interrupted")


def run_all[World](
    jobs: Sequence[Job[World]],
    make_world: Callable[[], World],
    on_done: Callable[[str, JobOutput], None],
    config: RunConfig,
) -> None:
    """Run every job, and give each one's id and output to `on_done`, one call at a time.

    The first error stops all of them, and is raised as a `Fault`.
    """
    waiting, lock, interrupted = deque(jobs), threading.Lock(), threading.Event()

    def next_job() -> Job[World] | None:
        with lock:
            return waiting.popleft() if waiting and not interrupted.is_set() else None

    def work(worker: Worker) -> None:
        if not worker.wait_until_ready():
            return
        while job := next_job():
            output = JobOutput(interrupted)
            try:
                worker.run(job, output, replies)
            except Exception as error:
                raise as_fault(error) from None
            with lock:
                on_done(job.id, output)

    parallel = max(min(config.parallel or usable_cores(), len(jobs)), 1)
    processes = len(jobs) // QUICK_JOBS_FOR_A_PROCESS
    pool = local_pool(config, make_world, parallel, processes, make_world())
    with ThreadPoolExecutor(parallel) as threads, contextlib.closing(pool):
        replies = pool.share(ReplyFiles, Path(), None)  # a worker takes one; it is never written
        try:
            tasks = [threads.submit(work, worker) for worker in pool.workers(jobs, replies)]
            for task in as_completed(tasks):
                task.result()
        finally:
            interrupted.set()
