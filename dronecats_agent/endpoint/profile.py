"""What one kind of server needs. Profiles are TOML files: ours in `profiles/`, or the user's."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, PrivateAttr, StringConstraints, model_validator

from ..core.camera import PAPER_CAMERA
from ..core.convention import AxisOrder, Convention, Units
from ..core.errors import InputError
from ..core.record import AnyCase, Record
from ..files import read_limited, reading, tidy_keys
from .address import origin
from .ledger import Prices
from .secrets import without_secret_fields

Body = dict[str, JsonValue]
Price = Annotated[float, Field(ge=0)]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]
_MAX_FILE_BYTES = 1 << 20
# Setting these would get round the token cap, which a cost limit relies on.
_RESERVED_FIELDS = {"model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"}
Side = Annotated[int, Field(ge=32, le=4096)]

_SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "profiles").glob("*.toml"))}


class Profile(Record):
    """How to call one kind of server. The defaults suit a server that we know nothing about."""

    base_url: Text | None = None
    api_key_env: Text | None = None  # read only when the URL is on the host of `base_url`
    reasoning_off: Body = {}  # body fields for an ordinary call
    reasoning_on: Body = {}  # for the call after THINK; if empty, the prompt asks for reasoning
    reasoning_least: Body = {"reasoning_effort": "low"}  # for a model that refuses `reasoning_off`
    json_schema: bool = False
    system_role: bool = True  # if false, the system prompt opens the user's turn
    cuts_long_prompts: bool = False  # the server shortens a prompt without a word, so we watch
    token_field: Annotated[Literal["max_tokens", "max_completion_tokens"], AnyCase] = "max_tokens"
    max_tokens: Annotated[int, Field(gt=0)] = 4096
    temperature: Annotated[float, Field(ge=0)] | None = None
    image_size: tuple[Side, Side] = PAPER_CAMERA.size_px
    point_order: Annotated[AxisOrder, AnyCase] = "xy"
    point_units: Annotated[Units, AnyCase] = "thousandths"
    extra_body: Body = {}
    usd_per_million_tokens: tuple[Price, Price] | None = None  # prompt, completion

    _set_by_user: frozenset[str] = PrivateAttr(frozenset())

    @model_validator(mode="after")
    def _sendable(self) -> Self:
        for name in ("reasoning_off", "reasoning_on", "reasoning_least", "extra_body"):
            fields = getattr(self, name)
            if reserved := fields.keys() & _RESERVED_FIELDS:
                raise ValueError(f"{name}: {reserved.pop()} is not for a profile's body to set")
            try:
                json.dumps(fields, allow_nan=False)
            except ValueError:
                raise ValueError(f"{name}: JSON has no nan or inf") from None
        return self

    @property
    def scoring_fields(self) -> dict[str, Any]:
        """The fields that can change a score. They hold no secret, so a run can store them."""
        harmless = {"base_url", "api_key_env", "usd_per_million_tokens"}
        fields: dict[str, Any] = without_secret_fields(
            self.model_dump(mode="json", exclude=harmless)
        )
        return fields | {"max_tokens_is_the_users": "max_tokens" in self.set_by_user}

    @property
    def set_by_user(self) -> frozenset[str]:
        """The fields that the user's own file gives. The others are our choice."""
        return self._set_by_user

    @property
    def prices(self) -> Prices | None:
        """The model's prices, or None if they were not given."""
        return self.usd_per_million_tokens and Prices(*self.usd_per_million_tokens)

    @property
    def convention(self) -> Convention:
        """The convention in which the model writes image points."""
        return Convention(self.point_order, self.point_units, self.image_size)


def choose_profile(wanted: str | None, base_url: str) -> tuple[str, Profile]:
    """Return the name and the contents of the profile to use.

    `wanted` is the name of a shipped profile, or a file. If it is None, the profile is that of the
    vendor whose host is in `base_url`, or else the generic one.
    """
    if wanted is None:
        for name, path in _SHIPPED.items():
            profile = _load(path)
            # A local port says nothing sure about which server is behind it.
            if profile.api_key_env and origin(profile.base_url or "") == origin(base_url):
                return name, profile
        wanted = "generic"
    if (name := wanted.strip().lower()) in _SHIPPED:
        return name, _load(_SHIPPED[name])
    if not Path(wanted).is_file():
        raise InputError(f"--endpoint takes a TOML file or one of {', '.join(_SHIPPED)}")
    return Path(wanted).stem, _load(Path(wanted), by_user=True)


def vendor_key_variables() -> set[str]:
    """Return the names of the environment variables that shipped profiles read keys from."""
    return {variable for path in _SHIPPED.values() if (variable := _load(path).api_key_env)}


def _load(path: Path, by_user: bool = False) -> Profile:
    with reading(path):
        text = read_limited(path, _MAX_FILE_BYTES).decode("utf-8-sig")
        fields = tidy_keys(list(tomllib.loads(text).items()))
        parent, given = fields.pop("extends", None), frozenset(fields)
        if parent is not None:
            if (name := str(parent).strip().lower()) not in _SHIPPED:
                raise ValueError(f"extends: choose from {', '.join(_SHIPPED)}")
            inherited = _load(_SHIPPED[name]).model_dump()
            if "base_url" in fields:  # the vendor's key is for the vendor's host
                inherited["api_key_env"] = None
            fields = inherited | fields
        profile = Profile.model_validate(fields)
    if by_user:
        profile._set_by_user = given
    return profile
