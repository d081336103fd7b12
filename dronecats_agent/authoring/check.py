"""What is wrong with an episode, short of flying it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..core.episode import Episode
from ..core.errors import Fault, SimulatorLost
from ..core.geometry import FOCAL_PX, Vec3, camera_pose
from ..core.log import TICK_S
from ..core.protocols import Capture, Simulator
from ..sim.embedded import props, solids
from ..sim.embedded.contact import HULL_HALF_HEIGHT_M, HULL_RADIUS_M
from ..sim.embedded.simulator import scenery_of, stage, target_name, target_prop
from ..sim.surfaces import Look
from .wording import ambiguity

# Letter heights in the frame, from what an OCR model could and could not read in ours.
LEGIBLE_PX, ILLEGIBLE_PX = 8.0, 4.0
READING_DISTANCE_M = 6.0
_PATH_STEP_M = 0.5


class Checked(NamedTuple):
    problems: list[str]
    first_frames: list[Capture]  # none if the episode cannot be staged


def check(episode: Episode, simulator: Simulator) -> Checked:
    if refused := simulator.check([episode]):
        return Checked(list(refused.values()), [])
    problems = [*_too_near(episode), *_unclear(episode), *_in_solids(episode)]
    try:
        simulator.reset(episode)
        captures = simulator.capture(list(episode.drones))
    except SimulatorLost:
        raise
    except Fault as fault:
        return Checked(problems or [str(fault)], [])
    finally:
        simulator.close()
    return Checked([*problems, *_wrong_view(episode, captures)], captures)


def _too_near(episode: Episode) -> Iterator[str]:
    for drone, start in episode.drones.items():
        distance_m = episode.distance_m(start.hover.position, episode.target.position)
        if distance_m <= episode.limits.radius_m:
            yield f"{drone} starts inside the radius, {distance_m:.1f} m from the target"
        elif episode.target.motion and (t_s := _met_at_s(episode, start.hover.position)):
            yield f"{drone} need not move: the target comes inside its radius at {t_s:g} s"


def _met_at_s(episode: Episode, position: Vec3) -> float | None:
    limits = episode.limits
    for t_s in (tick * TICK_S for tick in range(round(limits.time_cap_s / TICK_S) + 1)):
        if math.dist(position, episode.target.pose_at(t_s).position) <= limits.radius_m:
            return t_s
    return None


def _unclear(episode: Episode) -> Iterator[str]:
    target = target_prop(episode)
    if target and (why := ambiguity(episode.instruction, target, scenery_of(episode))):
        yield why


def _in_solids(episode: Episode) -> Iterator[str]:
    """As far as the embedded simulator knows the shapes."""
    if target_prop(episode) is None or not all(props.known(p.asset) for p in episode.spawned):
        return
    scene, name = stage(episode).scene, target_name(episode)
    hull_m = (HULL_RADIUS_M, HULL_RADIUS_M, HULL_HALF_HEIGHT_M)
    for drone, start in episode.drones.items():
        if solid := solids.solid_at(scene, start.hover.position, hull_m):
            yield f"{drone} starts inside {solid}"
    if motion := episode.target.motion:
        way_m = motion.speed_mps * episode.limits.time_cap_s
        steps = min(math.ceil(way_m / _PATH_STEP_M), 2000)
        for t_s in (episode.limits.time_cap_s * n / steps for n in range(steps + 1)):
            moved = replace(scene.actors[name], pose=episode.target.pose_at(t_s))
            if solid := solids.solid_in_way(scene, moved, skip=name):
                yield f"the target's path runs through {solid} at {t_s:.0f} s"
                return


def letters_px(look: Look, distance_m: float) -> float:
    return look.text_ratio * look.face_m[1] * FOCAL_PX / max(distance_m, 0.1)


def _wrong_view(episode: Episode, captures: list[Capture]) -> Iterator[str]:
    visible = any(capture.sighting.visible for capture in captures)
    if episode.task in ("approaching", "tracking") and not visible:
        yield f"the target of {episode.task} must be visible at the start, and is not"
    if episode.task in ("searching", "search-and-track") and visible:
        yield f"the target of {episode.task} must be hidden at the start, and is visible"
    if episode.task != "commanding":
        return
    goals: tuple[Vec3, ...] = episode.anchors or (episode.target.position,)
    cameras = [camera_pose(start.hover).position for start in episode.starts]
    for prop in (p for p in episode.spawned if p.text and p.position in goals):
        nearest_m = min(math.dist(camera, prop.position) for camera in cameras)
        if letters_px(Look.of(prop), READING_DISTANCE_M) < LEGIBLE_PX:
            yield f"{prop.text!r} is too small to read from {READING_DISTANCE_M:g} m"
            return
        if visible and letters_px(Look.of(prop), nearest_m) > ILLEGIBLE_PX:
            yield f"{prop.text!r} may be readable from a start, {nearest_m:.0f} m away"
            return
