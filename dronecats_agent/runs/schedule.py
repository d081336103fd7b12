"""Playing jobs into a run's folder, several at once."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from traceback import extract_tb
from typing import Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel

from ..core.errors import FatalFault, Fault, InputError, OverBudget, SimulatorLost
from ..core.log import End
from .folder import LogWriter, RunFolder
from .plan import Plan
from .replies import ReplyFiles

_FAULTS_IN_A_ROW = 8  # then going on would only spend money on more errors

Worker = TypeVar("Worker", contravariant=True)
# How a job's next try gets back to where the last one stopped, if it can.
Resumption = Literal["from replies", "repeats itself", "starts over"]


class Recorder:
    """A job's log. Writing is also where a job learns that the run is to stop."""

    def __init__(
        self, log: LogWriter, interrupted: threading.Event, inspect: Callable[[BaseModel], None]
    ) -> None:
        self._log, self._interrupted, self._inspect = log, interrupted, inspect
        self.attach = log.attach

    def write(self, record: BaseModel) -> None:
        self.heed_interrupt()
        self._log.write(record)
        self._inspect(record)

    def heed_interrupt(self) -> None:
        if self._interrupted.is_set():
            raise Fault("interrupted")


class Job(Protocol[Worker]):
    """One flight, trial or episode of a run."""

    @property
    def id(self) -> str: ...

    @property
    def resumption(self) -> Resumption: ...

    def header(self) -> dict[str, Any]:
        """The fields that this kind of job adds to its log's header."""

    def play(
        self, worker: Worker, recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]: ...


# It sees each record of each job, and may raise `FatalFault` to stop the run.
Inspector = Callable[[str, BaseModel], None]


class Schedule(Generic[Worker]):
    """Each worker, such as a simulator, plays one job at a time on a thread of its own."""

    def __init__(
        self,
        folder: RunFolder,
        plan: Plan,
        jobs: Sequence[Job[Worker]],
        replies: ReplyFiles,
        done: Callable[[str], None],
        inspect: Inspector,
    ) -> None:
        self._folder, self._plan, self._replies = folder, plan, replies
        self._done, self._inspect = done, inspect
        self._waiting = deque(jobs)
        self._interrupted = threading.Event()
        self._changed = threading.Condition()
        self._playing = self._workers = self._faults_in_a_row = 0
        self.last_fault: Fault | None = None
        self.stopped_by: Fault | None = None  # what made the run give up its waiting jobs

    def play(self, workers: Sequence[Worker], cancel: Callable[[], None]) -> None:
        """On Ctrl-C, `cancel` frees the jobs that wait on something, and all of them clean up."""
        self._workers = len(workers)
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
        with self._changed:
            while self._workers:
                self._changed.wait(0.2)  # on Windows a wait without a limit ignores Ctrl-C

    def _work(self, worker: Worker) -> None:
        try:
            while job := self._take():
                fault = self._attempt(job, worker)
                with self._changed:
                    self._playing -= 1
                    self._changed.notify_all()
                    if isinstance(fault, SimulatorLost) and self._workers > 1:
                        self._waiting.appendleft(job)
                        return
                    self.last_fault = fault or self.last_fault
                    self._faults_in_a_row = self._faults_in_a_row + 1 if fault else 0
                    if self._faults_in_a_row == _FAULTS_IN_A_ROW:
                        fault = FatalFault(f"{_FAULTS_IN_A_ROW} errors in a row, the last: {fault}")
                    if isinstance(fault, FatalFault | SimulatorLost):
                        self._waiting.clear()
                        self.stopped_by = self.stopped_by or fault
                if isinstance(fault, OverBudget):
                    with contextlib.suppress(OSError):
                        self._folder.set_aside(job.id)
                self._done(job.id)
        finally:
            with self._changed:
                self._workers -= 1
                self._changed.notify_all()

    def _take(self) -> Job[Worker] | None:
        with self._changed:
            # Stay while others play: one of them may be lost and hand its job back.
            self._changed.wait_for(lambda: self._waiting or not self._playing)
            if not self._waiting or self._interrupted.is_set():
                return None
            self._playing += 1
            return self._waiting.popleft()

    def _restarts(self, job: Job[Worker]) -> int:
        lost_its_replies = job.resumption == "from replies" and not self._replies.has_any(job.id)
        if job.resumption == "starts over" or lost_its_replies:
            return self._folder.tries_given_up(job.id)
        return self._folder.restarts_so_far(job.id)

    def _attempt(self, job: Job[Worker], worker: Worker) -> Fault | None:
        log = None
        try:
            log = self._folder.new_log(job.id)
            restarts = self._restarts(job)
            common = self._plan.model_dump(include={"run_id", "settings"}) | {"restarts": restarts}
            log.begin(job.id, common | job.header())
            recorder = Recorder(log, self._interrupted, partial(self._inspect, job.id))
            log.end(End(reason=job.play(worker, recorder, self._replies)))
        except BaseException as error:  # a user's pilot may even call sys.exit
            fault = as_fault(error)
            with contextlib.suppress(OSError):
                if log:
                    log.end(End(reason="error", error=str(fault).encode(errors="replace").decode()))
            return fault
        finally:
            with contextlib.suppress(OSError):
                if log:
                    log.close()
        return None


def as_fault(error: BaseException) -> Fault:
    if isinstance(error, Fault):
        return error
    if isinstance(error, InputError | OSError):  # such as a full disk
        return FatalFault(str(error))
    places = [
        f" ({Path(f.filename).name}, line {f.lineno})" for f in extract_tb(error.__traceback__)
    ]
    return Fault(f"{type(error).__name__}: {error}{''.join(places[-1:])}")
