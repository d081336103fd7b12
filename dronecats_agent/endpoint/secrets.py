"""Keeping keys out of everything that is shown or stored."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

REDACTED = "[redacted]"
_SHORTEST_SECRET = 8  # hiding a placeholder such as "x" would garble every message
_SECRET_FIELD = re.compile(
    r"(key|token|secret|password|authorization|credentials?|signature|cookie)$", re.IGNORECASE
)


class Redactor:
    """Replaces secrets in a text, in whichever way a server has escaped them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        long_enough = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}
        longest_first = sorted(long_enough, key=len, reverse=True)
        patterns = ("".join(map(_any_spelling, secret)) for secret in longest_first)
        self._pattern = re.compile("|".join(patterns), re.IGNORECASE) if long_enough else None

    def __call__(self, text: str) -> str:
        """Return the text with every secret replaced by "[redacted]"."""
        return self._pattern.sub(REDACTED, text) if self._pattern else text


def _any_spelling(character: str) -> str:
    """Return a pattern for a character as a URL, JSON or HTML writes it, even if escaped twice."""
    if character.isascii() and character.isalnum():
        return character
    if character == " ":  # in a query, a plus sign stands for a space
        return f"(?: |%(?:25)?20|{_any_spelling('+')})"
    code = ord(character)
    spellings = (
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace")),
        rf"\\{{1,4}}u{code:04x}",
        f"&#x0*{code:x};|&#0*{code};",
        re.escape(html.escape(character)),
        r"\\{0,4}" + re.escape(character),
    )
    return f"(?:{'|'.join(spellings)})"


def secret_fields_in(value: Any) -> Iterator[str]:
    """Yield the values of the fields, at any depth, whose names say that they hold a secret."""
    if isinstance(value, list):
        for item in value:
            yield from secret_fields_in(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if _is_secret(name, item):
                yield item.removeprefix("Bearer ")
            yield from secret_fields_in(item)


def without_secret_fields(value: Any) -> Any:
    """Return a copy in which the values of secret fields, at any depth, are redacted."""
    if isinstance(value, list):
        return [without_secret_fields(item) for item in value]
    if isinstance(value, dict):
        return {
            name: REDACTED if _is_secret(name, item) else without_secret_fields(item)
            for name, item in value.items()
        }
    return value


def _is_secret(name: str, value: Any) -> bool:
    return isinstance(value, str) and _SECRET_FIELD.search(name) is not None
