"""The room that a prop takes, and which inscriptions are fixed to it."""

from collections.abc import Sequence

from ..core.episode import Prop
from ..core.errors import InputError
from ..core.geometry import Extent, Vec3, distance_to_extent_m, to_body
from ..world import catalogue
from ..world.limits import size_in_words
from ..world.own_files.store import pin
from ..world.scene import bounds

# A plate or a board that is at most this far from a larger prop is fixed to it. The plates of the
# published episodes stand 0.1 m off their cars.
ATTACHED_M = 0.3
LABEL_ASSETS = ("plate", "cube")
# For an asset that only Unreal knows: room for a car that faces any way.
UNKNOWN_BOX: Extent = ((-2.5, -2.5, -2.0), (2.5, 2.5, 0.0))


def asset_box(asset: str) -> Extent:
    """Return an asset's box at scale 1, in its own frame: forward, right and down."""
    if not catalogue.known(asset):
        return UNKNOWN_BOX
    centre, half = bounds(pin(asset))
    return tuple((centre[:3] - half).tolist()), tuple((centre[:3] + half).tolist())


def measured(asset: str) -> str:
    """Describe an asset's size and its box. Raise `InputError` if it cannot be drawn."""
    if why := catalogue.problem_of(asset):
        raise InputError(why)
    size = size_in_words(Prop(asset=asset, position=(0, 0, 0)))
    spans = zip("xyz", *asset_box(asset), strict=True)
    box = ", ".join(f"{axis} {low:z.2f} to {high:z.2f}" for axis, low, high in spans)
    return f"{size}, with {len(catalogue.mesh_of(asset).corners):,} triangles: {box}"


def gap_m(prop: Prop, point: Vec3) -> float:
    """Return the distance from a prop's own box to a point of the world; 0 for a point inside."""
    return distance_to_extent_m(to_body(prop.pose, point), _box(prop))


def attached_labels(carrier: Prop, others: Sequence[Prop]) -> list[Prop]:
    """List the inscribed plates and boards that are fixed to a prop, such as a car's plates."""
    return [
        other
        for other in others
        if other.text
        and other.asset.lower() in LABEL_ASSETS
        and gap_m(carrier, other.position) <= ATTACHED_M
        and longest_side_m(other) < longest_side_m(carrier)
    ]


def _box(prop: Prop) -> Extent:
    (low_x, low_y, low_z), (high_x, high_y, high_z) = asset_box(prop.asset)
    x, y, z = prop.scale
    return (low_x * x, low_y * y, low_z * z), (high_x * x, high_y * y, high_z * z)


def longest_side_m(prop: Prop) -> float:
    """Return the longest side of a prop's own box."""
    return max(high - low for low, high in zip(*_box(prop), strict=True))
