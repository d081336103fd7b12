"""Reading a server's response: a completion, or an error. Neither holds a secret."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ..core.log import Tokens
from ..core.parser import storable
from ..core.reasoning import split_reasoning
from .quirks import Ending, ServerError, ending_of

_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"([0-9]+(?:\.[0-9]+)?)s"')  # Gemini has no header
_FIELD_LOCATION = re.compile(r"""loc['"]: [(\[]['"]body['"], ['"](\w+)""")  # FastAPI, as in vLLM
_MAX_MESSAGE_CHARS = 4000
_CONTROL_TOKENS = 32  # a generous count of the tokens round a reply that have no text

Redact = Callable[[str], str]


class Response(NamedTuple):
    """What came back over HTTP."""

    status: int
    headers: Mapping[str, str]
    body: str
    latency_s: float


class Completion(NamedTuple):
    """A model's reply as the server gave it, in one shape for every vendor."""

    text: str
    latency_s: float
    ending: Ending | None = None
    reasoning: str | None = None
    reasoned: bool = False  # also true if the server only counted reasoning, and kept its text
    tokens: Tokens | None = None
    served_model: str | None = None  # the name that the server gives the model
    system_fingerprint: str | None = None


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _ToolCall(BaseModel):
    function: dict[str, Any] = {}


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None
    error: Any = None
    model: Any = None
    system_fingerprint: Any = None


def read_response(response: Response, redact: Redact) -> Completion | ServerError:
    """Read an HTTP response as a completion or an error, with secrets removed from its text.

    A response with status 200 is an error too if it reports one, or if the server broke it off.
    """
    try:
        data = json.loads(response.body)
    except ValueError, RecursionError:
        data = None
    if response.status != 200:
        return _server_error(response, data, redact)
    try:
        body = _Body.model_validate(data)
    except ValidationError:
        return _server_error(response, data, redact)
    if error := body.error or body.choices[0].error:
        return _server_error(response, {"error": error}, redact)
    completion = _completion(body, response.latency_s, redact)
    if completion.ending == "fault":
        reason = redact(str(body.choices[0].finish_reason))
        return ServerError(200, f"the server broke off the reply, with the finish reason {reason}")
    if completion.ending is None and _broke_off(body, completion.text):
        return ServerError(200, "the server gave no whole reply, and no sign that the model ended")
    return completion


def _broke_off(body: _Body, text: str) -> bool:
    counted_nothing = isinstance(body.usage, dict) and body.usage.get("prompt_tokens") == 0
    choice = body.choices[0]
    if not text.strip():
        return choice.message is None or not choice.finish_reason or counted_nothing
    return not choice.finish_reason and counted_nothing and ends_in_mid_reply(text)


def ends_in_mid_reply(text: str) -> bool:
    """Return whether the text stops before its answer, or inside it."""
    answer = (split_reasoning(text).answer or "").strip()
    return not answer or answer.count("{") > answer.count("}")


def _completion(body: _Body, latency_s: float, redact: Redact) -> Completion:
    choice = body.choices[0]
    message, ending = choice.message or _Message(), ending_of(choice.finish_reason)
    parts = message.content if isinstance(message.content, list) else []
    text = message.content if isinstance(message.content, str) else ""
    text += "".join(part.text for part in parts if part.type == "text")
    for call in message.tool_calls or ():  # the parser reads a tool call in this form
        if text:
            text += "\n"
        text += json.dumps(call.function)
    fields = (message.reasoning, message.reasoning_content)
    reasoning = next((each for each in fields if isinstance(each, str) and each.strip()), None)
    # Some servers put the answer in the reasoning field. It counts only if it is the whole field,
    # so that a draft within the reasoning is never taken for the answer.
    if not text.strip() and reasoning and choice.finish_reason == "stop" and _is_json(reasoning):
        text, reasoning = reasoning, None
    if message.refusal:
        text, ending = text or message.refusal, "refusal"
    text, tokens = storable(text), _tokens(body.usage)
    reasoned = (
        bool(reasoning or split_reasoning(text).reasoning)
        or any(part.type == "thinking" for part in parts)
        or _reasoning_tokens(body.usage) > 0
        # A token holds at least one byte, so any more were spent on something that is not shown.
        or (tokens is not None and tokens.completion > len(text.encode()) + _CONTROL_TOKENS)
    )

    def label(value: Any) -> str | None:
        return storable(redact(value))[:200] if isinstance(value, str) else None

    return Completion(
        redact(text),
        latency_s,
        ending,
        reasoning and storable(redact(reasoning)),
        reasoned,
        tokens,
        label(body.model),
        label(body.system_fingerprint),
    )


def _tokens(usage: Any) -> Tokens | None:
    """Return the token counts, or None if they are absent or are the zeros some servers give."""
    try:
        prompt, written = usage["prompt_tokens"], usage["completion_tokens"]
        # Gemini counts reasoning in the total alone, and bills it as output.
        completion = max(written, (usage.get("total_tokens") or 0) - prompt)
        tokens = Tokens(prompt=prompt, completion=completion)
    except TypeError, KeyError, ValidationError:
        return None
    return tokens if tokens.prompt and tokens.completion else None


def _reasoning_tokens(usage: Any) -> int:
    count = _object(_object(usage).get("completion_tokens_details")).get("reasoning_tokens")
    return count if isinstance(count, int) else 0


def _is_json(text: str) -> bool:
    return bool(_object(_decoded(text)))


def _decoded(value: Any) -> Any:
    """Decode a string that holds JSON. Return anything else as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError, RecursionError:
        return value


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _error_object(data: Any) -> dict[str, Any]:
    """Find the error in a body. It may be at the top, under "error", in a list, or only text."""
    data = data[0] if isinstance(data, list) and data else data
    error = _object(data).get("error") or data
    return {"message": error} if isinstance(error, str) else _object(error)


def _server_error(response: Response, data: Any, redact: Redact) -> ServerError:
    outer = _error_object(data)
    metadata = _object(outer.get("metadata"))
    inner = _error_object(_decoded(metadata.get("raw")))  # OpenRouter's provider's own error
    messages = [each["message"] for each in (outer, inner) if isinstance(each.get("message"), str)]
    message = redact(": ".join(messages) or response.body)[:_MAX_MESSAGE_CHARS]
    codes = [each.get(key) for each in (outer, inner) for key in ("code", "type")]
    codes.append(metadata.get("error_type"))
    status = response.status
    if status == 200 and isinstance(code := outer.get("code"), int) and 400 <= code < 600:
        status = code  # the headers had gone out before the error was known
    location = _FIELD_LOCATION.search(message)
    param = inner.get("param") or outer.get("param") or (location and location[1])
    delay = _RETRY_DELAY.search(response.body)
    asked = delay[1] if delay else response.headers.get("retry-after", "")
    return ServerError(
        status,
        " ".join(storable(message).split()),
        frozenset(code.lower() for code in codes if isinstance(code, str)),
        param if isinstance(param, str) else None,
        frozenset(metadata),
        float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0.0,
    )
