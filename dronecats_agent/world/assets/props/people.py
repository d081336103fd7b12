"""People. The shirt, and a bicycle's frame, take the prop's colour."""

from ....core.geometry import Vec3, add
from ..mesh import Material, Mesh, ball, both_sides, cushion, join, moved, stack, tube
from .materials import BLACK, WHITE, paint
from .vehicles import bicycle

_SKIN = Material((214, 160, 126))
_HAIR = Material((58, 40, 28))
_TROUSERS = Material((44, 56, 88))
_SHIRT = paint((70, 130, 170))


def _head(centre: Vec3) -> Mesh:
    face = both_sides(
        ball((0.088, 0.036, 0.018), (0.012, 0.014, 0.011), BLACK, 6),
        ball((0, 0.084, 0), (0.018, 0.012, 0.028), _SKIN, 6),
    )
    parts = [
        ball((0, 0, 0), (0.1, 0.085, 0.12), _SKIN),
        ball((-0.018, 0, 0.035), (0.103, 0.092, 0.1), _HAIR),
        ball((0.098, 0, -0.012), (0.018, 0.014, 0.024), _SKIN, 6),
        ball((0.083, 0, -0.058), (0.008, 0.026, 0.007), Material((150, 80, 75)), 6),
        tube([(-0.01, 0, -0.07), (-0.03, 0, -0.19)], 0.048, _SKIN),
        face,
    ]
    return moved(join(parts), centre)


def _torso(hip: Vec3, lean_m: float, height_m: float) -> Mesh:
    girths = ((0, 0.115, 0.175), (0.3, 0.11, 0.16), (0.7, 0.125, 0.19), (0.9, 0.1, 0.205))
    layers = [
        (share * height_m, share * lean_m - deep, share * lean_m + deep, wide)
        for share, deep, wide in (*girths, (1, 0.055, 0.08))
    ]
    pelvis = ball((0, 0, -0.04), (0.112, 0.172, 0.1), _TROUSERS)
    return moved(join([stack(layers, _SHIRT, 0.8, 14), pelvis]), hip)


def _arm(shoulder: Vec3, elbow: Vec3, hand: Vec3) -> Mesh:
    return join(
        [
            ball(shoulder, (0.062, 0.062, 0.062), _SHIRT, 8),
            tube([shoulder, elbow], [0.06, 0.048], _SHIRT),
            tube([elbow, hand], [0.042, 0.03], _SKIN),
            ball(hand, (0.042, 0.03, 0.055), _SKIN, 8),
        ]
    )


def _leg(hip: Vec3, knee: Vec3, ankle: Vec3) -> Mesh:
    shoe = cushion(add(ankle, (0.05, 0, -0.04)), (0.27, 0.1, 0.09), BLACK)
    return join([tube([hip, knee, ankle], [0.092, 0.068, 0.05], _TROUSERS, 10), shoe])


def person() -> Mesh:
    """Build a walking person who is 1.77 m tall."""
    limbs = [
        part
        for s in (1, -1)
        for part in (
            _leg(
                (0, 0.085 * s, 0.92), (0.03 + 0.09 * s, 0.1 * s, 0.5), (0.17 * s, 0.11 * s, 0.085)
            ),
            _arm(
                (0, 0.2 * s, 1.41), (-0.07 * s, 0.255 * s, 1.14), (0.04 - 0.12 * s, 0.27 * s, 0.87)
            ),
        )
    ]
    return join([_torso((0, 0, 0.93), 0.01, 0.57), _head((0.025, 0, 1.64)), *limbs])


def cyclist() -> Mesh:
    """Build a person on a bicycle."""
    return join(
        [
            bicycle(_SHIRT._replace(gloss=0.3)),
            _torso((-0.24, 0, 1.02), 0.27, 0.48),
            _head((0.1, 0, 1.62)),
            ball((0.085, 0, 1.69), (0.135, 0.108, 0.085), WHITE._replace(gloss=0.5)),
            both_sides(_arm((0.0, 0.19, 1.42), (0.17, 0.25, 1.2), (0.37, 0.24, 1.05))),
            _leg((-0.22, 0.1, 1.0), (0.14, 0.14, 0.84), (0.02, 0.13, 0.47)),
            _leg((-0.22, -0.1, 1.0), (-0.04, -0.14, 0.62), (-0.2, -0.13, 0.24)),
        ]
    )
