"""One flight, as a job for the scheduler."""

from dataclasses import dataclass
from typing import Any, Literal

from ..core import loop
from ..core.episode import Episode
from ..core.protocols import Simulator
from ..core.verifier import succeeds
from ..runs.replies import Replies, ReplyFiles
from ..runs.schedule import Recorder, Resumption
from .options import Options
from .piloting import Piloting


@dataclass(frozen=True)
class Flight:
    id: str
    episode: Episode
    piloting: Piloting
    options: Options

    @property
    def resumption(self) -> Resumption:
        """On AirSim the same replies never give exactly the same flight."""
        return self.piloting.resumption(self.episode) if self.options.embedded else "starts over"

    def header(self) -> dict[str, Any]:
        return {"episode": self.episode.model_dump(mode="json", exclude_none=True)}

    def play(
        self, worker: Simulator, recorder: Recorder, replies: ReplyFiles
    ) -> Literal["cap", "stopped"]:
        episode, full = self.episode, self.options.full
        stored = Replies(replies, self.id) if self.resumption == "from replies" else None
        crew = self.piloting.crew(episode, f"{self.options.seed}/{self.id}", stored)
        try:
            worker.reset(episode)
            return loop.fly(
                episode,
                worker,
                crew,
                self.options.timing,
                recorder,
                stop=lambda decision: not full and succeeds(episode, decision),
                log_visibility=full,
            )
        finally:
            worker.close()
