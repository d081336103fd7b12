"""Figures over some of a run's flights, and over the pairs among them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from ..core.pairs import PairVerdict, pair_verdicts
from ..core.verifier import Verdict, rate_and_bounds
from .statistics import Interval, success_interval


class Rate(NamedTuple):
    """A success rate. While some verdicts are unknown, there are only its bounds."""

    value: float | None
    bounds: Interval
    interval: Interval | None  # at 95%
    samples: int


def _means(outcomes: Iterable[tuple[str, bool]]) -> dict[str, float]:
    by_name = defaultdict(list)
    for name, succeeded in outcomes:
        by_name[name].append(succeeded)
    return {name: fmean(each) for name, each in by_name.items()}


class Group(NamedTuple):
    """Holds some of a run's flights, and computes figures over them."""

    flights: Sequence[Verdict]

    @property
    def by_episode(self) -> dict[str, float]:
        """The success rate of each episode over its repeats."""
        return _means((f.id.split("@")[0], f.status == "success") for f in self.flights)

    @property
    def pairs(self) -> list[PairVerdict]:
        """The verdict of each pair whose two flights are both in the group."""
        return pair_verdicts(self.flights)

    @property
    def by_pair(self) -> dict[str, float]:
        """The success rate of each pair over its repeats."""
        return _means((pair.pair, pair.status == "success") for pair in self.pairs)

    @property
    def rate(self) -> float | None:
        """The success rate of the flights, or None if some have no verdict."""
        return rate_and_bounds(self.flights)[0]

    @property
    def bounds(self) -> Interval:
        """The lowest and highest success rate that the flights without a verdict allow."""
        return rate_and_bounds(self.flights)[1]

    @property
    def interval(self) -> Interval | None:
        """The 95% interval of that rate. The two flights of a pair count as one sample."""
        if (rate := self.rate) is None:
            return None
        units = [(f.pair or f.id.split("@")[0], f.id.partition("@")[2]) for f in self.flights]
        outcomes = zip(units, self.flights, strict=True)
        rates = _means((unit, flight.status == "success") for (unit, _), flight in outcomes)
        return success_interval(list(rates.values()), len(set(units)), rate)

    @property
    def flight_rate(self) -> Rate:
        """The share of flights that succeed."""
        return Rate(self.rate, self.bounds, self.interval, len(self.flights))

    @property
    def pair_rate(self) -> Rate | None:
        """The share of pairs in which both flights succeed, if the group has any pair."""
        if not (pairs := self.pairs):
            return None
        rate, bounds = rate_and_bounds(pairs)
        interval = None if rate is None else success_interval([*self.by_pair.values()], len(pairs))
        return Rate(rate, bounds, interval, len(pairs))

    @property
    def by_first_declaration(self) -> Group:
        """The same flights, judged by their first declaration alone."""
        statuses = [flight.by_rule.get("first", flight.status) for flight in self.flights]
        pairs = zip(self.flights, statuses, strict=True)
        return Group([flight.model_copy(update={"status": status}) for flight, status in pairs])

    @property
    def spl(self) -> float | None:
        """Success weighted by path length. Like a rate, it needs every verdict."""
        return None if self.rate is None else self.mean("spl")

    @property
    def collision_free_rate(self) -> float | None:
        """The share of flights in which no drone touched anything."""
        counts = self._known("collisions")
        return fmean(count == 0 for count in counts) if len(counts) == len(self.flights) else None

    @property
    def stage_rate(self) -> float | None:
        """The mean share of its goals that a flight reached, of the flights that have several."""
        shares = [(f.goals_done or 0) / f.goals for f in self.flights if f.goals and f.goals > 1]
        return fmean(shares) if shares and self.rate is not None else None

    def _known(self, metric: str) -> list[float]:
        return [value for f in self.flights if (value := getattr(f, metric)) is not None]

    def mean(self, metric: str) -> float | None:
        """Return a metric's mean over the flights that have it, or None if none has it."""
        return fmean(values) if (values := self._known(metric)) else None

    def total(self, metric: str) -> float | None:
        """Return a metric's sum over the flights that have it, or None if none has it."""
        return sum(values) if (values := self._known(metric)) else None

    @property
    def outcomes(self) -> Counter[str]:
        """The number of flights with each failure mode, or else with each status."""
        return Counter(flight.failure_mode or flight.status for flight in self.flights)
