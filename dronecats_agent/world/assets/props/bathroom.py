"""The fittings of a bathroom and a laundry room, facing +x. The origin is on the floor."""

from ..mesh import Material, Mesh, both_sides, box, cushion, lathe, moved, stack, tube
from .indoors import CHARCOAL, ENAMEL, LINEN, METAL, OAK, SCREEN, lit
from .materials import paint

_CLOTHS = [Material(rgb) for rgb in ((122, 144, 164), (226, 220, 206), (172, 142, 134))]
_TAP = Material((92, 96, 102))


def bathtub() -> Mesh:
    """Build a bathtub on feet, with a shower and a curtain. Its long side faces forward."""
    bowl = [(0.13, -0.66, 0.66, 0.26), (0.28, -0.82, 0.82, 0.36), (0.62, -0.92, 0.92, 0.42)]
    rim = [(0.62, -0.98, 0.98, 0.47), (0.68, -0.98, 0.98, 0.47)]
    water = [(0.67, -0.87, 0.87, 0.37), (0.685, -0.87, 0.87, 0.37)]
    shapes = ((bowl, ENAMEL), (rim, ENAMEL), (water, SCREEN))
    riser = [(0, 0.95, 0.6), (0, 0.95, 2.0), (0, 0.85, 2.15), (0, 0.6, 2.15), (0, 0.55, 2.05)]
    folds = [
        tube([(0.03 * (n % 2), -0.98 + 0.09 * n, z) for z in (0.7, 2.3)], 0.06, LINEN, 6)
        for n in range(5)
    ]
    return lit(
        *(moved(stack(layers, material, 0.6), turn_deg=90) for layers, material in shapes),
        both_sides(*(tube([(x, 0.62, 0), (x, 0.55, 0.2)], 0.05, _TAP, 6) for x in (-0.2, 0.2))),
        tube(riser, 0.022, _TAP, 6),
        moved(lathe([(1.98, 0.15), (2.06, 0.03)], _TAP, 10), (0, 0.55, 0)),
        tube([(0, 0.95, 0.9), (0, 0.74, 0.92), (0, 0.7, 0.82)], 0.028, _TAP, 6),
        tube([(0, -1.05, 2.32), (0, 1.0, 2.32)], 0.015, _TAP, 6),
        *folds,
    )


def toilet() -> Mesh:
    """Build a toilet with its cistern and a raised lid."""
    bowl = [(0, -0.25, 0.2, 0.14), (0.18, -0.22, 0.16, 0.11), (0.3, -0.22, 0.32, 0.18)]
    return lit(
        stack([*bowl, (0.42, -0.22, 0.38, 0.21)], ENAMEL, 0.9, 14),
        stack([(0.42, -0.14, 0.39, 0.22), (0.455, -0.14, 0.39, 0.22)], OAK, 1.0, 14),
        stack([(0.45, -0.04, 0.3, 0.13), (0.46, -0.04, 0.3, 0.13)], CHARCOAL, 1.0, 12),
        tube([(-0.15, 0, 0.66), (-0.125, 0, 0.66)], 0.2, OAK, 14),
        cushion((-0.27, 0, 0.66), (0.22, 0.5, 0.5), ENAMEL),
        box((-0.27, 0, 0.92), (0.25, 0.53, 0.04), ENAMEL),
        box((-0.15, 0.19, 0.85), (0.03, 0.08, 0.025), _TAP),
        tube([(-0.3, 0.42, 0.7), (-0.3, 0.55, 0.7)], 0.065, LINEN),
    )


def basin() -> Mesh:
    """Build a washbasin on a pedestal, with a mirror above it and a towel beside it."""
    bowl = [(0.66, -0.25, 0.05, 0.14), (0.8, -0.27, 0.24, 0.33), (0.88, -0.27, 0.27, 0.36)]
    return lit(
        moved(lathe([(0, 0.15), (0.1, 0.1), (0.68, 0.1)], ENAMEL, 10), (-0.1, 0, 0)),
        stack(bowl, ENAMEL, 0.6, 16),
        stack([(0.87, -0.14, 0.2, 0.27), (0.885, -0.14, 0.2, 0.27)], METAL, 0.8, 12),
        tube([(-0.2, 0, 0.88), (-0.2, 0, 1.05), (-0.05, 0, 1.03)], 0.022, _TAP, 6),
        both_sides(box((-0.2, 0.12, 0.92), (0.05, 0.05, 0.07), _TAP)),
        tube([(-0.27, 0, 1.6), (-0.25, 0, 1.6)], 0.4, _TAP, 20),
        tube([(-0.26, 0, 1.6), (-0.24, 0, 1.6)], 0.36, Material((208, 224, 232)), 20),
        box((-0.24, 0.7, 1.25), (0.03, 0.5, 0.03), _TAP),
        box((-0.23, 0.7, 0.97), (0.06, 0.36, 0.62), _CLOTHS[2]),
    )


def washing_machine() -> Mesh:
    """Build a washing machine with a round door."""
    door = ((0.35, 0.27, METAL), (0.36, 0.22, CHARCOAL), (0.365, 0.15, Material((84, 104, 122))))
    return lit(
        box((0, 0, 0.47), (0.64, 0.7, 0.94), ENAMEL),
        *(tube([(0.3, 0, 0.42), (x, 0, 0.42)], r, material, 18) for x, r, material in door),
        box((0.32, 0, 0.76), (0.01, 0.7, 0.012), CHARCOAL),
        box((0.32, 0.2, 0.85), (0.02, 0.18, 0.07), CHARCOAL),
        box((0.32, -0.22, 0.85), (0.02, 0.18, 0.08), METAL),
        tube([(0.3, 0, 0.85), (0.35, 0, 0.85)], 0.045, _TAP),
    )


def ironing_board() -> Mesh:
    """Build an ironing board with an iron, beside a basket of washing."""
    board = stack([(0.86, -0.7, 0.7, 0.2), (0.9, -0.7, 0.7, 0.2)], paint((130, 150, 166)), 0.6)
    iron = stack([(0.9, 0.2, 0.5, 0.07), (0.99, 0.2, 0.42, 0.05)], LINEN, 0.7, 8)
    grip = tube([(0.22, 0, 0.98), (0.24, 0, 1.06), (0.37, 0, 1.06), (0.4, 0, 0.98)], 0.016, _TAP, 4)
    basket = stack([(0, -0.18, 0.18, 0.26), (0.42, -0.24, 0.24, 0.34)], OAK, 0.4, 12)
    washing = [
        cushion((0, 0.94 + 0.16 * n, 0.45), (0.36, 0.22, 0.2), c) for n, c in enumerate(_CLOTHS)
    ]
    return lit(
        *(moved(part, turn_deg=90) for part in (board, iron, grip)),
        both_sides(
            tube([(0, -0.45, 0.02), (0, 0.35, 0.86)], 0.02, _TAP, 6),
            box((0, 0.45, 0.02), (0.4, 0.04, 0.04), _TAP),
        ),
        moved(basket, (0, 1.1, 0)),
        *washing,
    )


def clothes_rack() -> Mesh:
    """Build a rack on which shirts hang to dry."""
    shirts = [
        part
        for y, cloth in zip((-0.62, 0, 0.62), _CLOTHS, strict=True)
        for part in (
            box((0, y, 1.33), (0.04, 0.36, 0.62), cloth._replace(painted=True)),
            moved(
                stack([(1.44, -0.025, 0.025, 0.3), (1.65, -0.025, 0.025, 0.2)], cloth), (0, y, 0)
            ),
            tube([(0, y, 1.64), (0, y, 1.75)], 0.01, _TAP, 4),
        )
    ]
    frame = both_sides(
        tube([(0, 0.98, 0), (0, 0.98, 1.75)], 0.02, _TAP, 6),
        box((0, 0.98, 0.02), (0.5, 0.04, 0.04), _TAP),
    )
    return lit(frame, box((0, 0, 1.75), (0.03, 2, 0.03), _TAP), *shirts)
