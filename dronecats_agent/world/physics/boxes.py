"""The boxes round groups and clusters of triangles, by which a search passes over most of them."""

from ...core.geometry import Vec3
from ..assets.mesh import CLUSTER, GROUP, Floats
from ..kernel import corner, helper, reach_along, transform
from ..scene import Spans

CentredBox = tuple[Vec3, Vec3]  # its centre and its half size


@helper
def groups_of(spans: Spans, row: int) -> range:
    """Return the indices of the groups that hold an actor's triangles."""
    return range(spans[row, 0] // GROUP, (spans[row, 1] - 1) // GROUP + 1)


@helper
def clusters_of(spans: Spans, row: int, group: int) -> range:
    """Return the first triangle of each of an actor's clusters in one group."""
    first, end = max(spans[row, 0], group * GROUP), min(spans[row, 1], (group + 1) * GROUP)
    return range(first, end, CLUSTER)


@helper
def placed_box(boxes: Floats, index: int, matrices: Floats, row: int) -> CentredBox:
    """Return the box along the axes that holds one of these boxes, once it has been transformed."""
    half = corner(boxes, index, 1)
    return transform(matrices, row, corner(boxes, index, 0)), (
        reach_along(corner(matrices, row, 0), half),
        reach_along(corner(matrices, row, 1), half),
        reach_along(corner(matrices, row, 2), half),
    )


@helper
def are_apart(a: CentredBox, b: CentredBox) -> bool:
    """Return whether two boxes along the axes do not overlap."""
    return (
        abs(a[0][2] - b[0][2]) > a[1][2] + b[1][2]
        or abs(a[0][0] - b[0][0]) > a[1][0] + b[1][0]
        or abs(a[0][1] - b[0][1]) > a[1][1] + b[1][1]
    )
