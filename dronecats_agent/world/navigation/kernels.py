"""The compiled loops of path planning. Positions here are in cells: height, north and east."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from ..assets.mesh import Floats
from ..kernel import Singles, corner, dot, kernel, subtract

Cells = NDArray[np.int64]  # one cell in each row
Mask = NDArray[np.uint8]

# A drone climbs only as steeply as its camera can look, so a step up or down takes two across.
_LEVEL_STEPS = [(0, x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
STEPS = np.array(_LEVEL_STEPS + [(z, 2 * x, 2 * y) for z in (-1, 1) for _, x, y in _LEVEL_STEPS])


@kernel
def mark_triangles(solid: Mask, triangles: Floats) -> None:
    """Set each cell that a triangle passes through."""
    for triangle in range(len(triangles)):
        a = corner(triangles, triangle, 0)
        ab = subtract(corner(triangles, triangle, 1), a)
        ac = subtract(corner(triangles, triangle, 2), a)
        across, along = int(2 * math.sqrt(dot(ab, ab))) + 1, int(2 * math.sqrt(dot(ac, ac))) + 1
        for i in range(across + 1):
            u = i / across
            for j in range(along + 1):
                v = min(j / along, 1 - u)
                z = round(a[0] + u * ab[0] + v * ac[0])
                x = round(a[1] + u * ab[1] + v * ac[1])
                y = round(a[2] + u * ab[2] + v * ac[2])
                if 0 <= z < solid.shape[0] and 0 <= x < solid.shape[1] and 0 <= y < solid.shape[2]:
                    solid[z, x, y] = 1
                if v < j / along:
                    break


@kernel
def search(
    clearance_m: Singles,
    is_goal: Mask,
    start: Cells,
    goal: Floats,
    reach_cells: float,
    least_m: float,
    wanted_m: float,
    steps: Cells,
) -> Cells:
    """Return the cheapest path to a goal cell, by A*, from its end to its start. It may be empty.

    A step needs a clearance of `least_m`, and costs more where it has less than `wanted_m`.
    """
    layers, rows, columns = clearance_m.shape
    cost = np.full(clearance_m.shape, np.inf, np.float32)
    came_by = np.full(clearance_m.shape, -1, np.int8)
    cost[start[0], start[1], start[2]] = 0
    frontier = [(0.0, 0.0, start[0], start[1], start[2])]
    while frontier:
        _, so_far, z, x, y = heapq.heappop(frontier)
        if so_far > cost[z, x, y] + 1e-3:
            continue
        if is_goal[z, x, y]:
            path = [(z, x, y)]
            while came_by[z, x, y] >= 0:
                step = came_by[z, x, y]
                z, x, y = z - steps[step, 0], x - steps[step, 1], y - steps[step, 2]
                path.append((z, x, y))
            return np.array(path)
        # A drone that has drifted too near to something may still move away from it.
        needed_m = min(least_m, clearance_m[z, x, y] + 1e-3)
        for step in range(len(steps)):
            dz, dx, dy = steps[step, 0], steps[step, 1], steps[step, 2]
            nz, nx, ny = z + dz, x + dx, y + dy
            if not (0 <= nz < layers and 0 <= nx < rows and 0 <= ny < columns):
                continue
            room_m = clearance_m[nz, nx, ny]
            if room_m < needed_m:
                continue
            length = math.sqrt(dz * dz + dx * dx + dy * dy)
            total = so_far + length * (1 + 3 * max(0.0, wanted_m - room_m))
            if total < cost[nz, nx, ny] - 1e-3:
                cost[nz, nx, ny], came_by[nz, nx, ny] = total, step
                left = math.sqrt((goal[0] - nz) ** 2 + (goal[1] - nx) ** 2 + (goal[2] - ny) ** 2)
                heapq.heappush(frontier, (total + max(0.0, left - reach_cells), total, nz, nx, ny))
    return np.empty((0, 3), np.int64)
