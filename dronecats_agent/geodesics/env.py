"""The grid as a Gymnasium environment. It needs the `grid` extra."""

import random
from typing import Any, ClassVar

import gymnasium
import numpy as np

from ..core.pictures import Image
from . import pictures
from .world import MOVES, MOVES_A_TURN, SIZE, Grid, place_cars


class GridEnv(gymnasium.Env[Image, Any]):
    """The grid world with Gymnasium's interface.

    An action is five moves, each an index into wait, up, down, left, right. An observation has a
    code of `pictures` for each cell. The reward is 1 at the goal and -1 for a collision.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 2}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.MultiDiscrete([len(MOVES)] * MOVES_A_TURN)
        self.observation_space = gymnasium.spaces.Box(0, pictures.UNSEEN, (SIZE, SIZE), np.uint8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Image, dict[str, Any]]:
        """Start an episode with new random cars, and return the first observation and an info."""
        super().reset(seed=seed)
        self.grid = Grid(place_cars(random.Random(int(self.np_random.integers(2**63)))))
        return pictures.codes(self.grid.sight()), {}

    def step(self, action: Any) -> tuple[Image, float, bool, bool, dict[str, Any]]:
        """Play one turn, and return the observation, reward, terminated, truncated and info."""
        grid = self.grid
        if grid.over:
            raise gymnasium.error.ResetNeeded("the episode is over")
        grid.play("".join([*MOVES][index] for index in action))
        reward, ended = (
            {"goal": 1.0, "collision": -1.0, None: 0.0}[grid.ending],
            grid.ending is not None,
        )
        return pictures.codes(grid.sight()), reward, ended, grid.over and not ended, {}

    def render(self) -> Any:
        """Return an RGB picture of what the agent sees, or None if there is no render mode."""
        return pictures.wide(self.grid.sight())[..., ::-1].copy() if self.render_mode else None


gymnasium.register("DroneCATS/Grid-v1", f"{__name__}:GridEnv")
