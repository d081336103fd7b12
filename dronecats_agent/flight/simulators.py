"""The simulators that `--sim` names."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from ..authoring.load import only_for
from ..core.episode import Episode
from ..core.errors import Fault, InputError
from ..core.protocols import Simulator
from ..sim.airsim.rpc import DEFAULT_PORT, Address
from ..sim.airsim.scenery import Textures
from ..sim.airsim.simulator import AirSimSimulator
from ..sim.embedded.simulator import EmbeddedSimulator
from .options import Options

_MODEL_PARALLEL = 4


def airsim(
    url: str, textures: Path | None, textures_as: str | None, deadline_s: float
) -> AirSimSimulator:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme != "airsim" or not parts.hostname or parts.path.strip("/") or parts.query:
            raise ValueError
        address = Address(parts.hostname, parts.port or DEFAULT_PORT)
    except ValueError:
        raise InputError(f"--sim takes embedded or airsim://HOST:PORT, not {url!r}") from None
    if textures_as and not textures:
        raise InputError("--textures-as needs --textures, the same folder's path on this machine")
    return AirSimSimulator(address, Textures(textures, textures_as), deadline_s)


def simulator_at(
    url: str, textures: Path | None, textures_as: str | None, deadline_s: float
) -> Simulator:
    if url.strip().lower() == "embedded":
        return EmbeddedSimulator()
    return airsim(url, textures, textures_as, deadline_s)


def pool(options: Options, flights: int) -> list[Simulator]:
    if options.embedded:
        default = _MODEL_PARALLEL if options.calls_a_model else min(os.cpu_count() or 1, 8)
        # Our own calls would queue at the server, and the queue would be charged to the model.
        # A user's own pilot may not be safe to share between threads.
        if (options.calls_a_model and options.timing.measures) or options.own_pilot:
            default = 1
        return [EmbeddedSimulator() for _ in range(min(options.parallel or default, flights))]
    instances = airsims(options.sim, options.textures, options.textures_as, options.sim_timeout_s)
    return instances[: options.parallel]


def airsims(
    urls: Sequence[str], textures: Path | None, textures_as: str | None, deadline_s: float
) -> list[Simulator]:
    instances = [airsim(url, textures, textures_as, deadline_s) for url in urls]
    if len({instance.address for instance in instances}) < len(instances):
        raise InputError("--sim names the same AirSim twice")
    return list(instances)


def refuse_unflyable(simulators: Sequence[Simulator], episodes: Sequence[Episode]) -> None:
    refused: dict[str, str] = {}
    for simulator in simulators:
        try:
            refused |= simulator.check(episodes)
        except Fault:
            continue  # its first flight meets the fault again, and logs it as an error
    refuse(refused, episodes)


def refuse(refused: dict[str, str], episodes: Sequence[Episode]) -> None:
    """Raise an error that gives the reason for each refused episode, if there is any."""
    if refused:
        lines = [f"{name} cannot fly: {why}" for name, why in refused.items()]
        if rest := [episode.id for episode in episodes if episode.id not in refused]:
            lines.append(f'To fly the rest: --only "{only_for(rest, refused)}"')
        raise InputError("\n".join(lines))
