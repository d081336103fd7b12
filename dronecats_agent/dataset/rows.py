"""One step as a row that TRL reads: a prompt, its pictures, and the teacher's answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.actions import Go, Rotate, reply_text
from ..core.convention import Convention
from ..core.episode import Episode
from ..core.log import Prompt
from ..core.observation import Observation
from ..core.record import Record
from ..endpoint.request import Picture, messages_of
from ..env.prompter import prompter_of
from ..env.sensors import Capture
from ..pilots.teacher import Label
from ..runs.workers import JobLog

Message = dict[str, Any]


class Row(Record):
    """One line of `metadata.jsonl`. A trainer needs only the first three fields."""

    file_names: list[str]
    prompt: list[Message]
    completion: list[Message]
    episode: str
    time_s: float
    distances_m: list[float]  # from each drone to the goal
    actions: list[str]  # the kind of each drone's action in the completion


class RowWriter:
    """Writes the rows and the JPEGs of one flight."""

    def __init__(self, name: str, episode: Episode, log: JobLog) -> None:
        self._name, self._episode, self._log = name, episode, log
        self._file_names: dict[bytes, str] = {}  # an earlier frame may be shown again

    def write(
        self,
        observation: Observation,
        captures: Mapping[str, Capture],
        labels: Sequence[Label],
        prompt: Prompt | None = None,
    ) -> None:
        """Write one step, unless no frame and history could justify its labels.

        `prompt` is the text that a model was really sent at this step, if any was.
        """
        # The way back to a goal that need not be seen is known only from the whole flight.
        if not self._episode.goals[observation.rules.goals_done].must_be_seen:
            return
        if observation.reasoning:  # the prompt then asks for reasons, and the teacher has none
            return
        prompter = prompter_of(observation)
        question = prompter.question(observation)
        truths = [capture.truth for capture in captures.values()]
        self._log.write(
            Row(
                file_names=[self._stored(picture.jpeg) for picture in question.pictures],
                prompt=_messages(prompt or question.prompt, question.pictures),
                completion=[_message("assistant", _reply(labels, prompter.convention))],
                episode=self._episode.id,
                time_s=next(iter(captures.values())).t_s,
                distances_m=[
                    round(self._episode.distance_m(t.position, t.target), 2) for t in truths
                ],
                actions=[label.action for label in labels],
            )
        )

    def _stored(self, jpeg: bytes) -> str:
        if jpeg not in self._file_names:
            self._file_names[jpeg] = f"{self._name}-{len(self._file_names):04d}.jpg"
            self._log.attach(self._file_names[jpeg], jpeg)
        return self._file_names[jpeg]


def _messages(prompt: Prompt, pictures: Sequence[Picture]) -> list[Message]:
    """Return the messages that `fly` sends, with a mark in the place of each picture."""
    system, user = messages_of(prompt, pictures, system_role=True)
    parts = [part if part["type"] == "text" else {"type": "image"} for part in user["content"]]
    return [_message("system", system["content"]), user | {"content": parts}]


def _message(role: str, text: str) -> Message:
    """Return a message whose content is a list, since a column of a table has only one type."""
    return {"role": role, "content": [{"type": "text", "text": text}]}


def _reply(labels: Sequence[Label], convention: Convention) -> str:
    return reply_text([_fields(label, convention) for label in labels])


def _fields(label: Label, convention: Convention) -> dict[str, Any]:
    """Return an action with its numbers written as the prompt's examples write them."""
    fields = label.model_dump(exclude_none=True)
    if isinstance(label, Go):
        decimals = convention.decimals or None
        fields["point"] = [round(each, decimals) for each in convention.write(label.point)]
    if isinstance(label, Rotate):
        fields["angle_deg"] = round(label.angle_deg)
    return fields
