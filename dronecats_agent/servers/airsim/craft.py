"""The earlier name of `Multirotor`, which the tests of the dynamics import."""

from .multirotor import STEP_S, Multirotor

Craft = Multirotor

__all__ = ["STEP_S", "Craft"]
