"""The light, the air and the camera's flaws during an episode."""

from typing import Annotated

from pydantic import Field, Strict

from .record import Record

_Number = Annotated[float, Strict()]
_LOW_SUN_BEFORE_H, _LOW_SUN_AFTER_H = 9.0, 15.0
LABELS = ("morning", "midday", "evening", "no fog", "fog", "clean camera", "noise or blur")


class Conditions(Record):
    """What makes an episode's frames differ from a clear day seen through a perfect camera."""

    # Solar time: the sun rises at 6 and sets at 18. Without it, the map's usual light is used.
    hour: Annotated[_Number, Field(ge=6, le=18)] | None = None
    # The distance over which fog takes away half of a colour. Without it there is no fog.
    fog_m: Annotated[_Number, Field(ge=5, le=1000)] | None = None
    # The standard deviation of each pixel's noise, on a scale of 0 to 255.
    noise: Annotated[_Number, Field(ge=0, le=64)] = 0.0
    # The standard deviation of a Gaussian blur, in pixels of a frame that is 1280 wide.
    blur_px: Annotated[_Number, Field(ge=0, le=16)] = 0.0
    # It chooses the clouds and the noise. Without it the sky is the usual one.
    seed: Annotated[int, Strict(), Field(ge=0, lt=2**32)] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The groups that a report puts these conditions in: one each for light, air and camera."""
        light = "midday"
        if self.hour is not None and self.hour < _LOW_SUN_BEFORE_H:
            light = "morning"
        elif self.hour is not None and self.hour > _LOW_SUN_AFTER_H:
            light = "evening"
        air = "no fog" if self.fog_m is None else "fog"
        return (light, air, "noise or blur" if self.noise or self.blur_px else "clean camera")
