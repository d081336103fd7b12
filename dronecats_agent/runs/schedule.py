"""Running jobs into a run's folder, several at once."""

import contextlib
import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel

from ..core.errors import FatalFault, Fault, OverBudget, SimulatorLost
from ..core.log import End
from .folder import LogWriter, RunFolder
from .plan import Plan
from .replies import ReplyFiles
from .workers import Job, Worker, as_fault

_FAULTS_IN_A_ROW = 8  # then going on would only spend money on more errors

# It sees each record of the jobs in this process, and may raise `FatalFault` to stop the run.
Inspector = Callable[[str, BaseModel], None]

logger = logging.getLogger(__name__)


class _Log:
    """A job's log. Writing is also where a job learns that the run is to stop."""

    def __init__(
        self, file: LogWriter, interrupted: threading.Event, inspect: Callable[[BaseModel], None]
    ) -> None:
        self._file, self._interrupted, self._inspect = file, interrupted, inspect

    def attach(self, path: str, data: bytes) -> None:
        self._file.attach(path, data)

    def write(self, record: BaseModel) -> None:
        self.write_json(record.model_dump_json(exclude_none=True))
        self._inspect(record)

    def write_json(self, line: str) -> None:
        self.raise_if_interrupted()
        self._file.write_json(line)

    def raise_if_interrupted(self) -> None:
        if self._interrupted.is_set():
            raise Fault("interrupted")


class Schedule:
    """The queue of a run's jobs. Each worker takes one at a time, on a thread of its own."""

    def __init__(
        self,
        folder: RunFolder,
        plan: Plan,
        jobs: Sequence[Job[Any]],
        replies: ReplyFiles,
        done: Callable[[str], None],
        inspect: Inspector,
    ) -> None:
        self._folder, self._plan, self._replies = folder, plan, replies
        self._done, self._inspect = done, inspect
        self._waiting = deque(jobs)
        self._interrupted = threading.Event()
        self._changed = threading.Condition()
        self._running_jobs = self._faults_in_a_row = 0
        self._starting_workers = self._ready_workers = 0
        self.last_fault: Fault | None = None
        self.stopped_by: Fault | None = None  # what made the run give up its waiting jobs

    def run(self, workers: Sequence[Worker], cancel: Callable[[], None]) -> None:
        """Run all the jobs. On Ctrl-C, `cancel` frees those that wait, and all of them clean up."""
        self._starting_workers = len(workers)
        for worker in workers:
            threading.Thread(target=self._work, args=(worker,), daemon=True).start()
        try:
            self._wait()
        except KeyboardInterrupt:
            self._interrupted.set()
            self._waiting.clear()
            cancel()
            self._wait()
            raise

    def _wait(self) -> None:
        """Wait for the last job, but not for a worker that is still starting by then."""
        with self._changed:
            while self._ready_workers or (self._starting_workers and self._waiting):
                self._changed.wait(0.2)  # on Windows a wait without a limit ignores Ctrl-C

    def _work(self, worker: Worker) -> None:
        is_ready = False
        try:
            is_ready = worker.wait_until_ready()
        finally:
            with self._changed:
                self._starting_workers -= 1
                self._ready_workers += is_ready
        try:
            if is_ready:
                self._run_jobs(worker)
        finally:
            with self._changed:
                self._ready_workers -= is_ready
                self._changed.notify_all()

    def _run_jobs(self, worker: Worker) -> None:
        while job := self._take():
            fault = self._attempt(job, worker)
            with self._changed:
                self._running_jobs -= 1
                self._changed.notify_all()
                has_others = self._ready_workers + self._starting_workers > 1
                if isinstance(fault, SimulatorLost) and has_others:
                    self._waiting.appendleft(job)
                    return
                self._count_fault(fault)
            if isinstance(fault, OverBudget):
                with contextlib.suppress(OSError):
                    self._folder.set_aside(job.id)
            self._done(job.id)

    def _count_fault(self, fault: Fault | None) -> None:
        """Give up the waiting jobs if they would meet this fault too."""
        self.last_fault = fault or self.last_fault
        self._faults_in_a_row = self._faults_in_a_row + 1 if fault else 0
        if self._faults_in_a_row == _FAULTS_IN_A_ROW:
            fault = FatalFault(f"{_FAULTS_IN_A_ROW} errors in a row, the last: {fault}")
        if isinstance(fault, FatalFault | SimulatorLost):
            self._waiting.clear()
            self.stopped_by = self.stopped_by or fault

    def _take(self) -> Job[Any] | None:
        with self._changed:
            # Stay while others work: one of them may be lost and hand its job back.
            self._changed.wait_for(lambda: self._waiting or not self._running_jobs)
            if not self._waiting or self._interrupted.is_set():
                return None
            self._running_jobs += 1
            return self._waiting.popleft()

    def _restarts(self, job: Job[Any]) -> int:
        lost_its_replies = job.resumption == "from replies" and not self._replies.has_any(job.id)
        if job.resumption == "starts over" or lost_its_replies:
            return self._folder.tries_given_up(job.id)
        return self._folder.restarts_so_far(job.id)

    def _attempt(self, job: Job[Any], worker: Worker) -> Fault | None:
        file = None
        try:
            logger.debug("%s begins on a %s", job.id, type(worker).__name__.lstrip("_"))
            file = self._folder.new_log(job.id)
            restarts = self._restarts(job)
            common = self._plan.model_dump(include={"run_id", "settings"}) | {"restarts": restarts}
            file.begin(job.id, common | job.header())
            log = _Log(file, self._interrupted, partial(self._inspect, job.id))
            file.end(End(reason=worker.run(job, log, self._replies)))
        except BaseException as error:  # a user's pilot may even call sys.exit
            fault = as_fault(error)
            logger.debug("%s ends in an error: %s", job.id, fault, exc_info=fault is not error)
            with contextlib.suppress(OSError):
                if file:
                    file.end(
                        End(reason="error", error=str(fault).encode(errors="replace").decode())
                    )
            return fault
        finally:
            with contextlib.suppress(OSError):
                if file:
                    file.close()
        return None
