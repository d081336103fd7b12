"""A msgpack-rpc server on loopback, with the rules and the error texts of AirSim's rpclib."""

import contextlib
import inspect
import json
import math
import queue
import socket
import socketserver
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import umsgpack
from pydantic import TypeAdapter, ValidationError

from ...core.errors import InputError
from ...vehicles.airsim.dialects import Dialect
from ...vehicles.airsim.rpc import REQUEST, RESPONSE
from ...vehicles.airsim.settings import needed_settings, parse_settings
from ...vehicles.airsim.wire import Struct
from .camera_calls import CameraCalls
from .engine import SPAWN_SPACING_M, Engine, Refusal
from .flight_calls import FlightCalls
from .world_calls import WorldCalls

HOST = "127.0.0.1"
SPARE_WORKERS = 4  # beyond one for each vehicle at start-up; a move keeps one until it is over
# AirSim sends the first two as doubles. The other two are long, and have been rounded already.
_NOT_ROUNDED = ("latitude", "longitude", "image_data_float", "point_cloud")


def _last_arguments(name: str, dialect: Dialect) -> tuple[Any, ...]:
    """Return the arguments that a dialect adds to a call, with the only values that we serve."""
    if name in ("simGetImages", "simGetCameraInfo"):
        return dialect.camera_arguments
    if name == "simGetImage" or "Detection" in name:
        return dialect.detection_arguments
    return dialect.object_pose_arguments if name == "simGetObjectPose" else ()


class _Method(NamedTuple):
    function: Callable[..., Any]
    parameters: list[TypeAdapter[Any]]
    last_arguments: tuple[Any, ...]

    @classmethod
    def of(cls, function: Callable[..., Any], last_arguments: tuple[Any, ...]) -> Self:
        parameters = inspect.signature(function).parameters.values()
        return cls(function, [TypeAdapter(each.annotation) for each in parameters], last_arguments)

    @property
    def arity(self) -> int:
        return len(self.parameters) + len(self.last_arguments)

    def read(self, params: list[Any], dialect: Dialect) -> list[Any]:
        """Return the function's arguments. Raise if one has the wrong type or is not served."""
        count, form = len(self.parameters), list if dialect.structs_are_arrays else dict
        for given, served in zip(params[count:], self.last_arguments, strict=True):
            if type(given) is not type(served):
                raise Refusal("std::bad_cast")
            if given != served:
                raise Refusal("External cameras, annotation layers and ned=False are not served")
        pairs = zip(self.parameters, params[:count], strict=True)
        return [adapter.validate_python(param, context=form) for adapter, param in pairs]


class Server(socketserver.ThreadingTCPServer):
    """A server that answers AirSim's calls from an engine, on a fixed number of workers."""

    daemon_threads = True
    # On Windows the same option would let two servers share a port.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")
    request_queue_size = 64

    def __init__(
        self,
        engine: Engine,
        port: int,
        dialect: Dialect,
        settings_text: str | None,
        report: Callable[[str], None],
    ) -> None:
        """`settings_text` is a settings.json; without one it has the settings that we ask for.

        `report` is given the error of each refused call, which a client may never read.
        """
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        self.port = self.server_address[1]
        self.jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._engine, self._dialect, self.report = engine, dialect, report
        if settings_text is None:
            vehicles = list(engine.multirotors)
            needed = needed_settings(self.port, dialect, vehicles, SPAWN_SPACING_M, lidar=True)
            settings_text = json.dumps(needed)
        groups = (
            FlightCalls(engine),
            WorldCalls(engine, dialect, settings_text),
            CameraCalls(engine, dialect, parse_settings(settings_text, "the settings")),
        )
        self._methods = {
            name: _Method.of(function, _last_arguments(name, dialect))
            for calls in groups
            for name, function in inspect.getmembers(calls, inspect.ismethod)
            if not name.startswith("_")
        }
        # Compile the kernels now, not inside some client's deadline.
        engine.world.look(next(iter(engine.multirotors)))
        engine.world.cast((0.0, 0.0, 0.0), (1.0, 0.0, 0.0))

    def run(self) -> None:
        """Run the world and answer calls, until `shutdown` is called or an interrupt comes."""
        stop = threading.Event()
        threading.Thread(target=self._engine.run, args=(stop,), daemon=True).start()
        for _ in range(len(self._engine.multirotors) + SPARE_WORKERS):
            threading.Thread(target=self._work, daemon=True).start()
        try:
            self.serve_forever()
        finally:
            stop.set()

    def _work(self) -> None:
        while True:
            self.jobs.get()()

    def answer(self, name: str, params: list[Any]) -> tuple[str | None, Any]:
        """Carry out one call, and return its error and its result. The error is None on success."""
        count = len(params)
        if name not in self._methods:
            return (
                f"rpclib: server could not find function '{name}' with argument count {count}.",
                None,
            )
        method = self._methods[name]
        if count != (arity := method.arity):  # rpclib prints the two counts the wrong way round
            return (
                f"rpclib: client error C0002: Function '{name}' was called with an invalid number "
                f"of arguments. Expected: {count}, got: {arity}"
            ), None
        try:
            _refuse_non_finite(params, allow_nan=name == "simSetVehiclePose")
            arguments = method.read(params, self._dialect)
            with self._engine.lock:
                result = method.function(*arguments)
            rest = result.result if isinstance(result, Future) else result
            return None, self._dialect.encode(_as_float32(rest() if callable(rest) else rest))
        except Exception as error:  # rpclib reports any exception, and carries on
            cause = "std::bad_cast" if isinstance(error, ValidationError) else error
            return (
                f"rpclib: function '{name}' (called with {count} arg(s)) threw an exception. "
                f"The exception contained this information: {cause}."
            ), None


class _Handler(socketserver.StreamRequestHandler):
    server: Server
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._sending = threading.Lock()
        with contextlib.suppress(
            OSError, ValueError, TypeError, RecursionError, umsgpack.UnpackException
        ):
            while True:
                kind, number, name, params = umsgpack.unpack(self.rfile)
                if kind != REQUEST or not isinstance(name, str) or not isinstance(params, list):
                    return
                self.server.jobs.put(partial(self._reply, number, name, params))

    def _reply(self, number: int, name: str, params: list[Any]) -> None:
        error, result = self.server.answer(name, params)
        if error:
            with contextlib.suppress(OSError):  # a closed terminal must not end this worker
                self.server.report(error)
        message = umsgpack.packb([RESPONSE, number, error, result])
        with self._sending, contextlib.suppress(OSError):
            self.request.sendall(message)


def _refuse_non_finite(value: Any, allow_nan: bool) -> None:
    if isinstance(value, float) and (math.isinf(value) or (math.isnan(value) and not allow_nan)):
        raise Refusal("A number is not finite; it would wreck the physics")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_non_finite(item, allow_nan)


def _as_float32(value: Any) -> Any:
    """Round the numbers in a result to float32, which is what AirSim sends."""
    if isinstance(value, Struct):
        return value.model_copy(
            update={k: _as_float32(item) for k, item in value if k not in _NOT_ROUNDED}
        )
    if isinstance(value, list):
        return [_as_float32(item) for item in value]
    return float(np.float32(value)) if isinstance(value, float) else value
