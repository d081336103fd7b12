"""A baseline that never reads the instruction: it flies to whatever is vivid.

Its score is what a suite gives away for no language. Places are as in `dead_reckoning.py`.
"""

import math
from collections.abc import Generator, Iterator
from itertools import takewhile
from typing import NamedTuple

import cv2
import numpy as np

from ..core.actions import Finished, Rotate
from ..core.camera import Camera
from ..core.geometry import POINT_SCALE, Point, wrap_deg
from ..core.pictures import Image
from .dead_reckoning import Act, Reckoning, Script, Scripted, bearing
from .guessing import Belief, declare_everywhere, standing_belief

_WORKING_WIDTH_PX = 320
_LEAST_SATURATION, _LEAST_VALUE = 170, 60  # above the sky's saturation
_GREEN_HUES = range(33, 80)  # of OpenCV's 180; plants are green, and targets are not
_LEAST_AREA_PX = 4
_SAME_HUE = 8
_SIZE_M, _INDOOR_SIZE_M = 1.4, 0.5  # the side of a square that looks as large as a usual target
# Shares of the success radius. They leave room for a target that is larger than usual.
_ARRIVED_SHARE, _ARRIVED_WITHOUT_CONTACT_SHARE = 0.45, 0.65
_MOST_CHASING_STEPS = 30
_LIKELY_M = (10.0, 32.0)  # from the start to a target, in the suites that follow the paper
_GIVE_UP_S = 170.0  # after this long the target is probably not vivid


class Patch(NamedTuple):
    """A vivid part of a frame."""

    point: Point
    bearing_deg: float  # to the right of the drone's heading
    span: float  # the side of a square of its area, over the focal length
    hue: int


def vivid_patches(image: Image, camera: Camera) -> list[Patch]:
    """Return the patches of an RGB frame that are vivid and not green."""
    if (shrink := _WORKING_WIDTH_PX / image.shape[1]) < 1:
        size_px = (_WORKING_WIDTH_PX, math.ceil(image.shape[0] * shrink))
        image = np.asarray(cv2.resize(image, size_px, interpolation=cv2.INTER_AREA), np.uint8)
    hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV))
    is_green = (hue >= _GREEN_HUES.start) & (hue < _GREEN_HUES.stop)
    mask = (saturation > _LEAST_SATURATION) & (value > _LEAST_VALUE) & ~is_green
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    height_px, width_px = mask.shape
    focal_px, patches = camera.focal_px * width_px / camera.width_px, []
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _LEAST_AREA_PX):
        x_px, y_px = centres[label] + 0.5
        patches.append(
            Patch(
                (round(x_px / width_px * POINT_SCALE), round(y_px / height_px * POINT_SCALE)),
                math.degrees(math.atan2(x_px - width_px / 2, focal_px)),
                math.sqrt(stats[label, cv2.CC_STAT_AREA]) / focal_px,
                int(np.bincount(hue[labels == label]).argmax()),
            )
        )
    return patches


class _Visit(NamedTuple):
    place: complex
    hue: int


class Salient(Scripted):
    """Flies to vivid things. It declares at each if that is free, and otherwise at just one."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._visits: list[_Visit] = []  # a fleet shares them
        self._belief: Belief | None = None

    def _script(self, drone: Reckoning) -> Script:
        if drone.rules.contact_fails:
            yield from drone.hop_over_walls()
        if drone.rules.wrong_declarations is None:
            yield from takewhile(lambda _: drone.time_s < _GIVE_UP_S, self._visit_everything(drone))
            rng = np.random.default_rng(self._rng.getrandbits(64))
            self._belief = self._belief or standing_belief(drone.in_fleet, rng)
            yield from declare_everywhere(drone, self._belief, self._rng)
        elif drone.may_declare:
            yield from self._visit_one(drone)

    def _visit_one(self, drone: Reckoning) -> Script:
        """Declare only when right in front of a vivid thing."""
        if not drone.rules.contact_fails:
            # A pilot that picked the same thing in both flights of a pair could never win the pair.
            yield from drone.turn(self._rng.uniform(-60, 60))
        while True:
            if drone.rules.goals_done == 1:
                yield from drone.declare_at_the_start()
            first = yield from self._search(drone)
            for patch in self._sightings(drone, first):
                distance_m, arrived_m = _distance_m(drone, patch), _arrived_m(drone)
                if distance_m < arrived_m or (drone.is_blocked and distance_m < 1.4 * arrived_m):
                    self._remember(drone, patch)
                    yield Finished()
                    break
                yield from self._approach(drone, patch, distance_m - 0.8 * arrived_m)

    def _visit_everything(self, drone: Reckoning) -> Script:
        """Declare on the way to each vivid thing, and beside it, since a target may stand there."""
        if drone.in_fleet:
            yield from drone.turn(8 * drone.place.imag)  # so that the drones fan out
        while True:
            first = yield from self._look_round(drone, _LIKELY_M)
            first = first or (yield from self._search(drone))
            for patch in self._sightings(drone, first):
                distance_m = _distance_m(drone, patch)
                if distance_m < 1.3 * drone.rules.radius_m or drone.is_blocked:
                    yield Finished()
                if distance_m < 0.7 * drone.rules.radius_m:
                    self._remember(drone, patch)
                    for angle_deg in (-50, 90):
                        yield Rotate(angle_deg=angle_deg)
                        yield Finished()
                    break
                yield from self._approach(drone, patch, distance_m - 2)

    def _approach(self, drone: Reckoning, patch: Patch, length_m: float) -> Script:
        """Take a step towards a patch, and get round anything that is in the way."""
        if drone.is_blocked:
            side_deg = self._rng.choice((-70, 70))
            yield Rotate(angle_deg=side_deg)
            yield drone.step()
            yield Rotate(angle_deg=-1.2 * side_deg)
        else:
            yield drone.step(length_m, patch.point)

    def _sightings(self, drone: Reckoning, patch: Patch) -> Iterator[Patch]:
        """Yield a patch, and then the same thing as each new frame shows it, until it is lost."""
        for _ in range(_MOST_CHASING_STEPS):
            yield patch
            alike = [each for each in self._new_patches(drone) if _is_same_hue(each.hue, patch.hue)]
            if not alike:
                return
            patch = max(alike, key=_prominence)
        self._remember(drone, patch)  # it cannot be reached

    def _look_round(
        self, drone: Reckoning, from_start_m: tuple[float, float]
    ) -> Generator[Act, None, Patch | None]:
        """Turn until something new is in view that seems to be this far from the start."""
        turn_deg, (near_m, far_m) = min(0.8 * drone.camera.fov_deg, 90), from_start_m
        for _ in range(math.ceil(360 / turn_deg)):
            patches = [
                each
                for each in self._new_patches(drone)
                if near_m <= abs(_place(drone, each)) <= far_m
            ]
            if patches:
                return max(patches, key=_prominence)
            yield Rotate(angle_deg=round(turn_deg))
        return None

    def _search(self, drone: Reckoning) -> Generator[Act, None, Patch]:
        """Look all round, and move on to look again, until something new is in view."""
        side = self._rng.choice((-1, 1))
        while not (patch := (yield from self._look_round(drone, (0, math.inf)))):
            if drone.rules.wrong_declarations is None:
                self._visits.clear()  # the target may have moved to where another thing was
                yield from drone.turn(drone.turn_to_deg(0j) + self._rng.uniform(-60, 60))
            for _ in range(40 if drone.is_indoors else 10):
                if self._new_patches(drone):
                    break
                if drone.is_blocked:
                    yield Rotate(angle_deg=side * self._rng.randint(30, 80))
                yield drone.step_to_height(1.5)
        return patch

    def _new_patches(self, drone: Reckoning) -> list[Patch]:
        """Return the patches in a drone's frame that are worth a visit."""
        return [
            patch
            for patch in vivid_patches(self._observation.views[drone.drone].image, drone.camera)
            if not _is_paint(drone, patch)
            and not any(_shows(drone, patch, visit) for visit in self._visits)
        ]

    def _remember(self, drone: Reckoning, patch: Patch) -> None:
        self._visits.append(_Visit(_place(drone, patch), patch.hue))


def _prominence(patch: Patch) -> float:
    """Favour what is large, and what is straight ahead, as the thing being chased is."""
    return patch.span / (20 + abs(patch.bearing_deg))


def _is_paint(drone: Reckoning, patch: Patch) -> bool:
    """Return whether a patch is too small for how far down it lies, as a road's markings are."""
    forward, _, down = drone.camera.direction(patch.point)
    return (
        not drone.is_indoors
        and (_distance_m(drone, patch) * (down / forward - 0.1)) > drone.height_m + 1.5
    )


def _distance_m(drone: Reckoning, patch: Patch) -> float:
    return (_INDOOR_SIZE_M if drone.is_indoors else _SIZE_M) / patch.span


def _arrived_m(drone: Reckoning) -> float:
    is_careful = drone.rules.contact_fails or drone.is_indoors
    return drone.rules.radius_m * (_ARRIVED_WITHOUT_CONTACT_SHARE if is_careful else _ARRIVED_SHARE)


def _place(drone: Reckoning, patch: Patch) -> complex:
    """Return where the thing in a patch is, if it has the usual size."""
    return drone.place + _distance_m(drone, patch) * bearing(drone.heading_deg + patch.bearing_deg)


def _is_same_hue(a: int, b: int) -> bool:
    return abs((a - b + 90) % 180 - 90) <= _SAME_HUE


def _shows(drone: Reckoning, patch: Patch, visit: _Visit) -> bool:
    """Return whether a patch has the colour and the direction of a thing that was visited."""
    away_m = abs(visit.place - drone.place)
    off_deg = abs(wrap_deg(drone.turn_to_deg(visit.place) - patch.bearing_deg))
    return (
        _is_same_hue(patch.hue, visit.hue)
        and off_deg < math.degrees(math.atan2(3.5, away_m))
        and _distance_m(drone, patch) < 2.5 * away_m + 3
    )
