"""Shadow maps: for each ray of the sun, the height of the first surface that it meets.

A map covers a square round the camera. The ground is divided into cells, and the square is centred
on the camera's cell, so a map can be used until the camera leaves that cell.
"""

import math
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

_TEXEL_M, _SIDE_PX = 0.07, 2048
_CELL_PX = 256
# Up to this focal length, a texel of twice the size still covers fewer pixels than the paper's
# camera sees of the usual one.
_COARSE_FOCAL_PX = 240.0
_LOW_SUN_SINE = 0.5  # of the elevation below which a map is stretched along the shadows
_NO_IDS = np.empty((0, 0), np.int32)


class ShadowMaps:
    """The shadow maps of a scene's fixed actors, for the cells that were used last.

    At least one is kept for each drone, and one more for a drone that crosses a border and returns.
    """

    def __init__(self, focal_px: float) -> None:
        coarseness = 2 if focal_px <= _COARSE_FOCAL_PX else 1
        self.texel_m, self._side_px = _TEXEL_M * coarseness, _SIDE_PX // coarseness
        self._maps_a_drone = coarseness**2  # which take the same memory
        self._maps: OrderedDict[bytes, Singles] = OrderedDict()  # the oldest first
        self._spare: list[Singles] = []
        self._scene: object = None

    def sun_view(self, eye: Vec3, to_sun: Vec3) -> Floats:
        """Return the 3x4 matrix from the world to the column, row and height in this eye's map."""
        north, east, down = to_sun
        # From a point to where its shadow falls on level ground, as east and south.
        onto_level = np.array([[0, 1, -east / down], [-1, 0, north / down]])
        if -down < _LOW_SUN_SINE:  # the long shadows of things near the camera must stay on the map
            stretch = _LOW_SUN_SINE / -down
            turn = np.array([[north, east], [-east / stretch, north / stretch]])
            onto_level = turn / math.hypot(north, east) @ onto_level
        view, cell_m = np.zeros((3, 4)), _CELL_PX * self.texel_m
        view[:2, :3] = onto_level / self.texel_m
        view[:2, 3] = (
            -np.rint(onto_level @ eye / cell_m) * cell_m / self.texel_m + self._side_px / 2
        )
        view[2, 2] = -1
        return view

    def height_margin_m(self, to_sun: Vec3) -> float:
        """Return the height by which a wall rises across what stretching adds to a texel.

        Without this margin, a wall that faces a low sun would shade itself in stripes.
        """
        north, east, down = to_sun
        return 1.3 * self.texel_m * max(_LOW_SUN_SINE + down, 0.0) / math.hypot(north, east)

    @contextmanager
    def drawn(self, packed: Packed, sun: Floats) -> Iterator[Singles]:
        """Lend the map for a view of the sun. The moving actors are in it only while it is lent."""
        shadows, movers = self._of_fixed_actors(packed, sun), np.flatnonzero(packed.moves)
        low, high = _bounds_px(packed.spheres[movers], sun, self._side_px)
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
        cell = sun.tobytes()  # which differs for another sun too
        if cell not in self._maps:
            drone_count = np.count_nonzero(packed.moves & ~packed.solid)
            if len(self._maps) > drone_count * self._maps_a_drone:
                self._spare.append(self._maps.popitem(last=False)[1])
            shadows = (
                self._spare.pop() if self._spare else np.empty((self._side_px,) * 2, np.float32)
            )
            shadows.fill(-np.inf)
            low, high = _bounds_px(packed.spheres, sun, self._side_px)
            casts = (low < high).all(1) & packed.solid & ~packed.moves
            raster.draw_actors(shadows, _NO_IDS, packed, sun, np.flatnonzero(casts))
            self._maps[cell] = shadows
        self._maps.move_to_end(cell)
        return self._maps[cell]


def _bounds_px(
    spheres: Floats, sun: Floats, side_px: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the top left and bottom right corners of the part of a map that each sphere covers."""
    centres = spheres[:, :3] @ sun[:2, :3].T + sun[:2, 3]
    reach = spheres[:, 3:] * np.linalg.norm(sun[:2, :3], axis=1) + 2
    low, high = np.clip([centres - reach, centres + reach], 0, side_px).astype(np.int64)
    return low, high
