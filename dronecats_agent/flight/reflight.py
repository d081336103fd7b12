"""Flying a stored flight again from the replies in its log, on the embedded simulator."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..core.errors import Fault, InputError
from ..core.log import Decision, Exchange, Orders, Tick
from ..core.observation import COMMANDER, Observation, Reply
from ..core.record import Record
from ..env.config import EnvConfig
from ..env.driver import CrewMember, fly_to_end
from ..env.drone_env import DroneEnv
from ..env.prompter import Prompter
from ..env.seats import seats_of
from ..runs.config import RunConfig
from ..runs.fingerprint import PROTOCOL
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.replies import ReplyFiles
from ..runs.simple_jobs import JobOutput, SimpleJob, run_all
from ..runs.workers import Ending, JobLog
from ..vehicles.embedded import EmbeddedSimulator
from ..vehicles.names import EMBEDDED
from ..vehicles.staging import unsupported_reason
from .differences import frame_difference, log_difference
from .logs import BrokenFlight, frame_file, read_log
from .own_files import restore_files
from .points import PointSettings
from .score import flight_plan

# It is told a flight's id, its first difference or None, and its frames by name if they were kept.
OnFlown = Callable[[str, str | None, dict[str, bytes]], None]


def why_not_repeatable(plan: Plan) -> str | None:
    """Return why a run cannot be flown again exactly, or None if it can."""
    if plan.settings.get("simulator") != EMBEDDED:
        return "only a run with --sim embedded can be flown again exactly"
    if plan.fingerprint.get("protocol") != PROTOCOL:
        return "this run is from another protocol; check it with the release that flew it"
    return None


def prompter_of_run(plan: Plan) -> Prompter:
    """Return a prompter with a run's rules, its convention of points and its size of pictures."""
    points, prompter = PointSettings.of(plan.settings), Prompter.of(EnvConfig.of_run(plan.settings))
    return replace(prompter, convention=points.convention, jpeg_size_px=points.sent_size_px)


def audit(
    run: Path,
    flight_ids: Container[str],
    on_checked: Callable[[str, str | None], None] = lambda flight_id, difference: None,
) -> list[tuple[str, str | None]]:
    """Return each flight's id with its first difference, or with None if it is reproduced.

    A flight that could not be checked has the reason for that. `on_checked` is told of each
    flight as soon as those before it are done.
    """
    folder = RunFolder(run)
    plan = flight_plan(folder)
    if why := why_not_repeatable(plan):
        raise InputError(f"{run}: {why}")
    flights = [planned for planned in plan.flights if planned.id in flight_ids]
    differences: dict[str, str | None] = {}
    untold = deque(planned.id for planned in flights)

    def on_flown(flight_id: str, difference: str | None, frames: dict[str, bytes]) -> None:
        differences[flight_id] = difference
        while untold and untold[0] in differences:
            first = untold.popleft()
            on_checked(first, differences[first])

    fly_again(folder, plan, flights, keep_frames=False, on_flown=on_flown)
    return [(planned.id, differences[planned.id]) for planned in flights]


def fly_again(
    folder: RunFolder, plan: Plan, flights: Sequence[Planned], keep_frames: bool, on_flown: OnFlown
) -> None:
    """Fly these flights again on all cores, and compare each with its log and its stored frames."""

    def done(flight_id: str, output: JobOutput) -> None:
        on_flown(flight_id, _Result.model_validate_json(output.records[0]).difference, output.files)

    jobs = [_Reflight(each.id, folder.path, plan, each, keep_frames) for each in flights]
    camera = EnvConfig.of_run(plan.settings).camera
    run_all(jobs, partial(EmbeddedSimulator, camera), done, RunConfig())


class _Result(Record):
    difference: str | None = None


@dataclass(frozen=True)
class _Reflight(SimpleJob):
    id: str
    run_path: Path
    plan: Plan
    planned: Planned
    keeps_frames: bool

    def run(self, world: EmbeddedSimulator, log: JobLog, replies: ReplyFiles) -> Ending:
        try:
            difference = self._difference(world, log)
        except (BrokenFlight, Fault) as error:
            difference = str(error)
        log.write(_Result(difference=difference))
        return "stopped"

    def _difference(self, simulator: EmbeddedSimulator, output: JobLog) -> str | None:
        folder, prompter = RunFolder(self.run_path), prompter_of_run(self.plan)
        restore_files(folder)
        claimed = read_log(folder, self.plan, self.planned)
        if why := unsupported_reason(claimed.episode):
            return why
        env = DroneEnv(prompter.config, vehicle=simulator, prompter_for=lambda seat: prompter)
        crew = {}
        for seat, drones in seats_of(list(claimed.episode.drones), env.config.crew).items():
            decisions = (decision for decision in claimed.decisions if drones[0] in decision.drones)
            recorded = _Recorded(claimed.orders if seat == COMMANDER else decisions)
            crew[seat] = CrewMember(recorded.decide)
        frames = _Frames(folder, self.id, output if self.keeps_frames else None)
        needs_frames = self.keeps_frames or folder.has_frames(self.id)
        fly_to_end(env, claimed.episode, crew, frames if needs_frames else None)
        return log_difference(claimed, env.log) or frames.difference


class _Recorded:
    """Acts as a pilot that repeats the replies in a log."""

    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        self._left = deque(exchanges)

    def decide(self, observation: Observation) -> Reply:
        if not self._left:  # it was still thinking when another seat's success stopped the flight
            return Reply("", latency_s=1e6)
        exchange = self._left.popleft()
        return Reply(exchange.reply, exchange.latency_s, exchange.withheld)


class _Frames:
    """A recorder that compares each new frame with the stored one, and may pass it on."""

    def __init__(self, folder: RunFolder, flight_id: str, keeper: JobLog | None) -> None:
        self._folder, self._flight_id, self._keeper = folder, flight_id, keeper
        self.difference: str | None = None

    def write(self, record: Tick | Decision | Orders) -> None:
        """Do nothing, since the environment keeps the records."""

    def attach(self, path: str, data: bytes) -> None:
        if self._keeper:
            self._keeper.attach(path, data)
        stored = None if self.difference else frame_file(self._folder, self._flight_id, path)
        if stored and (why := frame_difference(stored.read_bytes(), data)):
            self.difference = f"{path} {why}"
