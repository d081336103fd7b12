"""`dronecats serve`."""

import shlex
import sys
import time
from pathlib import Path
from typing import Annotated

from ..core.errors import InputError
from .options import option, print_message

_MAX_SETTINGS_BYTES = 1 << 20


def serve(
    port: Annotated[int | None, option("N", "On 127.0.0.1; 0 picks one.", min=0, max=65535)] = None,
    dialect_name: Annotated[
        str, option("DIALECT", "Speak as airsim, colosseum, cosys, tello or mavlink.", "--as")
    ] = "airsim",
    map_name: Annotated[str, option("NAME", "The map.", "--map")] = "open",
    drones: Annotated[
        int | None, option("N", "Vehicles Drone1, Drone2... Default: 4.", min=1, max=16)
    ] = None,
    ground_z: Annotated[
        float | None, option("M", "Move the map's ground to this z.", min=-1e4, max=1e4)
    ] = None,
    speed: Annotated[
        float | None, option("X", "AirSim's ClockSpeed. Default: 1.", min=0.01, max=100)
    ] = None,
    settings_file: Annotated[
        Path | None, option("FILE", "A settings.json, for its clock and image sizes.", "--settings")
    ] = None,
    autopilot: Annotated[
        str | None, option("NAME", "As mavlink: px4 (default) or ardupilot.")
    ] = None,
    loss: Annotated[
        float | None,
        option(
            "SHARE", "As a drone: replies lost, and as many late. Default: 0.05.", min=0, max=0.5
        ),
    ] = None,
    fault: Annotated[
        str | None,
        option("KIND[:SECONDS]", "As a drone: battery, video, frozen, link, wind or takeover."),
    ] = None,
) -> None:
    """Offer the embedded world as AirSim or one of its forks, as a Tello, or over MAVLink."""
    kind, level = dialect_name.strip().lower(), map_name.strip().lower()
    if autopilot is not None and kind != "mavlink":
        raise InputError("--autopilot needs --as mavlink")
    if kind in ("tello", "mavlink"):
        if any(each is not None for each in (drones, ground_z, speed, settings_file)):
            raise InputError("--drones, --ground-z, --speed and --settings are for AirSim")
        _serve_drone(kind, autopilot or "px4", level, port, 0.05 if loss is None else loss, fault)
    elif loss is not None or fault is not None:
        raise InputError("--loss and --fault need --as tello or --as mavlink")
    else:
        _serve_airsim(kind, level, port, drones or 4, ground_z, speed, settings_file)


def _serve_drone(
    kind: str, autopilot: str, level: str, port: int | None, loss: float, fault: str | None
) -> None:
    from ..servers.drones.airframe import PlannedFault
    from ..servers.drones.choose import FIRMWARES, make_stand_in
    from ..vehicles.real.journal import Journal

    if kind == "mavlink" and (kind := autopilot.strip().lower()) not in FIRMWARES:
        raise InputError(f"--autopilot takes {' or '.join(FIRMWARES)}, not {autopilot!r}")
    planned = None if fault is None else PlannedFault.named(fault)
    with make_stand_in(kind, level, port, loss, planned, Journal(print_message).tell) as stand_in:
        print(f"Serving {shlex.join(stand_in.options)} (Ctrl-C stops it)", flush=True)
        while True:
            time.sleep(60)


def _serve_airsim(
    kind: str,
    level: str,
    port: int | None,
    drones: int,
    ground_z: float | None,
    speed: float | None,
    settings_file: Path | None,
) -> None:
    from ..files import read_limited, reading
    from ..report.text import printable
    from ..servers.airsim.engine import Engine
    from ..servers.airsim.server import HOST, Server
    from ..vehicles.airsim.dialects import DIALECTS
    from ..vehicles.airsim.rpc import DEFAULT_PORT
    from ..vehicles.airsim.settings import parse_settings

    if (dialect := DIALECTS.get(kind)) is None:
        raise InputError(f"--as takes {', '.join(DIALECTS)}, tello or mavlink, not {kind!r}")
    text = None
    if settings_file:
        with reading(settings_file):
            text = read_limited(settings_file, _MAX_SETTINGS_BYTES).decode()
    settings = parse_settings(text or "", settings_file)
    if speed and "clock_speed" in settings.model_fields_set:
        raise InputError(f"give either --speed or a ClockSpeed in {settings_file}")

    def report(error: str) -> None:
        print(printable(f"Refused: {error}"), file=sys.stderr, flush=True)

    port, speed = DEFAULT_PORT if port is None else port, speed or settings.clock_speed
    engine = Engine(level, drones, ground_z, speed, settings.clock_runs_when_paused)
    with Server(engine, port, dialect, text, report) as server:
        print(f"Serving airsim://{HOST}:{server.port} (Ctrl-C stops it)", flush=True)
        server.run()
