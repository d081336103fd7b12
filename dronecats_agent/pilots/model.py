"""A model behind an endpoint, as a pilot."""

from ..core.actions import reply_key
from ..core.log import Prompt
from ..core.protocols import Observation, Reply
from ..endpoint.client import Endpoint
from ..endpoint.request import Question
from ..endpoint.schemas import NUMBER, TEXT, array_of, object_of, one_of, or_null
from .prompts import Prompts

# Strict decoding requires every key, so those that an action does not use are null.
_ACTION = object_of(
    {
        "action": one_of(["go", "rotate", "think", "finished"]),
        "point": or_null(array_of({"type": "integer"}, 2, 2)),
        "depth_m": or_null(NUMBER),
        "angle_deg": or_null(NUMBER),
    }
)


class ModelPilot:
    def __init__(self, endpoint: Endpoint, prompts: Prompts, commands: bool = False) -> None:
        """A commander answers with orders instead of actions."""
        self.endpoint, self._prompts, self._commands = endpoint, prompts, commands

    def decide(self, observation: Observation) -> Reply:
        prompt, question = self.question(observation)
        answer = self.endpoint.ask(question, observation.stalled)
        prices, tokens = self.endpoint.profile.prices, answer.tokens
        cost_usd = prices.cost_usd(tokens) if prices and tokens else None
        return Reply(
            answer.text,
            answer.latency_s,
            answer.unusable,
            prompt,
            answer.reasoning,
            tokens,
            cost_usd,
        )

    def question(self, observation: Observation) -> tuple[Prompt, Question]:
        profile, views = self.endpoint.profile, list(observation.views.values())
        reasoning = "native" if profile.reasoning_on else "written"
        prompt = self._prompts.render(
            observation.instruction,
            [view.history for view in views],
            profile.convention,
            reasoning if observation.reasoning else None,
            [view.order for view in views] if self._commands else None,
            observation.notes,
        )
        keys = [reply_key(index) for index in range(len(views))]
        parts: list[str | bytes] = [prompt.user]
        for key, view in zip(keys, views, strict=True):
            parts += [f"{key}:", view.jpeg] if len(views) > 1 else [view.jpeg]
        if self._commands:
            schema = object_of(dict.fromkeys(["notes", *keys], TEXT))
        else:
            schema = object_of(dict.fromkeys(keys, _ACTION)) if len(views) > 1 else _ACTION
        return prompt, Question(prompt.system, parts, schema, observation.reasoning)
