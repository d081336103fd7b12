"""Who flies a run, and what the run must say about them."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..core.crew import Crew, Seat
from ..core.episode import Episode, Mission
from ..core.errors import InputError
from ..core.protocols import Pilot
from ..endpoint.access import Server
from ..endpoint.ledger import Ledger
from ..pilots import baselines, custom
from ..pilots.colour import Colour
from ..pilots.oracle import Oracle
from ..runs.cluster import Cluster
from .options import Options

if TYPE_CHECKING:
    from ..endpoint.client import Endpoint

MakePilot = Callable[[Mission, str], Pilot]  # from the episode and a seed of its own
MakeSeat = Callable[[Mission, str, tuple[str, ...]], Seat]


def _oracle(episode: Mission, seed: str) -> Pilot:
    if not isinstance(episode, Episode):
        raise InputError("the oracle needs a target; a free instruction has none")
    return Oracle(episode)


BASELINES: dict[str, tuple[MakePilot, str]] = {
    "oracle": (_oracle, "is told where the target is"),
    "colour": (lambda *_: Colour(), "chases the first colour that the instruction names"),
    "random": (lambda _, seed: baselines.Random(seed), "acts at random"),
    "stop": (lambda *_: baselines.Stop(), "declares arrival at once"),
}


class Piloting:
    def __init__(self, options: Options) -> None:
        self.settings: dict[str, Any] = {}
        self.fingerprint: dict[str, Any] = {}  # beyond the settings
        self.endpoints: list[Endpoint] = []
        self.ledger = options.ledger()
        self._options = options
        self._own_module: ModuleType | None = None
        self._notes: list[str] = []
        server, commander = options.server, options.commander_server
        self._seat = (
            self._model(server, commands=False) if server else self._scripted(options.pilot)
        )
        self._commander = self._model(commander, commands=True) if commander else _relay

    def crew(self, episode: Mission, seed: str) -> Crew:
        drones = tuple(episode.drones)
        if self._options.crew == "fleet" or len(drones) == 1:
            return Crew((self._seat(episode, seed, drones),))
        seats = tuple(self._seat(episode, f"{seed}/{drone}", (drone,)) for drone in drones)
        return Crew(seats, self._commander(episode, seed, drones))

    def notes(self) -> list[str]:
        """They may grow during the run."""
        return [*self._notes, *(note for each in self.endpoints for note in each.notes)]

    def move_to(self, cluster: Cluster, ledger: Ledger) -> None:
        """Get ready to be sent to other machines, which must all draw on one ledger."""
        self.ledger = ledger
        for endpoint in self.endpoints:
            endpoint.ledger = ledger
        if self._own_module:
            cluster.carry(self._own_module)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_own_module": None}

    def close(self) -> None:
        for endpoint in self.endpoints:
            endpoint.close()

    def _scripted(self, pilot: Any) -> MakeSeat:
        pilot = "oracle" if pilot is None else pilot
        if not self._options.own_pilot:
            name = pilot.strip().lower().replace("color", "colour")
            if name not in BASELINES:
                raise InputError(
                    f"--pilot takes {', '.join(BASELINES)} or module:attr, not {pilot!r}"
                )
            make, what = BASELINES[name]
            self.settings["pilot"] = name
            self._notes.append(f"No model flew this: the {name} baseline {what}.")
            return lambda e, seed, drones: Seat(make(e, seed), drones, sees_truth=name == "oracle")
        named = pilot if hasattr(pilot, "__qualname__") else type(pilot)
        name = pilot if isinstance(pilot, str) else f"{named.__module__}:{named.__qualname__}"
        self.settings["pilot"] = name
        thing = custom.load(pilot) if isinstance(pilot, str) else pilot
        own = custom.factory(thing)
        self.fingerprint["the pilot's code"] = custom.source_of(thing)
        self._own_module = sys.modules.get(getattr(thing, "__module__", ""))
        return lambda _, __, drones: Seat(own(), drones)

    def _model(self, server: Server, commands: bool) -> MakeSeat:
        # Importing the SDK takes most of a second, which a baseline's run need not pay.
        from ..pilots.model import ModelPilot
        from ..pilots.prompts import Prompts

        prompts = Prompts(self._options.prompts)
        endpoint = self._options.connect(server, self.ledger)
        self.endpoints.append(endpoint)
        profile, role = endpoint.profile, "commander_" if commands else ""
        if not commands:
            self.settings |= {
                "pilot": "model",
                "points": profile.convention._asdict() | {"image_size_px": [*profile.image_size]},
                "think": "native" if profile.reasoning_on else "written",
            }
        self.settings |= {role + key: value for key, value in endpoint.description.items()}
        self.fingerprint["prompts"] = prompts.sources
        self.fingerprint[role + "profile"] = profile.scoring_fields
        pilot = ModelPilot(endpoint, prompts, commands)
        return lambda _, __, drones: Seat(pilot, drones, profile.convention, remote=True)


def _relay(episode: Mission, seed: str, drones: tuple[str, ...]) -> Seat:
    return Seat(baselines.Relay(), drones)
