"""`episodes generate`: drawing valid episodes, on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from ..authoring.generate import Wanted, first_valid
from ..authoring.site import Site
from ..core.episode import Episode
from ..core.errors import FatalFault, InputError
from ..runs.config import RunConfig
from ..runs.replies import ReplyFiles
from ..runs.simple_jobs import JobOutput, SimpleJob, run_all
from ..runs.workers import Ending, JobLog
from ..vehicles.embedded import EmbeddedSimulator
from .solvability import is_valid


class _Workplace:
    """What one worker keeps from one episode to the next."""

    def __init__(self) -> None:
        self.site_of, self.simulator = cache(Site), EmbeddedSimulator()


@dataclass(frozen=True)
class _Drawing(SimpleJob):
    id: str
    request: Wanted
    seed: int

    def run(self, world: _Workplace, log: JobLog, replies: ReplyFiles) -> Ending:
        def valid(episode: Episode) -> bool:
            return is_valid(episode, world.simulator)

        for episode in first_valid(self.seed, self.request, world.site_of, valid):
            log.write(episode)
        return "stopped"


def generate_valid(
    seed: int, requests: Sequence[Wanted], on_done: Callable[[int, Wanted], None]
) -> list[Episode]:
    """Return episodes that pass every check, in the order of the requests.

    `on_done` is told how many requests are done, and which one was done last.
    """
    jobs = {str(n): _Drawing(str(n), request, seed) for n, request in enumerate(requests)}
    made: dict[str, list[Episode]] = {}

    def keep(job_id: str, output: JobOutput) -> None:
        made[job_id] = list(map(Episode.model_validate_json, output.records))
        on_done(len(made), jobs[job_id].request)

    try:
        run_all(list(jobs.values()), _Workplace, keep, RunConfig())
    except FatalFault as fault:  # such as a map with no room
        raise InputError(str(fault)) from None
    return [episode for job_id in jobs for episode in made[job_id]]
