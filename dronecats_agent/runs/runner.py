"""Starting or resuming a run: run the jobs that it lacks, and tell a watcher how that goes."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from .folder import RunFolder
from .plan import Plan, Planned
from .progress import Outcome, ProgressCounter, Watcher
from .replies import ReplyFiles
from .schedule import Inspector, Schedule
from .workers import Job, Pool

Judge = Callable[[RunFolder, Plan, Planned], Outcome]


class Callers(Protocol):
    """What a run needs of the models and pilots that its jobs call."""

    def join_run(self, folder: RunFolder, plan: Plan, pool: Pool) -> None:
        """Get ready for the first job. The folder is now this run's."""

    def spent(self) -> tuple[int, float]:
        """Return the number of calls so far, and their cost in US dollars."""

    def close(self) -> None:
        """Cancel the calls that are under way."""


def finished(folder: RunFolder, plan: Plan, judge: Judge) -> dict[str, Outcome]:
    """Return the jobs that an earlier try has run to their end."""
    outcomes = (judge(folder, plan, planned) for planned in plan.flights)
    return {each.id: each for each in outcomes if each.status not in ("error", "missing")}


def run_jobs(
    folder: RunFolder,
    plan: Plan,
    jobs: Sequence[Job[Any]],
    pool: Pool,
    judge: Judge,
    callers: Callers,
    watcher: Watcher,
    inspect: Inspector = lambda job_id, record: None,
) -> None:
    """Claim the folder, and run every job that has no verdict in it yet."""
    with folder.claim(plan) as stored, contextlib.closing(pool):
        callers.join_run(folder, stored, pool)
        earlier = finished(folder, stored, judge)
        planned = {each.id: each for each in stored.flights}
        counter = ProgressCounter(len(jobs), earlier.values(), callers.spent)

        def done(job_id: str) -> None:
            if (outcome := judge(folder, stored, planned[job_id])).status != "missing":
                watcher.flight_ended(outcome, counter.add(outcome))

        def cancel() -> None:
            callers.close()
            pool.close()

        waiting = [job for job in jobs if job.id not in earlier]
        watcher.message(f"Flying {len(waiting)} of {len(jobs)} flights into {folder.path}")
        replies = pool.share(ReplyFiles, folder.replies_path, stored.run_id)
        schedule = Schedule(folder, stored, waiting, replies, done, inspect)
        watcher.begin(folder.path, counter.status)
        try:
            schedule.run(pool.workers(waiting, replies), cancel)
        except KeyboardInterrupt:
            watcher.interrupted(folder.path)
            raise
        finally:
            watcher.end()
    if schedule.stopped_by:
        watcher.stopped(schedule.stopped_by)
    count, cost_usd = callers.spent()
    if count:
        watcher.message(f"Made {count:,} calls" + (f", for ${cost_usd:,.4f}" if cost_usd else ""))
