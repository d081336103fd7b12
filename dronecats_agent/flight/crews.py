"""Who flies a run, and what the run must say about them."""

import sys
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

from ..core.camera import PAPER_CAMERA
from ..core.episode import Episode, Mission
from ..core.errors import InputError
from ..core.observation import COMMANDER, PILOT, Observation, Reply
from ..endpoint.config import Server
from ..endpoint.profile import choose_profile
from ..env.answers import timed_reply
from ..env.driver import Crew, CrewMember
from ..env.drone_env import DroneEnv
from ..env.prompter import Prompter
from ..env.seats import drones_of, seats_of
from ..pilots import baselines
from ..pilots.custom import OwnPilot
from ..pilots.human import pilot as human
from ..pilots.identity import identity_of
from ..pilots.model import ask_model, refuse_other_image_size
from ..pilots.models import Models, Role
from ..runs.folder import RunFolder
from ..runs.plan import Plan
from ..runs.replies import Replies
from ..runs.workers import Pool, Resumption
from .baselines import BASELINES
from .config import HUMAN, FlyConfig


class CrewFactory:
    """It makes the crew of each flight of a run. Close it when the run is over."""

    def __init__(self, config: FlyConfig) -> None:
        self.settings: dict[str, Any] = {}
        self.digested_inputs: dict[str, Any] = {}  # for the fingerprint, beside the models' inputs
        self.notes: list[str] = []
        self.models = Models(config)
        self.own: OwnPilot | None = None
        self._human: human.HumanPilot | None = None
        self.is_unidentified = False  # nobody can tell whether an earlier run had this pilot
        self._config = config
        self._pilots_prompter = self._commanders_prompter = Prompter.of(config)
        try:
            if config.server:
                self._choose_model(config.server)
            elif config.by_hand:
                self._choose_human()
            elif config.baseline is None:
                self._choose_own_pilot()
            else:
                self._choose_baseline(config.baseline)
            if server := config.commander_server:
                self._choose_commander(server)
        except BaseException:
            self.close()
            raise
        self.settings |= self.models.settings
        if config.calls_a_model or config.own_pilot or config.by_hand:
            folder = config.prompts
            self.settings["prompts_name"] = folder.resolve().name if folder else "default"

    @property
    def own_module(self) -> ModuleType | None:
        """The module that holds the user's own pilot."""
        return sys.modules.get(self.own.module_name) if self.own else None

    def resumption(self, episode: Episode) -> Resumption:
        """Return how these pilots get back to the middle of a flight, if the world repeats."""
        if self.own and self.own.may_remember:
            return "starts over"
        commanded = "commander" in self.models.endpoints and len(episode.drones) > 1
        return "repeats itself" if self._config.baseline and not commanded else "from replies"

    def prompter_for(self, seat: str) -> Prompter:
        """Return how a seat is asked, and how its replies are read."""
        prompter = self._commanders_prompter if seat == COMMANDER else self._pilots_prompter
        return replace(prompter, ledger=self.models.ledger)

    def role_of(self, seat: str) -> Role | None:
        """Return which of the run's models fills a seat, if any does."""
        role: Role = "commander" if seat == COMMANDER else "model"
        return role if role in self.models.endpoints else None

    def crew(
        self, mission: Mission, env: DroneEnv, seed: str, replies: Replies | None = None
    ) -> Crew:
        """Return the pilots of one flight.

        With `replies`, each reply is stored, and those of an earlier try are given again.
        """
        crew: dict[str, CrewMember] = {}
        if self._human:
            self._human.begin_flight()
        for seat in seats_of(drones_of(mission), self._config.crew):
            recall = None
            if role := self.role_of(seat):
                endpoint = self.models.endpoints[role]
                member = CrewMember(partial(ask_model, endpoint), is_remote=True)
                recall = endpoint.recall
            elif self.own and seat != COMMANDER:
                member = CrewMember(self.own.for_one_seat())
            elif self._human and seat != COMMANDER:
                member = CrewMember(self._human.decide)
            else:  # a baseline is seeded, so it gives the same replies again by itself
                crew[seat] = self._baseline(seat, mission, env, seed, crew)
                continue
            if replies is not None:
                member = member._replace(decide=partial(_ask_once, member, seat, replies, recall))
            crew[seat] = member
        return crew

    def join_run(self, folder: RunFolder, plan: Plan, pool: Pool) -> None:
        """Get ready for the first flight."""
        self.models.join_run(folder, plan, pool)

    def spent(self) -> tuple[int, float]:
        """Return the number of calls so far, and their cost in US dollars."""
        return self.models.spent()

    def close(self) -> None:
        """Cancel the calls that are under way."""
        self.models.close()
        if self.own:
            self.own.close()
        if self._human:
            self._human.close()

    def _baseline(
        self, seat: str, mission: Mission, env: DroneEnv, seed: str, others: Crew
    ) -> CrewMember:
        if seat == COMMANDER:
            return CrewMember(baselines.Relay().decide)
        name = self.settings["pilot"]
        if BASELINES[name].knows_the_truth and "Drone1" in others:
            return others["Drone1"]  # one for all, so that it keeps them apart
        pilot = BASELINES[name].make(mission, env, seed if seat == PILOT else f"{seed}/{seat}")
        return CrewMember(pilot.decide)

    def _choose_baseline(self, name: str) -> None:
        if name not in BASELINES:
            given = self._config.pilot
            raise InputError(
                f"--pilot takes {', '.join(BASELINES)}, {HUMAN} or module:attr, not {given!r}"
            )
        self.settings["pilot"] = name
        self.notes.append(f"No model flew this: the {name} baseline {BASELINES[name].description}.")

    def _choose_own_pilot(self) -> None:
        own = self.own = OwnPilot(self._config.pilot, self._config.timeout_s)
        identity = identity_of(own.code)
        self.is_unidentified = identity is None
        self.settings["pilot"] = own.name
        self.digested_inputs["the pilot's code or values"] = identity or uuid.uuid4().hex
        # It may send the observation's messages to a model.
        self.digested_inputs["prompts"] = self._pilots_prompter.prompts.sources
        self._record_points(is_named=False)

    def _choose_human(self) -> None:
        self._human = human.HumanPilot()
        self.settings["pilot"] = HUMAN
        self.notes.append(human.NOTE)
        self.digested_inputs["prompts"] = self._pilots_prompter.prompts.sources
        self._record_points(is_named=False)

    def _choose_model(self, server: Server) -> None:
        self._pilots_prompter = self._connect("model", server, uses_points_option=True)
        set_by_user = self.models.endpoints["model"].profile.set_by_user
        self.settings["pilot"] = "model"
        self._record_points(is_named=bool(set_by_user & {"point_order", "point_units"}))

    def _choose_commander(self, server: Server) -> None:
        is_the_pilots_model = server.model == self._config.model
        self._commanders_prompter = self._connect("commander", server, is_the_pilots_model)

    def _connect(self, role: Role, server: Server, uses_points_option: bool) -> Prompter:
        """Make a model's client, and return the prompter that suits its profile."""
        config, prompter, overrides = self._config, self._pilots_prompter, {}
        # With the paper's camera, a profile may have the frames resized before they are sent.
        if config.camera.size_px != PAPER_CAMERA.size_px:
            refuse_other_image_size(choose_profile(server.endpoint, "")[1], config.camera.size_px)
            overrides["image_size"] = config.camera.size_px
        can_think = role == "model" and not config.no_think
        sources = prompter.prompts.sources
        profile = self.models.connect(role, server, sources, can_think, **overrides).profile
        convention = profile.convention
        if uses_points_option:
            convention = config.convention(convention)
        return replace(prompter, convention=convention, jpeg_size_px=profile.image_size)

    def _record_points(self, is_named: bool) -> None:
        prompter = self._pilots_prompter
        self.settings |= {
            "points": prompter.convention.name(prompter.jpeg_size_px),
            "points_named": is_named or self._config.points is not None,
            "image_size_px": list(prompter.jpeg_size_px),
        }


def _ask_once(
    member: CrewMember,
    seat: str,
    replies: Replies,
    recall: Callable[[Reply], None] | None,
    observation: Observation,
) -> Reply:
    """Return the seat's next stored reply. If there is none, ask the pilot and store its reply."""
    return replies.next(seat, Reply, partial(timed_reply, member.decide, observation), recall)
