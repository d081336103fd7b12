"""Street and house furniture, facing +x. The origin is on the ground, but a plate's is central."""

from ..mesh import Material, Mesh, ball, both_sides, box, cushion, join, lathe, moved, stack, tube
from ..surfaces import FACES_M
from .materials import BLACK, CHROME, DARK_METAL, STEEL, WHITE, WOOD, paint


def bench() -> Mesh:
    """Build a park bench of wooden slats."""
    slat = WOOD._replace(painted=True)
    seat = [box((x, 0, 0.45), (0.11, 1.8, 0.04), slat) for x in (-0.14, -0.01, 0.12, 0.25)]
    back = [box((-0.13 - z / 7, 0, z), (0.04, 1.8, 0.11), slat) for z in (0.6, 0.74, 0.88)]
    frame = both_sides(
        tube([(-0.28, 0.8, 0), (-0.22, 0.8, 0.42), (-0.3, 0.8, 0.93)], 0.03, DARK_METAL),
        tube(
            [(0.28, 0.8, 0), (0.26, 0.8, 0.6), (0.2, 0.8, 0.66), (-0.25, 0.8, 0.66)],
            0.028,
            DARK_METAL,
        ),
        box((0.02, 0.8, 0.41), (0.5, 0.05, 0.04), DARK_METAL),
    )
    return join([*seat, *back, frame])


def wheelie_bin() -> Mesh:
    """Build a plastic rubbish bin on wheels."""
    plastic = paint((45, 105, 62), gloss=0.2)
    return join(
        [
            stack([(0.04, -0.2, 0.22, 0.21), (0.98, -0.32, 0.33, 0.29)], plastic, 0.2),
            cushion((0, 0, 0.96), (0.71, 0.63, 0.06), plastic),
            box((0, 0, 0.995), (0.66, 0.58, 0.02), BLACK),
            cushion((0.01, 0, 1.035), (0.74, 0.64, 0.07), plastic),
            tube([(-0.4, -0.24, 1.0), (-0.4, 0.24, 1.0)], 0.02, BLACK),
            both_sides(tube([(-0.24, 0.23, 0.13), (-0.24, 0.3, 0.13)], 0.13, BLACK, 14)),
        ]
    )


def trash_can() -> Mesh:
    """Build a round, ribbed metal rubbish bin."""
    metal = paint((120, 126, 130), gloss=0.35)
    rib = tube([(0.235, 0, 0.1), (0.28, 0, 0.76)], 0.016, metal, 4)
    return join(
        [
            lathe([(0, 0.235), (0.84, 0.29)], metal),
            *(moved(rib, turn_deg=20 * n) for n in range(18)),
            lathe([(0.83, 0.3), (0.85, 0.3)], BLACK),
            lathe([(0.85, 0.32), (0.89, 0.32), (0.95, 0.2), (0.97, 0.03)], metal),
            tube(
                [(0, -0.09, 0.95), (0, -0.07, 1.03), (0, 0.07, 1.03), (0, 0.09, 0.95)], 0.014, BLACK
            ),
            both_sides(box((0, 0.31, 0.68), (0.14, 0.05, 0.03), BLACK)),
        ]
    )


def sofa() -> Mesh:
    """Build a sofa with cushions."""
    cloth = paint((150, 120, 100), gloss=0.12, tile="plaster")
    cushions = [
        part
        for y in (-0.58, 0, 0.58)
        for part in (
            cushion((0.12, y, 0.41), (0.72, 0.58, 0.17), cloth),
            cushion((-0.2, y, 0.7), (0.22, 0.58, 0.46), cloth),
        )
    ]
    ends = both_sides(
        cushion((0, 0.97, 0.38), (0.92, 0.24, 0.56), cloth),
        *(box((x, 0.95, 0.06), (0.07, 0.07, 0.12), WOOD) for x in (-0.36, 0.36)),
    )
    base = cushion((0, 0, 0.22), (0.88, 1.9, 0.24), cloth)
    return join([base, cushion((-0.36, 0, 0.48), (0.2, 1.95, 0.74), cloth), *cushions, ends])


def chair() -> Mesh:
    """Build a wooden chair."""
    wood = WOOD._replace(painted=True)
    legs = both_sides(
        box((0.19, 0.19, 0.22), (0.045, 0.045, 0.44), wood),
        box((-0.2, 0.19, 0.48), (0.045, 0.045, 0.96), wood),
        box((0, 0.19, 0.2), (0.38, 0.025, 0.03), wood),
    )
    rails = [box((-0.2, 0, z), (0.03, 0.38, 0.08), wood) for z in (0.62, 0.77, 0.92)]
    return join([legs, *rails, box((0, 0, 0.46), (0.46, 0.46, 0.045), wood)])


def lamp() -> Mesh:
    """Build a lamp for a room."""
    return join(
        [
            lathe([(0, 0.19), (0.03, 0.19), (0.07, 0.03)], DARK_METAL),
            tube([(0, 0, 0.05), (0, 0, 1.3)], 0.02, DARK_METAL),
            lathe([(1.22, 0.29), (1.6, 0.15)], paint((238, 222, 180))),
            ball((0, 0, 1.62), (0.025, 0.025, 0.035), DARK_METAL, 6),
        ]
    )


def street_lamp() -> Mesh:
    """Build a street lamp whose arm reaches forward."""
    metal = paint((70, 76, 80), gloss=0.3)
    pole = [(0, 0, 0.7), (0, 0, 4.9), (0.12, 0, 5.35), (0.5, 0, 5.6), (1.2, 0, 5.68)]
    return join(
        [
            lathe([(0, 0.15), (0.12, 0.13), (0.75, 0.11), (0.85, 0.07)], metal, 10),
            tube(pole, [0.075, 0.055, 0.05, 0.045, 0.04], metal),
            cushion((1.45, 0, 5.68), (0.75, 0.3, 0.14), metal),
            ball((1.5, 0, 5.61), (0.26, 0.11, 0.08), Material((255, 250, 220)), 8),
        ]
    )


def sign() -> Mesh:
    """Build a standing sign, whose board can carry text."""
    width_m, height_m = FACES_M["sign"]
    return join(
        [
            box((0, 0, 1.95), (0.06, width_m, height_m), paint((30, 110, 70))),
            box((0, 0, 1.95), (0.04, width_m + 0.04, height_m + 0.04), STEEL),
            tube([(0, 0, 0), (0, 0, 1.6)], 0.04, STEEL),
        ]
    )


def plate() -> Mesh:
    """Build a number plate, which can carry text."""
    return box((0, 0, 0), (0.02, *FACES_M["plate"]), paint((240, 240, 235)))


def paint_can() -> Mesh:
    """Build a can of paint with a handle."""
    handle = [(0, -0.125, 0.22), (0, -0.11, 0.35), (0, 0, 0.41), (0, 0.11, 0.35), (0, 0.125, 0.22)]
    return join(
        [
            lathe([(0, 0.122), (0.28, 0.122)], CHROME),
            lathe([(0.02, 0.125), (0.255, 0.125)], paint((60, 110, 190), gloss=0.3)),
            lathe([(0.11, 0.127), (0.17, 0.127)], WHITE),
            lathe([(0.28, 0.1), (0.284, 0.1)], paint((60, 110, 190))),
            tube(handle, 0.006, DARK_METAL, 4),
        ]
    )


def duffel_bag() -> Mesh:
    """Build a cloth travel bag."""
    cloth = paint((70, 85, 60), tile="plaster")
    along, radii = (-0.4, -0.36, -0.2, 0.2, 0.36, 0.4), (0.11, 0.165, 0.18, 0.18, 0.165, 0.11)
    handle = [(-0.15, 0.1, 0.31), (-0.11, 0.06, 0.46), (0.11, 0.06, 0.46), (0.15, 0.1, 0.31)]
    return join(
        [
            tube([(x, 0, 0.185) for x in along], radii, cloth, 14),
            *(tube([(x, 0, 0.185), (x + 0.04, 0, 0.185)], 0.185, BLACK, 14) for x in (-0.17, 0.13)),
            box((0, 0, 0.362), (0.62, 0.02, 0.012), CHROME),
            both_sides(tube(handle, 0.014, BLACK, 6)),
        ]
    )


def fence() -> Mesh:
    """Build 4 m of picket fence, running from left to right."""
    white = paint((236, 234, 226))
    pickets = [box((0, -1.9 + 0.2 * n, 0.5), (0.025, 0.1, 1.0), white) for n in range(20)]
    return join([*pickets, *(box((-0.03, 0, z), (0.035, 4, 0.08), white) for z in (0.3, 0.75))])
