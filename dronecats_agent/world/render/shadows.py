"""Shadow maps: for each ray of the sun, the height of the first surface that it meets.

A map covers a square round the camera. The ground is divided into cells, and the square is centred
on the camera's cell, so a map can be used until the camera leaves that cell.
"""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import Floats
from ..kernel import Singles
from ..scene import Packed
from . import raster

TO_SUN = np.array([-0.5, -0.38, -0.78]) / np.linalg.norm([-0.5, -0.38, -0.78])  # south-west
TEXEL_M = 0.07

_SIDE_PX = 2048
_CELL_M = 256 * TEXEL_M
# From a point to where its shadow falls on level ground, as east and south.
_ONTO_LEVEL = np.array([[0, 1, -TO_SUN[1] / TO_SUN[2]], [-1, 0, TO_SUN[0] / TO_SUN[2]]])
_TEXELS_PER_M = np.linalg.norm(_ONTO_LEVEL / TEXEL_M, axis=1)
_NO_IDS = np.empty((0, 0), np.int32)


def sun_view(eye: Vec3) -> Floats:
    """Return the 3x4 matrix from the world to the column, row and height in this eye's map."""
    view = np.zeros((3, 4))
    view[:2, :3] = _ONTO_LEVEL / TEXEL_M
    view[:2, 3] = -np.rint(_ONTO_LEVEL @ eye / _CELL_M) * _CELL_M / TEXEL_M + _SIDE_PX / 2
    view[2, 2] = -1
    return view


class ShadowMaps:
    """The shadow maps of a scene's fixed actors, for the cells that were used last.

    One is kept for each drone, and one more for a drone that crosses a cell's border and returns.
    """

    def __init__(self) -> None:
        self._maps: OrderedDict[tuple[float, float], Singles] = OrderedDict()  # the oldest first
        self._spare: list[Singles] = []
        self._scene: object = None

    @contextmanager
    def drawn(self, packed: Packed, sun: Floats) -> Iterator[Singles]:
        """Lend the map for a view of the sun. The moving actors are in it only while it is lent."""
        shadows, movers = self._of_fixed_actors(packed, sun), np.flatnonzero(packed.moves)
        low, high = _bounds_px(packed.spheres[movers], sun)
        patches = [
            np.s_[top:bottom, left:right]
            for (left, top), (right, bottom) in zip(low, high, strict=True)
        ]
        saved = [shadows[patch].copy() for patch in patches]
        raster.draw_actors(shadows, _NO_IDS, packed, sun, movers[(low < high).all(1)])
        try:
            yield shadows
        finally:
            for patch, before in zip(patches, saved, strict=True):
                shadows[patch] = before

    def _of_fixed_actors(self, packed: Packed, sun: Floats) -> Singles:
        if self._scene is not packed.rows:  # which every `still` of a scene shares
            self._scene = packed.rows
            self._spare.extend(self._maps.values())
            self._maps.clear()
        cell = (sun[0, 3], sun[1, 3])
        if cell not in self._maps:
            drone_count = np.count_nonzero(packed.moves & ~packed.solid)
            if len(self._maps) > drone_count:
                self._spare.append(self._maps.popitem(last=False)[1])
            shadows = (
                self._spare.pop() if self._spare else np.empty((_SIDE_PX, _SIDE_PX), np.float32)
            )
            shadows.fill(-np.inf)
            low, high = _bounds_px(packed.spheres, sun)
            casts = (low < high).all(1) & packed.solid & ~packed.moves
            raster.draw_actors(shadows, _NO_IDS, packed, sun, np.flatnonzero(casts))
            self._maps[cell] = shadows
        self._maps.move_to_end(cell)
        return self._maps[cell]


def _bounds_px(spheres: Floats, sun: Floats) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the top left and bottom right corners of the part of a map that each sphere covers."""
    centres = spheres[:, :3] @ sun[:2, :3].T + sun[:2, 3]
    reach = spheres[:, 3:] * _TEXELS_PER_M + 2
    low, high = np.clip([centres - reach, centres + reach], 0, _SIDE_PX).astype(np.int64)
    return low, high
