"""A cache for what is slow to build and that many flights ask for at the same moment."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps


def cached[**P, T](build: Callable[P, T], size: int = 64) -> Callable[P, T]:
    """Cache a function's results. Unlike with `lru_cache`, two threads never build the same one."""
    remembered, lock = lru_cache(maxsize=size)(build), threading.RLock()

    @wraps(build)
    def shared(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return remembered(*args, **kwargs)  # type: ignore[arg-type]

    return shared
