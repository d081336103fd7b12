"""The actors of a world, and the flat arrays that the kernels read them from."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.geometry import Extent, Pose, Vec3, axes
from ..core.pictures import Image
from .assets import textures
from .assets.mesh import CLUSTER, Floats, Mesh, join, padded
from .assets.props import mesh_of
from .cache import cached
from .render.simd import LANES


class Paint(NamedTuple):
    bgr: Vec3 | None = None
    inscription: textures.Texture | None = None

    @classmethod
    def of(cls, picture: Image) -> "Paint":
        if (picture == picture[0, 0]).all():
            return cls(bgr=tuple(picture[0, 0].tolist()))
        return cls(inscription=textures.texture(picture))


@dataclass
class Actor:
    asset: str
    pose: Pose
    scale: Vec3 = (1.0, 1.0, 1.0)
    solid: bool = True  # the ground and the drones have contact rules of their own
    moves: bool = False  # so its shadow is drawn anew for each frame
    paint: Paint = field(default_factory=Paint)

    @property
    def matrix(self) -> Floats:
        """3x4, from the actor's own frame to the world."""
        return np.column_stack([np.transpose(axes(self.pose)) * self.scale, self.pose.position])

    def triangles(self, band_z: tuple[float, float]) -> Floats:
        """Those that reach into a band of heights, in the world. The actor must be upright."""
        matrix = self.matrix
        least_z, greatest_z = _heights(self.asset) * matrix[2, 2] + matrix[2, 3]
        corners = mesh_of(self.asset).corners[(least_z < band_z[1]) & (greatest_z > band_z[0])]
        return np.asarray(corners.reshape(-1, 3) @ matrix[:, :3].T + matrix[:, 3]).reshape(-1, 3, 3)

    @property
    def extent(self) -> Extent:
        """Its box along the world's axes, measured from its origin."""
        return _extent(self.asset, self.pose._replace(position=(0, 0, 0)), self.scale)


@lru_cache(maxsize=256)
def _extent(asset: str, attitude: Pose, scale: Vec3) -> Extent:
    points = Actor(asset, attitude, scale).matrix[:, :3] @ mesh_of(asset).corners.reshape(-1, 3).T
    return tuple(points.min(1).tolist()), tuple(points.max(1).tolist())


class Packed(NamedTuple):
    """Each asset's triangles once; the other arrays have a row for each actor."""

    mesh: Mesh
    columns: Floats  # the corners again, by eights: group, corner, xyz, triangle
    clusters: Floats  # the centre and half of the size of each one's box
    atlas: textures.Atlas
    names: list[str]
    rows: dict[str, int]
    spans: NDArray[np.int64]  # its first triangle, and the one after its last
    matrices: Floats
    spheres: Floats  # centre and radius, in the world
    paints: Floats  # blue, green, red (negative if unpainted); inscription (negative if none)
    solid: NDArray[np.bool_]
    moves: NDArray[np.bool_]

    def row(self, name: str | None) -> int:
        """An actor's, or -1 for none."""
        return -1 if name is None else self.rows[name]

    def near(self, point: Vec3 | Floats, reach_m: float, but: str | None) -> NDArray[np.int64]:
        """The rows of the actors that may come within reach of a point."""
        gaps_m = np.linalg.norm(self.spheres[:, :3] - point, axis=1) - self.spheres[:, 3]
        rows = np.flatnonzero(gaps_m < reach_m)
        return np.asarray(rows[rows != self.row(but)])

    def still(self) -> "Packed":
        """As it is now, whatever moves next."""
        return self._replace(matrices=self.matrices.copy(), spheres=self.spheres.copy())


class Scene:
    def __init__(self) -> None:
        self.actors: dict[str, Actor] = {}
        self.revision = 0  # goes up with every change
        self._packed: Packed | None = None

    def spawn(self, name: str, actor: Actor) -> None:
        self.actors[name] = actor
        self._repack()

    def destroy(self, name: str) -> None:
        del self.actors[name]
        self._repack()

    def paint(self, name: str, surface: Image) -> None:
        self.actors[name].paint = Paint.of(surface)
        self._repack()

    def move(self, name: str, pose: Pose) -> None:
        actor = self.actors[name]
        actor.pose = pose
        self.revision += 1
        if not actor.moves:
            actor.moves = True
            self._repack()
        if self._packed:
            _place(self._packed, self._packed.rows[name], actor)

    def _repack(self) -> None:
        self._packed = None
        self.revision += 1

    def row(self, name: str | None) -> int:
        return self.packed.row(name)

    @property
    def packed(self) -> Packed:
        """The same object for as long as nothing but the movers' poses changes."""
        if self._packed is None:
            self._packed = _pack(self.actors)
        return self._packed


def _pack(named: dict[str, Actor]) -> Packed:
    actors = list(named.values())
    assets = tuple(sorted({actor.asset for actor in actors}))
    mesh, columns, clusters, spans = _library(assets)
    pictures, paints = list(textures.tiles()), []
    for bgr, inscription in (actor.paint for actor in actors):
        paints.append((*(bgr or (-1, -1, -1)), len(pictures) if inscription else -1))
        if inscription:
            pictures.append(inscription)
    packed = Packed(
        mesh,
        columns,
        clusters,
        textures.atlas(pictures),
        list(named),
        {name: row for row, name in enumerate(named)},
        np.array([spans[actor.asset] for actor in actors]),
        np.empty((len(actors), 3, 4)),
        np.empty((len(actors), 4)),
        np.array(paints, float),
        np.array([actor.solid for actor in actors]),
        np.array([actor.moves for actor in actors]),
    )
    for row, actor in enumerate(actors):
        _place(packed, row, actor)
    return packed


@cached
def _library(assets: tuple[str, ...]) -> tuple[Mesh, Floats, Floats, dict[str, tuple[int, int]]]:
    meshes = [padded(mesh_of(asset)) for asset in assets]
    firsts = accumulate((len(each.corners) for each in meshes), initial=0)
    spans = {a: (n, n + len(mesh_of(a).corners)) for a, n in zip(assets, firsts, strict=False)}
    mesh = join(meshes)
    points = mesh.corners.reshape(-1, CLUSTER * 3, 3)
    low, high = points.min(1), points.max(1)
    columns = np.moveaxis(mesh.corners.reshape(-1, LANES, 3, 3), 1, -1).copy()
    return mesh, columns, np.stack([low + high, high - low], axis=1) / 2, spans


def _place(packed: Packed, row: int, actor: Actor) -> None:
    centre, half = bounds(actor.asset)
    matrix = packed.matrices[row] = actor.matrix
    packed.spheres[row, :3] = matrix @ centre
    packed.spheres[row, 3] = np.linalg.norm(half * actor.scale)


@cache
def _heights(asset: str) -> Floats:
    z = mesh_of(asset).corners[..., 2]
    return np.array([z.min(1), z.max(1)])


@cache
def bounds(asset: str) -> tuple[Floats, Floats]:
    """The centre of an asset's box, in homogeneous form, and half of its size."""
    corners = mesh_of(asset).corners
    low, high = corners.min((0, 1)), corners.max((0, 1))
    return np.append((low + high) / 2, 1.0), (high - low) / 2
