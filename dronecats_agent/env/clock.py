"""How long a pilot's thinking takes in simulated time."""

from typing import Literal, NamedTuple

ClockMode = Literal["step", "realtime"]


class Clock(NamedTuple):
    """Under `step` thinking takes no time. Under `realtime` the drones fly on meanwhile."""

    mode: ClockMode = "step"
    latency_s: float | None = None  # realtime only: charge this instead of the measured latency

    def charge_s(self, measured_s: float) -> float:
        """Return the simulated time that a call of this duration takes."""
        if self.mode == "step":
            return 0.0
        return measured_s if self.latency_s is None else self.latency_s

    @property
    def measures(self) -> bool:
        """Whether each call is charged the time that it really took."""
        return self.mode == "realtime" and self.latency_s is None
