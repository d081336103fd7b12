"""Catch one of several look-alikes, whose paths cross."""

import math
import random
from collections.abc import Iterator

import numpy as np

from ...core.controller import MOVE_S
from ...core.episode import Episode, Motion, Prop, Start
from ...world.assets.mesh import Floats
from .. import placing
from ..describing import by_look, look_of, others
from ..family import CANDIDATES, DISTANCE_M, ONE_DECLARATION, Family, Scene
from ..site import Unfit, ahead

_LIMITS = ONE_DECLARATION.model_copy(update={"time_cap_s": 180.0})
_SPEED_MPS = (0.6, 0.9)  # the drone makes 1.2 at the most
_FIELD_M, _FAN_DEG = (14.0, 44.0), 130.0
_LEAST_LEG_M = 16.0
_GAP_M = 2.8  # between two that pass each other
_LETTERS = "AEHKRSTX"  # no two of these look alike from afar
_TRIES = 200


def lay_out(number: int, rng: random.Random) -> Scene:
    """Send eight candidates round triangles. In every other pair only a letter tells them apart."""
    start, is_lettered = placing.random_start(rng), number % 2 == 1
    looks = placing.distinct_looks(rng, 4)
    if is_lettered:
        looks = [placing.Look("Cube", rng.choice(("yellow", "orange", "cyan")))] * CANDIDATES
    candidates: list[Prop] = []
    tracks: list[Floats] = []
    for look, letter in rng.sample(list(zip(looks, _LETTERS, strict=True)), CANDIDATES):
        prop = _mover(look, start, tracks, rng)
        lettering = {"text": letter, "text_ratio": 0.7} if is_lettered else {}
        candidates.append(prop.model_copy(update=lettering))
    return Scene(rng.choice(placing.OPEN_MAPS), (start,), candidates, limits=_LIMITS)


def _mover(look: placing.Look, start: Start, tracks: list[Floats], rng: random.Random) -> Prop:
    """Return a candidate that meets neither the start nor another one, and add its track."""
    for _ in range(_TRIES):
        headings_deg = [start.yaw_deg + rng.uniform(-1, 1) * _FAN_DEG / 2 for _ in range(3)]
        spots = (
            placing.Spot(ahead(start.position, h, rng.uniform(*_FIELD_M)), 0) for h in headings_deg
        )
        raised_m = round(rng.uniform(0.5, 3.5), 1)
        first, *rest = (placing.candidate(look, spot, raised_m) for spot in spots)
        corners = [each.position for each in (first, *rest)]
        if min(math.dist(corners[n], corners[n - 1]) for n in range(3)) < _LEAST_LEG_M:
            continue
        speed_mps = round(rng.uniform(*_SPEED_MPS), 2)
        motion = Motion(waypoints=tuple(corners[1:]), speed_mps=speed_mps, loop=True)
        prop = first.model_copy(update={"motion": motion})
        track = np.array([prop.pose_at(t_s).position for t_s in range(int(_LIMITS.time_cap_s) + 1)])
        avoids_start = np.linalg.norm(track - start.hover.position, axis=1).min() > DISTANCE_M[0]
        avoids_others = all(np.linalg.norm(track - t, axis=1).min() > _GAP_M for t in tracks)
        if avoids_start and avoids_others and not _waits_at_its_first_spot(prop, start):
            tracks.append(track)
            return prop
    raise Unfit


def by_letter(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by the letter that it carries."""
    if not prop.text or any(other.text == prop.text for other in others(prop, scene)):
        return []
    words = ("with the letter", "that is marked with the letter")
    return [f"the moving {look_of(prop)} {each} {prop.text}" for each in words]


def _waits_at_its_first_spot(prop: Prop, start: Start) -> bool:
    """Return whether a drone that flies straight to where the prop began would find it there."""
    flight_s = math.dist(start.hover.position, prop.position) * MOVE_S / _LIMITS.step_cap_m
    return math.dist(prop.pose_at(flight_s).position, prop.position) <= _LIMITS.radius_m


def problems(episode: Episode) -> Iterator[str]:
    """Report candidates that stand still, and a target that need not be chased."""
    scene = Scene.of(episode)
    if not all(prop.motion for prop in scene.candidates):
        yield "every candidate of pursuit must move, or the target is the one that does"
    elif scene.candidates and _waits_at_its_first_spot(scene.candidates[0], episode.starts[0]):
        yield "the target is too slow: a drone that flies to where it began finds it still there"


FAMILY = Family(lay_out, [by_look, by_letter], problems)
