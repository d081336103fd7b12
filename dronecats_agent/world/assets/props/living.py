"""The furniture of a bedroom, a living room and a study, facing +x. The origin is on the floor."""

import numpy as np

from ..mesh import Material, Mesh, both_sides, box, cushion, lathe, moved, tube
from .indoors import CHARCOAL, LINEN, METAL, OAK, SCREEN, WALNUT, cupboard, lit, table
from .materials import paint

_SPINES = ((132, 88, 80), (84, 104, 128), (104, 122, 100), (208, 196, 168), (160, 134, 96))


def bed() -> Mesh:
    """Build a double bed between two bedside tables with lamps. Its foot is at the front."""
    bedside = (
        cupboard(0.42, 0.5, 0.55, WALNUT),
        lathe([(0.55, 0.08), (0.65, 0.06), (0.8, 0.015)], METAL, 8),
        lathe([(0.78, 0.17), (1.02, 0.1)], Material((250, 236, 196)), 10),
    )
    return lit(
        box((0, 0, 0.22), (2.1, 1.9, 0.2), WALNUT),
        box((-1.08, 0, 0.65), (0.08, 2.0, 1.3), WALNUT),
        cushion((0, 0, 0.44), (2.1, 1.85, 0.28), LINEN),
        cushion((0.36, 0, 0.48), (1.45, 1.96, 0.32), paint((112, 130, 156))),
        cushion((-0.3, 0, 0.52), (0.3, 1.98, 0.3), LINEN),
        both_sides(
            cushion((-0.85, 0.45, 0.75), (0.3, 0.74, 0.38), LINEN),
            box((0.98, 0.88, 0.06), (0.1, 0.1, 0.12), WALNUT),
            *(moved(part, (-0.88, 1.32, 0)) for part in bedside),
        ),
    )


def wardrobe() -> Mesh:
    """Build a wardrobe with three doors."""
    return lit(cupboard(0.6, 1.6, 2.1, OAK))


def television() -> Mesh:
    """Build a wide television on a low cabinet, between two loudspeakers."""
    return lit(
        cupboard(0.42, 2.0, 0.48, OAK),
        box((0, 0, 0.55), (0.16, 0.4, 0.14), CHARCOAL),
        box((0, 0, 1.1), (0.06, 1.7, 0.98), CHARCOAL),
        box((0.03, 0, 1.27), (0.01, 1.6, 0.54), SCREEN),
        box((0.03, 0, 0.83), (0.01, 1.6, 0.34), Material((92, 116, 90))),
        both_sides(
            box((0, 1.2, 0.5), (0.26, 0.24, 1.0), CHARCOAL),
            *(tube([(0.1, 1.2, z), (0.14, 1.2, z)], 0.08, METAL) for z in (0.58, 0.82)),
        ),
    )


def coffee_table() -> Mesh:
    """Build a low table with a book on it."""
    return lit(table(0.65, 1.2, 0.42, WALNUT), box((0, 0.2, 0.44), (0.22, 0.3, 0.04), LINEN))


def potted_plant() -> Mesh:
    """Build a leafy plant in a pot."""
    green = paint((84, 112, 78))
    blade = [(0, 0, 0.35), (0.08, 0, 0.8), (0.22, 0, 1.1), (0.42, 0, 1.2)]
    leaf = tube(blade, [0.01, 0.035, 0.07, 0.005], green, 4)
    leaves = [moved(leaf, turn_deg=137 * n, scale=0.7 + 0.05 * n) for n in range(10)]
    return lit(lathe([(0, 0.15), (0.4, 0.22)], Material((164, 130, 108)), 10), *leaves)


def desk() -> Mesh:
    """Build a desk with a computer, a lamp and papers, and a swivel chair beside its front."""
    foot = box((0.15, 0, 0.05), (0.32, 0.05, 0.05), CHARCOAL)
    chair = (
        *(moved(foot, turn_deg=72 * n) for n in range(5)),
        tube([(0, 0, 0.05), (0, 0, 0.46)], 0.03, METAL, 6),
        cushion((0, 0, 0.5), (0.5, 0.5, 0.1), CHARCOAL),
        cushion((-0.25, 0, 0.86), (0.08, 0.46, 0.58), CHARCOAL),
        both_sides(box((-0.05, 0.27, 0.7), (0.36, 0.05, 0.04), CHARCOAL)),
    )
    return lit(
        table(0.8, 2.0, 0.76, OAK),
        box((0, -0.7, 0.36), (0.7, 0.42, 0.68), OAK),
        *(box((0.36, -0.7, z), (0.02, 0.2, 0.03), CHARCOAL) for z in (0.18, 0.38, 0.58)),
        box((-0.2, -0.1, 0.85), (0.05, 0.1, 0.2), CHARCOAL),
        box((-0.17, -0.1, 1.15), (0.04, 0.8, 0.48), CHARCOAL),
        box((-0.15, -0.1, 1.15), (0.01, 0.74, 0.42), SCREEN),
        box((-0.145, -0.18, 1.15), (0.01, 0.4, 0.3), LINEN),
        box((0.18, -0.1, 0.78), (0.17, 0.5, 0.04), CHARCOAL),
        box((-0.05, 0.55, 0.97), (0.42, 0.2, 0.42), CHARCOAL),
        box((0.2, -0.72, 0.79), (0.3, 0.22, 0.06), LINEN),
        tube([(-0.2, -0.9, 0.76), (-0.2, -0.97, 1.1), (-0.2, -0.75, 1.32)], 0.016, CHARCOAL, 4),
        moved(lathe([(1.2, 0.11), (1.33, 0.035)], CHARCOAL, 8), (-0.2, -0.72, 0)),
        *(moved(part, (0.8, 0.75, 0), turn_deg=-100) for part in chair),
    )


def bookshelf() -> Mesh:
    """Build a bookcase that is 1.2 m wide and full of books."""
    rng = np.random.default_rng(1)
    shelves_z = [0.06 + 0.42 * n for n in range(6)]
    parts = [
        box((-0.16, 0, 1.09), (0.02, 1.2, 2.18), WALNUT),
        both_sides(box((0, 0.58, 1.09), (0.34, 0.04, 2.18), WALNUT)),
        *(box((0, 0, z), (0.34, 1.12, 0.04), WALNUT) for z in shelves_z),
    ]
    for z in shelves_z[:-1]:
        for n in range(int(rng.integers(8, 12))):
            high_m, cover = rng.uniform(0.22, 0.35), Material(_SPINES[rng.integers(len(_SPINES))])
            parts.append(box((0, 0.1 * n - 0.5, z + high_m / 2), (0.26, 0.085, high_m), cover))
    return lit(*parts)
