"""The base of every record that users write or that we store."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Record(BaseModel):
    """An immutable model that refuses unknown keys, infinities and NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _tidy(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


AnyCase = BeforeValidator(_tidy)
Word = Annotated[str, AnyCase]


def check_version(data: Any, supported: int) -> None:
    """Raise `ValueError` if the data has a newer format version than this release reads.

    Call this before other checks, since errors about a newer file's keys would only confuse.
    """
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > supported:
        raise ValueError(
            f"format version {version} is newer than this release reads ({supported}); "
            "upgrade dronecats-agent"
        )
