"""Calls to a model, each with a deadline. This is the one layer that retries."""

import asyncio
import random
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from ..core.errors import FatalFault, Fault, OverBudget
from .address import Address, origin
from .ledger import Ledger, Prices
from .profile import Profile
from .request import Question, body_of, concession
from .response import Answer, Rejected, Transient, interpret

MAX_BODY_BYTES = 8 << 20
BACKOFF_S = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
MAX_WAIT_S = 300.0
MAX_SILENCES = 3  # deadlines missed, or connections refused, within one call
_LOADING_POLL_S = 1.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Silent(Transient):
    pass


class _Unreachable(_Silent):
    billable = False


class Endpoint:
    """One model on one server. Any number of threads may ask at once."""

    def __init__(
        self,
        model: str,
        address: Address,
        profile_name: str,
        profile: Profile,
        deadline_s: float,
        ledger: Ledger,
    ) -> None:
        self.model, self.profile, self.ledger = model, profile, ledger
        self.description = {"model": model, "base_url": address.url, "endpoint": profile_name}
        self.notes: list[str] = []  # how the server made us depart from the profile
        self._address, self._deadline_s = address, deadline_s
        self._underestimate = 1.0  # the most that this server has counted over our estimate
        self._id = uuid.uuid4().hex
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

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it is made there once."""
        parts = self.model, self._address, self.description["endpoint"], self.profile
        return _revived, (self._id, *parts, self._deadline_s, self.ledger)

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
        patient_until = time.monotonic() + MAX_WAIT_S
        while not self._closed:
            profile = self.profile
            try:
                answer = await self._paid_attempt(question, profile, stalled)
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
                loading = "loading" in str(fault).lower() and time.monotonic() < patient_until
                pause_s = _LOADING_POLL_S if loading else next(pauses_s, None)
                if pause_s is None or silences == MAX_SILENCES or fault.wait_s > MAX_WAIT_S:
                    raise (FatalFault if unreachable else Fault)(self._blame(fault)) from None
                # Spread out, so that a storm of 429s does not come back all at once.
                await asyncio.sleep(max(pause_s * random.uniform(0.75, 1.25), fault.wait_s))
            except OverBudget:
                raise
            except FatalFault as fault:
                raise FatalFault(self._blame(fault)) from None
            else:
                self._answered = True
                return answer
        raise Fault("interrupted")

    def _blame(self, fault: Fault) -> str:
        return self._address.redact(f"{self._address.url}: {fault}")

    async def _paid_attempt(
        self, question: Question, profile: Profile, stalled: Callable[[], None]
    ) -> Answer:
        prices, guess = profile.prices or Prices(0, 0), question.most_tokens(profile)
        most = guess.model_copy(update={"prompt": round(guess.prompt * self._underestimate)})
        cost_usd = prices.cost_usd(most)  # also what a call is taken to cost if nobody says
        while (ticket := self.ledger.reserve(cost_usd, self._deadline_s)) == "wait":
            stalled()
            await asyncio.sleep(0.05)
        if isinstance(ticket, str):
            raise OverBudget(f"another call could pass --max-{ticket}")
        try:
            answer = await self._attempt(body_of(self.model, question, profile))
            if answer.tokens:
                cost_usd = prices.cost_usd(answer.tokens)
                self._underestimate = max(
                    self._underestimate, 1.1 * answer.tokens.prompt / guess.prompt
                )
            return answer
        except Fault as fault:
            # A call that broke off may have been generated, and billed, all the same.
            if not isinstance(fault, Transient) or not fault.billable:
                cost_usd = 0.0
            raise
        finally:
            self.ledger.settle(ticket, cost_usd)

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
            # Streamed, so that its size can be limited as it arrives. The SDK's own encoder takes
            # a millisecond over each frame.
            return await self._client.post(
                "/chat/completions", content=to_json(body), cast_to=httpx2.Response, stream=True
            )
        except openai.APIStatusError as error:
            return error.response

    def _adapt(self, complaint: str) -> bool:
        """Give up a field that this model refuses, for the rest of the run."""
        if found := concession(complaint, self.profile):
            self.profile = self.profile.model_copy(update=found[0])
            self.notes += filter(None, found[1:])
        return found is not None


_REVIVED: dict[str, Endpoint] = {}


def _revived(identity: str, *arguments: Any) -> Endpoint:
    if identity not in _REVIVED:
        _REVIVED[identity] = Endpoint(*arguments)
    return _REVIVED[identity]
