"""The rules by which PX4 and ArduCopter arm, take off, follow velocities and fail safe.

They follow PX4's guide to the Offboard mode, and ArduPilot's to the Guided mode. This is no port
of either firmware, and it knows nothing of MAVLink's encoding.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

from ...vehicles.real.autopilots import ARDUPILOT, PX4, Autopilot
from ...world.physics.dynamics import Goal
from .airframe import Airframe

_CLIMB_MPS, _LANDING_MPS = 1.0, 0.7
_DISARMS_AFTER_S = 10.0  # if it has not taken off by then
_DISARMS_AFTER_LANDING_S = 0.5


class Firmware(ABC):
    """What both autopilots do alike. Each command returns whether it was accepted."""

    autopilot: Autopilot
    pilots_mode: str  # which it starts in, and which the remote control selects

    def __init__(self, airframe: Airframe, report: Callable[[str], None]) -> None:
        self.mode, self.is_armed = self.pilots_mode, False
        self.parameters: dict[str, float] = {}  # an `int` is an integer parameter
        self.now_s = 0.0
        self.ground_station_heard_s: float | None = None
        self._airframe, self._report = airframe, report
        self._setpoint, self._setpoint_s, self._setpoints_since_s = Goal(), -math.inf, math.inf
        self._climbs_to_m: float | None = None
        self._on_ground_s = 0.0

    def arm(self, is_wanted: bool) -> bool:
        """Arm or disarm, on the ground."""
        if is_wanted == self.is_armed:
            return True
        is_blocked = self.mode in ("Land", "Return", "RTL") or not self._may_enter(self.mode)
        if not self._airframe.is_on_ground or (is_wanted and is_blocked):
            return False
        self.is_armed, self._on_ground_s, self._climbs_to_m = is_wanted, 0.0, None
        self._report("armed" if is_wanted else "disarmed")
        return True

    def select_mode(self, mode: str, why: str = "") -> bool:
        """Change the flight mode."""
        if mode not in self.autopilot.modes or not self._may_enter(mode):
            return False
        if mode != self.mode:
            self.mode, self._climbs_to_m = mode, None
            self._report(f"{why}mode {mode}")
        return True

    def follow(self, setpoint: Goal) -> None:
        """Take in a velocity, in the world's frame."""
        if self.now_s - self._setpoint_s > 0.5:
            self._setpoints_since_s = self.now_s
        self._setpoint, self._setpoint_s = setpoint, self.now_s

    def step(self, dt_s: float) -> None:
        """Apply the failsafes, and fly."""
        self.now_s += dt_s
        airframe = self._airframe
        if "takeover" in airframe.faults:
            airframe.faults.remove("takeover")
            self.select_mode(self.pilots_mode, "the pilot takes over: ")
        if not self.is_armed:
            airframe.step(None, dt_s)
            return
        self._apply_failsafes()
        airframe.step(self._goal(), dt_s)
        self._on_ground_s = self._on_ground_s + dt_s if airframe.is_on_ground else 0.0
        limit_s = _DISARMS_AFTER_LANDING_S if self.mode == "Land" else _DISARMS_AFTER_S
        if self._on_ground_s > limit_s:
            self.arm(False)

    @abstractmethod
    def take_off(self, height_m: float) -> bool:
        """Begin to climb."""

    @abstractmethod
    def _apply_failsafes(self) -> None: ...

    def _may_enter(self, mode: str) -> bool:
        return True

    def _end_climb(self) -> None:
        self._climbs_to_m = None

    def _goal(self) -> Goal:
        if self.mode == "Land":
            return Goal((0.0, 0.0, _LANDING_MPS))
        if self._climbs_to_m is not None:
            if self._airframe.height_m < self._climbs_to_m:
                return Goal((0.0, 0.0, -_CLIMB_MPS))
            self._end_climb()
        follows = self.mode == self.autopilot.velocity_mode and not self._airframe.is_on_ground
        return self._setpoint if follows else Goal()


class Px4(Firmware):
    """Offboard needs setpoints at 2 Hz, from a second before it begins until it ends."""

    autopilot, pilots_mode = PX4, "Position"
    _SETTLES_AT_SHARE = 0.7  # a take-off to 2.5 m has been seen to end at 1.74 m

    def __init__(self, airframe: Airframe, report: Callable[[str], None]) -> None:
        super().__init__(airframe, report)
        # PX4 comes with COM_OBL_RC_ACT at 0, which only hovers.
        self.parameters = {"COM_OBL_RC_ACT": 4, "COM_OF_LOSS_T": 1.0, "MIS_TAKEOFF_ALT": 2.5}

    def take_off(self, height_m: float) -> bool:
        """Climb towards the height of `MIS_TAKEOFF_ALT`."""
        if self.is_armed and self._airframe.is_on_ground:
            self.select_mode("Takeoff")
            self._climbs_to_m = self._SETTLES_AT_SHARE * self.parameters["MIS_TAKEOFF_ALT"]
        return self.is_armed

    def select_mode(self, mode: str, why: str = "") -> bool:
        """Change the flight mode. Offboard before the end of the climb makes it land."""
        if mode == "Offboard" and self.mode == "Takeoff" and self._may_enter(mode):
            return super().select_mode("Land", "Offboard came before the end of the climb: ")
        return super().select_mode(mode, why)

    def _may_enter(self, mode: str) -> bool:
        is_flowing = self.now_s - self._setpoint_s <= 0.5
        return mode != "Offboard" or (is_flowing and self.now_s - self._setpoints_since_s >= 1)

    def _end_climb(self) -> None:
        self.select_mode("Hold")

    def _apply_failsafes(self) -> None:
        silence_s = self.now_s - self._setpoint_s
        if self.mode == "Offboard" and silence_s > self.parameters["COM_OF_LOSS_T"]:
            mode = {4: "Land", 5: "Hold"}.get(int(self.parameters["COM_OBL_RC_ACT"]), "Position")
            self.select_mode(mode, "failsafe, as the setpoints have stopped: ")


class ArduCopter(Firmware):
    """Guided keeps a velocity for 3 s. The failsafe watches the ground station's heartbeats."""

    autopilot, pilots_mode = ARDUPILOT, "Loiter"
    _CONTINUES_UNDER_A_PILOT = 16

    def __init__(self, airframe: Airframe, report: Callable[[str], None]) -> None:
        super().__init__(airframe, report)
        # ArduCopter comes with FS_GCS_ENABLE at 0, which does nothing.
        self.parameters = {
            "FS_GCS_ENABLE": 5,
            "FS_GCS_TIMEOUT": 5.0,
            "FS_OPTIONS": self._CONTINUES_UNDER_A_PILOT,
            "GUID_TIMEOUT": 3.0,
        }

    def take_off(self, height_m: float) -> bool:
        """Climb to a height. It must be armed, on the ground, and in Guided."""
        is_ready = self.is_armed and self.mode == "Guided" and self._airframe.is_on_ground
        if not (is_ready and height_m > 0):
            return False
        self._climbs_to_m = height_m
        self._report("taking off")
        return True

    def follow(self, setpoint: Goal) -> None:
        """Take in a velocity, which breaks off a take-off. Outside Guided it is ignored."""
        if self.mode == "Guided":
            self._climbs_to_m = None
            super().follow(setpoint)

    def _apply_failsafes(self) -> None:
        parameters, heard_s = self.parameters, self.ground_station_heard_s
        is_moving = self.mode == "Guided" and self._setpoint != Goal()
        if is_moving and self.now_s - self._setpoint_s > parameters["GUID_TIMEOUT"]:
            self._setpoint = Goal()
            self._report("failsafe: stopping, as the setpoints have stopped")
        is_lost = heard_s is not None and self.now_s - heard_s > parameters["FS_GCS_TIMEOUT"]
        spares_the_pilot = int(parameters["FS_OPTIONS"]) & self._CONTINUES_UNDER_A_PILOT
        is_spared = self.mode == self.pilots_mode and spares_the_pilot
        if is_lost and parameters["FS_GCS_ENABLE"] == 5 and not is_spared:
            self.select_mode("Land", "failsafe, as the ground station is silent: ")
