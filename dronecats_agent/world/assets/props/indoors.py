"""The materials, parts and lighting that the things in a house share."""

import numpy as np

from ..mesh import GLOSS, Material, Mesh, both_sides, box, join
from .materials import paint

CHARCOAL = Material((48, 50, 54))
ENAMEL = paint((236, 238, 238))
LINEN = Material((236, 232, 222))
METAL = Material((150, 155, 160))
OAK = paint((168, 132, 94), tile="wood")
SCREEN = Material((112, 142, 164))
WALNUT = paint((104, 76, 58), tile="wood")


def lit(*parts: Mesh) -> Mesh:
    """Join parts, and brighten them as lamps above and in front of them would.

    The sun does not reach under a ceiling, and skylight alone is dim and shows no edges.
    """
    mesh = join(parts)
    materials = mesh.materials.copy()
    materials[:, :GLOSS] *= 1.1 + mesh.normals.mean(1) @ np.array([[0.12], [0.04], [0.32]])
    return mesh._replace(materials=materials)


def table(depth_m: float, width_m: float, height_m: float, material: Material) -> Mesh:
    """Build a table top on four legs."""
    legs = [
        box((x, width_m / 2 - 0.08, height_m / 2 - 0.01), (0.07, 0.07, height_m - 0.02), material)
        for x in (0.08 - depth_m / 2, depth_m / 2 - 0.08)
    ]
    top = box((0, 0, height_m - 0.03), (depth_m, width_m, 0.06), material)
    return join([top, both_sides(*legs)])


def cupboard(depth_m: float, width_m: float, height_m: float, material: Material) -> Mesh:
    """Build a cupboard with a row of doors, each about half a metre wide."""
    count = max(1, round(width_m / 0.55))
    door_m, front_m, middle_m = width_m / count, depth_m / 2, height_m / 2
    parts = [
        box((0, 0, middle_m), (depth_m, width_m, height_m), material),
        box((front_m, 0, middle_m), (0.01, width_m - 0.04, height_m - 0.04), CHARCOAL),
    ]
    for n in range(count):
        y = (n + 0.5) * door_m - width_m / 2
        handle_y = y + (-1) ** n * (door_m / 2 - 0.08)
        parts.append(box((front_m, y, middle_m), (0.04, door_m - 0.025, height_m - 0.06), material))
        parts.append(box((front_m + 0.03, handle_y, middle_m), (0.03, 0.025, 0.16), CHARCOAL))
    return join(parts)
