"""Observations and actions as arrays of numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from ..core.actions import MAX_ROTATE_DEG, Finished, Go, Rotate, Think, Unusable, action_names
from ..core.errors import InputError
from ..core.geometry import POINT_SCALE
from ..core.history import PastAction
from ..core.observation import Observation, View
from ..env.answers import TypedAction
from ..env.config import EnvConfig

Arrays = dict[str, NDArray[Any]]

# The instruction is an array of bytes, since a vector environment's shared memory garbles `Text`.
INSTRUCTION_BYTES = 1024
MIN_DEPTH_M, MAX_DEPTH_M = 0.1, 20.0  # beyond the greatest, every depth gives a full step
FAR_M = 1000.0  # the sky's depth, since a network cannot take infinity
_MOST_POSITION_M, _MOST_MOVE_M = 1e6, 10.0
_KINDS = action_names()
_ACTION_SIZE = len(_KINDS) + 3
_HISTORY_ROW = _ACTION_SIZE + 3


def action_space() -> spaces.Box:
    """Return the space of one drone's actions.

    The first four numbers are scores for GO, ROTATE, THINK and FINISHED, and the highest wins. Then
    come x and y across the frame, and the depth. ROTATE turns by x times 90 degrees.
    """
    return spaces.Box(-1.0, 1.0, (_ACTION_SIZE,), np.float32)


def observation_space(config: EnvConfig) -> spaces.Dict:
    """Return the space of one drone's observations under these rules."""
    size = (config.camera.height_px, config.camera.width_px)
    parts: dict[str, spaces.Space[Any]] = {
        "image": spaces.Box(0, 255, (*size, 3), np.uint8),
        "instruction": spaces.Box(0, 255, (INSTRUCTION_BYTES,), np.uint8),
        "goals_done": spaces.Box(0, 255, (1,), np.uint8),
    }
    if config.history:
        parts["history"] = spaces.Box(-1.0, 1.0, (config.history, _HISTORY_ROW), np.float32)
    if config.past_frames:
        parts["past_frames"] = spaces.Box(0, 255, (config.past_frames, *size, 3), np.uint8)
    if "depth" in config.sense:
        parts["depth_m"] = spaces.Box(0.0, FAR_M, size, np.float32)
    if "pose" in config.sense:
        parts["pose"] = spaces.Box(-_MOST_POSITION_M, _MOST_POSITION_M, (6,), np.float32)
    return spaces.Dict(parts)


def typed_action(numbers: ArrayLike | TypedAction, can_think: bool = True) -> TypedAction:
    """Return the action that a point of the action space stands for."""
    if isinstance(numbers, TypedAction):
        raise InputError("this environment takes numbers; convert an action with numeric_action")
    values = np.asarray(numbers, float)
    if values.shape != (_ACTION_SIZE,) or not np.isfinite(values).all():
        raise InputError(f"an action is {_ACTION_SIZE} finite numbers, not {numbers!r:.200}")
    scores = dict(zip(_KINDS, values.tolist(), strict=False))
    x, y, depth = values[len(_KINDS) :].clip(-1, 1).tolist()
    match max(action_names(can_think), key=scores.__getitem__):
        case "go":
            point = ((x + 1) / 2 * POINT_SCALE, (y + 1) / 2 * POINT_SCALE)
            return Go(point=point, depth_m=max((depth + 1) / 2 * MAX_DEPTH_M, MIN_DEPTH_M))
        case "rotate":
            return Rotate(angle_deg=x * MAX_ROTATE_DEG)
        case "think":
            return Think()
    return Finished()


def numeric_action(action: TypedAction | Unusable) -> NDArray[np.float32]:
    """Return the point of the action space that stands for a typed action."""
    scores = [1.0 if kind == action.action else -1.0 for kind in _KINDS]
    x = y = depth = 0.0
    if isinstance(action, Go):
        x, y = (2 * value / POINT_SCALE - 1 for value in action.point)
        depth = 2 * action.depth_m / MAX_DEPTH_M - 1
    elif isinstance(action, Rotate):
        x = action.angle_deg / MAX_ROTATE_DEG
    return np.array([*scores, x, y, depth], np.float32).clip(-1, 1)


def arrays_of(view: View, observation: Observation, config: EnvConfig) -> Arrays:
    """Return a drone's view as new arrays. Rows that the flight has not filled yet are zero."""
    text = observation.instruction.encode().ljust(INSTRUCTION_BYTES, b"\0")
    arrays: Arrays = {
        "image": view.image.copy() if config.past_frames else view.image,
        "instruction": np.frombuffer(bytearray(text), np.uint8),
        "goals_done": np.array([observation.rules.goals_done], np.uint8),
    }
    if config.history:
        rows = arrays["history"] = np.zeros((config.history, _HISTORY_ROW), np.float32)
        for index, past in enumerate(view.history, config.history - len(view.history)):
            rows[index] = _history_row(past)
    if config.past_frames:
        frames = arrays["past_frames"] = np.zeros((config.past_frames, *view.image.shape), np.uint8)
        for index, frame in enumerate(view.past_frames, config.past_frames - len(view.past_frames)):
            frames[index] = frame.rgb
    if view.depth_m is not None:
        arrays["depth_m"] = np.minimum(view.depth_m, FAR_M, dtype=np.float32)
    if view.pose is not None:
        arrays["pose"] = np.array([*view.pose.position, *view.pose[1:]], np.float32)
    return arrays


def instruction_of(arrays: Mapping[str, Any]) -> str:
    """Return the instruction of one observation as text."""
    return bytes(arrays["instruction"]).rstrip(b"\0").decode()


def _history_row(past: PastAction) -> list[float]:
    outcome = [past.turned_deg / 180, min(past.moved_m / _MOST_MOVE_M, 1.0), float(past.blocked)]
    return [*numeric_action(past.action), *outcome]
