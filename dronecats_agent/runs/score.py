"""What the score of every kind of run has in common."""

from abc import abstractmethod

from pydantic import JsonValue

from ..core.record import Record


class RunScore(Record):
    """The part of `verify --json` that is the same for `fly`, `lapf` and `grid`."""

    success_rate: float | None  # None while any job has no verdict
    bounds: tuple[float, float]  # the rate if all of those jobs failed, and if all succeeded
    run: str
    label: str | None
    settings: dict[str, JsonValue]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # reasons to doubt the score

    @property
    @abstractmethod
    def complete(self) -> bool:
        """Whether every planned job was run to its end, whatever the score."""
