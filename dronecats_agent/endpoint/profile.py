"""What one kind of server needs. Profiles are TOML files: ours in `profiles/`, or the user's."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from ..core.actions import Convention
from ..core.errors import InputError
from ..core.geometry import IMAGE_SIZE_PX
from ..core.inputs import reading
from ..core.record import AnyCase, Record
from .address import origin

Body = dict[str, JsonValue]
Side = Annotated[int, Field(ge=32, le=4096)]

_SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "profiles").glob("*.toml"))}


class Profile(Record):
    """The defaults suit a server that we know nothing about."""

    base_url: str | None = None
    api_key_env: str | None = None  # read only when the URL is on the host of `base_url`
    reasoning_off: Body = {}  # body fields for an ordinary call
    reasoning_on: Body = {}  # for the call after THINK; if empty, the prompt asks for reasoning
    reasoning_least: Body = {"reasoning_effort": "low"}  # for a model that refuses `reasoning_off`
    json_schema: bool = False
    token_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    max_tokens: Annotated[int, Field(gt=0)] = 4096
    temperature: Annotated[float, Field(ge=0)] | None = None
    image_size: tuple[Side, Side] = IMAGE_SIZE_PX
    point_order: Annotated[Literal["xy", "yx"], AnyCase] = "xy"
    point_units: Annotated[Literal["thousandths", "pixels"], AnyCase] = "thousandths"
    extra_body: Body = {}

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
        fields = tomllib.loads(path.read_text("utf-8-sig"))
        return Profile.model_validate({key.lower(): value for key, value in fields.items()})
