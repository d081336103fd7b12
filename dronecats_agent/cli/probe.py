"""`dronecats probe`."""

from typing import Annotated

import typer

from ..core.errors import InputError
from ..endpoint.config import Server
from ..flight.config import FlyConfig
from ..vehicles.config import SimulatorConfig
from .config_options import Given, takes_options_of

_MODEL_OPTIONS = (*Server._fields, "timeout_s", "prompts", "points")


@takes_options_of(FlyConfig, only=(*_MODEL_OPTIONS, *SimulatorConfig.options(), "camera"))
def probe(
    options: Given,
    lidar: Annotated[bool, typer.Option("--lidar", help="Print settings for `lapf`.")] = False,
) -> None:
    """Check a model with six calls, or an AirSim, before a run."""
    from ..report.probe import print_findings, print_settings

    if not options.keys() & {"model", "sim"}:
        raise InputError("give --model, --sim or both")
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
    raise typer.Exit(0 if good else 1)
