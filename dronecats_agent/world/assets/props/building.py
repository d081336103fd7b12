"""The shell of a house, and what hangs on it, with +x facing the room.

The origin is on the floor, but that of a ceiling and its lamp is on the ceiling's underside.
Colours above 255 make up for the dim light under a ceiling.
"""

from ..mesh import Material, Mesh, ball, both_sides, box, join, lathe, moved, prism
from .indoors import CHARCOAL, METAL, WALNUT, lit
from .materials import paint

CEILING_M = 3.0
WALLS = {
    "cream": paint((288, 272, 238)),
    "blue": paint((212, 230, 250)),
    "sage": paint((220, 236, 204)),
    "clay": paint((268, 224, 198)),
    "tiled": paint((222, 242, 240), tile="brick"),
    "concrete": paint((226, 222, 214), tile="brick"),
}
FLOORS = {
    "oak": paint((262, 212, 156), tile="wood"),
    "walnut": paint((186, 142, 108), tile="wood"),
    "carpet": paint((220, 204, 190), tile="asphalt"),
    "tiled": paint((290, 284, 268), tile="paving"),
    "concrete": paint((190, 188, 184), tile="asphalt"),
}
_TRIM = Material((318, 316, 304))
_DAYLIGHT = Material((256, 296, 326))


def partition(material: Material) -> Mesh:
    """Build 1 m of wall, 10 cm thick, with a skirting board and a cornice. Scale it along y."""
    return join(
        [
            box((0, 0, CEILING_M / 2), (0.1, 1, CEILING_M), material),
            box((0.06, 0, 0.08), (0.02, 1, 0.16), Material((140, 110, 88))),
            box((0.07, 0, CEILING_M - 0.05), (0.04, 1, 0.1), _TRIM),
            box((0, 0, CEILING_M + 0.02), (0.14, 1, 0.02), CHARCOAL),  # its colour in a plan
        ]
    )


def ceiling() -> Mesh:
    """Build a square metre of ceiling. Scale it along x and y."""
    return box((0, 0, 0.15), (1, 1, 0.3), paint((392, 378, 354)))


def ceiling_lamp() -> Mesh:
    """Build a shining lamp that lies flat under a ceiling."""
    glass = lathe([(-0.12, 0.26), (-0.05, 0.34)], paint((460, 440, 370)), 14)
    return join([glass, lathe([(-0.05, 0.38), (0, 0.38)], paint(METAL.rgb), 14)])


def doorway() -> Mesh:
    """Build a frame and the wall above it, for a gap of 3.2 m. It opens 3 m wide and 2.5 m high."""
    return join(
        [
            lit(
                both_sides(box((0, 1.57, 1.25), (0.28, 0.14, 2.5), WALNUT)),
                box((0, 0, 2.57), (0.28, 3.28, 0.14), WALNUT),
            ),
            box((0, 0, 2.82), (0.2, 3.2, 0.36), WALLS["cream"]),
            box((0, 0, CEILING_M - 0.05), (0.28, 3.2, 0.1), _TRIM),
        ]
    )


def front_door() -> Mesh:
    """Build a closed door with a pane of glass, to stand against a wall."""
    return lit(
        box((0.02, 0, 1.15), (0.04, 1.3, 2.3), paint((240, 238, 230))),
        box((0.04, 0, 1.1), (0.06, 1.1, 2.2), WALNUT),
        box((0.06, 0, 1.65), (0.04, 0.6, 0.7), Material((205, 228, 245))),
        ball((0.1, 0.44, 1.05), (0.04, 0.04, 0.04), METAL, 6),
    )


def window() -> Mesh:
    """Build a window of frosted glass between curtains, to hang on a wall."""
    panes = [box((0.04, 0.33, z), (0.02, 0.6, 0.56), _DAYLIGHT) for z in (1.49, 2.11)]
    curtain = box((0.06, 0.84, 1.75), (0.08, 0.32, 1.55), paint((176, 168, 152)))
    frame = box((0.02, 0, 1.8), (0.04, 1.4, 1.32), Material((150, 146, 140)))
    rail = box((0.06, 0, 2.54), (0.04, 2.15, 0.04), CHARCOAL)
    return join([frame, rail, both_sides(*panes, curtain)])


def picture() -> Mesh:
    """Build a framed landscape, to hang on a wall."""
    hills = [
        prism([(y - 0.3, 1.5), (y + 0.3, 1.5), (y, top)], -0.045 - out, -0.04, Material(rgb))
        for y, top, out, rgb in (
            (-0.17, 2.0, 0, (122, 132, 142)),
            (0.17, 1.85, 0.005, (120, 138, 108)),
        )
    ]
    return lit(
        box((0.015, 0, 1.8), (0.03, 1.1, 0.75), WALNUT),
        box((0.02, 0, 1.8), (0.04, 0.96, 0.61), Material((206, 214, 216))),
        moved(join(hills), turn_deg=90),
    )


def rug() -> Mesh:
    """Build a rug with a border, 2 m deep and 3 m wide."""
    border = box((0, 0, 0.0125), (2, 3, 0.025), Material((206, 196, 176)))
    return lit(border, box((0, 0, 0.015), (1.7, 2.7, 0.03), paint((122, 128, 136), tile="asphalt")))
