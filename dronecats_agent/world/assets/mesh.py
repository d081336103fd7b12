"""Closed solids to build props from. They are modelled with x forward, y left and z up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.geometry import Vec3
from .textures import TILES

Floats = NDArray[np.float64]


class Material(NamedTuple):
    """How a surface looks: its colour, its gloss, and the name of its repeating texture."""

    rgb: tuple[int, int, int]
    gloss: float = 0.0
    tile: str | None = None
    painted: bool = False  # takes the prop's colour or inscription


# The columns of `Mesh.materials`, after blue, green and red.
GLOSS, TILE, TILES_PER_M, PAINTED = 3, 4, 5, 6


CLUSTER = 32  # neighbouring triangles that are tested together for being hidden
GROUP = 32 * CLUSTER  # so that most of a large model is passed over with few tests


class Mesh(NamedTuple):
    """A set of triangles. Each array has one row for each triangle."""

    corners: Floats  # triangle, corner, xyz; anticlockwise from outside
    normals: Floats
    uv: Floats  # where an inscription falls: once across each side of a solid
    materials: Floats


def join(parts: Iterable[Mesh]) -> Mesh:
    """Return one mesh with the triangles of all the parts."""
    return Mesh(*map(np.concatenate, zip(*parts, strict=True)))


def moved(mesh: Mesh, by: Vec3 = (0, 0, 0), turn_deg: float = 0, scale: float = 1) -> Mesh:
    """Return a mesh that is first scaled, then turned to the left, and then moved."""
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return mesh._replace(corners=mesh.corners @ turn * scale + by, normals=mesh.normals @ turn)


def both_sides(*parts: Mesh) -> Mesh:
    """Return the parts together with their mirror images from left to right."""
    mesh, flip = join(parts), np.array([1, -1, 1])
    corners, normals, uv = (each[:, ::-1] for each in mesh[:3])
    return join([mesh, Mesh(corners * flip, normals * flip, uv, mesh.materials)])


def in_ned(mesh: Mesh) -> Mesh:
    """Convert a mesh from the modelling axes to x forward, y right and z down."""
    flip = np.array([1, -1, -1])
    return mesh._replace(corners=mesh.corners * flip, normals=mesh.normals * flip)


def loft(rings: ArrayLike, material: Material, smooth: bool = True) -> Mesh:
    """Build a surface over convex rings of equally many points, and close both of its ends."""
    grid = np.asarray(rings, float)
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    after = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], after[:-1], after[1:], index[1:]], -1).reshape(-1, 4)
    skin = np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    fan = np.array([(0, k, k + 1) for k in range(1, grid.shape[1] - 1)])
    faces = np.concatenate([skin, index[0][fan[:, ::-1]], index[-1][fan]])
    points = grid.reshape(-1, 3)
    if np.linalg.det(points[faces] - points.mean(0)).sum() < 0:  # inside out
        faces = faces[:, ::-1]
    corners = points[faces]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.repeat(_unit(areas)[:, None], 3, axis=1)
    if smooth:
        shared = np.zeros_like(points)
        for half in np.split(np.arange(len(skin)), 2):  # each corner of a quad counts once
            np.add.at(shared, quads, normals[half, :1])
        normals[: len(skin)] = _unit(shared)[faces[: len(skin)]]
    tile = list(TILES).index(material.tile) if material.tile else -1
    per_m = 1 / TILES[material.tile][0] if material.tile else 0
    row = (*material.rgb[::-1], material.gloss, tile, per_m, material.painted)
    keep = np.linalg.norm(areas, axis=1) > 1e-12
    uv = _side_uv(corners, areas)
    return Mesh(corners[keep], normals[keep], uv[keep], np.tile(row, (int(keep.sum()), 1)))


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return unit


def _side_uv(corners: Floats, facing: Floats) -> Floats:
    """Return texture coordinates that show a picture upright and unmirrored on every side."""
    low, high = corners.min((0, 1)), corners.max((0, 1))
    x, y, z = np.moveaxis((corners - low) / np.maximum(high - low, 1e-9), -1, 0)
    axis = np.abs(facing).argmax(1)[:, None]
    positive = np.take_along_axis(facing, axis, 1) > 0
    u = np.choose(axis, [y, 1 - x, y])
    return np.dstack([np.where(positive, u, 1 - u), np.where(axis == 2, x, 1 - z)])


def outline(half_x: float, half_y: float, roundness: float = 0.0, points: int = 20) -> Floats:
    """Return the points of a rectangle at roundness 0, an ellipse at 1, or a shape between."""
    if roundness == 0:
        return np.array([(x * half_x, y * half_y) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))])
    angle = (np.arange(points) + 0.5) * 2 * np.pi / points
    circle = np.stack([np.cos(angle), np.sin(angle)], -1)
    return np.asarray(np.sign(circle) * np.abs(circle) ** roundness * (half_x, half_y))


def stack(
    layers: Sequence[tuple[float, float, float, float]],
    material: Material,
    roundness: float = 0.0,
    points: int = 20,
) -> Mesh:
    """Build a solid from level outlines. A layer is its z, back x, front x and half width."""
    rings = [
        np.insert(outline((front - back) / 2, half_y, roundness, points), 2, z, axis=1)
        + np.array([(front + back) / 2, 0, 0])
        for z, back, front, half_y in layers
    ]
    return loft(rings, material, smooth=roundness > 0)


def lathe(profile: Sequence[tuple[float, float]], material: Material, points: int = 20) -> Mesh:
    """Build a solid of revolution round the z axis, from pairs of z and radius."""
    return stack([(z, -r, r, r) for z, r in profile], material, 1.0, points)


def box(centre: Vec3, size: Vec3, material: Material) -> Mesh:
    """Build a box along the axes."""
    x, y, z = (side / 2 for side in size)
    return moved(stack([(-z, -x, x, y), (z, -x, x, y)], material), centre)


def cushion(centre: Vec3, size: Vec3, material: Material) -> Mesh:
    """Build a box with rounded edges."""
    x, y, z = (side / 2 for side in size)
    edge = min(x, y, z) * 0.5
    insets = ((-z, edge), (edge - z, 0), (z - edge, 0), (z - edge / 4, edge / 3), (z, edge))
    return moved(stack([(h, i - x, x - i, y - i) for h, i in insets], material, 0.25, 16), centre)


def ball(centre: Vec3, radii: Vec3, material: Material, points: int = 12) -> Mesh:
    """Build an ellipsoid along the axes."""
    angles = np.linspace(0.02, np.pi - 0.02, points // 2 + 1)
    x, y, z = radii
    layers = [(-z * np.cos(a), -x * np.sin(a), x * np.sin(a), y * np.sin(a)) for a in angles]
    return moved(stack(layers, material, 1.0, points), centre)


def tube(
    path: ArrayLike, radius: float | Sequence[float], material: Material, points: int = 8
) -> Mesh:
    """Build a tube along a nearly planar path, with one radius, or with one for each point."""
    spine = np.asarray(path, float)
    along = _unit(np.gradient(spine, axis=0))
    out_of_plane = np.eye(3)[np.abs(along).max(0).argmin()]
    first = _unit(np.cross(along, out_of_plane))
    basis = np.stack([first, np.cross(along, first)], 1)
    radii = np.broadcast_to(radius, len(spine))[:, None, None]
    return loft(spine[:, None] + radii * (outline(1, 1, 1.0, points) @ basis), material)


def prism(profile_xz: ArrayLike, from_y: float, to_y: float, material: Material) -> Mesh:
    """Build a prism by extruding a convex side view from one y to another."""
    profile = np.asarray(profile_xz, float)
    return loft([np.insert(profile, 1, y, axis=1) for y in (from_y, to_y)], material, smooth=False)
