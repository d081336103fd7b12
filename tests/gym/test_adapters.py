"""The adapters, under Gymnasium's and PettingZoo's own checkers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import episode, fleet
from pettingzoo.test import parallel_api_test, parallel_seed_test

from dronecats_agent import Episode, Finished, Go, InputError, Rotate
from dronecats_agent.gym import FleetEnv, instruction_of, numeric_action

AHEAD, DECLARE = numeric_action(Go(point=(500, 500), depth_m=20)), numeric_action(Finished())


@pytest.mark.parametrize("options", [{}, {"sense": "depth,pose", "past_frames": 2, "history": 0}])
def test_gymnasiums_checker_passes(options):
    env = gymnasium.make("DroneCATS/Flight-v1", episodes="quick", camera="96x54", **options)
    check_env(env.unwrapped)
    assert env.observation_space["image"].shape == (54, 96, 3)


def test_success_terminates_and_the_cap_truncates():
    env = gymnasium.make("DroneCATS/Flight-v1", episodes=Episode(**episode(15)), camera="96x54")
    env.reset()
    steps = [env.step(action) for action in (AHEAD, AHEAD, AHEAD, DECLARE)]
    assert [step[1:] for step in steps[-2:]] == [
        (0, False, False, {}),
        (1, True, False, {"success": True}),
    ]
    env.reset()
    turn = numeric_action(Rotate(angle_deg=90))  # with its rest, each takes 2.5 s
    *_, before, last = [env.step(turn) for _ in range(6)]
    assert last[1:] == (0, False, True, {"success": False})
    assert not np.array_equal(before[0]["image"], last[0]["image"])
    assert last[0]["history"][-1, -3] == pytest.approx(0.5, abs=0.05)  # a turn of 90 of 180 degrees
    env.reset()
    with pytest.raises(InputError, match="finite"):
        env.step(np.full(7, np.nan))


def test_a_vector_of_processes_equals_single_environments():
    words = "Fliege zum roten Würfel."
    options = {"episodes": Episode(**episode(instruction=words)), "camera": "96x54"}
    single, many = (
        gymnasium.make("DroneCATS/Flight-v1", **options),
        gymnasium.make_vec("DroneCATS/Flight-v1", 2, **options),
    )
    single.reset(seed=0)
    many.reset(seed=0)
    observations = many.step(np.stack([DECLARE, AHEAD]))[0]
    many.close()
    assert isinstance(many, gymnasium.vector.AsyncVectorEnv)
    assert np.array_equal(observations["image"][1], single.step(AHEAD)[0]["image"])
    assert instruction_of({"instruction": observations["instruction"][1]}) == words


def test_pettingzoos_checkers_pass():
    pair = fleet(id="pair", cap_s=10, starts=[{"position": [0, y, 0]} for y in (-3, 3)])
    episodes = [Episode(**fleet(cap_s=10)), Episode(**pair)]
    parallel_api_test(FleetEnv(episodes, camera="96x54"), num_cycles=20)
    parallel_seed_test(lambda: FleetEnv(episodes, "shaped", camera="96x54"), num_cycles=20)
    env = FleetEnv(episodes, camera="96x54")
    assert list(env.reset(options={"episode_id": "pair"})[0]) == env.agents == ["Drone1", "Drone2"]
