"""The textures of a model, decoded and stored as the renderer reads them."""

import io
import math
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from ...core.pictures import Image
from ..assets import textures
from ..assets.mesh import Floats
from .disk import BadFile, NamedBytes
from .parts import Surface

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_PIXELS = 8192 * 8192  # of one file
_MAX_TEXELS = 4 * 2048 * 2048  # of one model, at 16 bytes each; more are scaled down
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TGA", "TIFF", "GIF", "DDS")


class Skin(NamedTuple):
    """The textures of one surface, as indices into its model's textures, or -1 for none."""

    picture: int = -1
    mask: int = -1
    bgr: Image = np.full((1, 1, 3), 255, np.uint8)  # the picture itself
    is_clear: bool = False  # its mask leaves nothing of it

    @property
    def mean_rgb(self) -> Floats:
        """The picture's mean colour, from 0 to 1."""
        return np.array([value / 255 for value in cv2.mean(self.bgr)[2::-1]])

    def bgr_of(self, uv: Floats) -> Floats:
        """Return the colour of each triangle, as the mean of the picture at three points in it."""
        points = (3 * uv + uv.sum(1, keepdims=True)) / 6  # half way from its middle to each corner
        size = np.array(self.bgr.shape[1::-1])
        columns, rows = ((points % 1 * size).astype(int) % size).T
        return np.asarray(self.bgr[rows, columns].mean(0))


def skins_of(surfaces: Iterable[Surface]) -> tuple[dict[Surface, Skin], list[textures.Texture]]:
    """Return each surface's skin, and the textures. Surfaces that share a file share a texture."""
    surfaces = list(dict.fromkeys(surfaces))
    files = list(dict.fromkeys(each.picture for each in surfaces if each.picture))
    side_px = _longest_side_px([_opened(file).size for file in files])
    made: list[textures.Texture] = []
    plain: dict[NamedBytes | None, Skin] = {None: Skin()}
    for file in files:
        bgr = _colours(_decoded(file, side_px))
        plain[file] = Skin(len(made), -1, bgr)
        made.append(textures.texture(bgr))
    masks: dict[tuple[NamedBytes, float, bool], tuple[int, bool]] = {}
    skins = {}
    for surface in surfaces:
        skins[surface] = plain[surface.picture]
        if surface.mask is None:
            continue
        key = (surface.mask, surface.cutoff, surface.mask != surface.picture)
        if key not in masks:
            mask = _mask(*key, side_px)
            masks[key] = (-1, False) if mask is None else (len(made), not mask.any())
            made += [] if mask is None else [textures.texture(mask)]
        index, is_clear = masks[key]
        skins[surface] = skins[surface]._replace(mask=index, is_clear=is_clear)
    return skins, made


def _longest_side_px(sizes: list[tuple[int, int]]) -> int:
    """Return the greatest power of two to which a model's textures can be held, to fit together."""
    side_px = 1 << textures.LEVELS - 1
    stored = [[1 << math.ceil(math.log2(each)) for each in size] for size in sizes]
    while side_px > 4 and sum(min(w, side_px) * min(h, side_px) for w, h in stored) > _MAX_TEXELS:
        side_px //= 2
    return side_px


def _opened(file: NamedBytes) -> ImageFile:
    """Read a picture's header, and not yet its pixels."""
    import PIL.Image

    too_large = f"its texture {file.name} has more pixels than the limit of 8192 by 8192"
    try:
        with warnings.catch_warnings(action="ignore"):  # of a size that is refused below
            image = PIL.Image.open(io.BytesIO(file.content), formats=_FORMATS)
    except PIL.Image.DecompressionBombError:
        raise BadFile(too_large) from None
    except OSError:
        raise BadFile(f"its texture {file.name} is none of {', '.join(_FORMATS)}") from None
    if math.prod(image.size) > MAX_PIXELS:
        raise BadFile(too_large)
    return image


def _decoded(file: NamedBytes, side_px: int) -> Image:
    """Return a picture as blue, green, red and alpha, with no side longer than this."""
    image = _opened(file)
    try:
        if image.mode.startswith("I;16"):  # which Pillow would clip instead of scaling
            bgra = cv2.cvtColor((np.asarray(image) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGRA)
        else:
            bgra = cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
    except OSError as error:
        raise BadFile(f"its texture {file.name} is damaged: {error}") from None
    size = (min(image.width, side_px), min(image.height, side_px))
    return np.asarray(cv2.resize(bgra, size, interpolation=cv2.INTER_AREA), np.uint8)


def _colours(bgra: Image) -> Image:
    """Drop the alpha. What is clear takes the mean colour, or it would tint the edges of leaves."""
    bgr, shown = bgra[..., :3].copy(), bgra[..., 3] > 0
    if shown.any() and not shown.all():
        bgr[~shown] = cv2.mean(bgr, bgra[..., 3].copy())[:3]
    return bgr


def _mask(file: NamedBytes, cutoff: float, may_be_grey: bool, side_px: int) -> Image | None:
    """Return a picture that is white where a surface is, or None if it has no holes."""
    has_alpha = _opened(file).has_transparency_data
    if not (has_alpha or may_be_grey):
        return None
    bgra = _decoded(file, side_px)
    is_grey = may_be_grey and bgra[..., 3].min() == 255
    solid = bgra[..., 1 if is_grey else 3] >= 255 * cutoff
    return None if solid.all() else solid.astype(np.uint8) * np.uint8(255)
