"""Noticing that a server has dropped part of a prompt without saying so.

Ollama does that when a prompt outgrows its context. The only sign is in the usage: the server
counts fewer tokens than an earlier prompt of the same kind proves this one to have.
"""

from collections import Counter, deque
from collections.abc import Hashable
from typing import NamedTuple

from ..core.log import Prompt

_REMEMBERED_PROMPTS = 16
_SLACK_TOKENS = 16


class _Counted(NamedTuple):
    words: Counter[str]  # of the user's turn
    tokens: int


class TruncationCheck:
    def __init__(self) -> None:
        self._first: dict[Hashable, _Counted] = {}  # with no history yet, it is the shortest
        self._recent: dict[Hashable, deque[_Counted]] = {}

    def was_cut(self, prompt: Prompt, rest_of_request: Hashable, prompt_tokens: int) -> bool:
        """`rest_of_request` stands for whatever else adds tokens, such as the pictures."""
        if prompt_tokens < len(prompt.system.split()):
            return False  # the system prompt is always kept, so this server does not count truly
        kind, now = (
            (prompt.system, rest_of_request),
            _Counted(Counter(prompt.user.split()), prompt_tokens),
        )
        recent = self._recent.setdefault(kind, deque(maxlen=_REMEMBERED_PROMPTS))
        for earlier in (self._first.setdefault(kind, now), *recent.copy()):
            if prompt_tokens < _least_tokens(now.words, earlier) - _SLACK_TOKENS:
                return True
        recent.append(now)
        return False


def _least_tokens(words: Counter[str], earlier: _Counted) -> int:
    """A word takes at least one token, and at most one for each of its bytes and its space."""
    added = (words - earlier.words).total()
    removed = sum((len(word.encode()) + 1) * n for word, n in (earlier.words - words).items())
    return earlier.tokens + added - removed
