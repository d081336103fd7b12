"""The table in `quirks.toml`, which says what a server's error or finish reason means."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..core.record import Record

Meaning = Literal[
    "refusal", "fatal", "rejected", "adapt", "lower_cap", "loading", "rate_limit", "retry"
]
Ending = Literal["cut_off", "refusal", "fault"]


class ServerError(NamedTuple):
    """An error as the server gave it, in one shape for every vendor."""

    status: int
    message: str
    codes: frozenset[str] = frozenset()  # its `code` and its `type`, in lower case
    param: str | None = None  # the field of the request that it is about
    metadata_keys: frozenset[str] = frozenset()
    wait_s: float = 0.0  # how long the server asks us to wait


class Quirk(Record):
    """One kind of error. The head of `quirks.toml` explains the fields."""

    status: tuple[int, ...] = ()
    code: frozenset[str] = frozenset()
    metadata: str | None = None
    message: str = ""
    meaning: Meaning
    advice: str | None = None
    set: dict[str, JsonValue] = {}
    lasting_is_fatal: bool = False  # if waiting does not cure it, no other flight is tried
    about_reasoning_switch: bool = False

    def fits(self, error: ServerError) -> bool:
        """Return whether an error meets every condition of this entry."""
        return (
            (not self.status or error.status in self.status)
            and (not self.code or bool(self.code & error.codes))
            and (not self.metadata or self.metadata in error.metadata_keys)
            and self._found_in(error) is not None
        )

    def room_tokens(self, error: ServerError) -> int | None:
        """Return how many tokens of context the prompt leaves free, if the message says so."""
        found = self._found_in(error)
        if found is None or "context" not in found.groupdict():
            return None
        return int(found["context"][:12]) - int(found["prompt"][:12])

    def _found_in(self, error: ServerError) -> re.Match[str] | None:
        return re.search(self.message, error.message, re.IGNORECASE)


class _Table(Record):
    finish_reasons: dict[Ending, tuple[str, ...]]
    errors: tuple[Quirk, ...]


@cache
def table() -> _Table:
    """Return the contents of `quirks.toml`, which is read only once."""
    text = Path(__file__).with_name("quirks.toml").read_text("utf-8")
    return _Table.model_validate(tomllib.loads(text))


def quirk_of(error: ServerError) -> Quirk:
    """Return the first entry that fits an error, or a default that depends on its status."""
    otherwise = Quirk(meaning="retry" if error.status >= 500 else "rejected")
    return next((quirk for quirk in table().errors if quirk.fits(error)), otherwise)


def ending_of(finish_reason: str | None) -> Ending | None:
    """Return what a finish reason means, or None for a reply that ended in the ordinary way."""
    reason = (finish_reason or "").strip().lower()
    endings = table().finish_reasons.items()
    return next((ending for ending, words in endings if reason.startswith(words)), None)
