"""Checks that a run's points were read in the convention that its model wrote them in."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter

from ..core import pointing
from ..core.camera import PAPER_CAMERA
from ..core.convention import Convention
from ..core.errors import FatalFault
from ..core.log import Decision, Log
from ..files import reading

_SAMPLES_A_FLIGHT = 12
_DECISIONS_A_FLIGHT = 40  # with the target in view; later ones seldom show anything new
_MOST_SAMPLES_WHILE_FLYING = 300  # each new one tests them all; `verify` later has the last word
_SIZE_PX = TypeAdapter(tuple[int, int])


class PointSettings(NamedTuple):
    """Holds the settings that say how a run's points are read."""

    convention: Convention
    sent_size_px: tuple[int, int]

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> PointSettings:
        """Read these values from the settings in a `run.json` of any version."""
        with reading("run.json: settings.points"):
            points, size_px = (
                settings.get("points"),
                settings.get("image_size_px", PAPER_CAMERA.size_px),
            )
            if isinstance(points, dict):  # version 1
                size_px = points.get("image_size_px")
                points = (
                    f"{points.get('order')}:{'pixels' if points.get('pixels') else 'thousandths'}"
                )
            size_px = _SIZE_PX.validate_python(size_px)
            return cls(Convention.named(str(points or "xy:thousandths"), size_px), size_px)


class PointCheck:
    """Collects a model's points at visible targets, and tests whether they were misread.

    Any thread may call its methods.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._used, self._sent_size_px = PointSettings.of(settings)
        self._is_a_model = settings.get("pilot") == "model"
        # Runs of version 1 lack this setting, and keep the verdicts that they had.
        self._named_by_user = bool(settings.get("points_named", True))
        self._samples: dict[str, list[pointing.Sample]] = defaultdict(list)
        self._times_read: dict[str, set[tuple[float, str]]] = defaultdict(set)
        self._count = self._count_when_tested = 0
        self._mismatch: pointing.Mismatch | None = None
        self._lock = threading.Lock()

    def gather(self, flight_id: str, log: Log) -> None:
        """Collect the points in a flight's log, if a model wrote them."""
        for decision in log.decisions:
            self._add(flight_id, decision)

    def inspect(self, flight_id: str, record: BaseModel) -> None:
        """Stop the run as soon as its points are clearly misread."""
        if self._named_by_user:
            return
        if isinstance(record, Decision):
            self._add(flight_id, record)
        if (self._mismatch or self._count <= _MOST_SAMPLES_WHILE_FLYING) and self.voids_the_score:
            raise FatalFault(self.error)

    @property
    def voids_the_score(self) -> bool:
        """Whether the points were misread, under a convention that the user did not choose."""
        return not self._named_by_user and self._tested() is not None

    @property
    def error(self) -> str:
        """The message that replaces each flight's verdict when the score is void."""
        mismatch = self._tested()
        assert mismatch is not None
        return f"the points were misread; fly again with {self._option(mismatch.better)}"

    def warning(self) -> str | None:
        """Return the evidence that the points were misread and what to do, or None."""
        if (found := self._tested()) is None:
            return None
        evidence = (
            f"The model seems to point as {found.better.in_words}, but was read as "
            f"{self._used.in_words}: of {found.samples} points, {found.better_hits} hit the "
            f"target that way and {found.used_hits} this way."
        )
        advice = f"Fly again with {self._option(found.better)} and another --out."
        if self._named_by_user:
            return f"{evidence} {advice}"
        insist = f"To have it scored as it was read, add {self._option(self._used)}."
        return f"{evidence} So this run has no score. {advice} {insist}"

    def _option(self, convention: Convention) -> str:
        return f"--points {convention.name(self._sent_size_px)}"

    def _add(self, flight_id: str, decision: Decision) -> None:
        """Collect the points of a decision, unless they were collected before.

        A decision may come more than once: from its log, and when its flight is resumed.
        """
        # The user's own pilot may pass on the reply of a `ModelPilot`, which says what was sent.
        if not (self._is_a_model or decision.sent):
            return
        with self._lock:
            samples, read = self._samples[flight_id], self._times_read[flight_id]
            when = (decision.t, next(iter(decision.drones)))
            enough = len(samples) >= _SAMPLES_A_FLIGHT or len(read) >= _DECISIONS_A_FLIGHT
            if enough or when in read or not any(m.capture.box for m in decision.drones.values()):
                return
            read.add(when)
            for sample in pointing.samples_in_decision(decision):
                if not any(sample.repeats(earlier) for earlier in samples):
                    samples.append(sample)
                    self._count += 1

    def _tested(self) -> pointing.Mismatch | None:
        with self._lock:
            if self._count != self._count_when_tested:
                samples = [sample for each in self._samples.values() for sample in each]
                self._mismatch = pointing.find_mismatch(samples, self._used, self._sent_size_px)
                self._count_when_tested = self._count
            return self._mismatch
