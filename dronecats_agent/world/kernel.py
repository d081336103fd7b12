"""The numba decorator, and the vector arithmetic that the kernels share."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from ..core import geometry
from ..core.geometry import Vec3
from .assets.mesh import Floats

F = TypeVar("F", bound=Callable[..., Any])
Singles = NDArray[np.float32]

# numba notices a change only in a kernel's own file, not in the helpers that are compiled into it.
_SOURCES = (*sorted(Path(__file__).parent.rglob("*.py")), Path(geometry.__file__))
_EDITION = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:8]


def kernel(function: F) -> F:
    """No fast-math: neighbouring triangles meet without cracks only under exact arithmetic."""
    function.__qualname__ += f"_{_EDITION}"  # which names its files in the cache
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # with no folder to write to, each run compiles anew
        compiled.enable_caching()
    return cast(F, compiled)


def helper(function: F) -> F:
    """For kernels to call. It is compiled, and cached, as a part of them.

    Without the runtime it cannot allocate, and pays nothing to count references to its arrays.
    """
    options = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return numba.extending.register_jitable(**options)(function)


add, subtract, dot, scaled = (
    helper(geometry.add),
    helper(geometry.subtract),
    helper(geometry.dot),
    helper(geometry.scaled),
)


@helper
def cross(a: Vec3, b: Vec3) -> Vec3:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@helper
def mix(a: Vec3, b: Vec3, c: Vec3, weights: Vec3) -> Vec3:
    return add(add(scaled(a, weights[0]), scaled(b, weights[1])), scaled(c, weights[2]))


@helper
def corner(corners: NDArray[Any], triangle: int, k: int) -> tuple[Any, Any, Any]:
    return (corners[triangle, k, 0], corners[triangle, k, 1], corners[triangle, k, 2])


@helper
def transform(matrices: Floats, row: int, p: Vec3) -> Vec3:
    m = matrices
    return (
        dot(corner(m, row, 0), p) + m[row, 0, 3],
        dot(corner(m, row, 1), p) + m[row, 1, 3],
        dot(corner(m, row, 2), p) + m[row, 2, 3],
    )


@helper
def placed(corners: Floats, triangle: int, matrices: Floats, row: int) -> tuple[Vec3, Vec3, Vec3]:
    return (
        transform(matrices, row, corner(corners, triangle, 0)),
        transform(matrices, row, corner(corners, triangle, 1)),
        transform(matrices, row, corner(corners, triangle, 2)),
    )
