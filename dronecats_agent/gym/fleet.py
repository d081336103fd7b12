"""A fleet as a PettingZoo environment, in which all drones act at once."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from ..core.errors import InputError
from ..core.observation import Observation
from ..env.config import EnvOptions
from ..env.drone_env import DroneEnv
from ..env.rewards import RewardKind
from . import spaces
from .episodes import EpisodeSources, choose, ending_of, episodes_for, refuse_commander
from .spaces import Arrays

Infos = dict[str, dict[str, Any]]


class FleetEnv(ParallelEnv):  # type: ignore[misc]
    """Each reset draws one of the episodes that have several drones. They share one reward."""

    metadata = {"name": "dronecats_fleet_v1", "render_modes": []}

    def __init__(
        self,
        episodes: EpisodeSources = "quick",
        reward: RewardKind = "sparse",
        render_mode: None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        self.episodes, self.render_mode = episodes_for(episodes, fleet=True), render_mode
        self.drone_env = DroneEnv(reward=reward, **options)
        refuse_commander(self.drone_env)
        self.possible_agents = max((list(episode.drones) for episode in self.episodes), key=len)
        self.agents: list[str] = []
        config, drones = self.drone_env.config, self.possible_agents
        self.observation_spaces = {drone: spaces.observation_space(config) for drone in drones}
        self.action_spaces = {drone: spaces.action_space() for drone in drones}
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> Dict:
        """Return the space of a drone's observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        """Return the space of a drone's actions."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Arrays], Infos]:
        """Begin a flight. `options={"episode_id": ID}` chooses its episode."""
        if seed is not None:
            self._random = np.random.default_rng(seed)
        episode = choose(self.episodes, options, self._random)
        observation, self.agents = self.drone_env.reset(episode), list(episode.drones)
        return self._arrays(observation), {d: {"episode_id": episode.id} for d in self.agents}

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[dict[str, Arrays], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Fly one action for each drone. The flight ends for all of them at once."""
        env, drones = self.drone_env, self.agents
        if lacking := [drone for drone in drones if drone not in actions]:
            raise InputError(f"every drone needs an action, and {lacking[0]} has none")
        can_think = not env.config.no_think
        observation = env.step([spaces.typed_action(actions[drone], can_think) for drone in drones])
        if env.done:
            observation, self.agents = env.final_observation(), []
        terminated, truncated, info = ending_of(env)
        return (
            self._arrays(observation),
            dict.fromkeys(drones, env.reward),
            dict.fromkeys(drones, terminated),
            dict.fromkeys(drones, truncated),
            {drone: dict(info) for drone in drones},
        )

    def close(self) -> None:
        """Stop the drones."""
        self.drone_env.close()

    def _arrays(self, observation: Observation) -> dict[str, Arrays]:
        config = self.drone_env.config
        views = observation.views.items()
        return {drone: spaces.arrays_of(view, observation, config) for drone, view in views}
