"""`replay --check`: fly a log's replies again, and see whether the same log comes out."""

from collections import deque
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import Fault, InputError
from ..core.log import Exchange, Log
from ..core.observation import COMMANDER, Observation, Reply
from ..core.verifier import judge
from ..env.config import EnvConfig
from ..env.driver import CrewMember, fly_to_end
from ..env.drone_env import DroneEnv
from ..env.prompter import Prompter
from ..env.seats import seats_of
from ..runs.fingerprint import PROTOCOL
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from ..vehicles.embedded import EmbeddedSimulator
from ..vehicles.names import EMBEDDED
from ..vehicles.staging import unsupported_reason
from .logs import BrokenFlight, read_log
from .own_files import restore_files
from .points import PointSettings
from .score import flight_plan

_TOLERANCE = 2e-3  # another processor may round differently
_BOX_TOLERANCE = 3.0
_NOT_REFLOWN = {"prompt", "sent", "reasoning", "tokens", "cost_usd"}


class _Recorded:
    """Acts as a pilot that repeats the replies in a log."""

    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        self._left = deque(exchanges)

    def decide(self, observation: Observation) -> Reply:
        if not self._left:  # it was still thinking when another seat's success stopped the flight
            return Reply("", latency_s=1e6)
        exchange = self._left.popleft()
        return Reply(exchange.reply, exchange.latency_s, exchange.withheld)


def audit(run: Path, flight_ids: Container[str]) -> Iterator[tuple[str, str | None]]:
    """Fly these flights again from their logged replies, and compare the logs.

    Yield each flight's id with its first difference, or with the reason that it could not be
    checked. A log that is reproduced gives None.
    """
    folder = RunFolder(run)
    plan = flight_plan(folder)
    if plan.settings.get("simulator") != EMBEDDED:
        raise InputError("only a run with --sim embedded can be flown again exactly")
    if plan.fingerprint.get("protocol") != PROTOCOL:
        raise InputError(f"{run} is from another protocol; check it with the release that flew it")
    env = _env_of(plan)
    restore_files(folder)
    for planned in (each for each in plan.flights if each.id in flight_ids):
        try:
            log = read_log(folder, plan, planned)
            yield (
                planned.id,
                unsupported_reason(log.episode) or _difference(log, _fly_again(log, env)),
            )
        except (BrokenFlight, Fault) as error:
            yield planned.id, str(error)


def _env_of(plan: Plan) -> DroneEnv:
    """Return an environment with the rules that a run was flown under."""
    config = EnvConfig.of_run(plan.settings)
    prompter = replace(Prompter.of(config), convention=PointSettings.of(plan.settings).convention)
    simulator = EmbeddedSimulator(config.camera)
    return DroneEnv(config, vehicle=simulator, prompter_for=lambda seat: prompter)


def _fly_again(log: Log, env: DroneEnv) -> Log:
    """Fly an episode with the replies in its log, and return the new log.

    Frames are not compared, since they may differ by a shade between machines.
    """
    crew = {}
    for seat, drones in seats_of(list(log.episode.drones), env.config.crew).items():
        decisions = (decision for decision in log.decisions if drones[0] in decision.drones)
        crew[seat] = CrewMember(_Recorded(log.orders if seat == COMMANDER else decisions).decide)
    fly_to_end(env, log.episode, crew)
    return env.log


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
