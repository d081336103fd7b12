"""The four things that a pilot can say, and the record of a reply that said none of them."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from .geometry import IMAGE_SIZE_PX, POINT_SCALE, Point
from .record import Record

MAX_ROTATE_DEG = 90.0


class Go(Record):
    action: Literal["go"] = "go"
    point: Point  # always [x, y] in 0-1000, whatever convention the pilot wrote in
    depth_m: float


class Rotate(Record):
    action: Literal["rotate"] = "rotate"
    angle_deg: float  # positive turns right
    clamped_from_deg: float | None = None


class Think(Record):
    action: Literal["think"] = "think"


class Finished(Record):
    action: Literal["finished"] = "finished"


class Unusable(Record):
    """The pilot's fault. The drone hovers, and the pilot reads `reason` in its history."""

    action: Literal["unusable"] = "unusable"
    reason: str


Action = Annotated[Go | Rotate | Think | Finished | Unusable, Field(discriminator="action")]


class Convention(NamedTuple):
    """How a pilot writes image points, and the size of the frames that it gets."""

    order: Literal["xy", "yx"] = "xy"
    pixels: bool = False
    image_size_px: tuple[int, int] = IMAGE_SIZE_PX

    @property
    def span(self) -> Point:
        """The bottom right corner as [x, y], in the pilot's units."""
        return self.image_size_px if self.pixels else (POINT_SCALE, POINT_SCALE)

    def read(self, written: Point) -> Point:
        x, y = written if self.order == "xy" else written[::-1]
        return (x * POINT_SCALE / self.span[0], y * POINT_SCALE / self.span[1])

    def write(self, point: Point) -> Point:
        x, y = point[0] * self.span[0] / POINT_SCALE, point[1] * self.span[1] / POINT_SCALE
        return (x, y) if self.order == "xy" else (y, x)


def reply_key(index: int) -> str:
    """What a fleet's reply calls its drone at this index."""
    return f"drone_{index + 1}"
