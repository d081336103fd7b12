"""Playing jobs on a Ray cluster. A job's records and files come back as its task's result, so the
nodes need no shared disk. Its replies are sent back one by one, so a node that dies loses none.
Jobs, keys included, travel as task arguments, which Ray never prints."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

from pydantic import BaseModel

from ..core.errors import FatalFault, Fault, InputError, missing_extra
from .replies import ReplyFiles
from .schedule import Job, Recorder, Resumption, as_fault

T = TypeVar("T")
_TRIES_ELSEWHERE = 5  # when a node dies under a task
_WORKERS: dict[Callable[[], Any], Any] = {}  # each of Ray's processes keeps its own


@dataclass
class _Tape:
    """A recorder that keeps everything, to be played into the real one."""

    events: list[BaseModel | tuple[str, bytes]] = field(default_factory=list)
    ending: Literal["cap", "stopped"] | Fault = "cap"

    def write(self, record: BaseModel) -> None:
        self.events.append(record)

    def attach(self, path: str, data: bytes) -> None:
        self.events.append((path, data))


def _play(job: Job[Any], make_worker: Callable[[], Any], replies: ReplyFiles) -> _Tape:
    tape = _Tape()
    try:
        if make_worker not in _WORKERS:
            _WORKERS[make_worker] = make_worker()
        tape.ending = job.play(_WORKERS[make_worker], cast(Recorder, tape), replies)
    except Exception as error:
        tape.ending = as_fault(error)
    return tape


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
    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._task = ray.remote(max_retries=_TRIES_ELSEWHERE)(_play)
        self.cpus = max(1, int(ray.cluster_resources().get("CPU", 1)))

    def shared(self, kind: type[T], /, *args: Any) -> T:
        """One instance, beside this process, whose methods any node can call."""
        here = self._ray.get_runtime_context().get_node_id()
        pinned = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
            here, soft=False
        )
        return cast(
            T, _Proxy(self._ray.remote(num_cpus=0, scheduling_strategy=pinned)(kind).remote(*args))
        )

    def carry(self, module: Any) -> None:
        """Send a module's code along with the jobs, since the nodes cannot import it."""
        self._ray.cloudpickle.register_pickle_by_value(module)

    def play(
        self, job: Job[Any], make_worker: Callable[[], Any], recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]:
        result = self._task.remote(job, make_worker, replies)
        try:
            while not self._ray.wait([result], timeout=0.5)[0]:
                recorder.heed_interrupt()
            tape: _Tape = self._ray.get(result)
        except self._ray.exceptions.RayTaskError as error:
            raise FatalFault(
                f"a node cannot play jobs; is dronecats-agent there? {error.cause}"
            ) from None
        except self._ray.exceptions.RayError as error:
            raise Fault(f"the cluster lost this job: {type(error).__name__}") from None
        except Fault:
            self._ray.cancel(result, force=True)
            raise
        for event in tape.events:
            recorder.attach(*event) if isinstance(event, tuple) else recorder.write(event)
        if isinstance(tape.ending, Fault):
            raise tape.ending
        return tape.ending


@dataclass(frozen=True)
class RemoteJob:
    """Its worker on this side is the cluster; on the node it is what `make_worker` makes."""

    job: Job[Any]
    make_worker: Callable[[], Any]

    @property
    def id(self) -> str:
        return self.job.id

    @property
    def resumption(self) -> Resumption:
        return self.job.resumption

    def header(self) -> dict[str, Any]:
        return self.job.header()

    def play(
        self, worker: Cluster, recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]:
        return worker.play(self.job, self.make_worker, recorder, replies)


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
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
        yield Cluster(ray)
    finally:
        ray.shutdown()
