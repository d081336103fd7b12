"""Separating a model's reasoning from its answer, when both arrive in one text."""

import re
from typing import NamedTuple

_WORD = r"(?:\w+:)?(?:think|thinking|thoughts?|reason|reasoning|analysis|scratchpad)"

# What opens and what closes the reasoning, as regular expressions. A new model family needs one
# line here and one case in tests/test_parser.py.
_MARKERS = (
    (rf"<{_WORD}>", rf"</{_WORD}>"),  # Qwen, DeepSeek, GLM, Seed
    (r"\[think\]", r"\[/think\]"),  # Mistral
    (r"◁think▷", r"◁/think▷"),  # Kimi-VL
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    (r"<unused94>", r"<unused95>"),  # MedGemma
    (r"<\|channel\|>analysis", r"<\|channel\|>final|assistantfinal"),  # gpt-oss
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Cohere
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|think\|>", r"<\|/think\|>|<\|content\|>"),  # Solar
    (None, r"\[BEGIN FINAL RESPONSE\]"),  # Apriel, which opens with ordinary words
)
_START = re.compile("|".join(start for start, _ in _MARKERS if start), re.IGNORECASE)
_END = re.compile("|".join(end for _, end in _MARKERS), re.IGNORECASE)
_EMPTY_GEMMA_CHANNEL = "thought"


class SplitReply(NamedTuple):
    reasoning: str
    answer: str | None  # None if the text ends inside the reasoning


def split_reasoning(text: str) -> SplitReply:
    """Everything up to the last closing marker is reasoning.

    The opening marker is not required, since many chat templates put it in the prompt.
    """
    *before, answer = _END.split(text)
    if _START.search(answer):
        return SplitReply(text, None)
    reasoning = _START.sub("", "".join(before)).strip()
    return SplitReply("" if reasoning == _EMPTY_GEMMA_CHANNEL else reasoning, answer)
