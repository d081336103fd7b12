"""What a run's calls have shown about its model, and what a reader of the score is told of that."""

import json

from pydantic import JsonValue

from ..core.record import Record
from .profile import Profile

_MOST_NAMES = 8


class Learned(Record):
    answered: bool = False  # the server has taken a request
    changes: dict[str, JsonValue] = {}  # the profile's fields that the server made us change
    raised_max_tokens: int | None = None
    lowered_max_tokens: int | None = None
    switch_works: bool = False  # a call with reasoning on came back with reasoning
    switch_ignored: bool = False  # the first such call came back without any
    always_reasons: bool = False  # an ordinary call came back with reasoning
    served_as: tuple[str, ...] = ()  # the names that the server gave the model

    def joined(self, later: "Learned") -> "Learned":
        """Everything that either knows."""
        raised = [n for n in (self.raised_max_tokens, later.raised_max_tokens) if n]
        lowered = [n for n in (self.lowered_max_tokens, later.lowered_max_tokens) if n]
        return Learned(
            answered=self.answered or later.answered,
            changes=self.changes | later.changes,
            raised_max_tokens=max(raised, default=None),
            lowered_max_tokens=min(lowered, default=None),
            switch_works=self.switch_works or later.switch_works,
            switch_ignored=self.switch_ignored or later.switch_ignored,
            always_reasons=self.always_reasons or later.always_reasons,
            served_as=tuple(dict.fromkeys(self.served_as + later.served_as))[:_MOST_NAMES],
        )

    def applied_to(self, profile: Profile) -> Profile:
        return profile.model_copy(update=self.changes) if self.changes else profile

    def reasons_natively(self, profile: Profile) -> bool:
        """Whether a switch turns reasoning on. If none does, the prompt asks for reasoning."""
        return bool(self.applied_to(profile).reasoning_on) and not self.switch_ignored

    def rules_out(self, served_model: str, model: str) -> bool:
        """Whether the server now names another model than the only one that it has named so far."""
        known = (model, *self.served_as)
        return len(self.served_as) == 1 and not any(_alike(name, served_model) for name in known)

    def notes(self, role: str, model: str, profile: Profile) -> list[str]:
        """They describe how things stand now, so no two of them can contradict each other."""
        notes = self._reasoning_notes(profile)
        if "temperature" in self.changes:
            notes.append("refuses a temperature, so none is sent")
        if "json_schema" in self.changes:
            notes.append("refuses a schema, so it decodes freely")
        if "system_role" in self.changes:
            notes.append("takes no system message, so that text opens the user's turn")
        if self.raised_max_tokens:
            notes.append(f"needed more room, so the token cap went up to {self.raised_max_tokens}")
        if self.lowered_max_tokens:
            notes.append(
                f"has little room, so the token cap went down to {self.lowered_max_tokens}"
            )
        if len(self.served_as) > 1 or any(not _alike(model, name) for name in self.served_as):
            notes.append(f"is really {' or '.join(self.served_as)}, as its server reports")
        return [f"The {role} {model} {note}." for note in notes]

    def _reasoning_notes(self, profile: Profile) -> list[str]:
        now, notes = self.applied_to(profile), []
        if profile.reasoning_on and not now.reasoning_on:
            notes.append("has no reasoning switch, so reasoning is asked for in the prompt")
        elif self.switch_ignored:
            notes.append("gave no reasoning when switched on, so it is asked for in the prompt")
        elif "reasoning_on" in self.changes:
            notes.append(f"has its reasoning switched on by {json.dumps(now.reasoning_on)}")
        if "reasoning_off" in self.changes and now.reasoning_off:
            notes.append("refuses to switch reasoning off, so low effort is asked for instead")
        elif self.always_reasons:
            notes.append("reasons on ordinary calls too")
        return notes


def _alike(asked: str, served: str) -> bool:
    """Servers add a date to a name, or give it with or without its publisher."""
    asked, served = (name.lower().rpartition("/")[2] for name in (asked, served))
    return asked in served or served in asked
