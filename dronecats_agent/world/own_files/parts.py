"""What the readers of OBJ and glTF files give: groups of triangles, each with one surface."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.geometry import Vec3
from ..assets.mesh import Floats
from .disk import BadFile, NamedBytes

MAX_TRIANGLES = 2_000_000  # in one file


class Surface(NamedTuple):
    """One material of a model."""

    rgb: Vec3 = (0.75, 0.75, 0.75)  # from 0 to 1, as on a screen; it multiplies the picture
    opacity: float = 1.0
    gloss: float = 0.0
    picture: NamedBytes | None = None
    mask: NamedBytes | None = None  # its alpha, or else its grey, says where the surface is
    cutoff: float = 0.5  # the surface has a hole where the mask is under this


class Part(NamedTuple):
    """The triangles of a model that have one surface, in the file's own axes and units."""

    surface: Surface
    vertices: Floats
    faces: NDArray[np.int64]  # three rows of `vertices` each
    uv: Floats | None = None  # of each vertex, from the picture's top left corner
    colours: Floats | None = None  # of each vertex, as `Surface.rgb` is


def check_triangle_count(count: int) -> None:
    """Raise `BadFile` if a file has too many triangles."""
    if count > MAX_TRIANGLES:
        raise BadFile(
            f"it has {count:,} triangles or more, and the limit is {MAX_TRIANGLES:,}; "
            "simplify it, such as with Blender's Decimate"
        )
