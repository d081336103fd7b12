"""Triangles of a user's model that span three pixels at most, as the leaves of a distant tree do.

A frame may show tens of thousands of these specks. Each has one normal and one colour, which were
worked out when its model was loaded, so it needs none of the planes of `facets`.
"""

from ..kernel import Singles, corner, cross, dot, helper, mix, scaled
from .facets import (
    COLOUR,
    GLOSS,
    NORMAL,
    Rays,
    SceneArrays,
    dots,
    flat_index,
    row_and_triangle,
    store_three,
)
from .simd import store


@helper
def paint(surfaces: Singles, x: int, y: int, pixel_id: int, rays: Rays, scene: SceneArrays) -> None:
    """Write a speck's normal, colour and gloss. As `facets.paint` does, it writes eight pixels."""
    row, triangle = row_and_triangle(scene.blocks, pixel_id)
    matrices, paints, specks = scene.matrices, scene.paints, scene.specks
    a, b, c = corner(matrices, row, 0), corner(matrices, row, 1), corner(matrices, row, 2)
    own = (specks[triangle, 0], specks[triangle, 1], specks[triangle, 2])
    normal = dots((cross(b, c), cross(c, a), cross(a, b)), own)
    ray = mix(rays.corner, rays.across, rays.down, (1.0, float(x), float(y)))
    store_three(surfaces, NORMAL, x, scaled(normal, 1.0 - 2 * (dot(normal, ray) > 0)))
    if paints[row, 0] >= 0:
        store_three(surfaces, COLOUR, x, (paints[row, 0], paints[row, 1], paints[row, 2]))
    else:
        store_three(
            surfaces, COLOUR, x, (specks[triangle, 3], specks[triangle, 4], specks[triangle, 5])
        )
    store(surfaces, flat_index(surfaces, GLOSS, x), specks[triangle, 6])
