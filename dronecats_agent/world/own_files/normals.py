"""The normals that shade a model. They are worked out here, since files often lack good ones."""

import math

import numpy as np
from numpy.typing import NDArray

from ..assets.mesh import Floats
from ..kernel import add, dot, kernel, scaled

_CREASE_COSINE = math.cos(math.radians(40))  # faces that meet at a sharper angle keep their edge
_MOST_NEIGHBOURS = 64  # at one vertex; the middle of a fan may have thousands


def corner_normals(faces: NDArray[np.int64], face_normals: Floats) -> Floats:
    """Return a normal for each corner: the mean of the nearly parallel faces at its vertex."""
    vertices = faces.ravel()
    by_vertex = np.argsort(vertices, kind="stable")
    ends = np.cumsum(np.bincount(vertices))
    return _smoothed(by_vertex, ends, face_normals).reshape(-1, 3, 3)


@kernel
def _smoothed(by_vertex: NDArray[np.int64], ends: NDArray[np.int64], faces: Floats) -> Floats:
    """Do the work of `corner_normals`. `ends` splits `by_vertex` into each vertex's corners."""
    normals, first = np.empty((len(by_vertex), 3)), 0
    for end in ends:
        for k in range(first, end):
            corner, face = by_vertex[k], by_vertex[k] // 3
            own, total = (faces[face, 0], faces[face, 1], faces[face, 2]), (0.0, 0.0, 0.0)
            for n in range(max(first, k - _MOST_NEIGHBOURS), min(end, k + _MOST_NEIGHBOURS)):
                face = by_vertex[n] // 3
                other = (faces[face, 0], faces[face, 1], faces[face, 2])
                if dot(own, other) > _CREASE_COSINE:
                    total = add(total, other)
            unit = scaled(total, 1 / math.sqrt(dot(total, total)))
            normals[corner, 0], normals[corner, 1], normals[corner, 2] = unit
        first = end
    return normals
