"""What a run's calls have shown about its model, and what a reader of the score is told of that."""

import json
import re

from pydantic import JsonValue

from ..core.record import Record
from .profile import Profile

_MOST_NAMES = 8
_DATE = re.compile(r"-[0-9-]{4,10}$")


class Learned(Record):
    """What a run's calls have shown about the model and its server."""

    changes: dict[str, JsonValue] = {}  # the profile's fields that the server made us change
    token_caps: tuple[int, ...] = ()  # the lowest and the highest that the server has accepted
    too_few_tokens: int = 0  # the highest of our own caps that has cut off a reply
    switch_works: bool = False  # a call with reasoning on came back with reasoning
    switch_ignored: bool = False  # the first such call came back without any
    always_reasons: bool = False  # an ordinary call came back with reasoning
    served_as: tuple[str, ...] = ()  # the names that the server gave the model

    def joined(self, later: Learned) -> Learned:
        """Return a record that combines this knowledge with later knowledge."""
        caps = self.token_caps + later.token_caps
        return Learned(
            changes=self.changes | later.changes,
            token_caps=(min(caps), max(caps)) if caps else (),
            too_few_tokens=max(self.too_few_tokens, later.too_few_tokens),
            switch_works=self.switch_works or later.switch_works,
            switch_ignored=self.switch_ignored or later.switch_ignored,
            always_reasons=self.always_reasons or later.always_reasons,
            served_as=tuple(dict.fromkeys(self.served_as + later.served_as))[:_MOST_NAMES],
        )

    def applied_to(self, profile: Profile) -> Profile:
        """Return the profile with the changes that the server has made necessary."""
        return profile.model_copy(update=self.changes) if self.changes else profile

    def reasons_natively(self, profile: Profile) -> bool:
        """Return whether a switch turns reasoning on. If none does, the prompt asks for it."""
        return bool(self.applied_to(profile).reasoning_on) and not self.switch_ignored

    @property
    def answered(self) -> bool:
        """Whether the server has accepted any request."""
        return bool(self.token_caps)

    def rules_out(self, served_model: str) -> bool:
        """Return whether this name differs from the only name the server has given so far."""
        if len(self.served_as) != 1:
            return False
        before, now = _plain(self.served_as[0]), _plain(served_model)
        return before != now and before != _DATE.sub("", now) and now != _DATE.sub("", before)

    def notes(self, role: str, model: str, profile: Profile) -> list[str]:
        """Return sentences that tell a reader of the score how the model was really called.

        They describe how things stand now, so no two of them can contradict each other.
        """
        notes = self._reasoning_notes(profile)
        if "temperature" in self.changes:
            notes.append("refuses a temperature, so none is sent")
        if "json_schema" in self.changes:
            notes.append("refuses a schema, so it decodes freely")
        if "system_role" in self.changes:
            notes.append("takes no system message, so that text opens the user's turn")
        if set(self.token_caps) - {profile.max_tokens}:
            caps = " to ".join(map(str, dict.fromkeys(self.token_caps)))
            notes.append(f"was given token caps of {caps}, to suit its replies and its context")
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
    """Return whether two names mean one model. Servers may add a date, or drop the publisher."""
    return _plain(asked) in _plain(served) or _plain(served) in _plain(asked)


def _plain(name: str) -> str:
    return name.lower().rpartition("/")[2]
