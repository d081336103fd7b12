"""`replay --check`: comparing a stored flight with the one that its replies give."""

from typing import Any

import cv2

from ..core.log import Log
from ..core.pictures import CameraImage
from ..core.verifier import judge

_TOLERANCE = 2e-3  # another processor may round differently
_BOX_TOLERANCE = 3.0
_NOT_REFLOWN = {"prompt", "sent", "reasoning", "tokens", "cost_usd"}
# Another processor may also shade a frame a little differently, or move an edge by a pixel. So
# frames are compared in blocks, by the mean difference of their pixels on a scale of 0 to 255.
_BLOCK_PX, _SHADE_TOLERANCE = 8, 24


def frame_difference(stored_jpeg: bytes, drawn_jpeg: bytes) -> str | None:
    """Return how a stored frame differs from the one that was drawn again, if it does."""
    if stored_jpeg == drawn_jpeg:
        return None
    try:
        stored = CameraImage.of_jpeg(stored_jpeg).bgr
    except ValueError:
        return "is damaged"
    # The two may differ in size, since a commander's profile can have its pictures resized.
    frames = (stored, CameraImage.of_jpeg(drawn_jpeg).bgr)
    rows, columns = (max(min(each.shape[n] for each in frames) // _BLOCK_PX, 1) for n in (0, 1))
    blocks = [cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in frames]
    if cv2.absdiff(blocks[0], blocks[1]).max() > _SHADE_TOLERANCE:
        return "is not what the drone saw there"
    return None


def log_difference(claimed: Log, flown: Log) -> str | None:
    """Return the first way in which a stored log differs from the one that was flown again."""
    found = []
    for kind in ("ticks", "decisions", "orders"):
        ours, theirs = getattr(flown, kind), getattr(claimed, kind)
        for a, b in zip(theirs, ours, strict=False):
            claim, again = (record.model_dump(exclude=_NOT_REFLOWN) for record in (a, b))
            if where := _first_change(claim, again, a.type):
                found.append((a.t, f"at {a.t:g} s, {where}"))
                break
        if len(ours) != len(theirs):
            found.append(
                (float("inf"), f"the log has {len(theirs)} {kind}, the replies give {len(ours)}")
            )
    if found:
        return min(found)[1]
    before, after = (judge("", log).status for log in (claimed, flown))
    return None if before == after else f"the log gives {before}, the replies give {after}"


def _first_change(claimed: Any, flown: Any, path: str) -> str | None:
    if isinstance(claimed, dict) and isinstance(flown, dict) and claimed.keys() == flown.keys():
        parts = ((claimed[key], flown[key], f"{path}.{key}") for key in claimed)
        return next(filter(None, (_first_change(*part) for part in parts)), None)
    if isinstance(claimed, tuple) and isinstance(flown, tuple) and len(claimed) == len(flown):
        pairs = zip(claimed, flown, strict=True)
        return next(filter(None, (_first_change(a, b, path) for a, b in pairs)), None)
    if isinstance(claimed, float) and isinstance(flown, float):
        same = abs(claimed - flown) <= (_BOX_TOLERANCE if path.endswith("box") else _TOLERANCE)
    else:
        same = claimed == flown
    return (
        None
        if same
        else f"{path} is {claimed!r:.80} in the log, but {flown!r:.80} when flown again"
    )
