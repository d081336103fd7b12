"""Who flies a run, and what the run must say about them."""

import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any

from ..core.convention import Convention
from ..core.crew import Crew, Seat, timed_reply
from ..core.episode import Episode, Mission
from ..core.errors import InputError
from ..core.protocols import Observation, Pilot, Reply
from ..endpoint.access import Server
from ..pilots import baselines
from ..pilots.colour import Colour
from ..pilots.custom import OwnPilot
from ..pilots.identity import identity_of
from ..pilots.models import Models, Role
from ..pilots.oracle import Oracle
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from ..runs.play import Share
from ..runs.replies import Replies
from ..runs.schedule import Resumption
from .options import Options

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


@dataclass(frozen=True)
class _ResumedPilot:
    """It gives the replies that are stored for its seat, and then asks the real pilot."""

    pilot: Pilot
    seat_name: str
    replies: Replies
    recall: Callable[[Reply], None] | None

    def decide(self, observation: Observation) -> Reply:
        ask = partial(timed_reply, self.pilot, observation)
        return self.replies.next(self.seat_name, Reply, ask, self.recall)


class Piloting:
    """Close this when the run is over."""

    def __init__(self, options: Options) -> None:
        self.settings: dict[str, Any] = {}
        self.digested_inputs: dict[str, Any] = {}  # for the fingerprint, beside the models' inputs
        self.notes: list[str] = []
        self.models = Models(options)
        self.own: OwnPilot | None = None
        self.is_unidentified = False  # nobody can tell whether an earlier run had this pilot
        self._options = options
        server, commander = options.server, options.commander_server
        try:
            if server:
                self._seat = self._model("model", server)
            else:
                self._seat = self._own_pilot() if options.own_pilot else self._baseline()
            self._commander = self._model("commander", commander) if commander else _relay
        except BaseException:
            self.close()
            raise
        self.settings |= self.models.settings

    def resumption(self, episode: Mission) -> Resumption:
        """How these pilots get back to the middle of a flight, in a world that repeats itself."""
        if self.own and self.own.may_remember:
            return "starts over"
        commanded = "commander" in self.models.endpoints and len(episode.drones) > 1
        return "from replies" if self.own or self._options.model or commanded else "repeats itself"

    @property
    def own_module(self) -> ModuleType | None:
        """The module that holds the user's own pilot."""
        return sys.modules.get(self.own.module_name) if self.own else None

    def crew(self, episode: Mission, seed: str, replies: Replies | None = None) -> Crew:
        """With `replies`, each reply is stored, and those of an earlier try are given again."""

        def resumed(seat: Seat, name: str) -> Seat:
            endpoint = self.models.endpoints.get("commander" if name == "commander" else "model")
            # A baseline is seeded, so it gives the same replies again by itself.
            is_baseline = not (endpoint or (self.own and name != "commander"))
            if replies is None or is_baseline:
                return seat
            recall = endpoint.recall if endpoint else None
            return replace(seat, pilot=_ResumedPilot(seat.pilot, name, replies, recall))

        drones = tuple(episode.drones)
        if self._options.crew == "fleet" or len(drones) == 1:
            return Crew((resumed(self._seat(episode, seed, drones), "pilot"),))
        seats = [resumed(self._seat(episode, f"{seed}/{d}", (d,)), d) for d in drones]
        if self.settings["pilot"] == "oracle":  # one oracle for all, so that it keeps them apart
            seats = [replace(seat, pilot=seats[0].pilot) for seat in seats]
        return Crew(tuple(seats), resumed(self._commander(episode, seed, drones), "commander"))

    def join_run(self, folder: RunFolder, plan: Plan, share: Share) -> None:
        self.models.join_run(folder, plan, share)

    def spent(self) -> tuple[int, float]:
        return self.models.spent()

    def close(self) -> None:
        self.models.close()
        if self.own:
            self.own.close()

    def _baseline(self) -> MakeSeat:
        given = "oracle" if self._options.pilot is None else self._options.pilot
        name = given.strip().lower().replace("color", "colour")
        if name not in BASELINES:
            raise InputError(f"--pilot takes {', '.join(BASELINES)} or module:attr, not {given!r}")
        make, what = BASELINES[name]
        self.settings["pilot"] = name
        self.notes.append(f"No model flew this: the {name} baseline {what}.")
        return lambda e, seed, drones: Seat(make(e, seed), drones, sees_truth=name == "oracle")

    def _own_pilot(self) -> MakeSeat:
        own = self.own = OwnPilot(self._options.pilot, self._options.timeout_s)
        identity = identity_of(own.code)
        self.is_unidentified = identity is None
        self.settings["pilot"] = own.name
        self.digested_inputs["the pilot's code or values"] = identity or uuid.uuid4().hex
        convention = self._choose_convention(Convention(), is_named=True)
        return lambda _, __, drones: Seat(own.for_one_seat(), drones, convention)

    def _model(self, role: Role, server: Server) -> MakeSeat:
        # Importing the SDK takes most of a second, which a baseline's run need not pay.
        from ..pilots.model import ModelPilot
        from ..pilots.prompts import Prompts

        prompts = Prompts(self._options.prompts)
        endpoint = self.models.connect(role, server, prompts.sources, can_think=role == "model")
        profile = endpoint.profile
        convention, size_px = profile.convention, profile.image_size
        if role == "model":
            self.settings["pilot"] = "model"
            is_named = bool(profile.set_by_user & {"point_order", "point_units"})
            convention = self._choose_convention(convention, is_named)
        elif server.model == self._options.model and self._options.points:
            convention = Convention.named(self._options.points, size_px)
        pilot = ModelPilot(endpoint, prompts, convention, commands=role == "commander")
        return lambda _, __, drones: Seat(
            pilot, drones, convention, remote=True, image_size_px=size_px
        )

    def _choose_convention(self, usual: Convention, is_named: bool) -> Convention:
        """That of `--points`, if it is given."""
        points, size_px = self._options.points, usual.size_px
        convention = Convention.named(points, size_px) if points else usual
        self.settings |= {
            "points": convention.name(size_px),
            "points_named": is_named or points is not None,
            "image_size_px": list(size_px),
        }
        return convention


def _relay(episode: Mission, seed: str, drones: tuple[str, ...]) -> Seat:
    return Seat(baselines.Relay(), drones)
