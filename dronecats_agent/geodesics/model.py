"""A model that describes tools once, and chooses among them or writes raw moves."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.errors import Fault
from ..core.log import Prompt
from ..core.parser import answer_in, prose_in
from ..core.pictures import as_jpeg
from ..endpoint.request import Answer, Picture, Question
from ..endpoint.schemas import array_of, object_of, one_of
from ..env.prompts import Templates
from . import pictures
from .library import Library, Tool, offsets
from .score import Turn
from .world import MOVES, MOVES_A_TURN, WAIT, Sight

if TYPE_CHECKING:
    from ..endpoint.client import Endpoint

_WORDS = {"wait": "W", "up": "U", "down": "D", "left": "L", "right": "R"}
_QUALITY = 95  # cells have hard edges


_MOVES_SCHEMA = object_of({"moves": array_of(one_of(_WORDS), MOVES_A_TURN, MOVES_A_TURN)})


def describe(library: Library, endpoint: Endpoint, templates: Templates, form: str) -> Library:
    """Return a library whose tools a model has described, with one call for each tool.

    `form` says whether the "short" or the "long" description is rewritten. The other one is kept.
    """

    def rewritten(tool: Tool) -> Tool:
        values = {"tool": tool, "offsets": offsets(tool.moves), "form": form}
        prompt = Prompt(
            system=templates.fill("rules.txt", {}), user=templates.fill("describe.txt", values)
        )
        answer = endpoint.ask(Question(prompt))
        # Keeping our own words here would pass them off as the model's.
        if answer.unusable or not (words := prose_in(answer.text)):
            why = answer.unusable or "the reply was empty"
            raise Fault(f"{endpoint.model} did not describe the tool {tool.moves}: {why}")
        return tool.model_copy(update={form: words})

    tools = tuple(map(rewritten, library.tools))
    return Library(version=1, described_by=f"{endpoint.model} ({form} form)", tools=tools)


def chosen_in(text: str, choices: Sequence[str] | None) -> str | None:
    """Return the tool that a reply chooses, or None if the reply is unusable.

    If `choices` is None, the reply gives raw moves, which are padded with waits to a whole turn.
    """
    key = "moves" if choices is None else "chosen_tool"
    value = answer_in(text, key).get(key)
    if choices is not None:
        return name if (name := str(value).strip().upper()) in choices else None
    words = [str(word).strip().lower() for word in value] if isinstance(value, list) else []
    moves = [_WORDS.get(word, word.upper()) for word in words]
    valid = 0 < len(moves) <= MOVES_A_TURN and all(move in MOVES for move in moves)
    return "".join(moves).ljust(MOVES_A_TURN, "W") if valid else None


@dataclass(frozen=True)
class ModelChooser:
    """A policy that asks a model for the moves of each turn."""

    ask: Callable[[Question], Answer]
    templates: Templates
    library: Library
    filtered: bool
    close_up: bool
    thinking: bool
    fallback: bool  # after an unusable reply, play a random offered tool, as the author does

    def choose(
        self, sight: Sight, choices: Sequence[str] | None, rng: random.Random
    ) -> tuple[Turn, dict[str, bytes]]:
        """Ask the model for one turn. Return its record, and the pictures sent, by file name.

        If `choices` is None, the model writes its own moves.
        """
        views = {"wide": pictures.wide(sight)} | (
            {"close": pictures.close_up(sight)} if self.close_up else {}
        )
        frames = {
            f"frames/{sight.time:03d}-{name}.jpg": as_jpeg(view, quality=_QUALITY)
            for name, view in views.items()
        }
        tools = {
            t.moves: t.short if self.filtered else t.long
            for t in self.library.tools
            if t.moves in (choices or ())
        }

        def prompt(written: bool) -> Prompt:
            values = {
                "tools": tools,
                "filtered": self.filtered,
                "close_up": self.close_up,
                "written": written,
            }
            return Prompt(
                system=self.templates.fill("rules.txt", {}),
                user=self.templates.fill("turn.txt", values),
            )

        schema = _MOVES_SCHEMA if choices is None else object_of({"chosen_tool": one_of(choices)})
        shown = [Picture(jpeg) for jpeg in frames.values()]
        in_writing = prompt(written=True) if self.thinking else None
        answer = self.ask(Question(prompt(written=False), shown, schema, in_writing))
        moves = None if answer.unusable else chosen_in(answer.text, choices)
        instead = rng.choice(choices) if choices and self.fallback else WAIT
        turn = Turn(
            agent=sight.agent,
            offered=None if choices is None else tuple(choices),
            moves=moves or instead,
            source="chosen" if moves else "unusable reply",
            frames=tuple(frames),
            prompt=answer.prompt,
            sent=answer.sent,
            reply=answer.text,
            reasoning=answer.reasoning,
            latency_s=answer.latency_s,
            tokens=answer.tokens,
        )
        return turn, frames
