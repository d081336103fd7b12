"""HTTP requests to one server, each with a deadline. Closing cancels those that are under way."""

import asyncio
import logging
import threading
import time
from concurrent.futures import CancelledError
from typing import Any

import httpx2
from pydantic_core import to_json

from ..core.errors import Fault
from .address import Address, origin
from .response import Redact, Response

MAX_BODY_BYTES = 8 << 20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HTTP_LOGGER = logging.getLogger("httpx2")  # at the INFO level it prints each URL with its query


class Broken(Fault):
    """No whole response came. The server may have made one, and billed it, all the same."""


class TimedOut(Broken):
    """The deadline passed."""


class Unreachable(Broken):
    """No connection could be made, so nothing was billed."""


class Transport:
    """Sends chat requests to one server. Any number of threads may post at once."""

    def __init__(self, address: Address, deadline_s: float, redact: Redact) -> None:
        self._address, self._deadline_s, self._redact = address, deadline_s, redact
        self._closed, self._lock = threading.Event(), threading.Lock()
        self._url = httpx2.URL(f"{address.url}/chat/completions", params=address.query)
        self._client = httpx2.AsyncClient(
            headers=_headers(address),
            timeout=httpx2.Timeout(None, connect=10.0),
            follow_redirects=False,
            trust_env=origin(address.url)[1] not in _LOOPBACK,  # no proxy for a local server
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=256),
        )
        _HTTP_LOGGER.addFilter(self._redact_log_record)
        # Only an event loop can put a deadline on a whole call, and cancel one that is under way.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def post(self, body: dict[str, Any]) -> Response:
        """Send one request and wait for the response. Raise `Broken` if no whole one comes."""
        with self._lock:
            self.refuse_if_closed()
            call = asyncio.run_coroutine_threadsafe(self._post(body), self._loop)
        try:
            return call.result()
        except CancelledError:
            raise Fault("interrupted") from None

    def wait(self, duration_s: float) -> None:
        """Sleep, but no longer than until this is closed."""
        self._closed.wait(duration_s)
        self.refuse_if_closed()

    def refuse_if_closed(self) -> None:
        """Raise `Fault` if the transport has been closed."""
        if self._closed.is_set():
            raise Fault("interrupted")

    def close(self) -> None:
        """Cancel the requests under way, stop the thread, and close every connection."""
        with self._lock:
            if self._closed.is_set():
                return
            self._closed.set()
        asyncio.run_coroutine_threadsafe(self._cancel_calls(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        _HTTP_LOGGER.removeFilter(self._redact_log_record)

    async def _cancel_calls(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._client.aclose()
        await self._loop.shutdown_asyncgens()

    def _redact_log_record(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._redact(record.getMessage()), None
        return True

    async def _post(self, body: dict[str, Any]) -> Response:
        began, data = time.perf_counter(), bytearray()
        try:
            # The response is streamed, so that its size can be limited as it arrives.
            async with (
                asyncio.timeout(self._deadline_s),
                self._client.stream("POST", self._url, content=to_json(body)) as response,
            ):
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_BODY_BYTES:
                        raise Broken(f"the response is over {MAX_BODY_BYTES >> 20} MB")
        except TimeoutError:
            raise TimedOut(f"no answer within {self._deadline_s:g} s (see --timeout)") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unreachable(f"cannot connect ({error}); is the server running?") from None
        except (httpx2.HTTPError, OSError) as error:
            raise Broken(f"the connection broke ({type(error).__name__})") from None
        latency_s = time.perf_counter() - began
        return Response(
            response.status_code, response.headers, data.decode(errors="replace"), latency_s
        )


def _headers(address: Address) -> dict[str, str]:
    """Return the headers of each request. Only OpenAI gets those of the OPENAI_* variables."""
    if address.is_openai:
        import openai  # this takes most of a second, and sending through it 2 ms for each call

        with openai.OpenAI(base_url=address.url, api_key=address.key or "none") as sdk:
            headers = {"Authorization": f"Bearer {sdk.api_key}", **sdk.default_headers}
        return {name: value for name, value in headers.items() if isinstance(value, str)}
    return {
        "Content-Type": "application/json",
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "User-Agent": "dronecats-agent",
        **({"Authorization": f"Bearer {address.key}"} if address.key else {}),
    }
