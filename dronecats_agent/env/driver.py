"""Flying a whole flight with a pilot in each seat."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..core.episode import Mission
from ..core.log import Recorder
from ..core.observation import Observation
from .answers import Answer, ask
from .drone_env import DroneEnv
from .loop import Ending


class CrewMember(NamedTuple):
    """Whoever answers for one seat."""

    decide: Callable[[Observation], Answer]
    is_remote: bool = False  # it only waits on a server, so several such calls may overlap


Crew = Mapping[str, CrewMember]  # by seat


def fly_to_end(
    env: DroneEnv, mission: Mission, crew: Crew, recorder: Recorder | None = None
) -> Ending:
    """Step an environment from its start to its end, and then stop the drones."""
    with env:
        observation = env.reset(mission, recorder)
        while env.ending is None:
            member = crew[observation.seat]
            in_background = member.is_remote or env.flies_while_pilot_thinks
            observation = env.step(ask(member.decide, observation, in_background))
        return env.ending
