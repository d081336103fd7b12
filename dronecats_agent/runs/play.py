"""Starting or resuming a run: play what it still lacks, and tell a watcher how that goes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .folder import Plan, Planned, RunFolder
from .progress import Outcome, Tally, Watcher
from .schedule import Job, Schedule, Worker


class Calls(NamedTuple):
    """What a run needs of the models that it calls."""

    spent: Callable[[], tuple[int, float]]  # calls, and US dollars
    cancel: Callable[[], None]


def finished(
    folder: RunFolder, plan: Plan, judge: Callable[[RunFolder, Planned], Outcome]
) -> dict[str, Outcome]:
    """The jobs that an earlier try has played to their end."""
    outcomes = (judge(folder, planned) for planned in plan.flights)
    return {each.id: each for each in outcomes if each.status not in ("error", "missing")}


def play(
    folder: RunFolder,
    plan: Plan,
    jobs: Sequence[Job[Worker]],
    workers: Sequence[Worker],
    judge: Callable[[RunFolder, Planned], Outcome],
    calls: Calls,
    watcher: Watcher,
) -> None:
    with folder.claim(plan):
        earlier, planned = finished(folder, plan, judge), {each.id: each for each in plan.flights}
        tally = Tally(len(jobs), earlier.values(), calls.spent)

        def done(job_id: str) -> None:
            if (outcome := judge(folder, planned[job_id])).status != "missing":
                watcher.landed(outcome, tally.add(outcome))

        watcher.say(f"Flying {len(jobs) - len(earlier)} of {len(jobs)} flights into {folder.path}")
        schedule = Schedule(folder, [job for job in jobs if job.id not in earlier], done)
        watcher.begin(folder.path, tally.status)
        try:
            schedule.play(workers, calls.cancel)
        except KeyboardInterrupt:
            watcher.say(f"Interrupted. To resume, repeat the command with --out {folder.path}")
            raise
        finally:
            watcher.end()
    if schedule.stopped_by:
        watcher.say(f"The run stopped: {schedule.stopped_by}")
    count, cost_usd = calls.spent()
    if count:
        watcher.say(f"Made {count:,} calls" + (f", for ${cost_usd:,.4f}" if cost_usd else ""))
