"""Computes 95% intervals. The episode is the unit, because its repeats are not independent."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, pvariance

Interval = tuple[float, float]
_Z = NormalDist().inv_cdf(0.975)


def wilson(rate: float, n: float) -> Interval:
    """Return Wilson's 95% interval for a success rate that was measured in `n` trials."""
    shrink = 1 + _Z**2 / n
    centre = (rate + _Z**2 / (2 * n)) / shrink
    half = _Z * math.sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n**2)) / shrink
    return max(0.0, centre - half), min(1.0, centre + half)


def success_interval(
    episode_rates: Sequence[float], flights: int, rate: float | None = None
) -> Interval:
    """Return Wilson's interval for a success rate, allowing for repeats of an episode.

    The sample size lies between the number of episodes and the number of flights, and grows with
    how much the repeats disagree.

    If an episode's repeats always agree, they add nothing. Give `rate` if the episodes differ in
    their numbers of flights.
    """
    episodes = len(episode_rates)
    rate = fmean(episode_rates) if rate is None else rate
    spread = pvariance(episode_rates)
    if spread == 0:  # too few to tell how the episodes vary
        return wilson(rate, episodes)
    effective = (episodes - 1) * rate * (1 - rate) / spread
    return wilson(rate, min(max(effective, episodes), flights))


def difference_interval(differences: Sequence[float]) -> Interval:
    """Return the interval of the mean of paired differences in success, each from -1 to 1.

    This is Agresti and Min's method: half an episode is added to each of the four kinds of pair, so
    that a few episodes that all agree do not give an interval of no width.
    """
    n = len(differences) + 2
    mean = sum(differences) / n
    half = _Z * math.sqrt(((sum(d * d for d in differences) + 1) / n - mean**2) / n)
    return max(-1.0, mean - half), min(1.0, mean + half)
