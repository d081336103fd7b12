"""Noise and blur, which are added to the frames of any simulator."""

from ..core.conditions import Conditions
from ..core.pictures import Image


def with_flaws(bgr: Image, conditions: Conditions, drone: str, t_s: float) -> Image:
    """Return a frame as the episode's camera gives it. The same arguments give the same frame."""
    return bgr
