"""Reasons to doubt that a score says how well the pilot flies, gathered from a run's logs."""

from collections import Counter

from ..core import pointing
from ..core.actions import Convention, Unusable
from ..core.log import Log
from ..core.verifier import often


class Doubts:
    def __init__(self, used: Convention | None) -> None:
        """`used` is how a model's points were read; other pilots have no profile to mend."""
        self._used = used
        self._samples: list[pointing.Fits] = []
        self._actions, self._unusable = 0, Counter[str]()
        self._started_inside: dict[str, None] = {}

    def gather(self, log: Log) -> None:
        episode = log.episode
        actions = [move.action for decision in log.decisions for move in decision.drones.values()]
        self._actions += len(actions)
        self._unusable.update(each.reason for each in actions if isinstance(each, Unusable))
        if self._used:
            self._samples += pointing.evidence(log.decisions, self._used)
        starts_m = (episode.distance_m(start.hover.position, None) for start in episode.starts)
        if min(starts_m) <= episode.limits.radius_m:
            self._started_inside[episode.id] = None

    def warnings(self) -> tuple[str, ...]:
        return tuple(filter(None, (self._misread(), self._unheard(), self._given_away())))

    def _misread(self) -> str | None:
        samples, used = self._samples, self._used
        if used is None or (better := pointing.better_convention(samples, used)) is None:
            return None
        good, now = (sum(convention in fits for fits in samples) for convention in (better, used))
        return (
            f"The model seems to point as {pointing.describe(better)}, but was read as "
            f"{pointing.describe(used)}: of {len(samples)} points, {good} hit the target that way "
            f"and {now} this way. This score is then not the model's. In a profile, set "
            f"{pointing.as_profile(better)}, and fly again."
        )

    def _unheard(self) -> str | None:
        if not often(self._unusable.total(), self._actions):
            return None
        ((reason, _),) = self._unusable.most_common(1)
        cure = " Raise max_tokens in a profile." * ("token limit" in reason)
        share = f"{self._unusable.total()} of {self._actions}"
        return f"{share} actions were unusable, most often because {reason}.{cure}"

    def _given_away(self) -> str | None:
        if not (ids := list(self._started_inside)):
            return None
        named = ", ".join(ids[:5]) + ", ..." * (len(ids) > 5)
        return f"A drone starts inside the radius in {named}; run `dronecats episodes check`."
