"""A model behind an endpoint, as a pilot."""

from ..core.actions import reply_key
from ..core.convention import Convention
from ..core.log import Prompt
from ..core.protocols import Observation, Reply
from ..endpoint.client import Endpoint
from ..endpoint.request import Picture, Question
from ..endpoint.schemas import NUMBER, TEXT, Schema, array_of, object_of, one_of, or_null
from .prompts import Prompts


class ModelPilot:
    def __init__(
        self, endpoint: Endpoint, prompts: Prompts, convention: Convention, commands: bool = False
    ) -> None:
        """A commander answers with orders instead of actions."""
        self.endpoint, self._prompts = endpoint, prompts
        self._convention, self._commands = convention, commands

    def decide(self, observation: Observation) -> Reply:
        answer = self.endpoint.ask(self.question(observation), observation.stalled)
        return Reply(**dict(answer))

    def question(self, observation: Observation) -> Question:
        views = list(observation.views.values())

        def prompt(reasoning: str | None) -> Prompt:
            return self._prompts.render(
                observation.instruction,
                [view.history for view in views],
                self._convention,
                reasoning,
                [view.order for view in views] if self._commands else None,
                observation.notes,
            )

        keys = [reply_key(index) for index in range(len(views))]
        pictures = [
            Picture(view.jpeg, f"{key}:" if len(views) > 1 else None)
            for key, view in zip(keys, views, strict=True)
        ]
        if observation.reasoning:
            return Question(prompt("native"), pictures, self._schema(keys), prompt("written"))
        return Question(prompt(None), pictures, self._schema(keys))

    def _schema(self, keys: list[str]) -> Schema:
        if self._commands:
            return object_of(dict.fromkeys(["notes", *keys], TEXT))
        coordinate = NUMBER if self._convention.decimals else {"type": "integer"}
        # Strict decoding requires every key, so those that an action does not use are null.
        action = object_of(
            {
                "action": one_of(["go", "rotate", "think", "finished"]),
                "point": or_null(array_of(coordinate, 2, 2)),
                "depth_m": or_null(NUMBER),
                "angle_deg": or_null(NUMBER),
            }
        )
        return object_of(dict.fromkeys(keys, action)) if len(keys) > 1 else action
