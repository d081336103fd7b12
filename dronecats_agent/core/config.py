"""The base of every configuration.

One field of a configuration is an option of the command, a keyword in Python, a setting in
`run.json`, a part of the fingerprint, and a column in a report.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from .errors import InputError, explain
from .record import Record


@dataclass(frozen=True)
class Option:
    """How a field appears on the command line, and whether a run stores it."""

    metavar: str  # empty for a switch
    help: str
    flag: str | None = None  # by default the field's name, with dashes
    # A setting is stored as it was given, and a run cannot be resumed with another value. Turn
    # this off only if the field cannot move a score, or if the run stores what it resolves to.
    is_setting: bool = True


def _as_tuple(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


def _split_at_commas(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


OneOrMany = BeforeValidator(_as_tuple)
CommaSeparated = BeforeValidator(_split_at_commas)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
PromptsFolder = Annotated[
    Path | None, Option("DIR", "Templates to use in place of ours.", is_setting=False)
]


class Config(Record):
    """A typed group of options, checked before anything is flown."""

    model_config = ConfigDict(defer_build=True)  # so that `--help` builds no validator

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Make a configuration from keywords. Raise `InputError` if any of them is wrong."""
        try:
            return cls(**given)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Return the fields that the command line offers, by name."""
        return {
            name: each
            for name, field in cls.model_fields.items()
            for each in field.metadata
            if isinstance(each, Option)
        }

    @classmethod
    def flag_of(cls, name: str) -> str:
        """Return how a field is spelt on the command line."""
        return cls.options()[name].flag or "--" + name.replace("_", "-")

    def settings(self) -> dict[str, Any]:
        """Return the fields that a run stores as they are, as JSON values."""
        names = {name for name, option in self.options().items() if option.is_setting}
        return self.model_dump(mode="json", include=names)
