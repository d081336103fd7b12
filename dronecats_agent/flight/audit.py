"""`replay --check`: fly a log's replies again, and see whether the same log comes out."""

from collections import deque
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..core import loop
from ..core.crew import Clock, Crew, Seat
from ..core.errors import Fault, InputError
from ..core.log import Decision, Exchange, Log, Orders, Tick
from ..core.protocols import Observation, Reply
from ..core.verifier import judge, succeeds
from ..files import reading
from ..runs.fingerprint import PROTOCOL
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from ..sim.embedded.simulator import EmbeddedSimulator, obstacle
from ..sim.names import EMBEDDED
from .logs import BrokenFlight, read_log
from .points import PointSettings
from .score import flight_plan

_TOLERANCE = 2e-3  # another processor may round differently
_BOX_TOLERANCE = 3.0
_NOT_REFLOWN = {"prompt", "sent", "reasoning", "tokens", "cost_usd"}


class _Recorded:
    """A pilot that says what the log says."""

    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        self._left = deque(exchanges)

    def decide(self, observation: Observation) -> Reply:
        if not self._left:  # it was still thinking when another seat's success stopped the flight
            return Reply("", latency_s=1e6)
        said = self._left.popleft()
        return Reply(said.reply, said.latency_s, said.withheld)


class _Again:
    def __init__(self, log: Log) -> None:
        self.log = Log(log.episode, [], [], False, [])

    def write(self, record: Tick | Decision | Orders) -> None:
        lists: dict[str, Any] = {"tick": self.log.ticks, "decision": self.log.decisions}
        lists.get(record.type, self.log.orders).append(record)

    def attach(self, path: str, data: bytes) -> None:
        """Pictures may differ by a shade between machines, so they are not compared."""


def audit(run: Path, flight_ids: Container[str]) -> Iterator[tuple[str, str | None]]:
    """Each flight's id, and how its log differs from what its replies give."""
    folder = RunFolder(run)
    plan = flight_plan(folder)
    if plan.settings.get("simulator") != EMBEDDED:
        raise InputError("only a run with --sim embedded can be flown again exactly")
    if plan.fingerprint.get("protocol") != PROTOCOL:
        raise InputError(f"{run} is from another protocol; check it with the release that flew it")
    simulator = EmbeddedSimulator()
    for planned in (each for each in plan.flights if each.id in flight_ids):
        try:
            log = read_log(folder, plan, planned)
            yield (
                planned.id,
                obstacle(log.episode) or _difference(log, _refly(log, plan, simulator)),
            )
        except (BrokenFlight, Fault) as error:
            yield planned.id, str(error)


def _refly(log: Log, plan: Plan, simulator: EmbeddedSimulator) -> Log:
    settings: dict[str, Any] = plan.settings
    episode, drones = log.episode, tuple(log.episode.drones)
    convention = PointSettings.of(settings).convention
    with reading("run.json"):
        clock, full = (
            Clock(settings.get("clock", "step"), settings.get("latency_s")),
            settings.get("full"),
        )
    commanded = settings.get("crew") == "commander" and len(drones) > 1
    seats = tuple(
        Seat(_Recorded(d for d in log.decisions if own[0] in d.drones), own, convention)
        for own in ([(drone,) for drone in drones] if commanded else [drones])
    )
    crew, again = (
        Crew(seats, Seat(_Recorded(log.orders), drones) if commanded else None),
        _Again(log),
    )
    simulator.reset(episode)
    ending = loop.fly(
        episode,
        simulator,
        crew,
        clock,
        again,
        lambda d: not full and succeeds(episode, d),
        bool(full),
    )
    return again.log._replace(full=ending == "cap")


def _difference(claimed: Log, flown: Log) -> str | None:
    found = []
    for kind in ("ticks", "decisions", "orders"):
        ours, theirs = getattr(flown, kind), getattr(claimed, kind)
        for a, b in zip(theirs, ours, strict=False):
            claim, again = (record.model_dump(exclude=_NOT_REFLOWN) for record in (a, b))
            if where := _first_change(claim, again, a.type):
                found.append((a.t, f"at {a.t:g} s, {where}"))
                break
        if len(ours) != len(theirs):
            found.append(
                (float("inf"), f"the log has {len(theirs)} {kind}, the replies give {len(ours)}")
            )
    if found:
        return min(found)[1]
    before, after = (judge("", log).status for log in (claimed, flown))
    return None if before == after else f"the log gives {before}, the replies give {after}"


def _first_change(claimed: Any, flown: Any, path: str) -> str | None:
    if isinstance(claimed, dict) and isinstance(flown, dict) and claimed.keys() == flown.keys():
        parts = ((claimed[key], flown[key], f"{path}.{key}") for key in claimed)
        return next(filter(None, (_first_change(*part) for part in parts)), None)
    if isinstance(claimed, tuple) and isinstance(flown, tuple) and len(claimed) == len(flown):
        pairs = zip(claimed, flown, strict=True)
        return next(filter(None, (_first_change(a, b, path) for a, b in pairs)), None)
    if isinstance(claimed, float) and isinstance(flown, float):
        same = abs(claimed - flown) <= (_BOX_TOLERANCE if path.endswith("box") else _TOLERANCE)
    else:
        same = claimed == flown
    return (
        None
        if same
        else f"{path} is {claimed!r:.80} in the log, but {flown!r:.80} when flown again"
    )
