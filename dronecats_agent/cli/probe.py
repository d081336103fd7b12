"""`dronecats probe`."""

import contextlib
from typing import Annotated

import typer

from ..core.errors import InputError
from ..endpoint.config import Server
from ..flight.config import FlyConfig
from ..vehicles.config import RealDroneConfig, SimulatorConfig
from .config_options import Given, takes_options_of
from .drone_options import FlyAndDroneOptions, names_a_drone, split_drone_options
from .options import print_message

_MODEL_OPTIONS = (*Server._fields, "timeout_s", "prompts", "points")
_VEHICLE_OPTIONS = (*SimulatorConfig.options(), *RealDroneConfig.options(), "camera")


@takes_options_of(FlyAndDroneOptions, only=(*_MODEL_OPTIONS, *_VEHICLE_OPTIONS))
def probe(
    options: Given,
    lidar: Annotated[bool, typer.Option("--lidar", help="Print settings for `lapf`.")] = False,
) -> None:
    """Check a model with six calls, an AirSim or a real drone, before a run."""
    from ..report.probe import print_findings, print_settings

    if not options.keys() & {"model", "sim", "vehicle"}:
        raise InputError("give --model, --sim or both, or --vehicle")
    of_drone = None
    if names_a_drone(options):
        of_drone, options = split_drone_options(options)
    config, good = FlyConfig.checked(options), True
    if "sim" in options and (config.simulator_kind != "airsim" or len(config.sim) > 1):
        raise InputError("probe takes one --sim airsim://HOST:PORT")
    if config.model:
        from ..flight.model_probe import probe_model

        good = print_findings(probe_model(config))
    if "sim" in options:
        from ..vehicles.airsim.settings import needed_settings
        from ..vehicles.connect import airsims

        (simulator,) = airsims(config, config.camera)
        good &= print_findings(simulator.examine())
        port, dialect = simulator.address.port, simulator.dialect
        print_settings(needed_settings(port, dialect, lidar=lidar, camera=config.camera))
    if of_drone:
        good &= _probe_drone(of_drone, options.get("camera"))
    raise typer.Exit(0 if good else 1)


def _probe_drone(config: RealDroneConfig, camera: str | None) -> bool:
    from ..report.probe import print_findings
    from ..vehicles.real.connect import make_real_drone

    with contextlib.closing(make_real_drone(config, camera, print_message)) as drone:
        from ..vehicles.real.probe import examine

        return print_findings(examine(drone, print_message))
