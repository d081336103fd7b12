"""Starting or resuming a run: play what it still lacks, and tell a watcher how that goes."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from .folder import RunFolder
from .plan import Plan, Planned
from .progress import Outcome, Tally, Watcher
from .replies import ReplyFiles
from .schedule import Inspector, Job, Schedule, Worker

T = TypeVar("T")

Judge = Callable[[RunFolder, Plan, Planned], Outcome]


class Share(Protocol):
    """Makes one object that every worker can call, wherever the workers are."""

    def __call__(self, kind: type[T], /, *args: Any) -> T: ...


def in_this_process(kind: type[T], /, *args: Any) -> T:
    return kind(*args)


class Callers(Protocol):
    """What a run needs of the models and pilots that its jobs call."""

    def join_run(self, folder: RunFolder, plan: Plan, share: Share) -> None:
        """The folder is now this run's, and no job has begun."""

    def spent(self) -> tuple[int, float]:
        """The number of calls so far, and their cost in US dollars."""

    def close(self) -> None:
        """Cancel the calls that are under way."""


def finished(folder: RunFolder, plan: Plan, judge: Judge) -> dict[str, Outcome]:
    """The jobs that an earlier try has played to their end."""
    outcomes = (judge(folder, plan, planned) for planned in plan.flights)
    return {each.id: each for each in outcomes if each.status not in ("error", "missing")}


def play(
    folder: RunFolder,
    plan: Plan,
    jobs: Sequence[Job[Worker]],
    workers: Sequence[Worker],
    judge: Judge,
    callers: Callers,
    watcher: Watcher,
    inspect: Inspector = lambda job_id, record: None,
    share: Share = in_this_process,
) -> None:
    with folder.claim(plan) as stored:
        callers.join_run(folder, stored, share)
        earlier = finished(folder, stored, judge)
        planned = {each.id: each for each in stored.flights}
        tally = Tally(len(jobs), earlier.values(), callers.spent)

        def done(job_id: str) -> None:
            if (outcome := judge(folder, stored, planned[job_id])).status != "missing":
                watcher.landed(outcome, tally.add(outcome))

        watcher.say(f"Flying {len(jobs) - len(earlier)} of {len(jobs)} flights into {folder.path}")
        waiting = [job for job in jobs if job.id not in earlier]
        replies = share(ReplyFiles, folder.replies_path, stored.run_id)
        schedule = Schedule(folder, stored, waiting, replies, done, inspect)
        watcher.begin(folder.path, tally.status)
        try:
            schedule.play(workers, callers.close)
        except KeyboardInterrupt:
            watcher.say(f"Interrupted. To resume, repeat the command with --out {folder.path}")
            raise
        finally:
            watcher.end()
    if schedule.stopped_by:
        watcher.say(f"The run stopped: {schedule.stopped_by}")
    count, cost_usd = callers.spent()
    if count:
        watcher.say(f"Made {count:,} calls" + (f", for ${cost_usd:,.4f}" if cost_usd else ""))
