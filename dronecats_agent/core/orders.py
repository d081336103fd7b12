"""The commander's standing orders, and when it is next to be asked."""

from dataclasses import dataclass, field
from typing import NamedTuple

COMMANDER_PERIOD_S = 5.0
ORDER_STEPS = 6


class Order(NamedTuple):
    text: str
    steps_left: int = ORDER_STEPS  # at 0 it has lapsed, and the drone waits for another


class ParsedOrders(NamedTuple):
    """What a commander's reply says."""

    orders: dict[str, str]  # by drone; those that it leaves out keep their old order
    notes: str | None = None  # to itself, for the next call
    unusable: str | None = None


@dataclass
class ActiveOrders:
    orders: dict[str, Order] = field(default_factory=dict)
    notes: str | None = None

    def receive(self, parsed: ParsedOrders) -> None:
        """A drone with no order waits, so that an unusable reply earns its commander nothing."""
        self.orders |= {drone: Order(text) for drone, text in parsed.orders.items()}
        self.notes = parsed.notes or self.notes

    def take_step(self, drone: str) -> str | None:
        """The drone's instruction for one more step, unless it has none."""
        order = self.orders.get(drone)
        if order is None or order.steps_left == 0:
            return None
        self.orders[drone] = order._replace(steps_left=order.steps_left - 1)
        return order.text
