"""What to change in a request that a server has refused. Only what the error names is given up."""

import re
from collections.abc import Iterator
from typing import Any

from .profile import Profile
from .quirks import Quirk, ServerError
from .request import Question, fields_of, switch_of

Changes = dict[str, Any]  # new values for some of a profile's fields

_ECHOED_FIELD = re.compile(r"""(?<=[{,]) ?\\?["']\w+\\?["']: ?(\\?["']json_schema)?""")


def changes_after(
    error: ServerError, quirk: Quirk, question: Question, profile: Profile, model: str
) -> Changes:
    """Return the profile's fields to change after an error. Empty means that nothing is left."""
    changes = quirk.set
    if quirk.meaning == "rejected":
        changes = _for_named_field(_without_echoes(error, model), quirk, question, profile)
    return {name: value for name, value in changes.items() if getattr(profile, name) != value}


def is_about_token_cap(error: ServerError, profile: Profile, model: str) -> bool:
    """Return whether an error names the field of the request that holds the token cap."""
    return _names_field(_without_echoes(error, model), profile.token_field)


def _without_echoes(error: ServerError, model: str) -> ServerError:
    """Remove what an error only repeats: our request, and a name like "Qwen3-VL-Thinking"."""
    message = re.sub(rf"(?<![\w.]){re.escape(model)}(?!\w)", "", error.message)
    return error._replace(message=_ECHOED_FIELD.sub("", message))


def _for_named_field(
    error: ServerError, quirk: Quirk, question: Question, profile: Profile
) -> Changes:
    if profile.temperature is not None and _names_field(error, "temperature"):
        return {"temperature": None}
    if profile.token_field == "max_tokens" and _wants_other_token_field(error):
        return {"token_field": "max_completion_tokens"}
    if "response_format" in fields_of(question, profile) and (
        _names_field(error, "response_format") or _names_field(error, "json_schema")
    ):
        return {"json_schema": False}
    if re.fullmatch(r"messages\W+0\W+role", error.param or ""):
        return {"system_role": False}
    switch = switch_of(question, profile)
    if switch and (quirk.about_reasoning_switch or _names_switch(error, switch)):
        return {"reasoning_on": {}} if question.reasoning else _without_switching_off(profile)
    return {}


def _wants_other_token_field(error: ServerError) -> bool:
    return error.param in (None, "max_tokens") and "max_completion_tokens" in error.message


def _without_switching_off(profile: Profile) -> Changes:
    """Ask for the least reasoning instead. If that cannot be asked for, there is no switch."""
    off, least = profile.reasoning_off, profile.reasoning_least
    # Our default for the least reasoning suits only a server whose switch is that same field.
    suits = bool(least.keys() & off.keys()) or "reasoning_least" in profile.set_by_user
    if suits and least != off:
        return {"reasoning_off": least}
    on = {} if profile.reasoning_on.keys() & off.keys() else profile.reasoning_on
    return {"reasoning_off": {}, "reasoning_on": on}


def _names_field(error: ServerError, field: str) -> bool:
    """Return whether an error names a field. One that has a `param` names that field alone."""
    if error.param:
        return field in re.split(r"\W+", error.param)
    return re.search(rf"(?<![\w/-]){re.escape(field)}(?![\w/-])", error.message) is not None


def _names_switch(error: ServerError, switch: dict[str, Any]) -> bool:
    return any(
        _names_field(error, field) if error.param or "_" in field else _quotes(error.message, field)
        for field in _field_names(switch)
    )


def _quotes(message: str, word: str) -> bool:
    """Return whether an ordinary word, such as "thinking", is written as a field's name is."""
    word = re.escape(word)
    in_quotes, in_a_path = rf"""['"`]{word}['"`.]""", rf"(?<![\w-]){word}\.[a-z]"
    beside_a_colon = rf"(^|: ){word}:|: {word}\.?$"
    return re.search(f"{in_quotes}|{in_a_path}|{beside_a_colon}", message) is not None


def _field_names(switch: dict[str, Any]) -> Iterator[str]:
    """Yield the switch's own fields, and those inside them whose names are not ordinary words."""
    for name, value in switch.items():
        yield name
        if isinstance(value, dict):
            yield from (inner for inner in _field_names(value) if "_" in inner)
