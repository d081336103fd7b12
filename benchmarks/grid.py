"""The grid baselines' scores, and success against the number of medoids.

uv run python benchmarks/grid.py
"""

import random
import time

from dronecats_agent.geodesics.config import GridConfig
from dronecats_agent.geodesics.library import Library, load_library, make_library
from dronecats_agent.geodesics.run import turns
from dronecats_agent.geodesics.world import Grid, place_cars

FIRST_SEED = 2_000_000  # nothing was tuned on these


def play(library: Library, policy: str, kind: str, episodes: int) -> tuple[float, float]:
    """Return the share of episodes that reach the goal, and the CPU milliseconds for a turn."""
    tools, config = tuple(t.moves for t in library.tools), GridConfig(policy=policy, filter=kind)
    won, played, began = 0, 0, time.process_time()
    for seed in range(FIRST_SEED, FIRST_SEED + episodes):
        cars = place_cars(random.Random(f"cars/{seed}"))
        grid = Grid(cars)
        for turn, _ in turns(cars, tools, config, None, random.Random(f"choices/{seed}")):
            grid.play(turn.moves)
        won, played = won + (grid.ending == "goal"), played + grid.turns
    return won / episodes, (time.process_time() - began) / played * 1000


if __name__ == "__main__":
    print("| Policy | Episodes | Paper's filter | Memory filter | A turn |\n|---|---|---|---|---|")
    for policy, count in (("random", 2000), ("greedy", 2000), ("montecarlo", 500)):
        (paper, ms), (memory, _) = (
            play(load_library("paper"), policy, kind, count) for kind in ("paper", "memory")
        )
        print(f"| `{policy}` | {count:,} | {paper:.1%} | {memory:.1%} | {ms:.2f} ms |", flush=True)
    print("\n| K | Paper's filter | Memory filter |\n|---|---|---|")
    for k in (0, 1, 2, 3, 5, 8, 12, 20):
        made = make_library(0, k)
        paper, memory = (play(made, "greedy", kind, 2000)[0] for kind in ("paper", "memory"))
        print(f"| {k} | {paper:.1%} | {memory:.1%} |", flush=True)
