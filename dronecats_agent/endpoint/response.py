"""What a server's response means: an answer, a fault worth retrying, or one that is not."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ..core.errors import FatalFault, Fault
from ..core.log import Tokens

_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"([0-9]+(?:\.[0-9]+)?)s"')  # Gemini has no header
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|insufficient credits", re.I)
_MESSAGE_CHARS = 400


class Transient(Fault):
    billable = True

    def __init__(self, message: str, wait_s: float = 0.0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class Busy(Transient):
    """The server said so, and generated nothing."""

    billable = False


class Rejected(Fault):
    """The server will not take the request as it is."""


@dataclass(frozen=True)
class Answer:
    text: str
    reasoning: str | None
    unusable: str | None  # why the text is no answer, though the endpoint worked
    tokens: Tokens | None
    latency_s: float


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None


def interpret(status: int, headers: Mapping[str, str], body: str, latency_s: float) -> Answer:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = None
    if status == 200:
        try:
            completion = _Completion.model_validate(data)
        except ValidationError:
            pass
        else:
            if completion.choices[0].finish_reason not in ("error", "abort"):
                return _answer(completion, latency_s)
    raise _fault(status, headers, body, data)


def _answer(completion: _Completion, latency_s: float) -> Answer:
    choice = completion.choices[0]
    message = choice.message
    text = message.content or ""
    if not isinstance(text, str):
        text = "".join(part.text for part in text if part.type == "text")
    fields = (message.reasoning, message.reasoning_content)
    reasoning = next((field for field in fields if field and isinstance(field, str)), None)
    # Some servers misfile the answer. Only a whole field counts, never a draft within it.
    if not text.strip() and reasoning and choice.finish_reason == "stop" and _is_json(reasoning):
        text = reasoning
    unusable = None
    if choice.finish_reason == "length":
        unusable = "the reply was cut off at the token limit"
    elif message.refusal or choice.finish_reason == "content_filter":
        text, unusable = text or message.refusal or "", "the reply was a refusal"
    try:
        usage = completion.usage
        prompt, written = usage["prompt_tokens"], usage["completion_tokens"]
        # Gemini counts reasoning in the total alone, and bills it as output.
        tokens = Tokens(
            prompt=prompt, completion=max(written, (usage.get("total_tokens") or 0) - prompt)
        )
    except (TypeError, KeyError, ValidationError):
        tokens = None
    return Answer(text, reasoning, unusable, tokens, latency_s)


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _fault(status: int, headers: Mapping[str, str], body: str, data: Any) -> Fault:
    error = data[0] if isinstance(data, list) and data else data
    for key in ("error", "message"):
        error = error.get(key) or error if isinstance(error, dict) else error
    words = " ".join((error if isinstance(error, str) else body).split())[:_MESSAGE_CHARS]
    said = f"HTTP {status}: {words or 'no body'}"
    if status == 200:
        return Transient(f"no completion in {said}")
    if status == 402 or _OUT_OF_CREDIT.search(body):
        return FatalFault(f"{said} (the account is out of credit)")
    if status in (401, 403) or (status == 400 and "api key" in words.lower()):
        return FatalFault(f"{said} (check the key; --api-key-env names the variable that holds it)")
    if status in (404, 405) or 300 <= status < 400:  # a redirect could carry a key elsewhere
        return FatalFault(f"{said} (check --model, and --base-url, which usually ends in /v1)")
    if status in (408, 409, 425, 429) or status >= 500:
        delay = _RETRY_DELAY.search(body)
        asked = delay[1] if delay else headers.get("retry-after", "")
        return Busy(said, float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0.0)
    if re.search(r"at most \d+ image", words, re.I):
        said += " (a fleet sends four images; on vLLM raise --limit-mm-per-prompt)"
    return Rejected(said)
