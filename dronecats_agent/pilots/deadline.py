"""Calls the user's code with a deadline. Python cannot stop a call, so a late one runs on."""

import queue
import threading
import time
import weakref
from collections.abc import Callable
from concurrent import futures
from typing import Any

from ..core.errors import Fault

_POLL_S = 0.1
_Requests = queue.SimpleQueue[tuple[Callable[[], Any], futures.Future[Any]] | None]

# Each calling thread keeps its helper, since some libraries must always be used from one thread.
_own = threading.local()


class _Helper:
    """A thread that makes calls. Unlike a thread pool's, it does not keep the process alive."""

    def __init__(self) -> None:
        self.requests: _Requests = queue.SimpleQueue()
        threading.Thread(target=_serve, args=(self.requests,), daemon=True).start()
        weakref.finalize(self, self.requests.put, None)


def _serve(requests: _Requests) -> None:
    for call, result in iter(requests.get, None):
        try:
            result.set_result(call())
        except BaseException as error:  # raised again on the caller's thread
            result.set_exception(error)


def call_with_deadline[T](
    call: Callable[[], T], deadline_s: float, cancelled: threading.Event
) -> T:
    """Run `call` on another thread and return its result.

    Raise `Fault` at the deadline, or soon after `cancelled` is set.
    """
    helper = getattr(_own, "helper", None) or _Helper()
    _own.helper = None  # it is kept only if the call returns
    result: futures.Future[T] = futures.Future()
    helper.requests.put((call, result))
    due = time.monotonic() + deadline_s
    while not futures.wait([result], min(_POLL_S, deadline_s)).done:
        if cancelled.is_set():
            raise Fault("interrupted")
        if time.monotonic() >= due:
            raise Fault(f"the pilot gave no answer within {deadline_s:g} s (see --timeout)")
    _own.helper = helper
    return result.result()
