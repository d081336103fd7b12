"""`dronecats probe`."""

from typing import Annotated

import typer

from .options import (
    BaseUrl,
    KeyEnv,
    Model,
    Points,
    Profile,
    Prompts,
    SimTimeout,
    Textures,
    TexturesAs,
    Timeout,
    given,
    option,
)


def probe(
    context: typer.Context,
    model: Model = None,
    base_url: BaseUrl = None,
    api_key_env: KeyEnv = None,
    endpoint: Profile = None,
    timeout_s: Timeout = 120,
    prompts: Prompts = None,
    points: Points = None,
    sim: Annotated[str | None, option("URL", "airsim://HOST:PORT")] = None,
    sim_timeout_s: SimTimeout = 20,
    textures: Textures = None,
    textures_as: TexturesAs = None,
    lidar: Annotated[bool, typer.Option("--lidar", help="Print settings for `lapf`.")] = False,
) -> None:
    """Check a model with six calls, or an AirSim, before a run."""
    from ..core.errors import InputError
    from ..report.probe import print_findings, print_settings

    if not (model or sim):
        raise InputError("give --model, --sim or both")
    good = True
    if model:
        from ..flight.model_probe import probe_model

        options = given(context, "sim", "sim_timeout_s", "textures", "textures_as", "lidar")
        good = print_findings(probe_model(**options))
    if sim:
        from ..flight.simulators import airsim
        from ..sim.airsim.settings import needed_settings

        simulator = airsim(sim, textures, textures_as, sim_timeout_s)
        good &= print_findings(simulator.examine())
        print_settings(needed_settings(simulator.address.port, simulator.dialect, lidar=lidar))
    raise typer.Exit(0 if good else 1)
