"""The furniture of a kitchen and a dining room, facing +x. The origin is on the floor."""

from ..mesh import Material, Mesh, ball, both_sides, box, join, lathe, moved, stack, tube
from .indoors import CHARCOAL, LINEN, METAL, WALNUT, cupboard, lit, table
from .materials import paint

_STAINLESS = paint((186, 191, 196))


def _counter(*on_top: Mesh) -> Mesh:
    doors = paint((226, 220, 202))
    return lit(
        cupboard(0.6, 1.7, 0.87, doors),
        box((0.02, 0, 0.895), (0.66, 1.7, 0.05), CHARCOAL),
        box((-0.29, 0, 1.25), (0.02, 1.7, 0.7), Material((178, 186, 184), tile="brick")),
        moved(cupboard(0.34, 1.7, 0.7, doors), (-0.13, 0, 1.6)),
        *on_top,
    )


def kitchen_counter() -> Mesh:
    """Build 1.7 m of counter, with a microwave oven and wall cupboards."""
    return _counter(
        box((-0.05, -0.48, 1.08), (0.36, 0.56, 0.32), LINEN),
        box((0.13, -0.54, 1.08), (0.02, 0.37, 0.24), CHARCOAL),
        box((0.13, -0.27, 1.16), (0.02, 0.09, 0.05), CHARCOAL),
    )


def kitchen_sink() -> Mesh:
    """Build 1.7 m of counter, with a sink and wall cupboards."""
    tap = [(-0.22, 0, 0.92), (-0.22, 0, 1.2), (-0.12, 0, 1.3), (0, 0, 1.2)]
    return _counter(box((0.04, 0, 0.92), (0.44, 0.8, 0.03), METAL), tube(tap, 0.022, CHARCOAL, 6))


def stove() -> Mesh:
    """Build a cooker with an oven, two pots and a hood. It is 0.9 m wide."""
    pot = join(
        [
            lathe([(0.94, 0.13), (1.1, 0.14), (1.14, 0.02), (1.17, 0.03)], CHARCOAL, 10),
            box((0, 0, 1.07), (0.05, 0.38, 0.02), CHARCOAL),
        ]
    )
    hood = [(1.65, -0.3, 0.28, 0.45), (1.71, -0.3, 0.28, 0.45), (1.98, -0.3, 0, 0.16)]
    return lit(
        box((0, 0, 0.45), (0.6, 0.9, 0.9), _STAINLESS),
        box((0, 0, 0.915), (0.6, 0.88, 0.03), CHARCOAL),
        box((0.3, 0, 0.42), (0.03, 0.74, 0.44), CHARCOAL),
        box((0.31, 0, 0.42), (0.03, 0.52, 0.24), Material((112, 92, 70))),
        box((0.35, 0, 0.7), (0.03, 0.74, 0.03), LINEN),
        *(box((0.31, 0.16 * n, 0.81), (0.04, 0.06, 0.06), CHARCOAL) for n in range(-2, 3)),
        both_sides(moved(pot, (0.05, 0.22, 0))),
        stack([*hood, (2.7, -0.3, 0, 0.16)], _STAINLESS),
    )


def fridge() -> Mesh:
    """Build a tall fridge with two doors above a freezer."""
    return lit(
        box((0, 0, 0.98), (0.66, 0.94, 1.96), paint((92, 96, 100))),
        box((0.35, 0, 0.36), (0.05, 0.93, 0.6), _STAINLESS),
        box((0.4, 0, 0.58), (0.04, 0.7, 0.035), CHARCOAL),
        box((0.37, -0.26, 1.25), (0.03, 0.2, 0.32), CHARCOAL),
        both_sides(
            box((0.35, 0.238, 1.32), (0.05, 0.455, 1.26), _STAINLESS),
            box((0.4, 0.06, 1.25), (0.04, 0.03, 0.7), CHARCOAL),
        ),
    )


def dining_table() -> Mesh:
    """Build a table that is laid for six, with candles, under a chandelier."""
    place = join(
        [
            lathe([(0.76, 0.1), (0.8, 0.17)], LINEN, 10),
            moved(
                lathe(
                    [(0.76, 0.04), (0.77, 0.01), (0.85, 0.01), (0.88, 0.045), (0.97, 0.035)],
                    LINEN,
                    6,
                ),
                (-0.15, 0.22, 0),
            ),
        ]
    )
    side = join(moved(place, (0.36, y, 0)) for y in (-0.8, 0, 0.8))
    brass = Material((150, 126, 84))
    arm = join(
        [
            tube([(0, 0, 2.15), (0.22, 0, 2.03), (0.42, 0, 2.08), (0.45, 0, 2.2)], 0.018, brass, 4),
            moved(lathe([(2.2, 0.09), (2.35, 0.05)], Material((270, 255, 210)), 8), (0.45, 0, 0)),
        ]
    )
    return lit(
        table(1.15, 2.6, 0.76, WALNUT),
        side,
        moved(side, turn_deg=180),
        both_sides(
            tube([(0, 0.4, 0.76), (0, 0.4, 0.95)], [0.05, 0.015], brass, 6),
            tube([(0, 0.4, 0.95), (0, 0.4, 1.18)], 0.018, LINEN, 6),
        ),
        tube([(0, 0, 2.05), (0, 0, 2.98)], 0.018, brass, 6),
        *(moved(arm, turn_deg=72 * n) for n in range(5)),
    )


def dresser() -> Mesh:
    """Build a dresser with rows of plates on its shelves."""
    plates = [
        ball((-0.15, 0.34 * n, z + 0.16), (0.02, 0.14, 0.14), LINEN, 10)
        for z in (1.15, 1.58)
        for n in range(-2, 3)
    ]
    return lit(
        cupboard(0.45, 1.8, 0.85, WALNUT),
        box((-0.2, 0, 1.42), (0.04, 1.8, 1.15), WALNUT),
        *(box((-0.1, 0, z), (0.24, 1.84, 0.04), WALNUT) for z in (1.15, 1.58, 2.0)),
        *plates,
    )
