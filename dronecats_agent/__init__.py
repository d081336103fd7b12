"""Put any multimodal model in a drone's control loop, and score the flight."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .authoring.load import load_episodes as load_episodes
    from .core.actions import Finished as Finished
    from .core.actions import Go as Go
    from .core.actions import Rotate as Rotate
    from .core.actions import Think as Think
    from .core.camera import Camera as Camera
    from .core.controller import Setpoint as Setpoint
    from .core.episode import Episode as Episode
    from .core.episode import FreeFlight as FreeFlight
    from .core.episode import Start as Start
    from .core.errors import Fault as Fault
    from .core.errors import InputError as InputError
    from .core.geometry import Pose as Pose
    from .core.geometry import to_body as to_body
    from .core.geometry import to_world as to_world
    from .core.log import GroundTruth as GroundTruth
    from .core.observation import Observation as Observation
    from .core.observation import Pilot as Pilot
    from .core.observation import Reply as Reply
    from .core.observation import View as View
    from .core.vehicle import Frame as Frame
    from .core.vehicle import Simulator as Simulator
    from .core.vehicle import TimeControl as TimeControl
    from .core.vehicle import Vehicle as Vehicle
    from .core.verifier import Verdict as Verdict
    from .dataset.export import export_dataset as export_dataset
    from .env.drone_env import DroneEnv as DroneEnv
    from .flight.run import dry_run as dry_run
    from .flight.run import fly as fly
    from .flight.score import Score as Score
    from .flight.score import verify as verify
    from .flight.sweep import sweep as sweep
    from .pilots.model import ModelPilot as ModelPilot

# Loading each name on demand keeps numba and the SDK out of `--help` and `verify`.
_NAMES_BY_MODULE = {
    "authoring.load": ["load_episodes"],
    "core.actions": ["Finished", "Go", "Rotate", "Think"],
    "core.camera": ["Camera"],
    "core.controller": ["Setpoint"],
    "core.episode": ["Episode", "FreeFlight", "Start"],
    "core.errors": ["Fault", "InputError"],
    "core.geometry": ["Pose", "to_body", "to_world"],
    "core.log": ["GroundTruth"],
    "core.observation": ["Observation", "Pilot", "Reply", "View"],
    "core.vehicle": ["Frame", "Simulator", "TimeControl", "Vehicle"],
    "core.verifier": ["Verdict"],
    "dataset.export": ["export_dataset"],
    "env.drone_env": ["DroneEnv"],
    "flight.run": ["dry_run", "fly"],
    "flight.score": ["Score", "verify"],
    "flight.sweep": ["sweep"],
    "pilots.model": ["ModelPilot"],
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
