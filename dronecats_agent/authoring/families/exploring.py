"""Leave the start: every candidate is behind a wall, and a landmark shows which wall it is."""

import random
from collections.abc import Iterator

from ...core.camera import PAPER_CAMERA
from ...core.episode import Episode, Prop
from ...vehicles.staging import stage, target_name
from .. import placing
from ..describing import LANDMARKS, landmark, look_of, own_landmarks
from ..family import Family, Scene

_WALL_WIDTH_M, _WALL_HEIGHT_M = 8.0, 4.0
_BEHIND_M, _IN_FRONT_M = 3.0, 2.2  # of the wall: the candidate, and the landmark
_TURNS_DEG = range(0, 360, 45)


def lay_out(number: int, rng: random.Random) -> Scene:
    """Put walls all round the start, each with a landmark before it and a candidate behind."""
    start, look = placing.random_start(rng), placing.random_look(rng)
    spots = placing.spots(start, rng, (20, 40), 360, _WALL_WIDTH_M + 3, least_gap_deg=6)
    scenery = []
    for spot, asset in zip(spots, LANDMARKS, strict=True):
        scenery.append(placing.wall(spot.shifted(-_BEHIND_M), _WALL_WIDTH_M, 0, _WALL_HEIGHT_M))
        scenery.append(landmark(asset, spot.shifted(-_BEHIND_M - _IN_FRONT_M)))
    candidates = [placing.candidate(look, spot) for spot in spots]
    return Scene(rng.choice(placing.OPEN_MAPS), (start,), candidates, scenery)


def by_wall(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by the landmark in front of its wall."""
    return [
        words.format(look=look_of(prop), noun=noun)
        for noun in own_landmarks(prop, scene, _BEHIND_M + _IN_FRONT_M + 0.2)
        for words in (
            "the {look} behind the wall that has the {noun} in front of it",
            "the {look} that is hidden behind the wall where the {noun} stands",
        )
    ]


def problems(episode: Episode) -> Iterator[str]:
    """Report a target that a turn on the spot would show."""
    world, target = stage(episode), target_name(episode)
    for drone, start in episode.drones.items():
        for yaw_deg in _TURNS_DEG:
            camera_pose = PAPER_CAMERA.pose(start.hover._replace(yaw_deg=yaw_deg))
            if world.camera.shows(world.scene.packed, camera_pose, target, drone):
                yield f"{drone} sees the target after turning to {yaw_deg}°, so it need not explore"
                return


FAMILY = Family(lay_out, [by_wall], problems)
