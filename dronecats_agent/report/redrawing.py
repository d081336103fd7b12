"""Drawing the frames of a replay again, for flights that have kept none."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..flight import free_logs
from ..flight.reflight import fly_again, why_not_repeatable
from ..runs.folder import RunFolder
from .shown_runs import Replay, ShownRun

_NOTE = "Some flights kept no frames. Theirs were drawn again, by flying the logged replies."


@contextmanager
def with_frames(
    replay: Replay, row_ids: Collection[str], tell: Callable[[str], None]
) -> Iterator[Replay]:
    """Lend a replay that also has the frames which its embedded runs did not keep."""
    rows = [row for row in replay.rows if row["id"] in row_ids]
    with tempfile.TemporaryDirectory() as scratch:
        runs = []
        for number, run in enumerate(replay.runs):
            outcomes = filter(None, (row["outcomes"][number] for row in rows))
            judged = {each["id"] for each in outcomes if each["status"] in ("success", "failure")}
            runs.append(_redrawn(run, judged, RunFolder(Path(scratch, str(number))), tell))
        notes = [*replay.notes, _NOTE] if any(run.redrawn for run in runs) else replay.notes
        yield replay._replace(runs=runs, notes=notes)


def _redrawn(
    run: ShownRun, flight_ids: Collection[str], scratch: RunFolder, tell: Callable[[str], None]
) -> ShownRun:
    if run.plan.kind == free_logs.KIND or why_not_repeatable(run.plan):
        return run
    wanted = [p for p in run.plan.flights if p.id in flight_ids and not run.folder.has_frames(p.id)]
    if not wanted:
        return run
    tell(f"Drawing the frames of {len(wanted)} flights again; --only chooses fewer.")

    def store(flight_id: str, difference: str | None, frames: dict[str, bytes]) -> None:
        if difference:  # these frames may not be the ones that the pilot had
            tell(f"{flight_id} gets no frames: {difference}")
            return
        for name, jpeg in frames.items():
            file = scratch.log_path(flight_id).parent / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(jpeg)

    fly_again(run.folder, run.plan, wanted, keep_frames=True, on_flown=store)
    return run._replace(redrawn=scratch)
