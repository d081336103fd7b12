"""A baseline with the pixels and one word of the instruction: it chases the named colour.

Its score is the share of a benchmark that needs no language.
"""

import math
import re

import cv2
import numpy as np

from ..core.actions import Finished, Go
from ..core.camera import Camera
from ..core.episode import PALETTE
from ..core.observation import Observation, Reply, View
from .baselines import ActionFields, reply_with

_HUE_TOLERANCE = 8  # of OpenCV's 180
_LEAST_SATURATION, _LEAST_VALUE = 175, 60  # above the sky's and the grass's saturation
_LEAST_AREA_PX = 8  # at half size
_ASSUMED_SIZE_M = 1.0
_ARRIVED_M = 4.0


def _hue(rgb: tuple[int, int, int]) -> int:
    return int(cv2.cvtColor(np.array([[rgb]], np.uint8), cv2.COLOR_RGB2HSV)[0, 0, 0])


class Colour:
    """Flies towards the largest patch of the first colour that the instruction names."""

    def decide(self, observation: Observation) -> Reply:
        """Return an action for each drone: turn to search, go to the patch, or declare."""
        words = re.findall(r"[a-z]+", observation.instruction.lower())
        colour = next((word for word in words if word in PALETTE), None)
        return reply_with(
            [_action(view, colour, observation.camera) for view in observation.views.values()]
        )


def _action(view: View, colour: str | None, camera: Camera) -> ActionFields:
    image = cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
    assert image is not None
    hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2HSV))
    mask = (saturation > _LEAST_SATURATION) & (value > _LEAST_VALUE)
    if colour == "black":
        mask = value < 45
    elif colour == "white":
        mask = (saturation < 12) & (value > 200)
    elif colour:
        mask &= (
            np.abs((hue.astype(np.int16) - _hue(PALETTE[colour]) + 90) % 180 - 90) <= _HUE_TOLERANCE
        )
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas_px = stats[1:, cv2.CC_STAT_AREA]
    if not len(areas_px) or areas_px.max() < _LEAST_AREA_PX:
        return {"action": "rotate", "angle_deg": 60}
    (x, y), (height, width) = centres[1 + areas_px.argmax()], mask.shape
    focal_px = round(camera.focal_px * width / camera.width_px, 6)  # of the reduced image
    depth_m = _ASSUMED_SIZE_M * focal_px / math.sqrt(areas_px.max())
    last = view.history[-1] if view.history else None
    # It is never told whether a declaration counted, so it declares and moves closer in turn.
    near = depth_m < _ARRIVED_M or (last is not None and last.blocked)
    if near and (last is None or isinstance(last.action, Go)):
        return {"action": "finished"}
    if last and isinstance(last.action, Finished):
        depth_m = max(depth_m, 2.5)
    point = [round(x * 1000 / width), round(y * 1000 / height)]
    return {"action": "go", "point": point, "depth_m": round(max(depth_m, 2.0), 1)}
