"""`dronecats lapf`."""

import json
from typing import Annotated

from ..lapf.config import LapfConfig
from .config_options import Given, takes_options_of
from .options import option
from .results import finish_other


@takes_options_of(LapfConfig)
def lapf(
    options: Given,
    changes: Annotated[
        list[str] | None, option("NAME=VALUE", "A constant, as steps=20.", "--set")
    ] = None,
) -> None:
    """Fly LAPF's waypoint agent, and measure its paths."""
    from ..files import reading, tidy_keys
    from ..lapf.run import run_lapf
    from ..report.progress import TerminalWatcher

    with reading("--set takes NAME=VALUE, with the value in JSON"):
        pairs = (change.partition("=") for change in changes or ())
        constants = tidy_keys([(name, json.loads(value)) for name, _, value in pairs])
    finish_other(run_lapf(TerminalWatcher(), constants=constants, **options))
