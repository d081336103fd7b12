"""How PX4 and ArduCopter differ: their numbers for flight modes, and their failsafes."""

from typing import NamedTuple


def _px4_mode(main: int, sub: int = 0) -> int:
    """Return the `custom_mode` of a heartbeat, as PX4's `px4_custom_mode.h` lays it out."""
    return main << 16 | sub << 24


class NeededParameter(NamedTuple):
    """A setting of the autopilot without which we do not take off. We never change one."""

    name: str
    value: int
    purpose: str
    is_bit: bool = False  # the parameter is a mask, which must have this bit

    def is_met_by(self, found: int) -> bool:
        """Return whether the parameter's present value will do."""
        return bool(found & self.value) if self.is_bit else found == self.value


class Autopilot(NamedTuple):
    """One autopilot's flight modes, as its heartbeat gives them, and what it must be set to."""

    name: str
    modes: dict[str, int]
    arming_mode: str
    take_off_mode: str
    hovering_mode: str  # which it is in when the take-off has ended
    velocity_mode: str
    needed_parameters: tuple[NeededParameter, ...]

    def mode_name(self, custom_mode: int) -> str:
        """Return the name of a heartbeat's mode, or else its number."""
        names = {number: name for name, number in self.modes.items()}
        return names.get(custom_mode, f"mode {custom_mode}")

    def mode_parameters(self, name: str) -> tuple[int, int]:
        """Return the second and third parameter of the `DO_SET_MODE` that selects a mode."""
        number = self.modes[name]
        return (number >> 16 & 0xFF, number >> 24) if self is PX4 else (number, 0)


PX4 = Autopilot(
    name="px4",
    modes={
        "Manual": _px4_mode(1),
        "Altitude": _px4_mode(2),
        "Position": _px4_mode(3),
        "Takeoff": _px4_mode(4, 2),
        "Hold": _px4_mode(4, 3),
        "Return": _px4_mode(4, 5),
        "Land": _px4_mode(4, 6),
        "Offboard": _px4_mode(6),
        "Stabilized": _px4_mode(7),
    },
    arming_mode="Hold",
    take_off_mode="Takeoff",
    hovering_mode="Hold",
    velocity_mode="Offboard",
    needed_parameters=(NeededParameter("COM_OBL_RC_ACT", 4, "it lands if the link is lost"),),
)
ARDUPILOT = Autopilot(
    name="ardupilot",
    modes={
        "Stabilize": 0,
        "AltHold": 2,
        "Guided": 4,
        "Loiter": 5,
        "RTL": 6,
        "Land": 9,
        "PosHold": 16,
        "Brake": 17,
    },
    arming_mode="Guided",
    take_off_mode="Guided",
    hovering_mode="Guided",
    velocity_mode="Guided",
    needed_parameters=(
        NeededParameter("FS_GCS_ENABLE", 5, "it lands if the link is lost"),
        NeededParameter("FS_OPTIONS", 16, "a pilot who took over keeps control", is_bit=True),
    ),
)
