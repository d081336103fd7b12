"""Things on wheels or rotors. The origin is on the ground, but a drone's is at its centre."""

import numpy as np

from ..mesh import (
    Material,
    Mesh,
    ball,
    both_sides,
    box,
    cushion,
    join,
    lathe,
    loft,
    moved,
    outline,
    stack,
    tube,
)
from .materials import BLACK, CHROME, DARK_METAL, GLASS, STEEL, WHITE, paint

_HALF_WIDTH_M = 0.9
_HALF_LENGTH_M = 2.24  # of the body; the bumpers reach 2.3


def _wheel(x: float, radius: float) -> Mesh:
    def disc(inner_y: float, outer_y: float, r: float, material: Material) -> Mesh:
        return tube([(x, inner_y, radius), (x, outer_y, radius)], r, material, 18)

    spokes = [
        tube([(x, 0.93, radius), (x + dx, 0.93, radius + dz)], 0.026, CHROME, 4)
        for dx, dz in outline(radius * 0.6, radius * 0.6, 1.0, 5)
    ]
    arch = tube([(x, 0.6, radius + 0.07), (x, 0.903, radius + 0.07)], radius + 0.04, BLACK, 18)
    tyre = disc(0.68, 0.92, radius, Material((40, 40, 42)))
    rim = disc(0.9, 0.926, radius * 0.66, CHROME), disc(0.9, 0.932, radius * 0.55, DARK_METAL)
    return join([arch, tyre, *rim, *spokes])


def _motor_car(
    body: Material,
    sill_m: float,
    belt_m: float,
    roof_m: float,
    glass_x: tuple[float, float],
    roof_x: tuple[float, float],
    pillars_x: tuple[float, ...],
    wheel_m: float,
) -> Mesh:
    """Build a car. `glass_x` and `roof_x` are the cabin's back and front, at its base and top."""
    end, wide = _HALF_LENGTH_M, _HALF_WIDTH_M
    sections = (  # x, drop of the top below the belt line, share of the full width
        (-end, 0.13, 0.84),
        (0.1 - end, 0.04, 0.94),
        (-1.6, 0.0, 1.0),
        (0.9, 0.0, 1.0),
        (1.7, 0.08, 1.0),
        (end - 0.14, 0.15, 0.94),
        (end, 0.24, 0.82),
    )
    rings = []
    for x, drop, share in sections:
        half_height = (belt_m - drop - sill_m) / 2
        ring = outline(wide * share, half_height, 0.32, 24) + np.array([0, sill_m + half_height])
        rings.append(np.insert(ring, 0, x, axis=1))
    low, high, top_y = belt_m - 0.05, roof_m - 0.05, wide - 0.25
    roof = [(high - 0.01, -0.04), (high + 0.03, -0.01), (roof_m, 0.14)]
    pillars = [
        tube([(glass_x[0], wide - 0.1, low), (roof_x[0], top_y, high)], [0.085, 0.055], body),
        tube([(glass_x[1], wide - 0.1, low), (roof_x[1], top_y, high)], 0.04, body),
        *(tube([(x, wide - 0.11, low), (x, top_y - 0.01, high)], 0.045, body) for x in pillars_x),
    ]
    side = both_sides(
        *pillars,
        _wheel(1.42, wheel_m),
        _wheel(-1.35, wheel_m),
        cushion((end - 0.07, 0.58, belt_m - 0.29), (0.2, 0.42, 0.13), WHITE._replace(gloss=0.7)),
        cushion((0.06 - end, 0.6, belt_m - 0.2), (0.18, 0.42, 0.15), Material((170, 12, 14), 0.6)),
        cushion((glass_x[1] - 0.22, wide + 0.07, belt_m + 0.06), (0.1, 0.2, 0.12), body),
        *(box((x, wide - 0.01, belt_m - 0.17), (0.18, 0.04, 0.035), CHROME) for x in (0.0, -0.9)),
        box((pillars_x[0], wide - 0.02, (sill_m + belt_m) / 2), (0.014, 0.042, 0.42), BLACK),
    )
    return join(
        [
            loft(rings, body),
            stack([(low, *glass_x, wide - 0.1), (high, *roof_x, top_y)], GLASS),
            stack([(z, roof_x[0] + i, roof_x[1] - i, top_y - i) for z, i in roof], body, 0.18),
            side,
            box((end, 0, belt_m - 0.31), (0.04, 0.68, 0.13), BLACK),
            box((0, 0, sill_m), (3.9, 1.5, 0.1), BLACK),
            *(
                cushion((x, 0, sill_m + 0.08), (0.5, 1.72, 0.19), Material((44, 45, 48)))
                for x in (end - 0.19, 0.19 - end)
            ),
        ]
    )


def car() -> Mesh:
    """Build a saloon car."""
    body = paint((176, 180, 186), gloss=0.6)
    return _motor_car(body, 0.22, 0.96, 1.44, (-1.62, 1.1), (-0.98, 0.35), (-0.28,), 0.33)


def suv() -> Mesh:
    """Build a sport utility vehicle."""
    body = paint((60, 72, 88), gloss=0.6)
    shell = _motor_car(body, 0.32, 1.18, 1.78, (-2.1, 1.05), (-1.88, 0.5), (-0.2, -1.15), 0.4)
    rail = [(-1.7, 0.52, 1.76), (-1.6, 0.52, 1.84), (0.1, 0.52, 1.84), (0.2, 0.52, 1.76)]
    return join([shell, both_sides(tube(rail, 0.022, DARK_METAL, 6))])


def bicycle(frame: Material) -> Mesh:
    """Build a bicycle whose frame has this material."""
    rear, front, crank = (-0.55, 0, 0.35), (0.55, 0, 0.35), (-0.08, 0, 0.3)
    seat, head = (-0.24, 0, 0.85), (0.38, 0, 0.88)
    bars = [(rear, crank), (rear, seat), (crank, seat), (seat, head), (crank, head), (head, front)]
    parts = [tube(bar, 0.03, frame, 6) for bar in bars]
    for hub in (rear, front):
        rim = np.insert(outline(0.325, 0.325, 1.0, 20), 1, 0, axis=1) + hub
        parts.append(tube([*rim, *rim[:2]], 0.032, BLACK, 6))
        inner = hub + (rim - hub) * 0.88
        parts.append(tube([*inner, *inner[:2]], 0.018, CHROME, 4))
        parts += [tube([hub, point], 0.005, STEEL, 3) for point in rim[::2]]
    handlebar = tube([(0.38, -0.28, 1.03), (0.38, 0.28, 1.03)], 0.018, BLACK)
    stem = tube([head, (0.38, 0, 1.03)], 0.018, STEEL)
    return join([*parts, stem, handlebar, ball((-0.26, 0, 0.9), (0.14, 0.08, 0.04), BLACK)])


def drone() -> Mesh:
    """Build a quadrotor that is about 1 m across its rotors, as AirSim's is."""
    shell = paint((92, 96, 104), gloss=0.4)  # a white one is lost against the horizon
    motor = lathe([(0, 0.04), (0.07, 0.04), (0.1, 0.012)], DARK_METAL, 8)
    blades = moved(ball((0, 0, 0.1), (0.2, 0.035, 0.012), BLACK, 8), turn_deg=70)
    arm = join(
        [
            tube([(0.05, 0, 0), (0.43, 0, 0.02)], [0.05, 0.032], shell),
            moved(join([motor, blades]), (0.42, 0, 0.02)),
            tube([(0.14, 0, -0.03), (0.24, 0, -0.22)], 0.014, DARK_METAL, 6),
        ]
    )
    return join(
        [
            ball((0, 0, 0), (0.23, 0.15, 0.085), shell),
            ball((0.13, 0, -0.11), (0.055, 0.055, 0.05), BLACK, 8),
            *(moved(arm, turn_deg=45 + 90 * n) for n in range(4)),
            both_sides(tube([(-0.22, 0.17, -0.22), (0.22, 0.17, -0.22)], 0.014, DARK_METAL, 6)),
        ]
    )


def skateboard() -> Mesh:
    """Build a skateboard."""
    profile = [(-0.42, 0.145, 0.04), (-0.38, 0.13, 0.085), (-0.29, 0.1, 0.105)]
    profile += [(-x, z, y) for x, z, y in reversed(profile)]
    deck = [np.insert(outline(y, 0.008) + np.array([0, z]), 0, x, axis=1) for x, z, y in profile]
    axles = [
        join(
            [
                both_sides(tube([(x, 0.07, 0.033), (x, 0.115, 0.033)], 0.033, WHITE, 10)),
                box((x, 0, 0.06), (0.035, 0.14, 0.06), STEEL),
            ]
        )
        for x in (-0.24, 0.24)
    ]
    return join([loft(deck, paint((190, 120, 60)), smooth=False), *axles])
