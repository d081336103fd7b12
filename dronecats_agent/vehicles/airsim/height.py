"""Holding the height that the pilot asked for.

SimpleFlight climbs whenever it speeds up or slows down: 12 cm for a 3 m step, and 1.4 m for a
10 m step at 4 m/s. The embedded drone does not. So we add up the vertical speeds that the pilot
commands, and give each command a little more vertical speed towards that height.
"""

CORRECTION_S = 2.5  # an error is flown off over this time, or over a command that is longer
_MAX_CORRECTION_MPS = 2.0
_STUCK_M = 0.02
_FLAT_NORMAL_Z = 0.5  # a surface with such a normal is more like a roof or a ceiling than a wall


class HeightHold:
    """A controller that keeps the commanded height. Heights are z, which grows downwards."""

    def __init__(self, z: float) -> None:
        self._wanted_z = z
        self._wanted_before_z = z  # at the last call of `observe`
        self._contact: tuple[float, float] | None = None  # its z, and the z of its normal

    def descend(self, down_m: float) -> None:
        """Lower the wanted height by the distance that a command has asked for so far."""
        self._wanted_z += down_m

    def correction_mps(self, z: float, duration_s: float) -> float:
        """Return the downward speed to add to a command that begins now."""
        speed_mps = (self._wanted_z - z) / max(duration_s, CORRECTION_S)
        return max(-_MAX_CORRECTION_MPS, min(_MAX_CORRECTION_MPS, speed_mps))

    def observe(self, z: float, contact_normal_z: float | None) -> None:
        """Give up the part of a climb or a descent that a contact has stopped.

        Otherwise the drone would fly that part later, once it is free.
        """
        if contact_normal_z is not None:
            self._contact = (z, contact_normal_z)
        # AirSim reports a landing only once, so a contact lasts until the height changes.
        if self._contact and abs(z - self._contact[0]) > _STUCK_M:
            self._contact = None
        if self._contact and abs(self._contact[1]) > _FLAT_NORMAL_Z:
            self._wanted_z = z
        elif self._contact:
            least_z, greatest_z = sorted((self._wanted_before_z, self._wanted_z))
            self._wanted_z = max(least_z, min(greatest_z, z))
        self._wanted_before_z = self._wanted_z
