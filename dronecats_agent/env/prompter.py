"""How observations are put to a model, and how its replies are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.actions import Action, Unusable, action_names, reply_key
from ..core.convention import Convention
from ..core.log import Prompt
from ..core.observation import COMMANDER, Observation, Reply, View
from ..core.orders import ParsedOrders
from ..core.parser import parse, parse_orders
from ..endpoint.ledger import Ledger
from ..endpoint.request import Picture, Question, messages_of
from ..endpoint.schemas import NUMBER, TEXT, Schema, array_of, object_of, one_of, or_null
from .config import EnvConfig
from .prompts import Prompts


@dataclass(frozen=True)
class Prompter:
    """The prompts, the point convention and the JPEG size of one seat."""

    config: EnvConfig
    prompts: Prompts
    convention: Convention
    jpeg_size_px: tuple[int, int]
    ledger: Ledger | None = None  # the budget of the run, which every `ModelPilot` is charged to

    @classmethod
    def of(cls, config: EnvConfig) -> Prompter:
        """Return the prompter that a configuration gives when no profile has a say."""
        size_px = config.camera.size_px
        convention = config.convention(Convention(size_px=size_px))
        return cls(config, Prompts(config), convention, size_px)

    def question(self, observation: Observation) -> Question:
        """Return the prompt, the pictures and the schema that ask about an observation."""
        views = list(observation.views.values())
        keys = [reply_key(index) for index in range(len(views))]
        commands = observation.seat == COMMANDER

        def prompt(reasoning: str | None) -> Prompt:
            return self.prompts.render(
                observation.instruction,
                [view.history for view in views],
                self.convention,
                reasoning,
                [view.order for view in views] if commands else None,
                observation.notes,
                observation.rules,
            )

        pictures = [
            picture
            for key, view in zip(keys, views, strict=True)
            for picture in _pictures(view, key if len(views) > 1 else None)
        ]
        schema = _orders_schema(keys) if commands else self._actions_schema(keys)
        if observation.reasoning:
            return Question(prompt("native"), pictures, schema, prompt("written"))
        return Question(prompt(None), pictures, schema)

    def messages(self, observation: Observation) -> list[dict[str, Any]]:
        """Return the chat messages that `fly` sends to a server with the generic profile."""
        question = self.question(observation)
        prompt = question.prompt_for_written_reasoning or question.prompt
        return messages_of(prompt, question.pictures, system_role=True)

    def read_actions(self, reply: Reply, drones: int) -> list[Action]:
        """Return one action for each of a seat's drones."""
        if reply.unusable:
            return [Unusable(reason=reply.unusable)] * drones
        return parse(reply.text, drones, self.convention, can_think=not self.config.no_think)

    def read_orders(self, reply: Reply, drones: Sequence[str]) -> ParsedOrders:
        """Return the orders in a commander's reply."""
        if reply.unusable:
            return ParsedOrders({}, unusable=reply.unusable)
        return parse_orders(reply.text, drones)

    def _actions_schema(self, keys: list[str]) -> Schema:
        coordinate = NUMBER if self.convention.decimals else {"type": "integer"}
        # Strict decoding requires every key, so those that an action does not use are null.
        action = object_of(
            {
                "action": one_of(action_names(can_think=not self.config.no_think)),
                "point": or_null(array_of(coordinate, 2, 2)),
                "depth_m": or_null(NUMBER),
                "angle_deg": or_null(NUMBER),
            }
        )
        return object_of(dict.fromkeys(keys, action)) if len(keys) > 1 else action


def prompter_of(observation: Observation) -> Prompter:
    """Return the prompter of the environment that made this observation."""
    assert isinstance(observation.writer, Prompter)
    return observation.writer


def _orders_schema(keys: list[str]) -> Schema:
    return object_of(dict.fromkeys(["notes", *keys], TEXT))


def _pictures(view: View, key: str | None) -> list[Picture]:
    """Return a drone's pictures, oldest first. Each has a label if there is more than one."""
    if not view.past_frames:
        return [Picture(view.jpeg, f"{key}:" if key else None)]
    owner = f"{key}, picture" if key else "Picture"
    pictures = []
    for index, frame in enumerate(view.past_frames):
        turns = len(view.past_frames) - index
        when = "the last turn" if turns == 1 else f"{turns} turns ago"
        pictures.append(Picture(frame.jpeg, f"{owner} from {when}:"))
    return [*pictures, Picture(view.jpeg, f"{owner} now:")]
