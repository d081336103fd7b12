"""The client that asks a model until it has really answered. No other layer retries."""

import logging
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import FatalFault, Fault, OverBudget
from ..core.log import Prompt, Sent
from ..core.observation import Reply
from .adapt import Changes, changes_after, is_about_token_cap
from .address import Address
from .learned import Learned
from .ledger import Ledger, Prices
from .profile import Profile
from .quirks import Quirk, ServerError, quirk_of
from .request import Answer, Question, fields_of, for_the_log, messages_of
from .response import Completion, read_response
from .retry import Retries
from .secrets import Redactor, secret_fields_in
from .token_cap import GROWTH, MOST_TOKENS, TokenCap
from .transport import Broken, TimedOut, Transport, Unreachable
from .truncation import TruncationCheck

_MOST_ADAPTATIONS = 8  # in one call; two of a server's errors could undo each other for ever
_MESSAGE_CHARS = 400
_LONG_WAIT_S = 10.0  # the user is told about a wait that is longer than this
_OLLAMA = "fp_ollama"  # its `system_fingerprint`
_UNUSABLE = {
    "cut_off": "the reply was cut off at the token limit",
    "refusal": "the reply was a refusal",
}

logger = logging.getLogger(__name__)


@dataclass
class _Call:
    """The state of one question, which is kept from one try to the next."""

    question: Question
    stalled: Callable[[], None]
    cap: TokenCap
    retries: Retries = field(default_factory=Retries)
    # These are kept for later calls only once the server has accepted them.
    changes: Changes = field(default_factory=dict)
    adaptations: int = 0


class Endpoint:
    """The client for one model on one server. Any number of threads may ask at once."""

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
        self.redact = Redactor([*address.secrets, *secret_fields_in(profile.model_dump())])
        self.learned = self._learned_earlier = Learned()
        self._on_learned: Callable[[Learned], None] | None = None
        self._address, self._deadline_s = address, deadline_s
        self._cap_tokens = profile.max_tokens  # the cap that last worked
        self._underestimate = 1.0  # the most that this server has counted over our estimate
        self._truncation = TruncationCheck()
        self._id, self._lock = uuid.uuid4().hex, threading.Lock()
        self._was_reached = False  # by this process
        self._transport = Transport(address, deadline_s, self.redact)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the client so that another process builds it only once, and then reuses it."""
        parts = self.model, self._address, self.description["endpoint"], self.profile
        return _unpickled, (
            self._id,
            self.learned,
            self._on_learned,
            *parts,
            self._deadline_s,
            self.ledger,
        )

    def join_run(self, learned: Learned, tell: Callable[[Learned], None] | None) -> None:
        """Start from what a run has learned so far, and call `tell` whenever more is learned."""
        self.learned = self._learned_earlier = learned
        self._on_learned = tell
        needed_tokens = min(GROWTH * learned.too_few_tokens, MOST_TOKENS)
        self._cap_tokens = max(self.profile.max_tokens, needed_tokens)

    def recall(self, answer: Answer | Reply) -> None:
        """Remember the token count of an answer from before the run was resumed."""
        if answer.prompt and answer.sent and answer.tokens:
            self._truncation.remember(answer.prompt, answer.sent, answer.tokens)

    def close(self) -> None:
        """Cancel the calls that are under way, and refuse later ones."""
        self._transport.close()

    def ask(self, question: Question, stalled: Callable[[], None] = lambda: None) -> Answer:
        """Ask the model, with retries, and return its answer. Raise `Fault` if none comes.

        `stalled` is called before any second try or wait.
        """
        users_cap = "max_tokens" in self.profile.set_by_user
        cap = TokenCap(self._cap_tokens, self.profile.max_tokens if users_cap else MOST_TOKENS)
        call = _Call(question, stalled, cap)
        while (answer := self._try(call)) is None:
            stalled()
        return answer

    def _try(self, call: _Call) -> Answer | None:
        """Make one request. Return None if the call has been prepared for another try."""
        question, learned = call.question, self.learned
        changes = learned.changes | call.changes | {"max_tokens": call.cap.tokens}
        profile = self.profile.model_copy(update=changes)
        native = bool(profile.reasoning_on) and not learned.switch_ignored
        prompt = question.prompt
        if question.prompt_for_written_reasoning and not native:
            prompt = question.prompt_for_written_reasoning
        fields = fields_of(question, profile)
        sent = for_the_log(fields, question, profile)
        messages = messages_of(prompt, question.pictures, profile.system_role)
        try:
            outcome = self._paid_request(call, profile, {"messages": messages, **fields})
        except Broken as fault:
            self._wait_after_broken(call, fault)
            return None
        if isinstance(outcome, ServerError):
            if (quirk := quirk_of(outcome)).meaning != "refusal":
                self._recover(call, outcome, quirk, profile)
                return None
            outcome = Completion(outcome.message, 0.0, "refusal")
        else:
            self._refuse_if_prompt_was_cut(outcome, prompt, sent)
            if call.cap.was_hit_by(outcome):
                outcome = outcome._replace(ending="cut_off")
            if not self._accept(call, outcome, native):
                return None
        prices, tokens = profile.prices, outcome.tokens
        return Answer(
            text=outcome.text,
            reasoning=outcome.reasoning,
            unusable=_UNUSABLE.get(outcome.ending or ""),
            tokens=tokens,
            cost_usd=prices.cost_usd(tokens) if prices and tokens else None,
            latency_s=round(outcome.latency_s, 4),
            prompt=prompt,
            sent=sent,
        )

    def _paid_request(
        self, call: _Call, profile: Profile, body: dict[str, Any]
    ) -> Completion | ServerError:
        """Reserve the cost in the ledger, send the request, and record what it really cost."""
        prices, guess = profile.prices or Prices(0, 0), call.question.most_tokens(profile)
        most = guess.model_copy(update={"prompt": round(guess.prompt * self._underestimate)})
        cost_usd = prices.cost_usd(most)  # also what a call is taken to cost if nobody says
        self._transport.refuse_if_closed()
        while (ticket := self.ledger.reserve(cost_usd, self._deadline_s)) == "wait":
            call.stalled()
            self._transport.wait(0.05)
        if isinstance(ticket, str):
            raise OverBudget(f"another call could pass --max-{ticket}")
        try:
            response = self._transport.post({"model": self.model, **body})
            logger.debug("%s answered with HTTP %d", self.redact(self.model), response.status)
            outcome = read_response(response, self.redact)
            if response.status != 200:  # nothing was generated
                cost_usd = 0.0
            elif isinstance(outcome, Completion) and outcome.tokens:
                cost_usd = prices.cost_usd(outcome.tokens)
                counted = 1.1 * outcome.tokens.prompt / guess.prompt
                self._underestimate = max(self._underestimate, counted)
            return outcome
        except Unreachable:
            cost_usd = 0.0
            raise
        finally:
            self.ledger.settle(ticket, cost_usd)

    def _accept(self, call: _Call, completion: Completion, native: bool) -> bool:
        """Learn from a completion. Return False if the question must be asked in another way."""
        if not self._was_reached:
            self._refuse_another_model(completion.served_model)
        self._was_reached = True
        thinking, cap, whole = call.question.reasoning, call.cap, completion.ending is None
        accepted_tokens = cap.tokens
        try:
            again = completion.ending == "cut_off" and cap.raise_after(completion)
        except Fault as fault:
            raise Fault(self._error_message(str(fault))) from None
        ignored = thinking and native and whole and not completion.reasoned
        ignored = ignored and not self.learned.switch_works  # then the model chose not to reason
        if cap.was_raised or cap.refused_tokens:
            self._cap_tokens = cap.tokens
        self._learn(
            Learned(
                changes=call.changes,
                token_caps=(accepted_tokens,),
                too_few_tokens=accepted_tokens if again else 0,
                switch_works=thinking and native and completion.reasoned,
                switch_ignored=ignored,
                always_reasons=completion.reasoned and not thinking,
                served_as=(completion.served_model,) if completion.served_model else (),
            )
        )
        return not (again or ignored)

    def _refuse_another_model(self, served_model: str | None) -> None:
        """Raise if the server now has another model than the one that began the run.

        Some servers take any name, so a resumed run could go on with whatever is loaded now.
        """
        if served_model and self._learned_earlier.rules_out(served_model):
            (before,) = self._learned_earlier.served_as
            message = f"the server has {served_model} now, but this run was flown by {before}"
            raise FatalFault(
                self._error_message(f"{message}; load that model, or choose another --out")
            )

    def _learn(self, more: Learned) -> None:
        with self._lock:
            if (joined := self.learned.joined(more)) != self.learned:
                if self._on_learned:
                    self._on_learned(joined)
                self.learned = joined

    def _refuse_if_prompt_was_cut(self, completion: Completion, prompt: Prompt, sent: Sent) -> None:
        # Elsewhere the count may fall for other reasons, such as a cache or another provider.
        may_cut = self.profile.cuts_long_prompts or completion.system_fingerprint == _OLLAMA
        tokens = completion.tokens
        if may_cut and tokens and self._truncation.was_cut(prompt, sent, tokens):
            raise FatalFault(
                self._error_message(
                    f"the server cut the prompt to {tokens.prompt} tokens. Give it a longer "
                    "context; for Ollama, start it with OLLAMA_CONTEXT_LENGTH=16384"
                )
            )

    def _recover(self, call: _Call, error: ServerError, quirk: Quirk, profile: Profile) -> None:
        """Get ready for another try, or raise the fault that ends the call."""
        message = f"HTTP {error.status}: {error.message[:_MESSAGE_CHARS] or 'no body'}"
        if quirk.advice:
            message += f" ({quirk.advice})"
        match quirk.meaning:
            case "fatal":
                raise FatalFault(self._error_message(message))
            case "retry":
                self._wait(call, call.retries.after_fault(error.wait_s), Fault, message)
            case "loading":
                self._wait(call, call.retries.while_loading(error.wait_s), Fault, message)
            case "rate_limit":
                fault_type = FatalFault if quirk.lasting_is_fatal else Fault
                self._wait(call, call.retries.after_rate_limit(error.wait_s), fault_type, message)
            case "lower_cap":
                if not call.cap.lower(quirk.room_tokens(error)):
                    raise self._rejection(f"{message} (give the server a longer context)")
            case _:
                if not self._adapt(call, error, quirk, profile):
                    raise self._rejection(message)

    def _adapt(self, call: _Call, error: ServerError, quirk: Quirk, profile: Profile) -> bool:
        """Change a request that was rejected. Return False if no change is likely to help."""
        changes = changes_after(error, quirk, call.question, profile, self.model)
        if changes and call.adaptations < _MOST_ADAPTATIONS:
            call.changes |= changes
            call.adaptations += 1
            return True
        # A cap that we raised may be the cause, in whatever words the server refuses it.
        is_untried = call.cap.tokens > max((self.profile.max_tokens, *self.learned.token_caps))
        suspect = is_untried or is_about_token_cap(error, profile, self.model)
        return suspect and call.cap.lower(room_tokens=None)

    def _wait_after_broken(self, call: _Call, fault: Broken) -> None:
        unreachable = isinstance(fault, Unreachable)
        # A server that has answered before may be restarting: give it the whole back-off.
        silent = isinstance(fault, TimedOut) or (unreachable and not self._was_reached)
        pause_s = call.retries.after_silence() if silent else call.retries.after_fault()
        self._wait(call, pause_s, FatalFault if unreachable else Fault, str(fault))

    def _wait(
        self, call: _Call, pause_s: float | None, fault_type: type[Fault], message: str
    ) -> None:
        if pause_s is None:
            raise fault_type(self._error_message(message)) from None
        if pause_s > _LONG_WAIT_S:
            logger.warning("Trying again in %.0f s. %s", pause_s, self._error_message(message))
        call.stalled()
        self._transport.wait(pause_s)

    def _rejection(self, message: str) -> Fault:
        """Return the fault for a rejected request. It is fatal if none was ever accepted."""
        return (Fault if self.learned.answered else FatalFault)(self._error_message(message))

    def _error_message(self, message: str) -> str:
        """Put the server's URL before a message, and remove secrets and control characters."""
        text = self.redact(f"{self._address.url}: {message}")
        return "".join(character if character.isprintable() else "?" for character in text)


_UNPICKLED: dict[str, Endpoint] = {}


def _unpickled(
    identity: str, learned: Learned, tell: Callable[[Learned], None] | None, *arguments: Any
) -> Endpoint:
    if identity not in _UNPICKLED:
        _UNPICKLED[identity] = Endpoint(*arguments)
        _UNPICKLED[identity].join_run(learned, tell)
    return _UNPICKLED[identity]
