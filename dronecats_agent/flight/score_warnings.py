"""Reasons to doubt that a score says how well the pilot flies, gathered from a run's logs."""

from collections import Counter

from ..core.actions import Unusable
from ..core.log import Log
from ..core.verifier import often


class ScoreWarnings:
    def __init__(self) -> None:
        self._actions, self._unusable_actions = 0, Counter[str]()
        self._orders, self._unusable_orders = 0, Counter[str]()
        self._started_inside: dict[str, None] = {}

    def gather(self, log: Log) -> None:
        episode = log.episode
        actions = [move.action for decision in log.decisions for move in decision.drones.values()]
        self._actions += len(actions)
        self._unusable_actions.update(each.reason for each in actions if isinstance(each, Unusable))
        self._orders += len(log.orders)
        self._unusable_orders.update(each.unusable for each in log.orders if each.unusable)
        starts_m = (episode.distance_m(start.hover.position, None) for start in episode.starts)
        if min(starts_m) <= episode.limits.radius_m:
            self._started_inside[episode.id] = None

    def warnings(self) -> list[str | None]:
        return [
            _often_unusable(self._unusable_actions, self._actions, "actions"),
            _often_unusable(self._unusable_orders, self._orders, "replies of the commander"),
            self._given_away(),
        ]

    def _given_away(self) -> str | None:
        if not (ids := list(self._started_inside)):
            return None
        named = ", ".join(ids[:5]) + ", ..." * (len(ids) > 5)
        return f"A drone starts inside the radius in {named}; run `dronecats episodes check`."


def _often_unusable(reasons: Counter[str], count: int, what: str) -> str | None:
    if not often(reasons.total(), count):
        return None
    ((reason, _),) = reasons.most_common(1)
    cure = " If a profile sets max_tokens, raise it." if "token limit" in reason else ""
    return f"{reasons.total()} of {count} {what} were unusable, most often because {reason}.{cure}"
