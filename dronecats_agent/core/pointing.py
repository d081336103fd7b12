"""Noticing a pilot that points in another convention than the one that it was read in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Literal

from .actions import Action, Convention, Go
from .geometry import POINT_SCALE, Box, Point
from .log import Decision
from .parser import parse

_SAMPLES_A_FLIGHT = 12
_SLACK = 15.0  # of 1000, round the target's box
_ANY_POINT = Convention("xy", True, (1 << 20, 1 << 20))  # under which none is outside the image
_ORDERS: tuple[Literal["xy", "yx"], ...] = ("xy", "yx")

Fits = frozenset[Convention]  # those under which one point falls on the target


def conventions(image_size_px: tuple[int, int]) -> list[Convention]:
    return [
        Convention(order, pixels, image_size_px)
        for pixels, order in product((False, True), _ORDERS)
    ]


def hits(action: Action, box: Box, slack: float = _SLACK) -> bool:
    return isinstance(action, Go) and _within(action.point, box, slack)


def _within(point: Point, box: Box, slack: float) -> bool:
    (x, y), (left, top, right, bottom) = point, box
    return left - slack <= x <= right + slack and top - slack <= y <= bottom + slack


def evidence(decisions: Iterable[Decision], used: Convention) -> list[Fits]:
    """From a flight's first points at a visible target. The raw replies are read again, since a
    point in pixels may have been refused as lying outside the image."""

    def samples() -> Iterator[Fits]:
        for decision in decisions:
            boxes = [move.capture.box for move in decision.drones.values()]
            if any(boxes) and "point" in decision.reply.lower():
                actions = parse(decision.reply, len(boxes), _ANY_POINT)
                found = (_fits(*each, used) for each in zip(actions, boxes, strict=True))
                yield from (fits for fits in found if fits is not None)

    return list(islice(samples(), _SAMPLES_A_FLIGHT))


def _fits(action: Action, box: Box | None, used: Convention) -> Fits | None:
    """None unless the target is visible, and the point is in the image under some convention."""
    if not (box and isinstance(action, Go)):
        return None
    written = _ANY_POINT.write(action.point)
    points = {each: each.read(written) for each in conventions(used.image_size_px)}
    inside = [each for each, point in points.items() if max(point) <= POINT_SCALE]
    return frozenset(c for c in inside if _within(points[c], box, _SLACK)) if inside else None


def better_convention(samples: list[Fits], used: Convention) -> Convention | None:
    """One that puts most points on the target, where the one in use puts few."""
    counts = Counter(convention for fits in samples for convention in fits)
    best = max(conventions(used.image_size_px), key=lambda each: counts[each])
    gained = sum(best in fits and used not in fits for fits in samples)
    lost = sum(used in fits and best not in fits for fits in samples)
    return best if gained > 3 * lost and 3 * gained >= len(samples) else None


def describe(convention: Convention) -> str:
    order = "[{},{}]".format(*convention.order)
    return f"{order} in {'pixels' if convention.pixels else '0-1000'}"


def as_profile(convention: Convention) -> str:
    units = "pixels" if convention.pixels else "thousandths"
    return f'point_order = "{convention.order}" and point_units = "{units}"'
