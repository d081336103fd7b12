"""Whether the inscriptions that tell candidates apart can be read, measured as they are drawn.

A letter's size comes from the picture on the prop, from the way that the prop's mesh stretches
that picture, and from the camera's projection.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.camera import PAPER_CAMERA
from ..core.episode import Episode, Prop, Start
from ..core.geometry import POINT_SCALE, Pose, Vec3, axes, heading_deg
from ..world import catalogue
from ..world.assets.mesh import PAINTED, Floats
from ..world.assets.surfaces import Look, letter_share
from ..world.physics import solids
from ..world.world import World, actor_of
from .shapes import attached_labels
from .wording import rivals, says

# Heights of capitals in the frame, from what an OCR model could and could not read in ours.
LEGIBLE_PX, ILLEGIBLE_PX = 8.0, 4.0
READING_DISTANCE_M = 6.0
_CLEAR_M = 0.02  # how far off a face we look, to tell whether something else covers it


class Face(NamedTuple):
    """One place where a prop shows its text. The vectors are in the world, in metres."""

    centre: Floats
    outward: Floats  # of length 1
    along: Floats  # the width of a square that is as tall as a capital letter
    down: Floats  # the height of that square
    sharpest_px: float  # the letters' height in the prop's own picture


def legibility_problems(
    episode: Episode, target: Prop, others: Sequence[Prop], world: World, scenery_known: bool
) -> Iterator[str]:
    """Yield what is wrong with the inscriptions of the target and of its look-alikes.

    Each must be readable from nearby. In commanding, none may be readable from a start; that is
    only asked if `scenery_known`, since an unknown wall might hide it.
    """
    own, look_alikes = labels_of(target, others), rivals(episode.instruction, target, others)
    named = any(says(episode.instruction, label.text or "") for label in own)
    if not (own and (episode.task == "commanding" or (named and look_alikes))):
        return
    # Indoors the radius is small, and a drone has to come nearer in any case.
    distance_m = min(READING_DISTANCE_M, episode.limits.radius_m + 1)
    for candidate in (target, *look_alikes):
        labels = labels_of(candidate, others)
        for text in dict.fromkeys(label.text for label in labels):
            faces = [face for label in labels if label.text == text for face in faces_of(label)]
            x, y, _ = candidate.position
            why = _unreadable_nearby(faces, world, distance_m)
            if not why and episode.task == "commanding" and scenery_known:
                why = _readable_from_a_start(faces, world, episode.drones)
            if why:
                yield f"{text!r} at ({x:g}, {y:g}) {why}"


def faces_of(prop: Prop) -> list[Face]:
    """List the places where the middle of a prop's text is drawn, such as a sign's two sides."""
    if not catalogue.known(prop.asset):
        prop = prop.model_copy(update={"asset": "Cube"})  # which is what its picture is made for
    mesh, matrix = catalogue.mesh_of(prop.asset), actor_of(prop).matrix
    share = letter_share(Look.of(prop))
    uv_sides = mesh.uv[:, 1:] - mesh.uv[:, :1]
    inscribed = (mesh.materials[:, PAINTED] > 0) & (np.abs(np.linalg.det(uv_sides)) > 1e-9)
    corners = mesh.corners[inscribed] @ matrix[:, :3].T + matrix[:, 3]
    faces = []
    for triangle, uv in zip(corners, mesh.uv[inscribed], strict=True):
        sides, from_uv = triangle[1:] - triangle[0], np.linalg.inv(uv[1:] - uv[0])
        weights = (0.5 - uv[0]) @ from_uv  # of the two sides, to reach the picture's middle
        if weights.min() < -1e-6 or weights.sum() > 1 + 1e-6:
            continue
        width, height = from_uv @ sides  # of the whole picture, if it were flat like this triangle
        outward = np.cross(*sides)
        faces.append(
            Face(
                centre=triangle[0] + weights @ sides,
                outward=outward / np.linalg.norm(outward),
                along=width * share.across,
                down=height * share.down,
                sharpest_px=share.height_px,
            )
        )
    return faces


def letters_px(face: Face, camera: Pose) -> float:
    """Return the size of a face's capitals in a camera's frame; 0 if the frame does not hold them.

    Letters that are squeezed or seen aslant count by their narrowest direction. The result is in
    tenths of a pixel, as the messages give it.
    """
    turn, offset = np.array(axes(camera)), face.centre - camera.position
    depth_m, right_m, down_m = (turn @ offset).tolist()
    if depth_m <= 0 or offset @ face.outward >= 0:
        return 0.0
    if not all(
        0 <= each <= POINT_SCALE for each in PAPER_CAMERA.project((depth_m, right_m, down_m))
    ):
        return 0.0
    # How far a small step in the world moves a point in the frame.
    slopes = np.array([[-right_m / depth_m, 1, 0], [-down_m / depth_m, 0, 1]])
    square_px = (
        PAPER_CAMERA.focal_px / depth_m * slopes @ turn @ np.column_stack([face.along, face.down])
    )
    narrowest_px = float(np.linalg.norm(square_px, -2))  # the least singular value
    return round(min(narrowest_px, face.sharpest_px), 1)


def labels_of(candidate: Prop, others: Sequence[Prop]) -> list[Prop]:
    """List the props that bear a candidate's inscription: itself, or the plates fixed to it."""
    return [candidate] if candidate.text else attached_labels(candidate, others)


def _unreadable_nearby(faces: Sequence[Face], world: World, distance_m: float) -> str | None:
    """Return why a text cannot be read from nearby, or None if it can.

    The camera is level, so it cannot face a text that is on top of a prop or under it.
    """
    upright = [face for face in faces if abs(face.outward[2]) < 0.9]
    uncovered = [face for face in upright if not _is_covered(face, world)]
    if not uncovered:
        return "cannot be seen from any side"
    size_px = max(letters_px(face, _camera_facing(face, distance_m)) for face in uncovered)
    if size_px >= LEGIBLE_PX:
        return None
    return (
        f"is too small to read: from {distance_m:g} m its letters are "
        f"{size_px:g} px, and they need {LEGIBLE_PX:g}. "
        "Shorten the text, or raise scale or text_ratio"
    )


def _readable_from_a_start(
    faces: Sequence[Face], world: World, starts: dict[str, Start]
) -> str | None:
    size_px, drone = max(
        (_px_from_start(face, world, name, start), name)
        for face in faces
        for name, start in starts.items()
    )
    if size_px <= ILLEGIBLE_PX:
        return None
    return (
        f"may be readable from a start: {drone} sees its letters at "
        f"{size_px:g} px, and the limit is {ILLEGIBLE_PX:g}. "
        "Move it farther away, or lower scale or text_ratio"
    )


def _px_from_start(face: Face, world: World, drone: str, start: Start) -> float:
    """Take the larger of the first frame, and the frame after a turn on the spot to the text."""
    hover = start.hover
    turned = hover._replace(yaw_deg=heading_deg(hover.position, _point(face.centre)))
    cameras = (PAPER_CAMERA.pose(hover), PAPER_CAMERA.pose(turned))
    sizes_px = (
        letters_px(face, camera) for camera in cameras if _in_sight(face, world, drone, camera)
    )
    return max(sizes_px, default=0.0)


def _in_sight(face: Face, world: World, drone: str, camera: Pose) -> bool:
    """Try three places along the text, so that a pole in front of it does not count as a wall."""
    for letters in (0, -1, 1):
        way = face.centre + letters * face.along + _CLEAR_M * face.outward - camera.position
        hit = world.cast(camera.position, _point(way), ignore=drone)
        if hit is None or hit.distance_m >= np.linalg.norm(way):
            return True
    return False


def _is_covered(face: Face, world: World) -> bool:
    """Say whether the text is under the ground or inside a solid, as a plate sunk in a car is."""
    point, half_size_m = _point(face.centre + _CLEAR_M * face.outward), (0.001, 0.001, 0.001)
    return point[2] > world.ground_z or solids.solid_at(world.scene, point, half_size_m) is not None


def _camera_facing(face: Face, distance_m: float) -> Pose:
    level = face.outward * (1, 1, 0)
    position = _point(face.centre + distance_m * level / np.linalg.norm(level))
    return Pose(position, heading_deg(position, _point(face.centre)))


def _point(vector: Floats) -> Vec3:
    x, y, z = vector.tolist()
    return (x, y, z)
