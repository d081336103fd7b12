"""The actors of a world, and the flat arrays that the kernels read them from."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from ..core.geometry import Extent, Pose, Vec3, axes
from ..core.pictures import Image
from .assets import textures
from .assets.mesh import Floats
from .cache import cached
from .catalogue import is_model, mesh_of
from .library import Library, library_of

Spans = NDArray[np.int64]

# Each triangle of each actor has an id of 31 bits: the number of a block, its own number within
# that block, and a last bit that marks a speck. An actor takes as many blocks as it needs.
BLOCK_SHIFT, SPECK = 16, 1
BLOCK, MAX_BLOCKS = 1 << BLOCK_SHIFT - 1, 1 << 31 - BLOCK_SHIFT


class Paint(NamedTuple):
    """What covers the paintable parts of an actor: one colour, a picture, or nothing."""

    bgr: Vec3 | None = None
    inscription: textures.Texture | None = None

    @classmethod
    def of(cls, picture: Image) -> Paint:
        """Return the paint that shows a picture. A picture of one colour needs no texture."""
        if (picture == picture[0, 0]).all():
            return cls(bgr=tuple(picture[0, 0].tolist()))
        return cls(inscription=textures.texture(picture))


@dataclass
class Actor:
    """One object in a scene: an asset with a pose, a scale and a paint."""

    asset: str  # a file has its pinned name here, since shapes are cached by name
    pose: Pose
    scale: Vec3 = (1.0, 1.0, 1.0)
    solid: bool = True  # the ground and the drones have contact rules of their own
    moves: bool = False  # so its shadow is drawn anew for each frame
    paint: Paint = field(default_factory=Paint)
    is_terrain: bool = False  # a model that other things stand on

    @property
    def matrix(self) -> Floats:
        """The 3x4 matrix from the actor's own frame to the world."""
        (x, y, z), rows = self.scale, zip(*axes(self.pose), self.pose.position, strict=True)
        return np.array([(a * x, b * y, c * z, origin) for a, b, c, origin in rows], float)

    @property
    def reach_m(self) -> float:
        """A distance from its origin that no part of it exceeds, however it is turned."""
        return _reach_m(self.asset, self.scale)

    def triangles(self, band_z: tuple[float, float]) -> Floats:
        """Return, in the world, an upright actor's triangles that reach into a band of heights."""
        matrix = self.matrix
        least_z, greatest_z = _heights(self.asset) * matrix[2, 2] + matrix[2, 3]
        corners = mesh_of(self.asset).corners[(least_z < band_z[1]) & (greatest_z > band_z[0])]
        return np.asarray(corners.reshape(-1, 3) @ matrix[:, :3].T + matrix[:, 3]).reshape(-1, 3, 3)

    @property
    def extent(self) -> Extent:
        """The actor's bounding box along the world's axes, measured from its origin."""
        return _extent(self.asset, self.pose._replace(position=(0, 0, 0)), self.scale)


@lru_cache(maxsize=256)
def _extent(asset: str, attitude: Pose, scale: Vec3) -> Extent:
    points = Actor(asset, attitude, scale).matrix[:, :3] @ mesh_of(asset).corners.reshape(-1, 3).T
    return tuple(points.min(1).tolist()), tuple(points.max(1).tolist())


class Packed(NamedTuple):
    """A scene as flat arrays for the kernels.

    From `names` on, each field has a row for each actor.
    """

    library: Library
    atlas: textures.Atlas  # the tiles and the inscriptions
    blocks: Spans  # for each block of ids, the row of its actor and its first triangle
    names: list[str]
    rows: dict[str, int]
    spans: Spans  # its first triangle, and the one after its last
    first_blocks: Spans  # with one more row, at which the last actor's blocks end
    matrices: Floats
    spheres: Floats  # centre and radius, in the world
    paints: Floats  # blue, green, red (negative if unpainted); inscription (negative if none)
    solid: NDArray[np.bool_]
    moves: NDArray[np.bool_]
    # A user's model need not be closed or wound one way, so both sides of its triangles count.
    is_model: NDArray[np.bool_]

    def row(self, name: str | None) -> int:
        """Return the row of an actor, or -1 if the name is None."""
        return -1 if name is None else self.rows[name]

    def near(self, point: Vec3 | Floats, reach_m: float, but: str | None) -> NDArray[np.int64]:
        """Return the rows of the actors that may be within reach of a point, leaving out `but`."""
        gaps_m = np.linalg.norm(self.spheres[:, :3] - point, axis=1) - self.spheres[:, 3]
        rows = np.flatnonzero(gaps_m < reach_m)
        return np.asarray(rows[rows != self.row(but)])

    def still(self) -> Packed:
        """Return a snapshot, which does not change when actors move later."""
        return self._replace(matrices=self.matrices.copy(), spheres=self.spheres.copy())


class Scene:
    """The actors of a world, by name."""

    def __init__(self) -> None:
        self.actors: dict[str, Actor] = {}
        self.revision = 0  # goes up with every change
        self._packed: Packed | None = None

    def spawn(self, name: str, actor: Actor) -> None:
        """Add an actor, or replace the one of this name."""
        self.actors[name] = actor
        self._repack()

    def destroy(self, name: str) -> None:
        """Remove an actor."""
        del self.actors[name]
        self._repack()

    def paint(self, name: str, surface: Image) -> None:
        """Cover an actor's paintable parts with a picture."""
        self.actors[name].paint = Paint.of(surface)
        self._repack()

    def move(self, name: str, pose: Pose) -> None:
        """Give an actor a new pose. From then on it counts as a moving actor."""
        actor = self.actors[name]
        actor.pose = pose
        self.revision += 1
        if not actor.moves:
            actor.moves = True
            self._repack()
        if self._packed:
            row = self._packed.rows[name]
            self._packed.matrices[row], self._packed.spheres[row] = _placement(
                actor.asset, pose, actor.scale
            )

    def _repack(self) -> None:
        self._packed = None
        self.revision += 1

    def row(self, name: str | None) -> int:
        """Return an actor's row in the packed arrays, or -1 if the name is None."""
        return self.packed.row(name)

    @property
    def packed(self) -> Packed:
        """The scene as arrays. It stays the same object while only moving actors' poses change."""
        if self._packed is None:
            self._packed = _pack(self.actors)
        return self._packed


def _pack(named: dict[str, Actor]) -> Packed:
    actors = list(named.values())
    library = library_of(actor.asset for actor in actors)
    spans = np.array([library.spans[actor.asset] for actor in actors])
    blocks, first_blocks = _blocks(spans)
    tiles, paints = textures.tiles(), []
    inscriptions: list[textures.Texture] = []
    for bgr, inscription in (actor.paint for actor in actors):
        paints.append(
            (*(bgr or (-1, -1, -1)), len(tiles) + len(inscriptions) if inscription else -1)
        )
        if inscription:
            inscriptions.append(inscription)
    placements = [_cached_placement(actor.asset, actor.pose, actor.scale) for actor in actors]
    return Packed(
        library,
        textures.atlas([*tiles, *inscriptions]) if inscriptions else _atlas_of_tiles(),
        blocks,
        list(named),
        {name: row for row, name in enumerate(named)},
        spans,
        first_blocks,
        np.array([matrix for matrix, _ in placements]),
        np.array([sphere for _, sphere in placements]),
        np.array(paints, float),
        np.array([actor.solid for actor in actors]),
        np.array([actor.moves for actor in actors]),
        np.array([is_model(actor.asset) for actor in actors]),
    )


@cached
def _atlas_of_tiles() -> textures.Atlas:
    return textures.atlas(textures.tiles())


def _blocks(spans: Spans) -> tuple[Spans, Spans]:
    """Return `Packed.blocks`, and the index of each actor's first block."""
    counts = -((spans[:, 0] - spans[:, 1]) // BLOCK)
    firsts = np.concatenate([[0], np.cumsum(counts)])
    if firsts[-1] > MAX_BLOCKS:
        raise InputError("the scene has more objects and triangles than can be told apart")
    rows = np.repeat(np.arange(len(spans)), counts)
    triangles = spans[rows, 0] + (np.arange(len(rows)) - firsts[rows]) * BLOCK
    return np.column_stack([rows, triangles]), firsts


def _placement(asset: str, pose: Pose, scale: Vec3) -> tuple[Floats, tuple[float, ...]]:
    """Return an actor's matrix, and the centre and radius of a sphere round it."""
    matrix = Actor(asset, pose, scale).matrix
    return matrix, (*(matrix @ bounds(asset)[0]).tolist(), _radius_m(asset, scale))


# A map's props are in the same places in every episode.
_cached_placement = lru_cache(maxsize=8192)(_placement)


@lru_cache(maxsize=256)
def _radius_m(asset: str, scale: Vec3) -> float:
    return float(np.linalg.norm(bounds(asset)[1] * scale))


@lru_cache(maxsize=256)
def _reach_m(asset: str, scale: Vec3) -> float:
    return float(np.linalg.norm(bounds(asset)[0][:3] * scale)) + _radius_m(asset, scale)


@lru_cache(maxsize=256)
def _heights(asset: str) -> Floats:
    z = mesh_of(asset).corners[..., 2]
    return np.array([z.min(1), z.max(1)])


@cache
def bounds(asset: str) -> tuple[Floats, Floats]:
    """Return the centre of an asset's bounding box, as (x, y, z, 1), and half of its size.

    A file must have its pinned name.
    """
    columns = mesh_of(asset).corners.reshape(-1, 3).T
    low, high = np.array([(column.min(), column.max()) for column in columns]).T
    return np.append((low + high) / 2, 1.0), (high - low) / 2
