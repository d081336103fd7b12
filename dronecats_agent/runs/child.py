"""The program of a child process that runs jobs. `processes.py` starts it."""

import gc
import io
import itertools
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, BinaryIO

from pydantic import BaseModel

from .workers import as_fault

_MOST_WAITING_MESSAGES = 1000  # so that a slow disk cannot fill the memory with frames


class _Parent:
    """The pipes to the parent. Threads serve them, so that a flight never waits for a write."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self.requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._messages: queue.Queue[tuple[Any, ...]] = queue.Queue(_MOST_WAITING_MESSAGES)
        self._calls: dict[int, Future[Any]] = {}
        self._tickets = itertools.count()
        for serve in (partial(self._read, incoming), partial(self._write, outgoing)):
            threading.Thread(target=_exit_after, args=(serve,), daemon=True).start()

    def send(self, *message: Any) -> None:
        self._messages.put(message)

    def write(self, record: BaseModel) -> None:
        self.send("record", record.model_dump_json(exclude_none=True))

    def attach(self, path: str, data: bytes) -> None:
        self.send("file", path, data)

    def call(self, number: int, method: str, *args: Any) -> Any:
        """Call a method of one of the parent's shared objects."""
        ticket = next(self._tickets)
        result = self._calls[ticket] = Future()
        self.send("call", ticket, number, method, args)
        return result.result()

    def _read(self, incoming: BinaryIO) -> None:
        while True:
            if isinstance(message := pickle.load(incoming), tuple):
                self._calls.pop(message[0]).set_result(message[1])
            else:
                self.requests.put(message)

    def _write(self, outgoing: BinaryIO) -> None:
        while True:
            batch = [self._messages.get()]
            while not self._messages.empty():
                batch.append(self._messages.get())
            pickle.dump(batch, outgoing)
            outgoing.flush()


def _exit_after(serve: Callable[[], None]) -> None:
    """Serve a pipe, and exit when it fails. That happens only when the parent has gone."""
    try:
        serve()
    finally:
        os._exit(0)


class _Shared:
    """A stand-in for an object that lives in the parent."""

    def __init__(self, parent: _Parent, number: int) -> None:
        self._parent, self._number = parent, number

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._parent.call, self._number, method)


def main() -> None:
    """Load the jobs, and run each one that the parent names."""
    gc.set_threshold(50_000)  # records are many and have no cycles
    # A pilot may print, which must not reach the pipe.
    outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    parent = _Parent(sys.stdin.buffer, outgoing)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> _Shared:
            return _Shared(parent, number)

    try:
        make_world, jobs, replies = Unpickler(io.BytesIO(parent.requests.get())).load()
        world = make_world()
        parent.send("result", None)
    except Exception as error:
        parent.send("fault", as_fault(error))
    while True:
        job_id = parent.requests.get()
        try:
            parent.send("result", jobs[job_id].run(world, parent, replies))
        except BaseException as error:  # a user's pilot may even call sys.exit
            parent.send("fault", as_fault(error))
