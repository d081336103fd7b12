"""A msgpack-rpc client with a deadline on every call. Replies may come in any order."""

import contextlib
import itertools
import socket
import threading
from concurrent.futures import Future
from typing import Any, NamedTuple

import umsgpack

from ...core.errors import Fault, SimulatorLost
from .wire import plain

REQUEST, RESPONSE = 0, 1


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"airsim://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class Pending(Future[Any]):
    def __init__(self, connection: "Connection", method: str) -> None:
        super().__init__()
        self._connection, self._method = connection, method

    def get(self) -> Any:
        address, deadline_s = self._connection.address, self._connection.deadline_s
        try:
            return self.result(deadline_s)
        except TimeoutError:
            raise SimulatorLost(
                f"{address} did not answer {self._method} within {deadline_s:g} s"
            ) from None


class Connection:
    def __init__(self, address: Address, deadline_s: float) -> None:
        self.address, self.deadline_s = address, deadline_s
        try:
            self._socket = socket.create_connection(address, deadline_s)
        except OSError as error:
            raise SimulatorLost(
                f"cannot reach {address} ({error.strerror or error}); is AirSim running there? "
                "Its port opens a minute or two before it is ready"
            ) from None
        self._socket.settimeout(None)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._ids = itertools.count()
        self._pending: dict[int, Pending] = {}
        self._lost = SimulatorLost(f"lost the connection to {address}")
        self._open = True
        self._lock = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, method: str, *params: Any) -> Pending:
        number, pending = next(self._ids), Pending(self, method)
        message = umsgpack.packb([REQUEST, number, method, [plain(param) for param in params]])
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
        return self.send(method, *params).get()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _read(self) -> None:
        # Whatever ends the stream, from a reset to a peer that is not AirSim, ends every call.
        with contextlib.suppress(Exception), self._socket.makefile("rb") as stream:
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
