"""Making a pair of episodes from a family's scene.

The two targets are drawn at random from a finished scene, in which every candidate could be named.
So nothing about a candidate's place, size or colour can tell whether it is a target.
"""

import math
import random
from itertools import pairwise

from ..core.conditions import Conditions
from ..core.episode import Episode
from ..core.geometry import Vec3
from ..vehicles.staging import obstacles_of
from ..world.navigation.free_space import LEAST_CLEARANCE_M, Arrival, FreeSpace
from .family import Family, Order, Scene
from .site import require


def draw_pair(
    family: Family, task: str, name: str, number: int, rng: random.Random
) -> list[Episode]:
    """Return two episodes that share a random scene. Raise `Unfit` if the scene is not usable."""
    scene = family.lay_out(number, rng)
    describe = family.describers[number % len(family.describers)]
    require(all(describe(candidate, scene) for candidate in scene.candidates))
    conditions, style_seed = _conditions(rng, scene), rng.random()
    orders = (
        family.order(target, scene, describe, random.Random(style_seed))
        for target in rng.sample(scene.candidates, 2)
    )
    return [
        _episode(name, half, task, scene, order, conditions)
        for half, order in zip("ab", orders, strict=True)
    ]


def _conditions(rng: random.Random, scene: Scene) -> Conditions:
    """Draw conditions that change the look of a scene, and leave its farthest candidate in view."""
    farthest_m = max(math.dist(scene.starts[0].position, c.position) for c in scene.candidates)
    has_fog = rng.random() < 0.35 and scene.limits.radius_m >= 5  # a house has none
    flaw = rng.choice(("", "", "", "noise", "blur", "noise blur"))
    return Conditions(
        hour=round(rng.uniform(7, 17), 1),
        fog_m=float(round(farthest_m * rng.uniform(1.2, 2.5))) if has_fog else None,
        noise=round(rng.uniform(3, 8), 1) if "noise" in flaw else 0.0,
        blur_px=round(rng.uniform(0.6, 1.0), 1) if "blur" in flaw else 0.0,
        seed=rng.randrange(2**32),
    )


def _episode(
    pair: str, half: str, task: str, scene: Scene, order: Order, conditions: Conditions
) -> Episode:
    goals = {(goal.asset, goal.position) for goal in order.goals}
    props = (*scene.candidates, *scene.scenery)
    return Episode(
        id=pair + half,
        task=task,
        map=scene.map,
        instruction=f"{scene.hint} {order.instruction}",
        starts=scene.starts,
        stages=tuple(order.goals[:-1]),
        target=order.goals[-1],
        props=tuple(prop for prop in props if (prop.asset, prop.position) not in goals),
        limits=scene.limits,
        conditions=conditions,
        pair=pair,
    )


def with_shortest_path(episode: Episode) -> Episode:
    """Add the length of the shortest way to a target that stands behind something.

    Other episodes are left as they are, since the verifier's straight line is right for them.
    """
    if episode.stages or episode.target.motion or len(episode.starts) > 1:
        return episode
    start, goal, limits = episode.starts[0], episode.target.position, episode.limits
    here = start.hover.position
    space = FreeSpace(obstacles_of(episode, 0), [here, goal], start.position[2], limits)
    if space.shows(here, goal):
        return episode
    path = space.path(here, Arrival(goal, limits.radius_m, limits.radius_m / 2), 0.0)
    require(path)
    length_m = sum(math.dist(a, b) for a, b in pairwise(_pulled_straight([here, *path], space)))
    return episode.model_copy(update={"shortest_path_m": round(length_m, 1)})


def _pulled_straight(path: list[Vec3], space: FreeSpace) -> list[Vec3]:
    """Drop the points that a straight line can skip, since a grid's path zigzags."""
    corners = [path[0]]
    for before, point in pairwise(path[1:]):
        if space.clearance_m(corners[-1], point) < LEAST_CLEARANCE_M - space.cell_m / 2:
            corners.append(before)
    return [*corners, path[-1]]
