"""A msgpack-rpc client with a deadline on every call. Replies may come in any order."""

import contextlib
import itertools
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any, NamedTuple

import umsgpack
from pydantic import TypeAdapter, ValidationError

from ...core.errors import Fault, InputError, SimulatorLost, explain
from .dialects import AIRSIM, DIALECTS, Dialect

REQUEST, RESPONSE = 0, 1
DEFAULT_PORT = 41451
_NNG_GREETING = b"\x00SP\x00"  # what an NNG socket sends to whoever connects
_SUPPORTED = "We fly AirSim 1.8.1, Colosseum and Cosys-AirSim 3"

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Unsupported(InputError):
    """Something answers at the address, but not in a dialect that we speak."""


class Address(NamedTuple):
    """The host and the port of an AirSim server."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"airsim://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class Pending(Future[Any]):
    """The future result of a call that has been sent."""

    def __init__(self, connection: Connection, method: str) -> None:
        super().__init__()
        self._connection, self._method = connection, method

    def get(self) -> Any:
        """Wait for the result. Raise `SimulatorLost` if the connection's deadline passes."""
        address, deadline_s = self._connection.address, self._connection.deadline_s
        try:
            return self.result(deadline_s)
        except TimeoutError:
            raise SimulatorLost(
                f"{address} did not answer {self._method} within {deadline_s:g} s"
            ) from None


class Connection:
    """One socket to an AirSim server. Several calls may wait for their replies at once."""

    def __init__(self, address: Address, deadline_s: float, dialect: Dialect = AIRSIM) -> None:
        self.address, self.deadline_s, self.dialect = address, deadline_s, dialect
        try:
            self._socket = socket.create_connection(address, deadline_s)
        except OSError as error:
            raise SimulatorLost(
                f"cannot reach {address} ({error.strerror or error}); is AirSim running there? "
                "Its port opens a minute or two before it is ready. Project AirSim, which listens "
                "on 8989 and 8990, is not supported"
            ) from None
        self._socket.settimeout(None)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._ids = itertools.count()
        self._pending: dict[int, Pending] = {}
        self._lost: Exception = SimulatorLost(f"lost the connection to {address}")
        self._open = True
        self._lock = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, method: str, *params: Any) -> Pending:
        """Send a call, and return without waiting for its result."""
        number, pending = next(self._ids), Pending(self, method)
        message = umsgpack.packb([REQUEST, number, method, list(map(self.dialect.encode, params))])
        with self._lock:
            if not self._open:
                raise self._lost
            self._pending[number] = pending
        try:
            self._socket.sendall(message)
        except OSError:
            raise self._lost from None
        return pending

    def call(self, method: str, *params: Any) -> Any:
        """Make a call and return its result. Raise `Fault` if the server refuses it."""
        return self.send(method, *params).get()

    def read[T](self, kind: type[T], method: str, *params: Any) -> T:
        """Make a call whose result is a struct, or a list of structs."""
        try:
            result: T = _adapter(kind).validate_python(self.call(method, *params))
        except ValidationError as error:
            raise Fault(f"{self.address} answered {method} oddly: {explain(error)}") from None
        return result

    def close(self) -> None:
        """Close the socket. Calls that are still waiting fail."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _read(self) -> None:
        # Whatever ends the stream, from a reset to a peer that is not AirSim, ends every call.
        with contextlib.suppress(Exception), self._socket.makefile("rb") as stream:
            if stream.peek(len(_NNG_GREETING)).startswith(_NNG_GREETING):
                self._lost = Unsupported(
                    f"{self.address} speaks NNG, as Project AirSim does. That is another "
                    f"protocol, and it is not supported. {_SUPPORTED}"
                )
                raise self._lost
            while True:
                _, number, error, result = umsgpack.unpack(stream)
                pending = self._pending.pop(number)
                if error is None:
                    pending.set_result(result)
                else:
                    pending.set_exception(Fault(f"{self.address} refused a call: {error}"))
        with self._lock:
            self._open = False
        for pending in self._pending.values():
            pending.set_exception(self._lost)


def connect(address: Address, deadline_s: float) -> Connection:
    """Connect, and find out which dialect the server speaks."""
    rpc = Connection(address, deadline_s)
    try:
        rpc.dialect = _recognise(rpc)
    except BaseException:
        rpc.close()
        raise
    return rpc


def _recognise(rpc: Connection) -> Dialect:
    version = rpc.call("getServerVersion")
    candidates = [each for each in DIALECTS.values() if version in each.server_versions]
    if candidates:
        # Colosseum reports AirSim's version, so look at a struct: the default vehicle's pose.
        arrays = isinstance(rpc.call("simGetVehiclePose", ""), list)
        for dialect in candidates:
            if dialect.structs_are_arrays == arrays:
                return dialect
    raise Unsupported(
        f"{rpc.address} reports server version {version}, in a dialect that we do not know. "
        f"{_SUPPORTED}"
    )
