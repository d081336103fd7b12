"""Whether a vehicle can do what a configuration and its episodes ask of it."""

from collections.abc import Sequence
from typing import cast

from ..authoring.load import only_for
from ..core.episode import Episode
from ..core.errors import FatalFault, Fault, InputError
from ..core.vehicle import DepthCamera, SeveralGoals, Simulator, TimeControl, Vehicle
from ..vehicles.connect import missing_methods
from .clock import Clock
from .config import EnvConfig


def clock_for(config: EnvConfig, vehicle: Vehicle) -> Clock:
    """Return the clock that was asked for, or else the one that suits the vehicle."""
    if not isinstance(vehicle, TimeControl):
        if config.clock == "step" or config.latency_s is not None:
            raise InputError("this vehicle cannot be paused, so leave out --clock and --latency")
        return Clock("realtime")
    stepped = config.latency_s is None and not vehicle.runs_in_real_time()
    return Clock(config.clock or ("step" if stepped else "realtime"), config.latency_s)


def refuse_missing_senses(config: EnvConfig, vehicle: Vehicle) -> None:
    """Raise `InputError` if the vehicle lacks a sensor that `--sense` or `--assist` needs."""
    if (option := config.depth_camera_option) and not isinstance(vehicle, DepthCamera):
        advice = " Try --assist parallax." if option == "--assist range" else ""
        raise InputError(f"{option} needs a depth camera, and this vehicle has no depth_m.{advice}")


def as_simulator(vehicle: Vehicle) -> Simulator:
    """Return the vehicle if episodes can be scored on it. Otherwise raise `InputError`."""
    lacking = missing_methods(vehicle, Simulator)
    if lacking:
        raise InputError(
            "this vehicle can fly a free instruction (--say), but not an episode: it lacks "
            + ", ".join(lacking)
        )
    return cast(Simulator, vehicle)


def refuse_unsupported(vehicles: Sequence[Vehicle], episodes: Sequence[Episode]) -> None:
    """Raise `InputError` if any of these vehicles cannot fly any of these episodes."""
    refused: dict[str, str] = {}
    for vehicle in vehicles:
        try:
            if not isinstance(vehicle, SeveralGoals):
                staged = (episode.id for episode in episodes if episode.stages)
                refused |= dict.fromkeys(staged, "it has stages, and this simulator has one goal")
            refused |= as_simulator(vehicle).unsupported_reasons(episodes)
        except FatalFault:
            raise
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
