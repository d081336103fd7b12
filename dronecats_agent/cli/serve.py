"""`dronecats serve`."""

import sys
from pathlib import Path
from typing import Annotated

from .options import option

_MAX_SETTINGS_BYTES = 1 << 20


def serve(
    port: Annotated[int, option("N", "On 127.0.0.1; 0 picks one.", min=0, max=65535)] = 41451,
    dialect_name: Annotated[
        str, option("DIALECT", "Speak as airsim, colosseum or cosys.", "--as")
    ] = "airsim",
    map_name: Annotated[str, option("NAME", "The map.", "--map")] = "open",
    drones: Annotated[int, option("N", "Vehicles Drone1, Drone2...", min=1, max=16)] = 4,
    ground_z: Annotated[
        float | None, option("M", "Move the map's ground to this z.", min=-1e4, max=1e4)
    ] = None,
    speed: Annotated[
        float | None, option("X", "AirSim's ClockSpeed. Default: 1.", min=0.01, max=100)
    ] = None,
    settings_file: Annotated[
        Path | None, option("FILE", "A settings.json, for its clock and image sizes.", "--settings")
    ] = None,
) -> None:
    """Offer the embedded world over the RPC of AirSim, or of one of its forks."""
    from ..core.errors import InputError
    from ..files import read_limited, reading
    from ..report.text import printable
    from ..servers.airsim.engine import Engine
    from ..servers.airsim.server import HOST, Server
    from ..vehicles.airsim.dialects import DIALECTS
    from ..vehicles.airsim.settings import parse_settings

    if (dialect := DIALECTS.get(dialect_name.strip().lower())) is None:
        raise InputError(f"--as takes {', '.join(DIALECTS)}, not {dialect_name!r}")
    text = None
    if settings_file:
        with reading(settings_file):
            text = read_limited(settings_file, _MAX_SETTINGS_BYTES).decode()
    settings = parse_settings(text or "", settings_file)
    if speed and "clock_speed" in settings.model_fields_set:
        raise InputError(f"give either --speed or a ClockSpeed in {settings_file}")

    def report(error: str) -> None:
        print(printable(f"Refused: {error}"), file=sys.stderr, flush=True)

    level, speed = map_name.strip().lower(), speed or settings.clock_speed
    engine = Engine(level, drones, ground_z, speed, settings.clock_runs_when_paused)
    with Server(engine, port, dialect, text, report) as server:
        print(f"Serving airsim://{HOST}:{server.port} (Ctrl-C stops it)", flush=True)
        server.run()
