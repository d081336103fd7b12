"""The numba decorator, and the vector arithmetic that the kernels share."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numba.core.event
import numpy as np
from numpy.typing import NDArray

from ..core import geometry
from ..core.geometry import Vec3
from .assets.mesh import Floats

logger = logging.getLogger(__name__)

Singles = NDArray[np.float32]

# Nothing is called from C, and leaving out the wrapper for that saves a tenth of the compile time.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

# numba notices a change only in a kernel's own file, not in the helpers that are compiled into it.
_SOURCES = (*sorted(Path(__file__).parent.rglob("*.py")), Path(geometry.__file__))
_SOURCE_HASH = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:8]


class _CompileNotice(numba.core.event.Listener):
    """Tells the user why a first flight is slow to begin."""

    _has_told = False

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].__qualname__.endswith(_SOURCE_HASH) and not self._has_told:
            self._has_told = True
            logger.warning("Compiling the simulator for this machine. This is done only once.")

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _CompileNotice())


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function with numba, for Python to call, and cache the result on disk.

    Fast-math is off, because it would open cracks between neighbouring triangles.
    """
    function.__qualname__ += f"_{_SOURCE_HASH}"  # which names its files in the cache
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # with no folder to write to, each run compiles anew
        compiled.enable_caching()
    return cast(F, compiled)


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call a function. It is compiled and cached as a part of them.

    It is compiled without numba's runtime, so it cannot allocate arrays, and spends no time on
    counting references to them.
    """
    options = _OPTIONS | {"forceinline": True, "_nrt": False}
    return numba.extending.register_jitable(**options)(function)


add, subtract, dot, scaled = (
    helper(geometry.add),
    helper(geometry.subtract),
    helper(geometry.dot),
    helper(geometry.scaled),
)


@helper
def cross(a: Vec3, b: Vec3) -> Vec3:
    """Return the cross product of two vectors."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@helper
def mix(a: Vec3, b: Vec3, c: Vec3, weights: Vec3) -> Vec3:
    """Return the weighted sum of three vectors."""
    return add(add(scaled(a, weights[0]), scaled(b, weights[1])), scaled(c, weights[2]))


@helper
def reach_along(direction: Vec3, half: Vec3) -> float:
    """Return how far a box with these half sizes reaches from its centre along a direction."""
    return dot((abs(direction[0]), abs(direction[1]), abs(direction[2])), half)


@helper
def corner(corners: NDArray[Any], triangle: int, k: int) -> tuple[Any, Any, Any]:
    """Return `corners[triangle, k]` as a tuple. It suits any array whose last axis holds xyz."""
    return (corners[triangle, k, 0], corners[triangle, k, 1], corners[triangle, k, 2])


@helper
def transform(matrices: Floats, row: int, p: Vec3) -> Vec3:
    """Return a point transformed by the 3x4 matrix in this row of `matrices`."""
    m = matrices
    return (
        dot(corner(m, row, 0), p) + m[row, 0, 3],
        dot(corner(m, row, 1), p) + m[row, 1, 3],
        dot(corner(m, row, 2), p) + m[row, 2, 3],
    )


@helper
def placed(corners: Floats, triangle: int, matrices: Floats, row: int) -> tuple[Vec3, Vec3, Vec3]:
    """Return a triangle's three corners, transformed by the matrix in this row of `matrices`."""
    return (
        transform(matrices, row, corner(corners, triangle, 0)),
        transform(matrices, row, corner(corners, triangle, 1)),
        transform(matrices, row, corner(corners, triangle, 2)),
    )
