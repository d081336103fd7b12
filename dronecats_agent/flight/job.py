"""One flight, as a job for the scheduler."""

from dataclasses import dataclass
from typing import Any

from ..core.episode import Episode
from ..core.vehicle import Vehicle
from ..env.driver import fly_to_end
from ..env.drone_env import DroneEnv
from ..runs.replies import Replies, ReplyFiles
from ..runs.workers import Ending, JobLog, Resumption
from .config import FlyConfig
from .crews import CrewFactory
from .own_files import FileSource, fetch_files, pinned


@dataclass(frozen=True)
class Flight:
    """One flight of an episode."""

    id: str
    episode: Episode
    crews: CrewFactory
    config: FlyConfig
    files: FileSource | None = None  # of a pinned episode

    @property
    def resumption(self) -> Resumption:
        """Only the embedded simulator is known to give the same flight for the same replies."""
        return self.crews.resumption(self.episode) if self.config.embedded else "starts over"

    def header(self) -> dict[str, Any]:
        """Return the episode, so that the log can be judged on its own."""
        return {"episode": pinned(self.episode).model_dump(mode="json", exclude_none=True)}

    def run(self, world: Vehicle, log: JobLog, replies: ReplyFiles) -> Ending:
        """Fly the episode on this vehicle."""
        if self.files is not None:
            fetch_files(self.episode, self.files)
        stored = Replies(replies, self.id) if self.resumption == "from replies" else None
        env = DroneEnv(self.config, vehicle=world, prompter_for=self.crews.prompter_for)
        crew = self.crews.crew(self.episode, env, f"{self.config.seed}/{self.id}", stored)
        return fly_to_end(env, self.episode, crew, log)
