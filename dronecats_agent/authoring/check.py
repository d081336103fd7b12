"""Finds what is wrong with an episode, without flying it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..core.episode import UNREAL, Episode, Prop
from ..core.errors import Fault, SimulatorLost
from ..core.geometry import Vec3, distance_to_extent_m, subtract
from ..core.log import TICK_S, GroundTruth
from ..core.pictures import Image
from ..core.vehicle import Simulator
from ..vehicles.embedded import EmbeddedSimulator
from ..vehicles.staging import scenery_of, stage, target_name, target_prop, unsupported_reason
from ..world import catalogue
from ..world.physics import solids
from ..world.physics.contact import HULL_HALF_M
from .candidate_rules import candidate_problems, has_candidates
from .families import family_of
from .ground import buried_props, ground_of
from .ids import id_problems
from .legibility import legibility_problems
from .refusals import ANCHOR_REACH_M, content_problems, describe_stray_anchor
from .shapes import attached_labels
from .wording import ambiguity, rivals, says

_PATH_STEP_M = 0.5


class Capture(NamedTuple):
    """A drone's frame, and its ground truth."""

    image: Image
    truth: GroundTruth


class Checked(NamedTuple):
    """The problems that were found in an episode, and each drone's first frame."""

    problems: list[str]
    first_frames: list[Capture]  # none if the episode cannot be staged
    refused: bool = False  # `fly` would not take it, so the oracle need not try


def check(episode: Episode, simulator: Simulator) -> Checked:
    """Find what is wrong with an episode's layout, and capture its first frames."""
    embedded = isinstance(simulator, EmbeddedSimulator)
    refusals = [why for _, why in id_problems([episode.id])]
    refusals += content_problems(episode, embedded=embedded)
    if unsupported := simulator.unsupported_reasons([episode]):
        return Checked([*refusals, *unsupported.values()], [], refused=True)
    # Whatever else seems wrong with a refused episode is likely to follow from the refusal.
    problems = refusals or _layout_problems(episode, embedded)
    try:
        simulator.reset(episode)
        frames = zip(episode.drones, simulator.observe(list(episode.drones)), strict=True)
        captures = [Capture(frame.bgr, simulator.ground_truth(drone)) for drone, frame in frames]
    except SimulatorLost:
        raise
    except Fault as fault:
        return Checked(problems or [str(fault)], [], refused=bool(refusals))
    finally:
        simulator.close()
    if refusals:
        return Checked(refusals, captures, refused=True)
    return Checked([*problems, *_view_problems(episode, captures, embedded)], captures)


def _layout_problems(episode: Episode, embedded: bool) -> list[str]:
    ground = ground_of(episode, embedded)
    return [
        *_too_near(episode),
        *(candidate_problems if has_candidates(episode) else _ambiguous_instruction)(episode),
        *_family_problems(episode),
        *_look_alike_in_radius(episode),
        *_in_solids(episode),
        *_labels_left_behind(episode),
        *(buried_props(episode, ground) if ground else ()),
    ]


def _family_problems(episode: Episode) -> Iterable[str]:
    """Return what an episode's family finds, if the shapes that it needs are known here."""
    family = family_of(episode.task)
    return family.problems(episode) if family and not unsupported_reason(episode) else ()


def _view_problems(episode: Episode, captures: list[Capture], embedded: bool) -> list[str]:
    visible = any(capture.truth.visible for capture in captures)
    # If AirSim hides the target from every start, it may have walls that are not known here.
    scenery_known = embedded or visible or not episode.map.startswith(UNREAL)
    return [
        *_wrong_view(episode, visible),
        *_anchors_off_measured_box(episode, captures),
        *_illegible(episode, scenery_known),
    ]


def _too_near(episode: Episode) -> Iterator[str]:
    for before, goal in pairwise(episode.goals):
        is_still = not (before.motion or goal.motion)
        if is_still and math.dist(before.position, goal.position) <= episode.limits.radius_m:
            yield "two goals in a row are inside one radius, so the drone need not move"
    for drone, start in episode.drones.items():
        distance_m = episode.distance_m(start.hover.position, episode.goals[0].position)
        if distance_m <= episode.limits.radius_m:
            yield f"{drone} starts inside the radius, {distance_m:.1f} m from the target"
        elif episode.goals[0].motion and (
            t_s := _target_arrives_at_s(episode, start.hover.position)
        ):
            yield f"{drone} need not move: the target comes inside its radius at {t_s:g} s"


def _target_arrives_at_s(episode: Episode, position: Vec3) -> float | None:
    """Return the first time at which the target is within the radius of a fixed position."""
    limits = episode.limits
    for t_s in (tick * TICK_S for tick in range(round(limits.time_cap_s / TICK_S) + 1)):
        if math.dist(position, episode.goals[0].pose_at(t_s).position) <= limits.radius_m:
            return t_s
    return None


def _ambiguous_instruction(episode: Episode) -> Iterator[str]:
    target = target_prop(episode)
    if target and (why := ambiguity(episode.instruction, target, scenery_of(episode))):
        yield why


def _look_alike_in_radius(episode: Episode) -> Iterator[str]:
    target = target_prop(episode)
    if target is None or episode.target.motion:
        return
    for rival in rivals(episode.instruction, target, scenery_of(episode)):
        if episode.distance_m(rival.position, None) <= episode.limits.radius_m:
            x, y, _ = rival.position
            yield (
                f"the look-alike at ({x:g}, {y:g}) is inside the radius, so a drone that chose it "
                "could succeed too; move it away, or lower radius_m"
            )
            return


def _in_solids(episode: Episode) -> Iterator[str]:
    """Report a start or a target's path inside a solid, if the shapes are known here."""
    if target_prop(episode) is None or not all(catalogue.known(p.asset) for p in episode.spawned):
        return
    # Where another moving prop begins says nothing about where it will be.
    still = tuple(prop for prop in episode.props if not prop.motion)
    scene, name = stage(episode.model_copy(update={"props": still})).scene, target_name(episode)
    for drone, start in episode.drones.items():
        if solid := solids.solid_at(scene, start.hover.position, HULL_HALF_M):
            yield f"{drone} starts inside {solid}"
    if motion := episode.target.motion:
        way_m = motion.speed_mps * episode.limits.time_cap_s
        steps = min(math.ceil(way_m / _PATH_STEP_M), 2000)
        for t_s in (episode.limits.time_cap_s * n / steps for n in range(steps + 1)):
            moved = replace(scene.actors[name], pose=episode.target.pose_at(t_s))
            if solid := solids.solid_in_way(scene, moved, skip=name):
                yield f"the target's path runs through {solid} at {t_s:.0f} s"
                return


def _labels_left_behind(episode: Episode) -> Iterator[str]:
    target = episode.target.prop
    if not (target and episode.target.motion):
        return
    for label in attached_labels(target, episode.props):
        if label.text and says(episode.instruction, label.text):
            yield f"only the target moves, so it would leave its {label.text!r} behind"
            return


def _wrong_view(episode: Episode, visible: bool) -> Iterator[str]:
    if episode.task in ("approaching", "tracking") and not visible:
        yield f"the target of {episode.task} must be visible at the start, and is not"
    if episode.task in ("searching", "search-and-track") and visible:
        yield f"the target of {episode.task} must be hidden at the start, and is visible"


def _anchors_off_measured_box(episode: Episode, captures: list[Capture]) -> Iterator[str]:
    """Use the box that the simulator reports, for a target whose shape only Unreal knows."""
    target = target_prop(episode)
    if target and catalogue.known(target.asset):
        return
    truth = next((capture.truth for capture in captures if capture.truth.extent), None)
    if not (truth and truth.extent and truth.target):
        return
    for anchor in episode.anchors:
        distance_m = distance_to_extent_m(subtract(anchor, truth.target), truth.extent)
        if distance_m > ANCHOR_REACH_M:
            yield describe_stray_anchor(anchor, distance_m)
            return


def _illegible(episode: Episode, scenery_known: bool) -> Iterator[str]:
    actor = Prop(asset=episode.target.actor or "actor", position=episode.target.position)
    target, scenery = target_prop(episode) or actor, scenery_of(episode)
    if not (target.text or attached_labels(target, episode.props)):
        return
    # The embedded world stands in for AirSim's, without the props whose shapes it does not know.
    # A moving prop is put where its fields say, since that is where its letters are measured.
    known = tuple(
        p.model_copy(update={"motion": None}) for p in episode.props if catalogue.known(p.asset)
    )
    unknown = [prop for prop in episode.props if not catalogue.known(prop.asset)]
    asset = episode.target.asset if catalogue.known(target.asset) else None
    still_target = episode.target.model_copy(update={"asset": asset, "motion": None})
    staged = episode.model_copy(update={"props": known, "target": still_target})
    yield from legibility_problems(episode, target, scenery + unknown, stage(staged), scenery_known)
