"""Scoring pairs of episodes. A pair succeeds only if both of its flights do."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from .record import Record
from .verifier import Verdict


class PairVerdict(Record):
    """The outcome of one pair. With repeats, each repeat of the pair has one."""

    pair: str
    task: str
    status: Literal["success", "failure", "undecided"]


def pair_verdicts(flights: Iterable[Verdict]) -> list[PairVerdict]:
    """Return the verdict of each pair of which both flights were planned.

    One failure decides a pair, whatever became of its other flight.
    """
    halves = defaultdict(list)
    for flight in flights:
        if flight.pair is not None:
            halves[flight.pair, flight.id.partition("@")[2]].append(flight)
    verdicts = []
    for (pair, _), both in halves.items():
        if len(both) != 2:
            continue
        statuses = {flight.status for flight in both}
        status: Literal["success", "failure", "undecided"] = "undecided"
        if "failure" in statuses:
            status = "failure"
        elif statuses == {"success"}:
            status = "success"
        verdicts.append(PairVerdict(pair=pair, task=both[0].task, status=status))
    return verdicts
