"""Running jobs on a Ray cluster.

A job's records and files come back as its task's result, so the nodes need no shared disk. Its
replies are sent back one by one, so a node that dies loses none. Jobs, keys included, travel as
task arguments, which Ray never prints.
"""

import contextlib
import logging
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, cast

from pydantic import BaseModel

from ..core.errors import FatalFault, Fault, InputError, missing_extra
from .replies import ReplyFiles
from .workers import Ending, Job, StoredLog, Worker, as_fault

_TRIES_ELSEWHERE = 5  # when a node dies under a task
_WORLDS: dict[str, Any] = {}  # each of Ray's processes keeps one for each run


@dataclass
class _BufferedLog:
    """A log that keeps everything in memory, to be copied into the stored one."""

    events: list[BaseModel | tuple[str, bytes]] = field(default_factory=list)
    ending: Ending | Fault = "cap"

    def write(self, record: BaseModel) -> None:
        self.events.append(record)

    def attach(self, path: str, data: bytes) -> None:
        self.events.append((path, data))


def _run_on_node(
    job: Job[Any], world_id: str, make_world: Callable[[], Any], replies: ReplyFiles
) -> _BufferedLog:
    log = _BufferedLog()
    try:
        if world_id not in _WORLDS:
            _WORLDS[world_id] = make_world()
        log.ending = job.run(_WORLDS[world_id], log, replies)
    except Exception as error:
        log.ending = as_fault(error)
    return log


class _Proxy:
    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def __reduce__(self) -> tuple[Any, ...]:
        return _Proxy, (self._actor,)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        import ray

        def call(*args: Any) -> Any:
            try:
                return ray.get(getattr(self._actor, name).remote(*args))
            except ray.exceptions.RayError as error:
                raise FatalFault(f"lost touch with the cluster: {type(error).__name__}") from None

        return call


class Cluster:
    """A Ray cluster. It is both the pool and each of the pool's workers."""

    def __init__(self, ray: Any, make_world: Callable[[], Any], parallel: int | None) -> None:
        self._ray, self._make_world, self._world_id = ray, make_world, uuid.uuid4().hex
        self._task = ray.remote(max_retries=_TRIES_ELSEWHERE)(_run_on_node)
        self._parallel = parallel or max(1, int(ray.cluster_resources().get("CPU", 1)))

    def share[T](self, kind: type[T], /, *args: Any) -> T:
        """Make one instance, beside this process, whose methods any node can call."""
        here = self._ray.get_runtime_context().get_node_id()
        pinned = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
            here, soft=False
        )
        return cast(
            T, _Proxy(self._ray.remote(num_cpus=0, scheduling_strategy=pinned)(kind).remote(*args))
        )

    def workers(self, jobs: Sequence[Job[Any]], replies: ReplyFiles) -> Sequence[Worker]:
        """Return the cluster once for each job that may run at a time."""
        return [self] * self._parallel

    def close(self) -> None:
        """Do nothing, since each job cancels its own task when it is interrupted."""

    def send_with_jobs(self, module: ModuleType) -> None:
        """Send a module's code along with the jobs, since the nodes cannot import it."""
        self._ray.cloudpickle.register_pickle_by_value(module)

    def wait_until_ready(self) -> bool:
        """Return True at once."""
        return True

    def run(self, job: Job[Any], log: StoredLog, replies: ReplyFiles) -> Ending:
        """Run a job on any node, and then copy its records and files into the log."""
        result = self._task.remote(job, self._world_id, self._make_world, replies)
        try:
            while not self._ray.wait([result], timeout=0.5)[0]:
                log.raise_if_interrupted()
            buffered: _BufferedLog = self._ray.get(result)
        except self._ray.exceptions.RayTaskError as error:
            raise FatalFault(
                f"a node cannot run jobs; is dronecats-agent there? {error.cause}"
            ) from None
        except self._ray.exceptions.RayError as error:
            raise Fault(f"the cluster lost this job: {type(error).__name__}") from None
        except Fault:
            self._ray.cancel(result, force=True)
            raise
        for event in buffered.events:
            if isinstance(event, tuple):
                log.attach(*event)
            else:
                log.write(event)
        if isinstance(buffered.ending, Fault):
            raise buffered.ending
        return buffered.ending


@contextlib.contextmanager
def connected(
    address: str, make_world: Callable[[], Any], parallel: int | None
) -> Iterator[Cluster]:
    """Join a cluster whose nodes each make their world with `make_world`."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    # Under `uv run`, Ray would otherwise upload the current folder, with every run in it.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
    except ImportError:
        raise missing_extra("--ray", "ray") from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
    try:
        yield Cluster(ray, make_world, parallel)
    finally:
        ray.shutdown()
