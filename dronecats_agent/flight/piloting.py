"""Who flies a run, and what the run must say about them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..core.actions import Convention
from ..core.crew import Seat
from ..core.episode import Episode
from ..core.errors import InputError
from ..core.protocols import Pilot
from ..pilots import baselines, custom
from ..pilots.oracle import Oracle
from .options import Options

MakePilot = Callable[[Episode, str], Pilot]  # from the episode and the flight's own seed

BASELINES: dict[str, tuple[MakePilot, str]] = {
    "oracle": (lambda episode, _: Oracle(episode), "is told where the target is"),
    "random": (lambda _, seed: baselines.Random(seed), "acts at random"),
    "stop": (lambda *_: baselines.Stop(), "declares arrival at once"),
}


@dataclass(frozen=True)
class Piloting:
    make: MakePilot
    settings: dict[str, Any]
    fingerprint: dict[str, Any] = field(default_factory=dict)  # beyond the settings
    notes: list[str] = field(default_factory=list)  # may grow during the run
    convention: Convention = field(default_factory=Convention)
    close: Callable[[], None] = lambda: None

    def crew(self, episode: Episode, seed: str) -> list[Seat]:
        """Solo and fleet alike are one seat with all of the drones."""
        pilot = self.make(episode, seed)
        return [Seat(pilot, tuple(episode.drones), self.convention, type(pilot) is Oracle)]


def choose_piloting(options: Options) -> Piloting:
    if options.model:
        return _model(options.model, options)
    pilot = "oracle" if options.pilot is None else options.pilot
    if not isinstance(pilot, str):
        named = pilot if hasattr(pilot, "__qualname__") else type(pilot)
        return _custom(f"{named.__module__}:{named.__qualname__}", pilot)
    if ":" in pilot:
        return _custom(pilot, custom.load(pilot))
    if (name := pilot.strip().lower()) not in BASELINES:
        raise InputError(f"--pilot takes {', '.join(BASELINES)} or module:attr, not {pilot!r}")
    make, what = BASELINES[name]
    note = f"No model flew this: the {name} baseline {what}."
    return Piloting(make, {"pilot": name}, notes=[note])


def _custom(name: str, thing: Any) -> Piloting:
    make = custom.factory(thing)
    return Piloting(lambda *_: make(), {"pilot": name})


def _model(model: str, options: Options) -> Piloting:
    # Importing the SDK takes most of a second, which a baseline's run need not pay.
    from ..endpoint.address import OPENAI_URL, resolve
    from ..endpoint.client import Endpoint
    from ..endpoint.profile import choose_profile
    from ..pilots.model import ModelPilot
    from ..pilots.prompts import Prompts

    ambient_url = os.environ.get("OPENAI_BASE_URL", "").strip()
    name, profile = choose_profile(options.endpoint, options.base_url or ambient_url or OPENAI_URL)
    own_url = None if profile.base_url == OPENAI_URL else profile.base_url
    url = options.base_url or own_url or ambient_url or OPENAI_URL
    address = resolve(url, options.api_key_env, profile.base_url, profile.api_key_env)
    prompts = Prompts(options.prompts)
    endpoint = Endpoint(model, address, profile, options.timeout_s)
    settings = {
        "pilot": "model",
        "model": model,
        "base_url": address.url,
        "endpoint": name,
        "think": "native" if profile.reasoning_on else "written",
    }
    return Piloting(
        lambda *_: ModelPilot(endpoint, prompts),
        settings,
        {"prompts": prompts.sources, "profile": profile.model_dump(exclude={"base_url"})},
        endpoint.notes,
        profile.convention,
        endpoint.close,
    )
