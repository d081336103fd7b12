"""From what the user typed to a client."""

import os

from ..core.errors import InputError
from .address import OPENAI_URL, resolve
from .client import Endpoint
from .ledger import Ledger
from .profile import choose_profile


def connect(
    model: str,
    base_url: str | None,
    api_key_env: str | None,
    endpoint: str | None,
    deadline_s: float,
    ledger: Ledger,
    prices: tuple[float, float] | None = None,
) -> Endpoint:
    """Makes no call. With no URL: the profile's own, else `OPENAI_BASE_URL`, else OpenAI."""
    ambient_url = os.environ.get("OPENAI_BASE_URL", "").strip()
    name, profile = choose_profile(endpoint, base_url or ambient_url or OPENAI_URL)
    own_url = None if profile.base_url == OPENAI_URL else profile.base_url
    url = base_url or own_url or ambient_url or OPENAI_URL
    address = resolve(url, api_key_env, profile.base_url, profile.api_key_env)
    if prices:
        profile = profile.model_copy(update={"usd_per_million_tokens": prices})
    if ledger.limits_cost and profile.prices is None:
        raise InputError(
            f"--max-cost needs the prices of {model}: give --prices IN,OUT for --model, "
            "or usd_per_million_tokens in a profile"
        )
    return Endpoint(model, address, name, profile, deadline_s, ledger)
