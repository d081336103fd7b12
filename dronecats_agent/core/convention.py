"""How a pilot writes image points."""

import re
from typing import Literal, NamedTuple, get_args

from .camera import PAPER_CAMERA
from .geometry import POINT_SCALE, Point

AxisOrder = Literal["xy", "yx"]
Units = Literal["thousandths", "pixels", "unit", "percent"]

_SPANS = {"thousandths": POINT_SCALE, "unit": 1.0, "percent": 100.0}
_DECIMALS = {"unit": 3, "percent": 1}  # the same resolution as whole thousandths
_SIZE = re.compile(r"([1-9][0-9]{1,3})x([1-9][0-9]{1,3})")


class Convention(NamedTuple):
    """The order of the axes, and the units, in which a pilot writes an image point."""

    order: AxisOrder = "xy"
    units: Units = "thousandths"
    # The picture whose pixels are counted: the frame as we send it, or as a server resizes it.
    size_px: tuple[int, int] = PAPER_CAMERA.size_px

    @classmethod
    def named(cls, name: str, sent_size_px: tuple[int, int]) -> Convention:
        """Read `ORDER:UNITS`, as `--points` takes it. Raises `ValueError` for anything else."""
        order, _, units = "".join(name.lower().split()).partition(":")
        for known_order in get_args(AxisOrder):
            if order == known_order and (size := _SIZE.fullmatch(units)):
                return cls(known_order, "pixels", (int(size[1]), int(size[2])))
            for known_units in get_args(Units):
                if (order, units) == (known_order, known_units):
                    return cls(known_order, known_units, sent_size_px)
        raise ValueError(
            "--points takes ORDER:UNITS, such as yx:thousandths. The order is xy or yx. The units "
            f"are {', '.join(get_args(Units))}, or a picture's size such as 896x504"
        )

    def name(self, sent_size_px: tuple[int, int]) -> str:
        """Return the value of `--points` that selects this convention."""
        resized = self.units == "pixels" and self.size_px != sent_size_px
        return f"{self.order}:" + ("{}x{}".format(*self.size_px) if resized else self.units)

    @property
    def in_words(self) -> str:
        """The convention as a phrase for people, such as "[x,y] in 0-1000"."""
        order = "[{},{}]".format(*self.order)
        if self.units == "pixels":
            return "{} in pixels of a {}x{} picture".format(order, *self.size_px)
        return f"{order} in 0-{self.span[0]:g}"

    @property
    def span(self) -> Point:
        """The bottom right corner as [x, y], in the pilot's units."""
        return self.size_px if self.units == "pixels" else (_SPANS[self.units],) * 2

    @property
    def decimals(self) -> int:
        """How many decimal places a written point needs."""
        return _DECIMALS.get(self.units, 0)

    def read(self, written: Point) -> Point:
        """Convert the pilot's two numbers to [x, y] in 0-1000."""
        x, y = written if self.order == "xy" else written[::-1]
        width, height = self.span
        return (x * POINT_SCALE / width, y * POINT_SCALE / height)

    def write(self, point: Point) -> Point:
        """Convert [x, y] in 0-1000 to the pilot's two numbers."""
        x, y = point[0] * self.span[0] / POINT_SCALE, point[1] * self.span[1] / POINT_SCALE
        return (x, y) if self.order == "xy" else (y, x)
