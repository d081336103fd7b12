"""Houses, plants and ground surfaces. The origin is on the ground."""

import numpy as np

from ..mesh import Material, Mesh, ball, both_sides, box, join, loft, moved, outline, prism, tube
from .materials import CHROME, CONCRETE, GLASS, WHITE, WOOD, paint

GROUNDS = {
    "grass": Material((92, 132, 62), tile="grass"),
    "asphalt": Material((88, 88, 92), tile="asphalt"),
    "paving": Material((178, 174, 166), tile="paving"),
}
_LEAVES = paint((66, 116, 48), tile="leaves")


def slab(material: Material, thickness_m: float) -> Mesh:
    """1 m square; scale it to cover ground."""
    return box((0, 0, thickness_m / 2), (1, 1, thickness_m), material)


def ground(name: str) -> Mesh:
    return box((0, 0, -0.5), (1, 1, 1), GROUNDS[name])


def road() -> Mesh:
    """12 m of a marked road along x, with its pavements 11 m wide."""
    edge = both_sides(
        box((0, 3.2, 0.021), (12, 0.12, 0.004), WHITE),
        box((0, 3.6, 0.06), (12, 0.2, 0.12), CONCRETE),
        box((0, 4.6, 0.055), (12, 1.8, 0.11), GROUNDS["paving"]),
    )
    dashes = [box((x, 0, 0.021), (2.6, 0.13, 0.004), Material((228, 196, 70))) for x in (-3, 3)]
    return join([box((0, 0, 0.01), (12, 7, 0.02), GROUNDS["asphalt"]), edge, *dashes])


def _window(y: float, z: float) -> Mesh:
    """On a wall at x = 0 that faces +x."""
    panes = [
        box((0.045, y + dy, z + dz), (0.03, 0.56, 0.56), GLASS)
        for dy in (-0.31, 0.31)
        for dz in (-0.31, 0.31)
    ]
    sill = box((0.06, y, z - 0.73), (0.2, 1.55, 0.08), WHITE)
    return join([box((0, y, z), (0.1, 1.38, 1.38), WHITE), sill, *panes])


def house(storeys: int = 2) -> Mesh:
    """8 m deep and 10 m wide, with its door at the front."""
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
    bark = Material((96, 72, 52), tile="leaves")
    trunk = tube([(0, 0, 0), (0, 0, 0.4), (0.05, 0, 3.6)], [0.32, 0.22, 0.16], bark)
    bough = tube([(0, 0, 2.1), (1.0, 0, 3.7)], [0.12, 0.07], bark, 6)
    crown = moved(_foliage(3, 20, (1.6, 1.6, 1.3), 1.0), (0, 0, 4.9))
    return join([trunk, *(moved(bough, turn_deg=120 * n) for n in range(3)), crown])


def bush() -> Mesh:
    return moved(_foliage(5, 9, (0.45, 0.45, 0.25), 0.42), (0, 0, 0.5))
