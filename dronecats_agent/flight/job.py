"""One flight, as a job for the scheduler."""

from dataclasses import dataclass
from typing import Any, Literal

from ..core import loop
from ..core.crew import Clock
from ..core.episode import Episode
from ..core.protocols import Simulator
from ..core.verifier import succeeds
from ..runs.schedule import Recorder
from .piloting import Piloting


@dataclass(frozen=True)
class Flight:
    id: str
    episode: Episode
    piloting: Piloting
    clock: Clock
    settings: dict[str, Any]

    def header(self) -> dict[str, Any]:
        episode = self.episode.model_dump(mode="json", exclude_none=True)
        return {"episode": episode, "settings": self.settings}

    def play(self, worker: Simulator, recorder: Recorder) -> Literal["cap", "stopped"]:
        episode, full = self.episode, self.settings["full"]
        crew = self.piloting.crew(episode, f"{self.settings['seed']}/{self.id}")
        try:
            worker.reset(episode)
            return loop.fly(
                episode,
                worker,
                crew,
                self.clock,
                recorder,
                stop=lambda decision: not full and succeeds(episode, decision),
                log_visibility=full,
            )
        finally:
            worker.close()
            for note in self.piloting.notes():
                recorder.note(note)
