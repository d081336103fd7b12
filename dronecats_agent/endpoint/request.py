"""A question to a model, the body of the request that asks it, and the answer."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.log import Prompt, Sent, Tokens
from ..core.record import Record
from .ledger import most_prompt_tokens
from .profile import Profile
from .secrets import without_secret_fields


class Picture(NamedTuple):
    """An image to send to a model."""

    jpeg: bytes
    label: str | None = None  # text that goes just before it


@dataclass(frozen=True)
class Question:
    """What a model is asked: a prompt, pictures, and the schema of the expected reply."""

    prompt: Prompt
    pictures: Sequence[Picture] = ()
    schema: dict[str, Any] | None = None  # used if the profile asks for schema decoding
    # For a call with reasoning on: the prompt to use if the server has no switch that works.
    prompt_for_written_reasoning: Prompt | None = None

    @property
    def reasoning(self) -> bool:
        """Whether the model is to reason before it answers."""
        return self.prompt_for_written_reasoning is not None

    def most_tokens(self, profile: Profile) -> Tokens:
        """Estimate the most tokens that this question and its answer can use."""
        prompt = self.prompt_for_written_reasoning or self.prompt
        texts = [prompt.system, prompt.user, *(picture.label or "" for picture in self.pictures)]
        if profile.json_schema:
            texts.append(str(self.schema))
        prompt_tokens = most_prompt_tokens(texts, len(self.pictures), profile.image_size)
        return Tokens(prompt=prompt_tokens, completion=profile.max_tokens)


class Answer(Record):
    """A model's answer, with what was sent to get it."""

    text: str
    reasoning: str | None = None
    unusable: str | None = None  # why the text is no answer, though the endpoint worked
    tokens: Tokens | None = None
    cost_usd: float | None = None
    latency_s: float  # of the last try alone
    prompt: Prompt
    sent: Sent


def messages_of(prompt: Prompt, pictures: Sequence[Picture], system_role: bool) -> list[Any]:
    """Build the chat messages for a prompt and its pictures.

    The instruction goes last, since a server that shortens a prompt drops its first parts.
    """
    parts = [] if system_role else [_text_part(prompt.system)]
    for picture in pictures:
        if picture.label:
            parts.append(_text_part(picture.label))
        url = "data:image/jpeg;base64," + base64.b64encode(picture.jpeg).decode()
        parts.append({"type": "image_url", "image_url": {"url": url}})
    user = {"role": "user", "content": [*parts, _text_part(prompt.user)]}
    return [{"role": "system", "content": prompt.system}, user] if system_role else [user]


def fields_of(question: Question, profile: Profile) -> dict[str, Any]:
    """Return all fields of the request's body, except the model's name and the messages."""
    fields: dict[str, Any] = {profile.token_field: profile.max_tokens}
    if profile.temperature is not None:
        fields["temperature"] = profile.temperature
    # A schema leaves no room for reasoning: on vLLM it suppresses even the model's own.
    if profile.json_schema and question.schema and not question.reasoning:
        schema = {"name": "reply", "strict": True, "schema": question.schema}
        fields["response_format"] = {"type": "json_schema", "json_schema": schema}
    return _merged(_merged(fields, profile.extra_body), switch_of(question, profile))


def switch_of(question: Question, profile: Profile) -> dict[str, Any]:
    """Return the fields that turn reasoning on or off for this question."""
    return profile.reasoning_on if question.reasoning else profile.reasoning_off


def for_the_log(fields: dict[str, Any], question: Question, profile: Profile) -> Sent:
    """Return the fields as the log stores them: without secrets, and without the schema's text."""
    sent: Sent = without_secret_fields(fields)
    if "json_schema" in fields.get("response_format", {}):
        sent["response_format"] = {"type": "json_schema"}
    sent["roles"] = ["system", "user"] if profile.system_role else ["user"]
    sent["pictures"] = len(question.pictures)
    return sent


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict))
    return base | over | {key: _merged(base[key], over[key]) for key in both}
