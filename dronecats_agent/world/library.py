"""The triangles and textures of a scene's assets, joined into the arrays that the kernels read."""

import threading
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .assets import textures
from .assets.mesh import CLUSTER, GROUP, Floats, Mesh
from .cache import cached
from .catalogue import is_model, model_of
from .kernel import Singles
from .render.sampling import Skins
from .render.simd import LANES

_SPARE_TRIANGLES = 500_000
_SPARE_TEXELS = 1 << 25


class Library(NamedTuple):
    """The triangles of some assets. Each asset is stored once, however often it is placed."""

    mesh: Mesh
    columns: Floats  # the corners, eight triangles at a time: eight, corner, xyz, triangle
    clusters: Floats  # the centre and half size of each cluster's bounding box
    groups: Floats  # the same for each group of clusters
    skins: Skins
    specks: Singles
    spans: dict[str, tuple[int, int]]  # an asset's first triangle, and the one after its last


_shared: Library | None = None
_LOCK = threading.Lock()


def library_of(assets: Iterable[str]) -> Library:
    """Return a library that has these assets. The user's files must have their pinned names.

    A user's scene may take hundreds of megabytes, so the flights in it share one library. That
    grows with the assets that they add, until it holds too much that is not needed.
    """
    global _shared
    needed = set(assets)
    if not any(map(is_model, needed)):
        return _of_shipped_assets(tuple(sorted(needed)))
    with _LOCK:
        earlier = set(_shared.spans) if _shared else set()
        if _shared is None or not needed <= earlier:
            _shared = None  # so that its memory is free for the next one
            kept = earlier if _is_small(earlier - needed) else set()
            _shared = _joined(sorted(needed | kept, key=lambda asset: (not is_model(asset), asset)))
        return _shared


def _is_small(assets: set[str]) -> bool:
    models = [model_of(asset) for asset in assets]
    texels = sum(texture.texels.size for model in models for texture in model.textures)
    return sum(len(model.skins) for model in models) < _SPARE_TRIANGLES and texels < _SPARE_TEXELS


def _joined(assets: Sequence[str]) -> Library:
    """Build a library. Any models must come first among the assets."""
    models = [model_of(asset) for asset in assets]
    counts = [len(model.skins) for model in models]
    # A model has whole groups, so the order in which they are drawn owes nothing to other assets.
    sizes = [
        n + -n % (GROUP if is_model(a) else CLUSTER) for a, n in zip(assets, counts, strict=True)
    ]
    firsts = accumulate(sizes, initial=0)
    spans = {a: (n, n + count) for a, n, count in zip(assets, firsts, counts, strict=False)}
    fields = zip(*(model.mesh for model in models), strict=True)
    mesh = Mesh(*(_padded(arrays, sizes) for arrays in fields))
    offsets = accumulate((len(model.textures) for model in models), initial=0)
    skins = [np.where(m.skins < 0, -1, m.skins + n) for m, n in zip(models, offsets, strict=False)]
    pictures = [texture for model in models for texture in model.textures]
    atlas = textures.atlas(pictures or [textures.texture(np.zeros((1, 1), np.uint8))])
    points = mesh.corners.reshape(-1, 3)
    return Library(
        mesh,
        np.moveaxis(mesh.corners.reshape(-1, LANES, 3, 3), 1, -1).copy(),
        _boxes(points, 3 * CLUSTER),
        _boxes(points, 3 * GROUP),
        (_padded(skins, sizes), mesh.uv, *atlas),
        _padded([model.specks for model in models], sizes),
        spans,
    )


_of_shipped_assets = cached(_joined)


def _padded[T: np.generic](arrays: Sequence[NDArray[T]], sizes: list[int]) -> NDArray[T]:
    """Join arrays. The last row of each is repeated until the array has its size."""
    pairs = zip(arrays, sizes, strict=True)
    padded = ((each, each[-1:].repeat(size - len(each), axis=0)) for each, size in pairs)
    return np.concatenate([part for pair in padded for part in pair])


def _boxes(points: Floats, count: int) -> Floats:
    """Return the centre and the half size of the box round each run of so many points."""
    firsts = np.arange(0, len(points), count)
    low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
    return np.asarray(np.stack([low + high, high - low], axis=1) / 2)
