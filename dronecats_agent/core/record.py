"""The base of every record that users write or that we store."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _tidy(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


AnyCase = BeforeValidator(_tidy)
Word = Annotated[str, AnyCase]


def check_version(data: Any, supported: int) -> None:
    """Look at the version first: a newer file's other keys would only confuse."""
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > supported:
        raise ValueError(
            f"format version {version} is newer than this release reads ({supported}); "
            "upgrade dronecats-agent"
        )
