"""Separating a model's reasoning from its answer, when both arrive in one text."""

import re
from typing import NamedTuple

_STEM = "think|thinking|thoughts?|reason|reasoning|analysis|scratchpad"
_WORD = rf"(?:\w{{1,20}}[:_])?(?:{_STEM})(?:_\w{{1,60}})?"  # as in <seed:think>

# What opens and what closes the reasoning, as regular expressions. A new model family needs one
# line here and one case in tests/core/test_parser.py.
_MARKERS = (
    (rf"<{_WORD}>", rf"</{_WORD}>"),  # Qwen, DeepSeek, GLM, Seed, LongCat
    (r"\[think\]", r"\[/think\]"),  # Mistral
    (r"◁think▷", r"◁/think▷"),  # Kimi-VL
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    (r"<unused94>", r"<unused95>"),  # MedGemma
    (r"<\|channel\|>analysis", r"<\|channel\|>final|assistantfinal"),  # gpt-oss
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Cohere
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|thought_(?:start|begin)\|>", r"<\|thought_end\|>"),  # MiniCPM
    (r'<details type="reasoning"', r"</details>"),  # Open WebUI
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|think\|>", r"<\|/think\|>|<\|content\|>"),  # Solar
    (None, r"\[BEGIN FINAL RESPONSE\]"),  # Apriel, which opens with ordinary words
    (None, r"Here is my response:"),  # Granite 3.2, likewise
)
_START = re.compile("|".join(start for start, _ in _MARKERS if start), re.IGNORECASE)
_END = re.compile("|".join(end for _, end in _MARKERS), re.IGNORECASE)
_EMPTY_GEMMA_CHANNEL = "thought"


class SplitReply(NamedTuple):
    """A reply's text, divided into the model's reasoning and its answer."""

    reasoning: str
    answer: str | None  # None if the text ends inside the reasoning


def split_reasoning(text: str) -> SplitReply:
    """Split a text into reasoning and answer. The answer follows the last closing marker.

    The opening marker is not required, since many chat templates put it in the prompt. If no JSON
    follows the reasoning, what stands before its opening marker belongs to the answer too.
    """
    *before, answer = _END.split(text)
    if _START.search(answer):
        return SplitReply(text, None)
    if before and "{" not in answer and (opening := _START.search(before[0])):
        answer = before[0][: opening.start()] + answer
        before[0] = before[0][opening.start() :]
    reasoning = _START.sub("", "".join(before)).strip()
    return SplitReply("" if reasoning == _EMPTY_GEMMA_CHANNEL else reasoning, answer)
