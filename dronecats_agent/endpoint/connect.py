"""Builds a client from the options that the user gave."""

import os
from typing import Any

from ..core.errors import InputError
from .address import OPENAI_KEY, OPENAI_URL, resolve
from .client import Endpoint
from .ledger import Ledger
from .profile import Profile, choose_profile, vendor_key_variables


def connect(
    model: str,
    base_url: str | None,
    api_key_env: str | None,
    endpoint: str | None,
    deadline_s: float,
    ledger: Ledger,
    overrides: dict[str, Any],
) -> Endpoint:
    """Return a client for a model, without making a call.

    `endpoint` names a profile or its file, and `overrides` replace fields of that profile.
    """
    environment_url = os.environ.get("OPENAI_BASE_URL", "").strip()
    name, profile = choose_profile(endpoint, base_url or environment_url or OPENAI_URL)
    url = base_url or _default_url(profile, environment_url, api_key_env, endpoint is not None)
    # A variable's name is shown only if it is one of ours, since people paste the key in its place.
    shown = profile.api_key_env in vendor_key_variables()
    address = resolve(url, api_key_env, profile.base_url, profile.api_key_env, shown)
    profile = profile.model_copy(update=overrides)
    if ledger.limits_cost() and profile.prices is None:
        raise InputError(
            f"--max-cost needs the prices of {model}: give --prices IN,OUT for --model, "
            "or usd_per_million_tokens in a profile"
        )
    return Endpoint(model, address, name, profile, deadline_s, ledger)


def _default_url(
    profile: Profile, environment_url: str, api_key_env: str | None, profile_is_named: bool
) -> str:
    """Return the profile's own URL, or else `OPENAI_BASE_URL`, or else OpenAI's URL."""
    own_url = None if profile.base_url == OPENAI_URL else profile.base_url
    url = own_url or environment_url or OPENAI_URL
    server_is_named = profile_is_named and url == profile.base_url
    if api_key_env not in (None, OPENAI_KEY) and not server_is_named:
        raise InputError(
            "--api-key-env needs the server that the key is for: give --base-url, or an "
            "--endpoint that has an address"
        )
    return url
