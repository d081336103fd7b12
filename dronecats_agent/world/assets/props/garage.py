"""The fittings of a garage, facing +x. The origin is on the floor."""

from ..mesh import Material, Mesh, box, lathe, moved
from .indoors import CHARCOAL, METAL, OAK, lit, table
from .materials import paint


def garage_door() -> Mesh:
    """Build a closed sectional door that is 3 m wide, to stand against a wall."""
    panels = [
        box((0.05, 0, 0.25 + 0.48 * n), (0.06, 3, 0.45), paint((214, 216, 214))) for n in range(5)
    ]
    panes = [
        box((0.08, 0.7 * n - 1.05, 1.7), (0.02, 0.5, 0.26), Material((150, 180, 204)))
        for n in range(4)
    ]
    return lit(box((0.02, 0, 1.25), (0.04, 3.2, 2.5), paint(CHARCOAL.rgb)), *panels, *panes)


def workbench() -> Mesh:
    """Build a workbench under a board of tools, with a stack of tyres beside it."""
    tools = [
        part
        for n in range(7)
        for part in (
            box(
                (-0.26, 0.26 * n - 0.78, 1.8 - 0.03 * (n % 3)),
                (0.03, 0.04, 0.36 + 0.06 * (n % 3)),
                CHARCOAL,
            ),
            box((-0.25, 0.26 * n - 0.78, 1.98), (0.04, 0.17 - 0.08 * (n % 2), 0.07), METAL),
        )
    ]
    tyre = lathe([(0, 0.27), (0.05, 0.33), (0.17, 0.33), (0.22, 0.27)], CHARCOAL, 12)
    return lit(
        table(0.6, 2.0, 0.92, OAK),
        box((-0.29, 0, 1.65), (0.02, 2.0, 1.1), OAK),
        *tools,
        *(moved(tyre, (0.04, 1.45, 0.22 * n)) for n in range(5)),
    )
