"""Opens runs of `fly`, scored or free, for the replay page and the video."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.log import Log
from ..flight import free_logs
from ..flight.free_logs import FreeLog, read_free_log
from ..flight.logs import BrokenFlight, read_log
from ..flight.own_files import restore_files
from ..flight.score import flight_plan, verdict_of
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..runs.reading import BrokenLog
from .summary import flags, labelled_pilot, load_runs, notes, setting_of

Json = dict[str, Any]
_FREE_ENDINGS = {"stopped": "declared", "cap": "out_of_time", "error": "error"}


class ShownRun(NamedTuple):
    """A run's name, and the reading of its logs."""

    name: str
    folder: RunFolder
    plan: Plan
    redrawn: RunFolder | None = None  # holds the frames that the run did not keep

    @classmethod
    def at(cls, path: Path) -> ShownRun:
        """Open one run without judging it. Raise `InputError` if `fly` did not make it."""
        folder = RunFolder(path)
        plan = folder.plan() if is_free(path) else flight_plan(folder)
        return cls(labelled_pilot(plan), folder, plan)

    @property
    def frame_folders(self) -> list[RunFolder]:
        """The folders in which to look for a frame."""
        return [self.folder, self.redrawn] if self.redrawn else [self.folder]

    @property
    def setting(self) -> str:
        """The simulator and the clock as text."""
        return setting_of(self.plan.settings)

    @property
    def heading(self) -> Json:
        """What the page says about the run, above each of its flights."""
        withholds = self.plan.settings.get("withhold") == "instruction"
        return {"name": self.name, "setting": self.setting, "withholds_instruction": withholds}

    def log_so_far(self, planned: Planned) -> Log | FreeLog | None:
        """Return as much of a flight's log as can be read, or None if it has no tick yet."""
        restore_files(self.folder)  # so that its map and its models can be drawn
        read = read_free_log if self.plan.kind == free_logs.KIND else read_log
        log: Log | FreeLog | None
        try:
            log = read(self.folder, self.plan, planned)
        except BrokenLog as broken:
            log = broken.partial if isinstance(broken, BrokenFlight) else None
        return log if log and log.ticks else None

    def outcome(self, planned: Planned) -> Json:
        """Return a flight's verdict. A free flight has only an id, a status and an error."""
        if self.plan.kind != free_logs.KIND:
            return verdict_of(self.folder, self.plan, planned).model_dump()
        path = self.folder.log_path(planned.id)
        status, error = "error", None
        try:
            if not path.exists():
                status = "missing"
            elif end := read_free_log(self.folder, self.plan, planned).end:
                status, error = _FREE_ENDINGS[end.reason], end.error
            else:
                error = f"{path} has no end: the flight was cut short"
        except BrokenLog as broken:
            error = str(broken)
        return {"id": planned.id, "task": planned.task, "status": status, "error": error}


class Replay(NamedTuple):
    """The runs that one page shows, with their verdicts and what a reader must know."""

    runs: list[ShownRun]
    outcomes: list[dict[str, Json]]  # for each run, by flight
    notes: list[str]

    @property
    def rows(self) -> list[Json]:
        """The flights that are shown together: an id, and an outcome or None for each run.

        Runs are paired by episode, as in a report. A repeat that the other run lacks is shown
        beside that run's first flight of the episode.
        """
        ids = list(dict.fromkeys(flight for outcomes in self.outcomes for flight in outcomes))
        repeated = {_episode_of(flight) for flight in ids if "@" in flight}
        return [
            {"id": flight, "outcomes": [_partner(flight, each) for each in self.outcomes]}
            for flight in ids
            if flight not in repeated
        ]

    @property
    def flight_ids(self) -> list[str]:
        """The id of every row."""
        return [row["id"] for row in self.rows]


def _episode_of(flight_id: str) -> str:
    return flight_id.partition("@")[0]


def _partner(flight_id: str, outcomes: dict[str, Json]) -> Json | None:
    episode = _episode_of(flight_id)
    return outcomes.get(flight_id) or outcomes.get(episode) or outcomes.get(f"{episode}@1")


def is_free(run: Path) -> bool:
    """Return whether `fly --say` made this run."""
    return RunFolder(run).plan().kind == free_logs.KIND


def open_replay(paths: Sequence[Path]) -> Replay:
    """Open runs of one kind. Scored runs get the verdicts and the notes that `report` gives."""
    if is_free(paths[0]):
        runs = [ShownRun.at(path) for path in paths]
        outcomes = [{each.id: run.outcome(each) for each in run.plan.flights} for run in runs]
        return Replay(runs, outcomes, [note for run in runs for note in run.plan.notes])
    judged = load_runs(paths)
    return Replay(
        [ShownRun(run.name, RunFolder(Path(run.score.run)), run.plan) for run in judged],
        [{each.id: each.model_dump() for each in run.score.flights} for run in judged],
        [*flags(judged), *notes(judged)],
    )
