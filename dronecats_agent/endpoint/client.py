"""Calls to a model, each with a deadline. This is the one layer that retries."""

import asyncio
import base64
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import httpx2
import openai

from ..core.errors import FatalFault, Fault
from .address import Address, origin
from .profile import Profile
from .response import Answer, Rejected, Transient, interpret

MAX_BODY_BYTES = 8 << 20
BACKOFF_S = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
MAX_WAIT_S = 300.0
MAX_SILENCES = 3  # deadlines missed, or connections refused, within one call
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Question:
    system: str
    parts: Sequence[str | bytes]  # of the user's turn: text, and JPEG frames
    schema: dict[str, Any] | None = None  # used if the profile asks for schema decoding
    reasoning: bool = False


class _Silent(Transient):
    pass


class _Unreachable(_Silent):
    pass


class Endpoint:
    """One model on one server. Any number of threads may ask at once."""

    def __init__(
        self, model: str, address: Address, profile_name: str, profile: Profile, deadline_s: float
    ) -> None:
        self.model, self.profile = model, profile
        self.description = {"model": model, "base_url": address.url, "endpoint": profile_name}
        self.notes: list[str] = []  # how the server made us depart from the profile
        self._address, self._deadline_s = address, deadline_s
        self._answered = self._closed = False
        # Only an event loop can put a deadline on a whole call, and cancel one that is under way.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = openai.AsyncOpenAI(
            base_url=address.url,
            api_key=address.key or "none",
            default_query=address.query,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10.0),
            http_client=httpx2.AsyncClient(
                follow_redirects=False,
                trust_env=origin(address.url)[1] not in _LOOPBACK,  # no proxy for a local server
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=256),
                event_hooks={"request": [] if address.is_openai else [self._own_headers_only]},
            ),
        )

    async def _own_headers_only(self, request: httpx2.Request) -> None:
        """The SDK adds headers from OPENAI_* variables whatever the host is."""
        headers = {
            "Host": request.url.netloc.decode(),
            "Content-Length": str(len(request.content)),
            "Content-Type": "application/json",
            "Accept": "application/json",
            "User-Agent": "dronecats-agent",
        }
        if self._address.key:
            headers["Authorization"] = f"Bearer {self._address.key}"
        request.headers = httpx2.Headers(headers)

    def ask(self, question: Question, stalled: Callable[[], None] = lambda: None) -> Answer:
        """`stalled` is called before any wait. The answer's latency is its own attempt's alone."""
        try:
            return asyncio.run_coroutine_threadsafe(
                self._ask(question, stalled), self._loop
            ).result()
        except CancelledError:
            raise Fault("interrupted") from None

    def close(self) -> None:
        """Cancel the calls that are under way, and refuse later ones."""
        if not self._closed:
            self._closed = True
            asyncio.run_coroutine_threadsafe(self._cancel(), self._loop).result()

    async def _cancel(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await self._client.close()

    async def _ask(self, question: Question, stalled: Callable[[], None]) -> Answer:
        pauses_s, silences = iter(BACKOFF_S), 0
        while not self._closed:
            profile = self.profile
            try:
                answer = await self._attempt(self._body(question, profile))
            except Rejected as rejected:
                stalled()
                # Another call may have met the same refusal and adapted the profile already.
                if profile is self.profile and not self._adapt(str(rejected)):
                    raise (Fault if self._answered else FatalFault)(self._blame(rejected)) from None
            except Transient as fault:
                stalled()
                # A server that has answered before may be restarting: give it the whole back-off.
                unreachable = isinstance(fault, _Unreachable)
                silences += isinstance(fault, _Silent) and not (unreachable and self._answered)
                pause_s = next(pauses_s, None)
                if pause_s is None or silences == MAX_SILENCES or fault.wait_s > MAX_WAIT_S:
                    raise (FatalFault if unreachable else Fault)(self._blame(fault)) from None
                await asyncio.sleep(max(pause_s, fault.wait_s))
            except FatalFault as fault:
                raise FatalFault(self._blame(fault)) from None
            else:
                self._answered = True
                return answer
        raise Fault("interrupted")

    def _blame(self, fault: Fault) -> str:
        return self._address.redact(f"{self._address.url}: {fault}")

    async def _attempt(self, body: dict[str, Any]) -> Answer:
        began, data = time.perf_counter(), bytearray()
        try:
            async with asyncio.timeout(self._deadline_s):
                response = await self._post(body)
                try:
                    async for chunk in response.aiter_bytes():
                        data += chunk
                        if len(data) > MAX_BODY_BYTES:
                            raise Transient(f"the response is over {MAX_BODY_BYTES >> 20} MB")
                finally:
                    await response.aclose()
        except TimeoutError:
            raise _Silent(f"no answer within {self._deadline_s:g} s (see --timeout)") from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise _Unreachable(f"cannot connect ({cause}); is the server running?") from None
            raise Transient(f"the connection broke ({type(cause).__name__})") from None
        text = self._address.redact(data.decode(errors="replace"))
        return interpret(response.status_code, response.headers, text, time.perf_counter() - began)

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        try:
            # Streamed, so that its size can be limited as it arrives.
            return await self._client.post(
                "/chat/completions", body=body, cast_to=httpx2.Response, stream=True
            )
        except openai.APIStatusError as error:
            return error.response

    def _body(self, question: Question, profile: Profile) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": question.system},
                {"role": "user", "content": [_part(part) for part in question.parts]},
            ],
            profile.token_field: profile.max_tokens,
        }
        if profile.temperature is not None:
            body["temperature"] = profile.temperature
        # A schema leaves no room for reasoning: on vLLM it suppresses even the model's own.
        if profile.json_schema and question.schema and not question.reasoning:
            schema = {"name": "reply", "strict": True, "schema": question.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        switch = profile.reasoning_on if question.reasoning else profile.reasoning_off
        return _merged(_merged(body, profile.extra_body), switch)

    def _adapt(self, complaint: str) -> bool:
        """Give up a field that this model refuses, for the rest of the run."""
        profile, change = self.profile, dict[str, Any]()
        if "temperature" in complaint and profile.temperature is not None:
            change, note = {"temperature": None}, "The model refuses a temperature; none is sent."
        elif "max_completion_tokens" in complaint and profile.token_field == "max_tokens":
            change, note = {"token_field": "max_completion_tokens"}, ""
        elif not re.search("reasoning|thinking", complaint, re.I):
            return False
        elif profile.reasoning_off and profile.reasoning_off != profile.reasoning_least:
            change = {"reasoning_off": profile.reasoning_least}
            note = "The model refuses to switch reasoning off; low effort is asked for instead."
        elif profile.reasoning_off or profile.reasoning_on:
            change = {"reasoning_off": {}, "reasoning_on": {}}
            note = "The model has no reasoning switch; THINK asks for reasoning in the prompt."
        else:
            return False
        self.profile = profile.model_copy(update=change)
        self.notes += filter(None, [note])
        return True


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = "data:image/jpeg;base64," + base64.b64encode(part).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict))
    return base | over | {key: _merged(base[key], over[key]) for key in both}
