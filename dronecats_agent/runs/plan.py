"""The records of `run.json`."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from ..core.log import LogHeader
from ..core.record import Record
from ..shipped import release
from .fingerprint import fingerprint

RUN_VERSION = 2


class Planned(Record):
    """Describes one job of a run."""

    id: Annotated[str, Field(pattern=r"^\w[\w.@-]*$")]  # its folder's name
    task: str
    map: str | None = None
    pair: str | None = None
    conditions: tuple[str, ...] = ()  # the groups that a report may put it in
    digest: str | None = None  # of what it flies


class Plan(Record):
    """Holds the contents of `run.json`. Version 1 has no `run_id`, `inputs` or `learned`."""

    version: Literal[1, 2]
    kind: str  # which command made the run
    release: str = Field(default_factory=release)  # of dronecats-agent, when the run began
    run_id: str | None = None  # each log and each stored reply has it too
    label: str | None = None
    settings: dict[str, JsonValue]
    fingerprint: dict[str, JsonValue]  # everything that can change a score
    notes: tuple[str, ...] = ()  # what a reader of the scores must know
    learned: dict[str, JsonValue] = {}  # what its calls have shown about each model
    inputs: dict[str, JsonValue] = {}  # the prompts, profiles and constants themselves
    flights: Annotated[tuple[Planned, ...], Field(min_length=1)]

    def contradiction(self, header: LogHeader) -> str | None:
        """Return how a log's header shows that the log is not this run's, or None."""
        differing = [
            name
            for name, value in header.settings.items()
            if name in self.fingerprint and value != self.settings.get(name)
        ]
        if differing:
            return f"the log's header contradicts run.json in {', '.join(differing)}"
        if header.run_id != self.run_id:
            return "the log's header contradicts run.json: it was written by another run"
        return None


def new_plan(
    kind: str,
    label: str | None,
    settings: Mapping[str, Any],
    inputs: Mapping[str, Any],
    flights: Iterable[Planned],
    notes: Iterable[str] = (),
    digested_inputs: Mapping[str, Any] | None = None,
) -> Plan:
    """Return the plan of a new run, with a new `run_id`.

    Both `inputs` and `digested_inputs` go into the fingerprint. `inputs` are also stored whole.
    """
    return Plan(
        version=RUN_VERSION,
        kind=kind,
        run_id=uuid.uuid4().hex,
        label=label,
        settings=dict(settings),
        fingerprint=fingerprint(settings, {**inputs, **(digested_inputs or {})}),
        notes=tuple(notes),
        inputs=dict(inputs),
        flights=tuple(flights),
    )
