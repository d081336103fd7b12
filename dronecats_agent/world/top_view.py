"""A whole scene from above, as patches of colour that a page can draw as polygons."""

import cv2
import numpy as np

from ..core.camera import Camera
from ..core.geometry import Pose, scaled
from .assets.mesh import Floats
from .cache import cached
from .render.renderer import Renderer
from .scene import Actor, Scene, bounds

_SIDE_PX, _COLOURS = 384, 16
_LEAST_AREA_PX, _MOST_PATCHES = 3, 2000
# The scene is drawn 1 m wide from this far above, which makes the view all but parallel.
_HEIGHT_M = 40.0


@cached
def patches(asset: str) -> list[tuple[Floats, list[int]]]:
    """Return outlines in a model's own x and y, each with its red, green and blue.

    The largest come first, since they are filled and the others lie on them.
    """
    import PIL.Image

    centre, half = bounds(asset)
    width = 2.02 * float(max(half[0], half[1], half[2] / 4))
    scene, camera = Scene(), Camera(_SIDE_PX, _SIDE_PX, 90.0)
    pose = Pose(scaled(tuple(centre[:3]), -1 / width))
    scene.spawn(asset, Actor(asset, pose, (1 / width,) * 3, solid=False))  # so it casts no shadow
    zoom = (2 * _HEIGHT_M, 2 * _HEIGHT_M)
    frame = Renderer(camera).render(scene.packed, Pose((0, 0, -_HEIGHT_M), 0, -90), zoom=zoom)
    rgb = cv2.medianBlur(frame.image, 3)[..., ::-1]
    few = PIL.Image.fromarray(rgb).quantize(_COLOURS, PIL.Image.Quantize.MAXCOVERAGE, kmeans=3)
    palette, indices = few.getpalette() or [], np.where(frame.nearness > 0, np.asarray(few), 255)
    found = []
    for index in np.unique(indices[indices < 255]).tolist():
        # Grown a little, since an outline runs through the centres of its pixels.
        mask = cv2.dilate((indices == index).astype(np.uint8), np.ones((2, 2), np.uint8))
        contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        for contour, (*_, parent) in zip(contours, nesting[0], strict=True):
            if parent < 0 and (area_px := cv2.contourArea(contour)) >= _LEAST_AREA_PX:
                east, south = (cv2.approxPolyDP(contour, 0.7, True)[:, 0] / _SIDE_PX - 0.5).T
                outline = np.column_stack([-south, east]) * width + centre[:2]
                found.append((area_px, outline, palette[3 * index : 3 * index + 3]))
    found.sort(key=lambda patch: -patch[0])
    return [(outline, colour) for _, outline, colour in found[:_MOST_PATCHES]]
