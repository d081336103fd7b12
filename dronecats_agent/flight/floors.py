"""What pilots that understand nothing score on a run's episodes, if those are shipped ones.

`benchmarks/floors.py` flies them and writes `floors.json`.
"""

from functools import cache
from pathlib import Path
from statistics import fmean

from ..core.pairs import pair_verdicts
from ..core.record import Record
from ..core.verifier import Verdict
from ..runs.plan import Plan

FLOORS_FILE = Path(__file__).with_name("floors.json")


class Floor(Record):
    """One baseline's score, flown with the default settings on the embedded simulator."""

    success_rate: float
    pair_success_rate: float | None


class StoredFloors(Record):
    """The content of `floors.json`."""

    protocol: int
    pilots: tuple[str, ...]
    winners: dict[str, tuple[str, ...]]  # the pilots that succeed, by the episode's digest


@cache
def stored_floors() -> StoredFloors:
    """Return the floors that this release ships."""
    return StoredFloors.model_validate_json(FLOORS_FILE.read_bytes())


def floors_of(plan: Plan) -> dict[str, Floor]:
    """Return each baseline's score on a run's episodes, or nothing if any of them is unknown."""
    stored = stored_floors()
    if plan.fingerprint.get("protocol") != stored.protocol:
        return {}
    if not all(planned.digest in stored.winners for planned in plan.flights):
        return {}
    floors = {}
    for pilot in stored.pilots:
        flights = [
            Verdict(
                id=planned.id,
                task=planned.task,
                pair=planned.pair,
                status="success" if pilot in stored.winners[str(planned.digest)] else "failure",
            )
            for planned in plan.flights
        ]
        pairs = [pair.status == "success" for pair in pair_verdicts(flights)]
        floors[pilot] = Floor(
            success_rate=fmean(flight.status == "success" for flight in flights),
            pair_success_rate=fmean(pairs) if pairs else None,
        )
    return floors
