"""Finding the distance at which the earlier frames of a video match the newest one best.

For each distance that is tried, the earlier frames are enlarged by as much as a thing at that
distance has grown since. They are then matched with a free shift, so an error in the attitude, or a
sideways move of the thing, does little harm. One colour is matched at a time, which keeps a thin
object apart from its background.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Pose, axes, subtract
from ...core.pictures import Image

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

FOCAL_PX = 180.0  # of the patches that are compared
_PATCH_PX = 54  # about 17 degrees
_SHIFT_PX = 18  # how far a patch may lie from where the odometry puts it
_POINTING_ERROR_PX = 12  # about 4 degrees
_COLOURS = 3
_COLOUR_SPREAD = 20.0  # in steps of 0 to 255; colours that differ by this much count as half alike
_COLOUR_GAP = 50.0  # between two colours that are both tried
_LEAST_CONTRAST = 0.08  # the standard deviation of a patch that shows any outline
_GROWTHS = np.geomspace(1.0, 3.0, 13)  # over the longest baseline
# A match counts for less the further it lies from there: this much at the greatest shift.
_SHIFT_COSTS = 0.2 * np.hypot(*np.meshgrid(*[np.linspace(-1, 1, 2 * _SHIFT_PX + 1)] * 2))
_LEAST_MATCH, _LEAST_PEAK = 0.6, 0.02


class VideoFrame(NamedTuple):
    """A picture, and where it was taken from."""

    bgr: Image
    pose: Pose  # of the camera
    focal_px: float


def distances_m(
    gaze: Pose,
    newest: VideoFrame,
    earlier: Sequence[VideoFrame],
    baseline_m: float,
    ground_z: float,
) -> list[float]:
    """Return the distance of each colour around a gaze that clearly fits one, and not the ground.

    `gaze` is the newest camera's position, with an attitude that looks at the spot.
    """
    facing = np.array([0.0, 0.0, 1.0])
    nearness = (_GROWTHS - 1) / baseline_m
    planes = [facing * each for each in nearness]
    planes.append(_rotation(gaze)[:, 2] / max(ground_z - gaze.position[2], 0.1))
    patch = _patch(gaze, newest, planes[0], _PATCH_PX)
    side_px = _PATCH_PX + 2 * _SHIFT_PX
    warped = [[_patch(gaze, frame, plane, side_px) for frame in earlier] for plane in planes]
    found = []
    for colour in _main_colours(patch):
        outline = _likeness(patch, colour)
        if outline.std() < _LEAST_CONTRAST:
            continue
        *scores, ground_score = (
            float(np.mean([_best_match(_likeness(each, colour), outline) for each in pictures]))
            for pictures in warped
        )
        best = _peak(np.array(scores))
        if best is not None and max(scores) > ground_score:
            found.append(1 / float(np.interp(best, range(len(nearness)), nearness)))
    return found


def _likeness(bgr: Image, colour: Singles) -> Singles:
    """Return how like this colour each pixel is, from 0 to 1."""
    gaps = bgr - colour
    squared = cv2.transform(gaps * gaps, np.full((1, 3), _COLOUR_SPREAD**-2))
    return np.asarray(1 / (1 + squared * squared))


def _main_colours(patch: Image) -> list[Singles]:
    """Return the commonest colours near the patch's middle, which all differ from each other."""
    edge_px = _PATCH_PX // 2 - _POINTING_ERROR_PX
    pixels = patch[edge_px:-edge_px:2, edge_px:-edge_px:2].reshape(-1, 3).astype(np.float32)
    alike = np.linalg.norm(pixels[:, None] - pixels, axis=2) < _COLOUR_SPREAD
    colours: list[Singles] = []
    is_left = np.ones(len(pixels), bool)
    while len(colours) < _COLOURS and is_left.any():
        members = alike[(alike[:, is_left].sum(axis=1) * is_left).argmax()] & is_left
        colours.append(pixels[members].mean(axis=0))
        is_left &= np.linalg.norm(pixels - colours[-1], axis=1) > _COLOUR_GAP
    return colours


def _best_match(picture: Singles, outline: Singles) -> float:
    scores = cv2.matchTemplate(picture, outline, cv2.TM_CCOEFF_NORMED)
    return float((scores - _SHIFT_COSTS).max())


def _peak(scores: Floats) -> float | None:
    """Return the fractional index of a clear peak, or None if there is none."""
    best = int(scores.argmax())
    if not 0 < best < len(scores) - 1 or scores[best] < _LEAST_MATCH:
        return None
    if scores[best] - max(scores[:best].min(), scores[best:].min()) < _LEAST_PEAK:
        return None
    before, at, after = scores[best - 1 : best + 2]
    return best + float((after - before) / (2 * (2 * at - before - after)))


def _rotation(pose: Pose) -> Floats:
    """Return the rotation from the world's axes to OpenCV's: right, down and forward."""
    return np.roll(axes(pose), -1, axis=0)


def _intrinsics(focal_px: float, width_px: int, height_px: int) -> Floats:
    return np.array(
        [[focal_px, 0, (width_px - 1) / 2], [0, focal_px, (height_px - 1) / 2], [0, 0, 1]]
    )


def _patch(gaze: Pose, frame: VideoFrame, plane: Floats, side_px: int) -> Image:
    """Return what the gaze would see, if all in a frame lay on one plane.

    The plane is given by its normal over its distance, along the gaze's axes.
    """
    moved_m = subtract(gaze.position, frame.pose.position)
    to_frame = _rotation(frame.pose) @ (_rotation(gaze).T + np.outer(moved_m, plane))
    to_rays = np.linalg.inv(_intrinsics(FOCAL_PX, side_px, side_px))
    homography = _intrinsics(frame.focal_px, *frame.bgr.shape[1::-1]) @ to_frame @ to_rays
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpPerspective(
        frame.bgr, homography, (side_px, side_px), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(patch, np.uint8)
