"""Noticing that a server has dropped part of a prompt without saying so.

Ollama does that when a prompt outgrows its context. The only sign is in the usage: the server
counts fewer tokens than an earlier prompt of the same kind proves this one to have.
"""

from collections import Counter, deque
from collections.abc import Hashable
from typing import NamedTuple

from ..core.log import Prompt, Sent, Tokens

_REMEMBERED_PROMPTS = 16
_SLACK_TOKENS = 16


class _Counted(NamedTuple):
    words: Counter[str]  # of the user's turn
    tokens: int


class TruncationCheck:
    """Compares each prompt's token count with earlier ones, to detect a shortened prompt."""

    def __init__(self) -> None:
        self._first: dict[Hashable, _Counted] = {}  # with no history yet, it is the shortest
        self._recent: dict[Hashable, deque[_Counted]] = {}

    def was_cut(self, prompt: Prompt, sent: Sent, tokens: Tokens) -> bool:
        """Return whether the server counted too few tokens for this prompt.

        A prompt that was not cut is remembered, to compare later ones with.
        """
        if tokens.prompt < len(prompt.system.split()):
            return False  # the system prompt is always kept, so this server does not count truly
        words, kind = Counter(prompt.user.split()), _kind(prompt, sent)
        earlier = [self._first[kind], *self._recent[kind].copy()] if kind in self._first else []
        if any(tokens.prompt < _least_tokens(words, each) - _SLACK_TOKENS for each in earlier):
            return True
        self.remember(prompt, sent, tokens)
        return False

    def remember(self, prompt: Prompt, sent: Sent, tokens: Tokens) -> None:
        """Store the words and the token count of a whole prompt, for later comparisons."""
        kind, counted = _kind(prompt, sent), _Counted(Counter(prompt.user.split()), tokens.prompt)
        self._recent.setdefault(kind, deque(maxlen=_REMEMBERED_PROMPTS)).append(counted)
        self._first.setdefault(kind, counted)


def _kind(prompt: Prompt, sent: Sent) -> Hashable:
    """Return a key shared by requests whose token counts differ only by the user's text."""
    return prompt.system, repr([item for item in sent.items() if not item[0].startswith("max_")])


def _least_tokens(words: Counter[str], earlier: _Counted) -> int:
    """Return a lower bound on a prompt's tokens, from how it differs from an earlier one.

    A word takes at least one token, and at most one for each of its bytes and its space.
    """
    added = (words - earlier.words).total()
    removed = sum((len(word.encode()) + 1) * n for word, n in (earlier.words - words).items())
    return earlier.tokens + added - removed
