"""Adapters of `DroneEnv` for Gymnasium and PettingZoo. They need the `gym` extra.

Importing this package registers `DroneCATS/Flight-v1`.
"""

from ..core.errors import missing_extra

try:
    import gymnasium

    from .fleet import FleetEnv
except ImportError as error:
    if error.name not in ("gymnasium", "pettingzoo"):
        raise
    raise ImportError(str(missing_extra(__name__, "gym"))) from error

from .flight import FlightEnv
from .spaces import instruction_of, numeric_action

__all__ = ["FleetEnv", "FlightEnv", "instruction_of", "numeric_action"]

gymnasium.register(
    "DroneCATS/Flight-v1",
    entry_point=f"{__name__}.flight:FlightEnv",
    vector_entry_point=f"{__name__}.flight:make_vector_env",
)
