"""The orders that a commander gives to its drones, and how long they last."""

from dataclasses import dataclass, field
from typing import NamedTuple

COMMANDER_PERIOD_S = 5.0
ORDER_STEPS = 6


class Order(NamedTuple):
    """A commander's instruction to one drone, which lasts for a limited number of steps."""

    text: str
    steps_left: int = ORDER_STEPS  # at 0 it has lapsed, and the drone waits for another


class ParsedOrders(NamedTuple):
    """What a commander's reply says."""

    orders: dict[str, str]  # by drone; those that it leaves out keep their old order
    notes: str | None = None  # to itself, for the next call
    unusable: str | None = None


@dataclass
class ActiveOrders:
    """The latest order of each drone, and the commander's latest notes to itself."""

    orders: dict[str, Order] = field(default_factory=dict)
    notes: str | None = None

    def receive(self, parsed: ParsedOrders) -> None:
        """Store the orders and the notes of a commander's reply.

        No default order is made up. A drone without an order waits, so that an unusable reply earns
        the commander nothing.
        """
        self.orders |= {drone: Order(text) for drone, text in parsed.orders.items()}
        self.notes = parsed.notes or self.notes

    def take_step(self, drone: str) -> str | None:
        """Use up one step of a drone's order and return its text, or None if no step is left."""
        order = self.orders.get(drone)
        if order is None or order.steps_left == 0:
            return None
        self.orders[drone] = order._replace(steps_left=order.steps_left - 1)
        return order.text
