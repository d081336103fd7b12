"""What one kind of server needs. Profiles are TOML files: ours in `profiles/`, or the user's."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from ..core.actions import Convention
from ..core.errors import InputError
from ..core.geometry import IMAGE_SIZE_PX
from ..core.record import AnyCase, Record
from ..files import read_limited, reading, tidy_keys
from .address import origin
from .ledger import Prices

Body = dict[str, JsonValue]
Price = Annotated[float, Field(ge=0)]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]
_MAX_FILE_BYTES = 1 << 20
# Setting these would get round the token cap, which a cost limit relies on.
_OURS = {"model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"}
Side = Annotated[int, Field(ge=32, le=4096)]

_SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "profiles").glob("*.toml"))}


class Profile(Record):
    """The defaults suit a server that we know nothing about."""

    base_url: Text | None = None
    api_key_env: Text | None = None  # read only when the URL is on the host of `base_url`
    reasoning_off: Body = {}  # body fields for an ordinary call
    reasoning_on: Body = {}  # for the call after THINK; if empty, the prompt asks for reasoning
    reasoning_least: Body = {"reasoning_effort": "low"}  # for a model that refuses `reasoning_off`
    json_schema: bool = False
    token_field: Annotated[Literal["max_tokens", "max_completion_tokens"], AnyCase] = "max_tokens"
    max_tokens: Annotated[int, Field(gt=0)] = 4096
    temperature: Annotated[float, Field(ge=0)] | None = None
    image_size: tuple[Side, Side] = IMAGE_SIZE_PX
    point_order: Annotated[Literal["xy", "yx"], AnyCase] = "xy"
    point_units: Annotated[Literal["thousandths", "pixels"], AnyCase] = "thousandths"
    extra_body: Body = {}
    usd_per_million_tokens: tuple[Price, Price] | None = None  # prompt, completion

    @model_validator(mode="after")
    def _sendable(self) -> Self:
        for name in ("reasoning_off", "reasoning_on", "reasoning_least", "extra_body"):
            fields = getattr(self, name)
            if ours := fields.keys() & _OURS:
                raise ValueError(f"{name}: {ours.pop()} is not for a profile's body to set")
            try:
                json.dumps(fields, allow_nan=False)
            except ValueError:
                raise ValueError(f"{name}: JSON has no nan or inf") from None
        return self

    @property
    def scoring_fields(self) -> dict[str, Any]:
        """Those that can change a score."""
        return self.model_dump(exclude={"base_url", "api_key_env", "usd_per_million_tokens"})

    @property
    def prices(self) -> Prices | None:
        return self.usd_per_million_tokens and Prices(*self.usd_per_million_tokens)

    @property
    def convention(self) -> Convention:
        return Convention(self.point_order, self.point_units == "pixels", self.image_size)


def choose_profile(wanted: str | None, base_url: str) -> tuple[str, Profile]:
    """By name or file; else the vendor's whose host this is; else the generic one."""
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
    return Path(wanted).stem, _load(Path(wanted))


def _load(path: Path) -> Profile:
    with reading(path):
        text = read_limited(path, _MAX_FILE_BYTES).decode("utf-8-sig")
        fields = tidy_keys(list(tomllib.loads(text).items()))
        if (parent := fields.pop("extends", None)) is not None:
            if (name := str(parent).strip().lower()) not in _SHIPPED:
                raise ValueError(f"extends: choose from {', '.join(_SHIPPED)}")
            inherited = _load(_SHIPPED[name]).model_dump()
            if "base_url" in fields:  # the vendor's key is for the vendor's host
                inherited["api_key_env"] = None
            fields = inherited | fields
        return Profile.model_validate(fields)
