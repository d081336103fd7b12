"""Houses, plants and ground surfaces. The origin is on the ground."""

import numpy as np

from ..mesh import (
    Material,
    Mesh,
    ball,
    both_sides,
    box,
    cushion,
    join,
    lathe,
    loft,
    moved,
    outline,
    prism,
    tube,
)
from .materials import CHROME, CONCRETE, GLASS, WHITE, WOOD, paint

GROUNDS = {
    "grass": Material((92, 132, 62), tile="grass"),
    "asphalt": Material((88, 88, 92), tile="asphalt"),
    "paving": Material((178, 174, 166), tile="paving"),
}
_BARK = Material((96, 72, 52), tile="leaves")
_LEAVES = paint((66, 116, 48), tile="leaves")


def slab(material: Material, thickness_m: float) -> Mesh:
    """Build a slab that is 1 m square. Scale it to cover an area of ground."""
    return box((0, 0, thickness_m / 2), (1, 1, thickness_m), material)


def ground(name: str) -> Mesh:
    """Build a 1 m cube of this kind of ground, with its top at the origin."""
    return box((0, 0, -0.5), (1, 1, 1), GROUNDS[name])


def road() -> Mesh:
    """Build 12 m of a marked road along x. With its pavements it is 11 m wide."""
    edge = both_sides(
        box((0, 3.2, 0.021), (12, 0.12, 0.004), WHITE),
        box((0, 3.6, 0.06), (12, 0.2, 0.12), CONCRETE),
        box((0, 4.6, 0.055), (12, 1.8, 0.11), GROUNDS["paving"]),
    )
    dashes = [box((x, 0, 0.021), (2.6, 0.13, 0.004), Material((228, 196, 70))) for x in (-3, 3)]
    return join([box((0, 0, 0.01), (12, 7, 0.02), GROUNDS["asphalt"]), edge, *dashes])


def junction() -> Mesh:
    """Build a crossroads that is 12 m square, with a zebra crossing on each side."""
    corner = join(
        [
            box((4.5, 4.75, 0.055), (2, 2.5, 0.11), GROUNDS["paving"]),
            box((5.75, 4.5, 0.055), (0.5, 2, 0.11), GROUNDS["paving"]),
            *(box((4.7, y, 0.021), (2, 0.5, 0.004), WHITE) for y in np.linspace(-2.75, 2.75, 6)),
        ]
    )
    lanes = box((0, 0, 0.01), (12, 7, 0.02), GROUNDS["asphalt"])
    arms = both_sides(box((0, 4.75, 0.01), (7, 2.5, 0.02), GROUNDS["asphalt"]))
    return join([lanes, arms, *(moved(corner, turn_deg=90 * n) for n in range(4))])


def wall() -> Mesh:
    """Build a 1 m cube of concrete blocks. Scale it to make a wall."""
    return box((0, 0, 0.5), (1, 1, 1), paint((186, 182, 174), tile="paving"))


def hall(storeys: int = 3) -> Mesh:
    """Build a flat-roofed building, 14 m deep and 30 m wide, with its entrance at the front."""
    top_m = 3.4 * storeys + 0.6
    parts = [
        box((0, 0, top_m / 2), (14, 30, top_m), paint((170, 112, 88), tile="brick")),
        box((0, 0, top_m), (14.5, 30.5, 0.5), CONCRETE),
        box((-2, 6, top_m + 1), (4, 5, 1.8), CONCRETE),
        box((8.2, 0, 3.3), (2.6, 7, 0.3), WHITE),
        both_sides(tube([(9.2, 3.2, 0), (9.2, 3.2, 3.2)], 0.16, WHITE)),
        box((7, 0, 1.5), (0.34, 5.2, 3), WHITE),
        *(box((7.1, y, 1.45), (0.2, 1.1, 2.7), GLASS) for y in (-1.85, -0.6, 0.6, 1.85)),
    ]
    for turn_deg, out_m, bays in ((0, 7, 9), (180, 7, 9), (90, 15, 4), (270, 15, 4)):
        side = []
        for z in 2.0 + 3.4 * np.arange(storeys):
            side.append(box((out_m, 0, z - 1.05), (0.2, 3.2 * bays, 0.22), CONCRETE))
            for y in 3.2 * (np.arange(bays) - (bays - 1) / 2):
                side.append(box((out_m, y, z), (0.1, 2.4, 1.85), WHITE))
                side += [box((out_m, y + dy, z), (0.14, 1.08, 1.7), GLASS) for dy in (-0.58, 0.58)]
        parts.append(moved(join(side), turn_deg=turn_deg))
    return join(parts)


def _window(y: float, z: float) -> Mesh:
    """Build a window for a wall at x = 0 that faces +x."""
    panes = [
        box((0.045, y + dy, z + dz), (0.03, 0.56, 0.56), GLASS)
        for dy in (-0.31, 0.31)
        for dz in (-0.31, 0.31)
    ]
    sill = box((0.06, y, z - 0.73), (0.2, 1.55, 0.08), WHITE)
    return join([box((0, y, z), (0.1, 1.38, 1.38), WHITE), sill, *panes])


def house(storeys: int = 2) -> Mesh:
    """Build a house that is 8 m deep and 10 m wide, with its door at the front."""
    wall, eaves_m = paint((178, 108, 84), tile="brick"), 0.3 + 2.7 * storeys
    ridge_m = eaves_m + 2.3
    gable = [(-4, 0), (4, 0), (4, eaves_m), (0, ridge_m), (-4, eaves_m)]
    parts = [prism(gable, -5, 5, wall), box((0, 0, 0.15), (8.1, 10.1, 0.3), CONCRETE)]
    for side in (-1, 1):
        slope = np.array([(0, ridge_m), (4.55 * side, eaves_m - 0.32)])
        for low, high, wide, material in (
            (0.0, 0.15, 5.4, WHITE),
            (0.15, 0.22, 5.45, Material((92, 78, 76), tile="shingles")),
        ):
            edges = [slope + np.array([0, low]), slope[::-1] + np.array([0, high])]
            parts.append(prism(np.concatenate(edges), -wide, wide, material))
    walls = ((0, 4, (-3.1, 0, 3.1)), (180, 4, (-3.1, 0, 3.1)), (90, 5, (-2, 2)), (270, 5, (-2, 2)))
    for turn_deg, out_m, places in walls:
        windows = [
            _window(y, 1.75 + 2.7 * storey)
            for y in places
            for storey in range(storeys)
            if (turn_deg, y, storey) != (0, 0, 0)
        ]
        parts.append(moved(moved(join(windows), (out_m, 0, 0)), turn_deg=turn_deg))
    door = [
        box((4, 0, 1.35), (0.12, 1.3, 2.3), WHITE),
        box((4.03, 0, 1.3), (0.12, 1.0, 2.1), WOOD._replace(rgb=(104, 60, 40))),
        ball((4.11, 0.36, 1.3), (0.04, 0.04, 0.04), CHROME, 6),
        box((4.45, 0, 0.12), (0.9, 1.8, 0.24), CONCRETE),
        box((4.4, 0, 2.6), (0.9, 1.9, 0.1), WHITE),
    ]
    chimney = box(
        (-1.2, 2.8, ridge_m - 0.2), (0.7, 0.9, 1.7), Material((150, 90, 72), tile="brick")
    )
    return join([*parts, *door, chimney])


def _foliage(seed: int, clumps: int, spread_m: tuple[float, ...], radius_m: float) -> Mesh:
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(clumps, 3))
    centres = directions / np.linalg.norm(directions, axis=1, keepdims=True) * spread_m
    parts = [ball((0, 0, 0), (spread_m[0], spread_m[1], spread_m[2]), _LEAVES, 8)]
    for centre in centres:
        radius = radius_m * rng.uniform(0.7, 1.15)
        rings = [
            np.insert(outline(np.sin(a), np.sin(a), 1.0, 8), 2, -0.85 * np.cos(a), axis=1)
            * rng.uniform(0.85, 1.12, (8, 1))
            for a in np.linspace(0.3, np.pi - 0.3, 5)
        ]
        shade = rng.uniform(0.85, 1.2)
        red, green, blue = (round(value * shade) for value in _LEAVES.rgb)
        parts.append(
            loft(np.array(rings) * radius + centre, _LEAVES._replace(rgb=(red, green, blue)))
        )
    return join(parts)


def tree() -> Mesh:
    """Build a broad-leaved tree."""
    trunk = tube([(0, 0, 0), (0, 0, 0.4), (0.05, 0, 3.6)], [0.32, 0.22, 0.16], _BARK)
    bough = tube([(0, 0, 2.1), (1.0, 0, 3.7)], [0.12, 0.07], _BARK, 6)
    crown = moved(_foliage(3, 20, (1.6, 1.6, 1.3), 1.0), (0, 0, 4.9))
    return join([trunk, *(moved(bough, turn_deg=120 * n) for n in range(3)), crown])


def pine() -> Mesh:
    """Build a pine tree."""
    needles = paint((44, 88, 54), tile="leaves")
    tiers = [
        moved(lathe([(0, radius), (2.3, radius * 0.12)], needles, 11), (0, 0, z), turn_deg=40 * z)
        for z, radius in ((2.3, 2.1), (3.4, 1.8), (4.5, 1.45), (5.6, 1.1), (6.6, 0.7))
    ]
    return join([tube([(0, 0, 0), (0, 0, 3)], [0.24, 0.16], _BARK), *tiers])


def hedge() -> Mesh:
    """Build 4 m of hedge, running from left to right."""
    return cushion((0, 0, 0.5), (0.9, 4.1, 1.1), _LEAVES._replace(rgb=(52, 98, 44)))


def bush() -> Mesh:
    """Build a round bush."""
    return moved(_foliage(5, 9, (0.45, 0.45, 0.25), 0.42), (0, 0, 0.5))
