"""Choosing the token cap within one call, and deciding whose fault a cut-off reply is."""

import re
from dataclasses import dataclass

from ..core.errors import Fault
from .response import Completion, ends_in_mid_reply

MOST_TOKENS = 65_536  # a reply that is longer than this is taken never to end
_LEAST_TOKENS = 128  # room for four drones' actions
GROWTH = 4
_MARGIN_TOKENS = 256  # the next prompts have a longer history
_LOOP_CHARS, _LONGEST_PERIOD_CHARS = 4000, 1000
_ENDLESS_BLANKS = re.compile(r"(?:[ \t\r]*\n){6}|\s{64}")

_ADVICE = (
    "Give the server a longer context, or set a lower max_tokens in a profile to accept cut replies"
)


@dataclass
class TokenCap:
    """The limit on a reply's tokens, which is lowered or raised between the tries of one call."""

    tokens: int  # for the next request
    most_tokens: int  # the user's own cap, or `MOST_TOKENS`
    refused_tokens: int | None = None  # the lowest cap that the server has refused in this call
    was_raised: bool = False

    def lower(self, room_tokens: int | None) -> bool:
        """Lower the cap after the server has refused it. Return False if too little is left.

        `room_tokens` is the free part of the context, if the server reported it.
        """
        self.refused_tokens = self.tokens
        if room_tokens is None:
            self.tokens //= 2
        elif room_tokens >= _LEAST_TOKENS:
            with_margin = max(room_tokens - _MARGIN_TOKENS, _LEAST_TOKENS)
            self.tokens = min(with_margin, self.tokens * 9 // 10)
        else:
            return False
        return self.tokens >= _LEAST_TOKENS

    def was_hit_by(self, completion: Completion) -> bool:
        """Return whether the reply was cut off by a token limit.

        Some servers give the finish reason "stop" although the cap ended the reply.
        """
        if completion.ending is None and completion.tokens:
            used_up = completion.tokens.completion >= self.tokens
            return used_up and ends_in_mid_reply(completion.text)
        return completion.ending == "cut_off"

    def raise_after(self, cut_off: Completion) -> bool:
        """Increase the cap after a reply was cut off, and return whether to ask again.

        Return False if the cut is the model's own fault. Raise `Fault` if it is the server that has
        no more room.
        """
        if _never_ends(cut_off.text) or _never_ends(cut_off.reasoning or ""):
            return False
        at_most = self.tokens >= self.most_tokens
        # Some servers leave reasoning out of their count, so more room is tried once in any case.
        if (at_most or self.was_raised) and self._cut_early(cut_off):
            raise Fault(f"the server cut the reply short of our token cap. {_ADVICE}")
        if at_most:
            return False
        if self.refused_tokens is not None:
            raise Fault(f"the reply needs more room than the server has. {_ADVICE}")
        self.tokens, self.was_raised = min(self.tokens * GROWTH, self.most_tokens), True
        return True

    def _cut_early(self, cut_off: Completion) -> bool:
        if cut_off.tokens:
            return cut_off.tokens.completion < 0.9 * self.tokens
        # A token holds at least one byte. But a small cap may have gone on hidden reasoning.
        written_bytes = len((cut_off.text + (cut_off.reasoning or "")).encode())
        return self.tokens == MOST_TOKENS and written_bytes < 0.9 * self.tokens


def _never_ends(text: str) -> bool:
    """Return whether the text ends in blank lines, or in one passage repeated word for word."""
    if _ENDLESS_BLANKS.search(text[len(text.rstrip()) :]):
        return True
    tail = text[-_LOOP_CHARS:]
    periods = range(1, _LONGEST_PERIOD_CHARS + 1)
    return len(tail) == _LOOP_CHARS and any(tail[period:] == tail[:-period] for period in periods)
