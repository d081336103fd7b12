"""`dronecats serve`."""

import sys
from typing import Annotated

from .options import option


def serve(
    port: Annotated[int, option("N", "On 127.0.0.1; 0 picks one.", min=0, max=65535)] = 41451,
    map_name: Annotated[str, option("NAME", "The map.", "--map")] = "open",
    drones: Annotated[int, option("N", "Vehicles Drone1, Drone2...", min=1, max=16)] = 4,
    ground_z: Annotated[
        float | None, option("M", "Move the map's ground to this z.", min=-1e4, max=1e4)
    ] = None,
    speed: Annotated[float, option("X", "AirSim's ClockSpeed.", min=0.01, max=100)] = 1.0,
) -> None:
    """Offer the embedded world over AirSim's RPC."""
    from ..report.text import printable
    from ..sim.server.engine import Engine
    from ..sim.server.server import HOST, Server

    def report(error: str) -> None:
        print(printable(f"Refused: {error}"), file=sys.stderr, flush=True)

    engine = Engine(map_name.strip().lower(), drones, ground_z, speed)
    with Server(engine, port, report) as server:
        print(f"Serving airsim://{HOST}:{server.port} (Ctrl-C stops it)", flush=True)
        server.run()
