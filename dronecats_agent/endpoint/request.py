"""The body of a call, and what to give up when a server refuses part of it."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.log import Tokens
from .ledger import most_prompt_tokens
from .profile import Profile


@dataclass(frozen=True)
class Question:
    system: str
    parts: Sequence[str | bytes]  # of the user's turn: text, and JPEG frames
    schema: dict[str, Any] | None = None  # used if the profile asks for schema decoding
    reasoning: bool = False

    def most_tokens(self, profile: Profile) -> Tokens:
        texts = [self.system, *(part for part in self.parts if isinstance(part, str))]
        texts += [str(self.schema)] * profile.json_schema
        images = sum(isinstance(part, bytes) for part in self.parts)
        prompt = most_prompt_tokens(texts, images, profile.image_size)
        return Tokens(prompt=prompt, completion=profile.max_tokens)


def body_of(model: str, question: Question, profile: Profile) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": model,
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


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = "data:image/jpeg;base64," + base64.b64encode(part).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict))
    return base | over | {key: _merged(base[key], over[key]) for key in both}


def concession(complaint: str, profile: Profile) -> tuple[dict[str, Any], str | None] | None:
    """The profile's fields to change, and what a reader of the scores must then be told."""
    if "temperature" in complaint and profile.temperature is not None:
        return {"temperature": None}, "The model refuses a temperature; none is sent."
    if "max_completion_tokens" in complaint and profile.token_field == "max_tokens":
        return {"token_field": "max_completion_tokens"}, None
    if re.search("response_format|json_schema", complaint) and profile.json_schema:
        return {"json_schema": False}, "The model refuses a schema; it decodes freely."
    if not re.search("reasoning|thinking", complaint, re.I):
        return None
    if profile.reasoning_off and profile.reasoning_off != profile.reasoning_least:
        note = "The model refuses to switch reasoning off; low effort is asked for instead."
        return {"reasoning_off": profile.reasoning_least}, note
    if profile.reasoning_off or profile.reasoning_on:
        note = "The model has no reasoning switch; THINK asks for reasoning in the prompt."
        return {"reasoning_off": {}, "reasoning_on": {}}, note
    return None
