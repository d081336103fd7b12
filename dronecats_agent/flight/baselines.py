"""The pilots that `--pilot` can name, and that need no model."""

from collections.abc import Callable
from typing import NamedTuple

from ..core.episode import Episode, Mission
from ..core.errors import InputError
from ..core.observation import Pilot
from ..env.drone_env import DroneEnv
from ..pilots import baselines
from ..pilots.blind import Blind
from ..pilots.colour import Colour
from ..pilots.oracle import Oracle
from ..pilots.salient import Salient
from ..pilots.teacher import TeacherPilot


class Baseline(NamedTuple):
    """A pilot that needs no model."""

    make: Callable[[Mission, DroneEnv, str], Pilot]  # the last argument is a seed of its own
    description: str
    knows_the_truth: bool = False  # it is told about the target, and never reads the instruction


def _episode(mission: Mission) -> Episode:
    if not isinstance(mission, Episode):
        raise InputError("this pilot needs a target; a free instruction has none")
    return mission


BASELINES = {
    "oracle": Baseline(
        lambda mission, env, _: Oracle(_episode(mission), env),
        "is told where the target is",
        knows_the_truth=True,
    ),
    "teacher": Baseline(
        lambda mission, env, _: TeacherPilot(_episode(mission), env),
        "is told where the target is whenever it is in view",
        knows_the_truth=True,
    ),
    "colour": Baseline(lambda *_: Colour(), "chases the first colour that the instruction names"),
    "salient": Baseline(
        lambda _, env, seed: Salient(seed), "flies to vivid things, and never reads the instruction"
    ),
    "blind": Baseline(
        lambda _, env, seed: Blind(seed), "searches likely places, and never looks at a frame"
    ),
    "random": Baseline(
        lambda _, env, seed: baselines.Random(seed, can_think=not env.config.no_think),
        "acts at random",
    ),
    "stop": Baseline(lambda *_: baselines.Stop(), "declares arrival at once"),
}
