"""Jobs, and the workers that run them: on a thread here, in another process, or on a cluster."""

import os
from collections.abc import Sequence
from pathlib import Path
from traceback import extract_tb
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from ..core.errors import FatalFault, Fault, InputError
from .replies import ReplyFiles

MODEL_PARALLEL = 4  # how many jobs call a model at once, unless the user says otherwise

Ending = Literal["cap", "stopped"]
# How a job's next try gets back to where the last one stopped, if it can.
Resumption = Literal["from replies", "repeats itself", "starts over"]


class JobLog(Protocol):
    """Where a job writes. Writing raises `Fault` once the run has been interrupted."""

    def write(self, record: BaseModel) -> None:
        """Append a record to the log."""

    def attach(self, path: str, data: bytes) -> None:
        """Store a file beside the log."""


class Job[World](Protocol):
    """One flight, trial or episode of a run. `World` is what it runs on, such as a simulator."""

    @property
    def id(self) -> str:
        """The name of the job's folder."""

    @property
    def resumption(self) -> Resumption:
        """How the job goes on after a stop."""

    def header(self) -> dict[str, Any]:
        """Return the fields that this kind of job adds to its log's header."""

    def run(self, world: World, log: JobLog, replies: ReplyFiles, /) -> Ending:
        """Do the job from its start to its end."""


class StoredLog(JobLog, Protocol):
    """A job's log in the process that holds the run's folder."""

    def write_json(self, line: str) -> None:
        """Append a record that another process has already turned into JSON."""

    def raise_if_interrupted(self) -> None:
        """Raise `Fault` if the run is to stop."""


class Worker(Protocol):
    """A place where one job runs at a time."""

    def wait_until_ready(self) -> bool:
        """Return once the worker can take a job, or return False if it never will."""

    def run(self, job: Job[Any], log: StoredLog, replies: ReplyFiles) -> Ending:
        """Run a job to its end. Raise `SimulatorLost` if this worker cannot go on."""


class Pool(Protocol):
    """The workers of a run."""

    def share[T](self, kind: type[T], /, *args: Any) -> T:
        """Make one object whose methods every worker can call, wherever the workers are."""

    def workers(self, jobs: Sequence[Job[Any]], replies: ReplyFiles) -> Sequence[Worker]:
        """Return the workers for these jobs. None of the jobs has begun."""

    def close(self) -> None:
        """Stop whatever still runs outside this process."""


class LocalWorker[T]:
    """A worker in this process, with a world of its own."""

    def __init__(self, world: T) -> None:
        self._world = world

    def wait_until_ready(self) -> bool:
        """Return True at once."""
        return True

    def run(self, job: Job[T], log: StoredLog, replies: ReplyFiles) -> Ending:
        """Run a job on the calling thread."""
        return job.run(self._world, log, replies)


class ThreadPool:
    """One thread of this process for each world. It suits jobs that mostly wait on a server."""

    def __init__(self, worlds: Sequence[Any]) -> None:
        self._worlds = worlds

    def share[T](self, kind: type[T], /, *args: Any) -> T:
        """Make the object here, where all the workers are."""
        return kind(*args)

    def workers(self, jobs: Sequence[Job[Any]], replies: ReplyFiles) -> Sequence[Worker]:
        """Return a worker for each world."""
        return [LocalWorker(world) for world in self._worlds]

    def close(self) -> None:
        """Do nothing, since nothing runs outside this process."""


def usable_cores() -> int:
    """Return how many cores this process may use. A cluster's scheduler often allows only some."""
    return os.process_cpu_count() or 1


def as_fault(error: BaseException) -> Fault:
    """Return any error of a job as the fault that its log and the scheduler see."""
    if isinstance(error, Fault):
        return error
    if isinstance(error, InputError | OSError):  # such as a full disk
        return FatalFault(str(error))
    # The last place outside the installed libraries is the one that the user can mend.
    frames = extract_tb(error.__traceback__)
    frames_of_interest = [f for f in frames if "site-packages" not in f.filename] or frames
    places = [f" ({Path(f.filename).name}, line {f.lineno})" for f in frames_of_interest]
    return Fault(f"{type(error).__name__}: {error}{''.join(places[-1:])}")
