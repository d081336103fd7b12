"""Which credentials a server may be sent."""

import os
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from ..core.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"


def origin(url: str) -> tuple[str, str | None, int]:
    """Return a URL's scheme, host and port. A URL that cannot be parsed has no host."""
    try:
        parts = urlsplit(url.strip())
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return "", None, 0


@dataclass(frozen=True)
class Address:
    """A server's URL, and the credentials that may be sent to it."""

    url: str  # without its query, so safe to show and to store
    query: dict[str, str] = field(repr=False)
    key: str | None = field(repr=False)
    is_openai: bool  # may have the SDK's organisation, project and custom headers

    @property
    def secrets(self) -> list[str]:
        """The texts to hide from all output: the key, and the values in the query.

        A value that is too short to hide alone is still hidden together with its name.
        """
        pairs = [f"{name}={value}" for name, value in self.query.items()]
        return [self.key or "", *self.query.values(), *pairs]


def resolve(
    url: str,
    key_env: str | None,
    vendor_url: str | None,
    vendor_env: str | None,
    show_vendor_env: bool = False,
) -> Address:
    """Check a URL, and choose the API key that may be sent to it.

    `key_env` is the variable that the user named for this URL. `vendor_env` is the profile's
    variable, which is read only if the URL has the same origin as `vendor_url`.
    """
    scheme, host, _ = here = origin(url)
    if scheme not in ("http", "https") or not host:
        raise InputError("--base-url must look like http://127.0.0.1:8000/v1")
    parts = urlsplit(url.strip())
    if parts.username is not None:
        raise InputError("keep the key out of --base-url; name its variable with --api-key-env")
    is_openai = here in (origin(OPENAI_URL), origin(os.environ.get("OPENAI_BASE_URL", "")))
    if key_env is not None:
        key = _key(key_env)
        if not key:  # never repeat the option's value: people paste the key itself there
            raise InputError("--api-key-env takes the name of a variable, and that one is not set")
    elif vendor_env and here == origin(vendor_url or ""):
        if not (key := _key(vendor_env)):
            variable = vendor_env if show_vendor_env else "the variable that api_key_env names"
            raise InputError(f"{host} needs a key: set {variable}, or use --api-key-env")
    else:
        key = _key(OPENAI_KEY) if is_openai else None
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return Address(f"{scheme}://{parts.netloc}{path}", dict(parse_qsl(parts.query)), key, is_openai)


def _key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key in {variable} has characters that a header cannot carry")
    return key or None
