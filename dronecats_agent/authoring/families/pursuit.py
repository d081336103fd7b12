"""Catch one of several look-alikes, whose paths cross at different times."""

import math
import random
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ...core.controller import MOVE_S
from ...core.episode import Episode, Motion, Prop, Start
from ...world.assets.mesh import Floats
from .. import placing
from ..describing import by_letter
from ..family import CANDIDATES, DISTANCE_M, ONE_DECLARATION, Family, Scene
from ..site import Unfit, ahead

_LIMITS = ONE_DECLARATION.model_copy(update={"time_cap_s": 180.0})
_SPEED_MPS = (0.6, 0.9)  # the drone makes 1.2 at the most
_FIELD_M, _SECTOR_DEG = (14.0, 48.0), 110.0  # where the corners of one triangle lie
_LEAST_LEG_M = 16.0
_TRIES = 400


def lay_out(number: int, rng: random.Random) -> Scene:
    """Send eight cubes round triangles. Only a letter tells them apart."""
    start, look = placing.random_start(rng), placing.look_for_letters(rng)
    movers: list[Prop] = []
    tracks: list[Floats] = []
    for _ in range(CANDIDATES):
        movers.append(_mover(look, start, tracks, rng))
    candidates = placing.lettered(movers, rng)
    return Scene(rng.choice(placing.OPEN_MAPS), (start,), candidates, limits=_LIMITS)


def _mover(look: placing.Look, start: Start, tracks: list[Floats], rng: random.Random) -> Prop:
    """Return a candidate that meets neither the start nor another one, and add its track."""
    for _ in range(_TRIES):
        middle_deg, raised_m = rng.uniform(0, 360), round(rng.uniform(0.5, 3.5), 1)
        headings_deg = [middle_deg + rng.uniform(-1, 1) * _SECTOR_DEG / 2 for _ in range(3)]
        grounds = (ahead(start.position, each, rng.uniform(*_FIELD_M)) for each in headings_deg)
        first, *rest = (placing.candidate(look, placing.Spot(g, 0), raised_m) for g in grounds)
        corners = [each.position for each in (first, *rest)]
        if min(math.dist(corners[n], corners[n - 1]) for n in range(3)) < _LEAST_LEG_M:
            continue
        speed_mps = round(rng.uniform(*_SPEED_MPS), 2)
        motion = Motion(waypoints=tuple(corners[1:]), speed_mps=speed_mps, loop=True)
        prop = first.model_copy(update={"motion": motion})
        track = _track(prop, _LIMITS.time_cap_s)
        avoids_start = _gap_m(track, np.array(start.hover.position)) > DISTANCE_M[0]
        avoids_others = all(_gap_m(track, other) > placing.APART_M for other in tracks)
        if avoids_start and avoids_others and not _waits_at_its_first_spot(prop, start):
            tracks.append(track)
            return prop
    raise Unfit


def _track(prop: Prop, duration_s: float) -> Floats:
    return np.array([prop.pose_at(t_s).position for t_s in range(0, int(duration_s) + 1, 2)])


def _gap_m(track: Floats, other: Floats) -> float:
    """Return how near two things come to each other at any one time."""
    return float(np.linalg.norm(track - other, axis=1).min())


def _waits_at_its_first_spot(prop: Prop, start: Start) -> bool:
    """Return whether a drone that flies straight to where the prop began would find it there."""
    flight_s = math.dist(start.hover.position, prop.position) * MOVE_S / _LIMITS.step_cap_m
    return math.dist(prop.pose_at(flight_s).position, prop.position) <= _LIMITS.radius_m


def problems(episode: Episode) -> Iterator[str]:
    """Report candidates that stand still or meet, and a target that need not be chased."""
    scene = Scene.of(episode)
    if not all(prop.motion for prop in scene.candidates):
        yield "every candidate of pursuit must move, or the target is the one that does"
    elif scene.candidates and _waits_at_its_first_spot(scene.candidates[0], episode.starts[0]):
        yield "the target is too slow: a drone that flies to where it began finds it still there"
    tracks = [_track(prop, episode.limits.time_cap_s) for prop in scene.candidates]
    if any(_gap_m(a, b) <= 2 * episode.limits.radius_m for a, b in combinations(tracks, 2)):
        yield "two candidates come so near each other that one declaration could count for both"


FAMILY = Family(lay_out, [by_letter], problems)
