"""One drone as a Gymnasium environment."""

from functools import partial
from typing import Any, Unpack

import gymnasium
from numpy.typing import ArrayLike

from ..core.observation import Observation
from ..core.pictures import Image
from ..env.config import EnvOptions
from ..env.drone_env import DroneEnv
from ..env.rewards import RewardKind
from . import spaces
from .episodes import EpisodeSources, choose, ending_of, episodes_for, refuse_commander
from .spaces import Arrays


class FlightEnv(gymnasium.Env[Arrays, ArrayLike]):
    """Each reset draws one of the episodes that have one drone. Keywords go to `DroneEnv`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}

    def __init__(
        self,
        episodes: EpisodeSources = "quick",
        reward: RewardKind = "sparse",
        render_mode: str | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self.episodes, self.render_mode = episodes_for(episodes, fleet=False), render_mode
        self.drone_env = DroneEnv(reward=reward, **options)
        refuse_commander(self.drone_env)
        self.action_space = spaces.action_space()
        space: gymnasium.Space[Any] = spaces.observation_space(self.drone_env.config)
        self.observation_space = space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Begin a flight. `options={"episode_id": ID}` chooses its episode."""
        super().reset(seed=seed)
        episode = choose(self.episodes, options, self.np_random)
        return self._arrays(self.drone_env.reset(episode)), {"episode_id": episode.id}

    def step(self, action: ArrayLike) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        """Fly one action. A success terminates the flight, and the time cap truncates it."""
        env = self.drone_env
        if env.done:
            raise gymnasium.error.ResetNeeded("no flight is under way")
        observation = env.step(spaces.typed_action(action, can_think=not env.config.no_think))
        if env.done:
            observation = env.final_observation()
        return self._arrays(observation), env.reward, *ending_of(env)

    def render(self) -> Any:
        """Return the last frame, if the render mode is `rgb_array`."""
        return self._image.copy() if self.render_mode else None

    def close(self) -> None:
        """Stop the drone."""
        self.drone_env.close()

    def _arrays(self, observation: Observation) -> Arrays:
        (view,) = observation.views.values()
        self._image: Image = view.image
        return spaces.arrays_of(view, observation, self.drone_env.config)


def make_vector_env(num_envs: int, **options: Any) -> gymnasium.vector.AsyncVectorEnv:
    """Return what `gymnasium.make_vec` gives by default: a process for each environment."""
    return gymnasium.vector.AsyncVectorEnv([partial(FlightEnv, **options)] * num_envs)
