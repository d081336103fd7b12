"""Detects a pilot that writes points in another convention than the one they are read in.

Each point at a visible target is read again in other conventions. Another one is reported only if
it puts most points on the target, the one in use does not, and luck can hardly explain it.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple, get_args

from .actions import Action, Go
from .convention import AxisOrder, Convention, Units
from .geometry import POINT_SCALE, Box, Point
from .log import Decision
from .parser import parse

_SLACK = 15.0  # the margin around the target's box, on the 0-1000 scale
# The chance that points which have nothing to do with the target would fit so well.
_MAX_CHANCE = 1e-4
# Targets and guesses both gather near the middle, so a guess hits more often than area suggests.
_LEAST_CHANCE_OF_A_HIT = 0.03
_LEAST_SHARE_OF_HITS = 0.55
_MOST_COMPARISONS = 30  # of one box with the other samples' points
_RESIZED_WIDTHS_PX = range(224, 4097, 32)  # vision encoders take whole patches
# Such a square is too like 0-1000 to be told from a model that aims a little high or low.
_SQUARES_LIKE_THOUSANDTHS_PX = range(750, 1400)
_HUGE_SIZE_PX = (1 << 20, 1 << 20)  # no point that a model writes lies outside such a picture


class Sample(NamedTuple):
    """A point that a pilot wrote while the target was visible."""

    written: dict[AxisOrder, Point]  # as [x, y] in the pilot's own units, if read in each order
    box: Box

    def point(self, convention: Convention) -> Point:
        """Return the point as [x, y] in 0-1000, assuming that it was written in this convention."""
        (x, y), (width, height) = self.written[convention.order], convention.span
        return (x * POINT_SCALE / width, y * POINT_SCALE / height)

    @property
    def middle(self) -> Point:
        """The centre of the target's box."""
        left, top, right, bottom = self.box
        return ((left + right) / 2, (top + bottom) / 2)

    def hits(self, convention: Convention) -> bool:
        """Return whether the point is on the target when it is read in this convention."""
        point = self.point(convention)
        return max(point) <= POINT_SCALE and _within(point, self.box, _SLACK)

    def repeats(self, other: Sample) -> bool:
        """Return whether another sample adds no evidence: same point, or nearly the same box."""
        same_box = all(abs(a - b) < _SLACK for a, b in zip(self.box, other.box, strict=True))
        return same_box or self.written == other.written


class Mismatch(NamedTuple):
    """Another convention than the one in use, and how many samples hit the target in each."""

    better: Convention
    better_hits: int
    used_hits: int
    samples: int


def hits(action: Action, box: Box, slack: float = _SLACK) -> bool:
    """Return whether an action is a GO whose point is in this box, or within `slack` of it."""
    return isinstance(action, Go) and _within(action.point, box, slack)


def _within(point: Point, box: Box, slack: float) -> bool:
    (x, y), (left, top, right, bottom) = point, box
    return left - slack <= x <= right + slack and top - slack <= y <= bottom + slack


def actions_in_any_units(reply: str, drones: int, order: AxisOrder = "xy") -> list[Action]:
    """Parse a reply's actions without refusing any point for being too large for the image."""
    return parse(reply, drones, Convention(order, "pixels", _HUGE_SIZE_PX))


def samples_in_reply(reply: str, boxes: Sequence[Box | None]) -> Iterator[Sample]:
    """Yield a sample for each drone that was given a GO while it could see the target.

    `boxes` has the target's box in each drone's frame, or None where it is not visible.
    """
    units = Convention("xy", "pixels", _HUGE_SIZE_PX)
    readings = (actions_in_any_units(reply, len(boxes), order) for order in ("xy", "yx"))
    for box, as_xy, as_yx in zip(boxes, *readings, strict=True):
        if box and isinstance(as_xy, Go) and isinstance(as_yx, Go):
            yield Sample({"xy": units.write(as_xy.point), "yx": units.write(as_yx.point)}, box)


def samples_in_decision(decision: Decision) -> Iterator[Sample]:
    """Yield the samples of a logged decision.

    The raw reply is read again, since its point may have been refused as outside the image.
    """
    boxes = [move.capture.box for move in decision.drones.values()]
    if any(boxes) and not decision.withheld:
        yield from samples_in_reply(decision.reply, boxes)


def find_mismatch(
    samples: Sequence[Sample],
    used: Convention,
    sent_size_px: tuple[int, int],
    max_chance: float = _MAX_CHANCE,
) -> Mismatch | None:
    """Return the convention that these samples clearly fit, if it is not the one in use."""
    # Repeats of an episode show the same views again, and one view is one piece of evidence.
    samples = list({tuple(round(side / _SLACK) for side in s.box): s for s in samples}.values())
    missed = [sample for sample in samples if not sample.hits(used)]
    used_hits = len(samples) - len(missed)
    found = []
    for candidate, is_fitted in _candidates(missed, sent_size_px):
        better_hits = sum(sample.hits(candidate) for sample in samples)
        if better_hits < max(_LEAST_SHARE_OF_HITS * len(samples), 1.5 * used_hits, 1):
            continue
        if _log_chance(missed, candidate, is_fitted) < math.log(max_chance):
            # A fitted size can imitate any of the usual conventions, so those win a close call.
            median_error = median(math.dist(each.point(candidate), each.middle) for each in samples)
            mismatch = Mismatch(candidate, better_hits, used_hits, len(samples))
            found.append((2 * median_error + _SLACK if is_fitted else median_error, mismatch))
    return min(found, key=lambda each: each[0])[1] if found else None


def _candidates(
    samples: Sequence[Sample], sent_size_px: tuple[int, int]
) -> Iterator[tuple[Convention, bool]]:
    """Yield each convention worth trying, and whether its size was fitted to these samples."""
    if not samples:
        return
    for order in get_args(AxisOrder):
        for units in get_args(Units):
            yield Convention(order, units, sent_size_px), False
        # A server resizes a frame in proportion, or to a square.
        for aspect in (sent_size_px[1] / sent_size_px[0], 1.0):
            fitted_px = median(_width_px(sample, order, aspect) for sample in samples)
            width_px = _RESIZED_WIDTHS_PX.step * round(fitted_px / _RESIZED_WIDTHS_PX.step)
            too_like = aspect == 1 and width_px in _SQUARES_LIKE_THOUSANDTHS_PX
            if width_px in _RESIZED_WIDTHS_PX and not too_like:
                yield Convention(order, "pixels", (width_px, round(width_px * aspect))), True


def _width_px(sample: Sample, order: AxisOrder, aspect: float) -> float:
    """Return the width of the picture in which this point comes nearest to the box's centre."""
    x, y = sample.written[order]
    across, down = sample.middle[0] / POINT_SCALE, sample.middle[1] / POINT_SCALE * aspect
    return (x * across + y * down) / max(across**2 + down**2, 1e-9)


def _log_chance(missed: Sequence[Sample], candidate: Convention, is_fitted: bool) -> float:
    """Return the log of an upper bound on the chance that luck turns so many misses into hits."""
    # A pilot that always writes one point must not gain evidence by repeating it.
    gained = {each.written["xy"]: each for each in missed if each.hits(candidate)}.values()
    chances = sorted(_chance_of_a_hit(each, missed, candidate) for each in gained)
    if is_fitted:  # the fit gives one hit for free
        chances = chances[1:]
    return math.log(math.comb(len(missed), len(gained))) + sum(map(math.log, chances))


def _chance_of_a_hit(sample: Sample, others: Sequence[Sample], convention: Convention) -> float:
    """Estimate the chance that a point hits this sample's box by luck.

    It is high for a large box, and for one that the points of other frames hit as well.
    """
    left, top, right, bottom = sample.box
    area_share = (right - left + 2 * _SLACK) * (bottom - top + 2 * _SLACK) / POINT_SCALE**2
    points = [each.point(convention) for each in others[:_MOST_COMPARISONS] if each is not sample]
    hit_share = sum(_within(point, sample.box, _SLACK) for point in points) / (len(points) + 1)
    return min(1.0, max(_LEAST_CHANCE_OF_A_HIT, area_share, hit_share))
