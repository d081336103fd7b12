"""Running jobs in child processes, so that Python's lock does not limit a run to one core.

A child is a new interpreter on every system, and never imports the user's main script, which
therefore needs no `__main__` guard. Only this process writes to the run's folder, so a child that
outlives a killed run cannot damage it. `child.py` is the other end of the pipes.
"""

import contextlib
import io
import logging
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle

from ..core.errors import Fault, SimulatorLost
from .config import RunConfig
from .replies import ReplyFiles
from .workers import Ending, Job, LocalWorker, Pool, StoredLog, ThreadPool, Worker, usable_cores

# Starting a child takes about as long as this many flights of a baseline.
QUICK_JOBS_FOR_A_PROCESS = 8
# The child takes our import path before it imports anything from it.
_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__package__}.child import main; main()"
)

logger = logging.getLogger(__name__)


def local_pool[T](
    config: RunConfig, make_world: Callable[[], T], parallel: int, processes: int, first_world: T
) -> Pool:
    """Return `parallel` workers, each with a world of its own, in at most so many processes."""
    children = 0 if config.threads else max(min(processes, parallel, usable_cores()) - 1, 0)
    worlds = [first_world, *(make_world() for _ in range(parallel - children - 1))]
    return ProcessPool(worlds, make_world, children) if children else ThreadPool(worlds)


class ProcessPool:
    """Some worlds in this process, and one more in each child process."""

    def __init__(self, worlds: Sequence[Any], make_world: Callable[[], Any], children: int) -> None:
        self._worlds, self._make_world, self._count = worlds, make_world, children
        self._shared: list[Any] = []
        self._children: list[_Child] = []

    def share[T](self, kind: type[T], /, *args: Any) -> T:
        """Make the object here. A child gets a stand-in whose calls come back over its pipe."""
        shared = kind(*args)
        self._shared.append(shared)
        return shared

    def workers(self, jobs: Sequence[Job[Any]], replies: ReplyFiles) -> Sequence[Worker]:
        """Start the children. The workers of this process begin without waiting for them."""
        here = [LocalWorker(world) for world in self._worlds]
        if len(jobs) <= len(here):
            return here
        try:
            payload = self._pickled((self._make_world, {job.id: job for job in jobs}, replies))
        except Exception as error:  # the user's pilot may hold anything
            logger.warning("Using threads, since the pilot cannot be copied: %s", error)
            return [*here, *(LocalWorker(self._make_world()) for _ in range(self._count))]
        self._children = [_Child(payload, self._shared) for _ in range(self._count)]
        return [*here, *self._children]

    def close(self) -> None:
        """Stop the children."""
        for child in self._children:
            child.stop()

    def _pickled(self, value: Any) -> bytes:
        numbers = {id(shared): number for number, shared in enumerate(self._shared)}

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, thing: Any) -> int | None:
                return numbers.get(id(thing))

        Pickler(file := io.BytesIO()).dump(value)
        return file.getvalue()


class _Child:
    """This process's end of one child."""

    def __init__(self, payload: bytes, shared: Sequence[Any]) -> None:
        self._payload, self._shared, self._stopped = payload, shared, False
        # In a group of its own it does not get the user's Ctrl-C. This process stops it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def wait_until_ready(self) -> bool:
        try:
            self._send(sys.path)
            self._send(self._payload)
            self._serve(None)
        except Fault as fault:
            if not self._stopped:
                logger.warning(
                    "A worker process cannot start, so fewer jobs run at once: %s", fault
                )
            return False
        return True

    def run(self, job: Job[Any], log: StoredLog, replies: ReplyFiles) -> Ending:
        self._send(job.id)
        try:
            ending: Ending = self._serve(log)
        except OSError:  # such as a full disk; the child would go on writing this job's records
            self.stop()
            raise
        return ending

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()
        self._process.wait()
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _serve(self, log: StoredLog | None) -> Any:
        """Do what the child asks, until it sends its result."""
        while True:
            for message in self._receive():
                match message:
                    case ("record", line) if log:
                        log.write_json(line)
                    case ("file", path, data) if log:
                        log.attach(path, data)
                    case ("call", ticket, number, method, args):
                        self._send((ticket, getattr(self._shared[number], method)(*args)))
                    case ("fault", fault):
                        raise fault
                    case ("result", result):
                        return result

    def _send(self, message: Any) -> None:
        assert self._process.stdin is not None
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
        except OSError, ValueError:
            raise self._lost() from None

    def _receive(self) -> list[tuple[Any, ...]]:
        assert self._process.stdout is not None
        try:
            messages: list[tuple[Any, ...]] = pickle.load(self._process.stdout)
        except EOFError, pickle.UnpicklingError:
            raise self._lost() from None
        return messages

    def _lost(self) -> Fault:
        if self._stopped:
            return Fault("interrupted")
        return SimulatorLost(f"a worker process ended with status {self._process.wait()}")
