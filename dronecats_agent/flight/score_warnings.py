"""Reasons to doubt that a score says how well the pilot flies, gathered from a run's logs."""

from collections import Counter

from ..core.actions import Unusable
from ..core.log import Log
from ..core.verifier import often


class ScoreWarnings:
    """Looks in a run's logs for many unusable replies, and for starts inside the radius."""

    def __init__(self) -> None:
        self._actions, self._unusable_actions = 0, Counter[str]()
        self._orders, self._unusable_orders = 0, Counter[str]()
        self._started_inside: dict[str, None] = {}

    def gather(self, log: Log) -> None:
        """Count one flight's unusable replies, and note if a drone began inside the radius."""
        episode = log.episode
        actions = [move.action for decision in log.decisions for move in decision.drones.values()]
        self._actions += len(actions)
        self._unusable_actions.update(each.reason for each in actions if isinstance(each, Unusable))
        self._orders += len(log.orders)
        self._unusable_orders.update(each.unusable for each in log.orders if each.unusable)
        first = episode.goals[0].position
        starts_m = (episode.distance_m(start.hover.position, first) for start in episode.starts)
        if min(starts_m) <= episode.limits.radius_m:
            self._started_inside[episode.id] = None

    def warnings(self) -> list[str | None]:
        """Return one entry for each check: its warning, or None if it found nothing."""
        return [
            _often_unusable(self._unusable_actions, self._actions, "actions"),
            _often_unusable(self._unusable_orders, self._orders, "replies of the commander"),
            self._started_inside_warning(),
        ]

    def _started_inside_warning(self) -> str | None:
        if not (ids := list(self._started_inside)):
            return None
        named = ", ".join(ids[:5])
        if len(ids) > 5:
            named += ", ..."
        return f"A drone starts inside the radius in {named}; run `dronecats episodes check`."


def _often_unusable(reasons: Counter[str], count: int, what: str) -> str | None:
    if not often(reasons.total(), count):
        return None
    ((reason, _),) = reasons.most_common(1)
    advice = " If a profile sets max_tokens, raise it." if "token limit" in reason else ""
    return (
        f"{reasons.total()} of {count} {what} were unusable, most often because {reason}.{advice}"
    )
