"""The picture that paints or inscribes a prop. Both simulators show this same one."""

import threading
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ...core.episode import PALETTE, Prop
from ...core.pictures import Image

# Width and height of the face that carries text, where it is not the unit cube's.
FACES_M = {"sign": (1.4, 0.7), "plate": (0.52, 0.12)}
_HEIGHT_PX = 256
_MAX_WIDTH_PX = 2048
_WEIGHT = 600
_FONT = cv2.FontFace("sans")
_FONT_LOCK = threading.Lock()  # a font keeps its size and glyphs as state


class Look(NamedTuple):
    """The properties of a prop that its picture depends on."""

    colour: str | None
    text: str | None = None
    text_ratio: float = 0.0
    face_m: tuple[float, float] = (1.0, 1.0)  # width and height

    @classmethod
    def of(cls, prop: Prop) -> Look:
        """Return the look of a prop."""
        if prop.text is None:
            return cls(prop.colour)
        x, y, z = prop.scale
        face_m = FACES_M.get(prop.asset.lower())
        face_m = (face_m[0] * y, face_m[1] * z) if face_m else (max(x, y), z)
        return cls(prop.colour, prop.text, prop.text_ratio, face_m)


class LetterShare(NamedTuple):
    """How much of a picture is taken by a square that is as tall as its capital letters."""

    across: float  # of the picture's width
    down: float  # of the picture's height

    @property
    def height_px(self) -> float:
        """The letters' height in the picture itself, which no frame can show more sharply."""
        return self.down * _HEIGHT_PX


def surface(look: Look) -> Image | None:
    """Draw the picture for a look. Return None if it has neither a colour nor a text."""
    if look.colour is None and look.text is None:
        return None
    paper = PALETTE[look.colour or "white"][::-1]
    if look.text is None:
        return np.full((64, 64, 3), paper, np.uint8)
    width_px = _width_px(look)
    image = np.full((_HEIGHT_PX, width_px, 3), paper, np.uint8)
    light = np.dot(paper, (0.114, 0.587, 0.299)) > 140  # Rec. 601 luma
    ink = (12, 12, 12) if light else (255, 255, 255)
    cv2.rectangle(image, (9, 9), (width_px - 10, _HEIGHT_PX - 10), ink, 5)

    letters = _letters(look.text, _font_size_px(look.text))
    fit = _fit(letters, look)
    w, h = (max(1, round(side * fit)) for side in letters.shape[::-1])
    cover = cv2.resize(letters, (w, h), interpolation=cv2.INTER_AREA)[..., None] / 255
    top, left = (_HEIGHT_PX - h) // 2, (width_px - w) // 2
    patch = image[top : top + h, left : left + w]
    patch[:] = patch * (1 - cover) + np.array(ink) * cover
    return image


@lru_cache(maxsize=256)
def letter_share(look: Look) -> LetterShare:
    """Measure the letters as `surface` draws them.

    They are smaller than `text_ratio` says if the text has several lines, or is too long to fit.
    """
    size_px = _font_size_px(look.text or "")
    letters = _letters(look.text or "", size_px)
    if not letters.any():
        return LetterShare(0.0, 0.0)
    capital_px = len(_letters("H", size_px)) * _fit(letters, look)
    return LetterShare(capital_px / _width_px(look), capital_px / _HEIGHT_PX)


def missing_letters(text: str) -> list[str]:
    """List, once each, the characters of a text that the font does not have."""
    characters = "".join(unicodedata.normalize("NFC", text).splitlines())
    return [character for character in dict.fromkeys(characters) if _is_missing(character)]


@lru_cache(maxsize=4096)
def _is_missing(character: str) -> bool:
    """Return whether the font lacks a character, which OpenCV shows by drawing "?" for it."""
    if unicodedata.category(character) == "Cc":  # a tab, or another control character
        return True
    return character != "?" and np.array_equal(_letters(character, 40), _letters("?", 40))


def _width_px(look: Look) -> int:
    return int(np.clip(_HEIGHT_PX * look.face_m[0] / look.face_m[1], 64, _MAX_WIDTH_PX))


def _font_size_px(text: str) -> int:
    return 200 if len(text) < 40 else 60


def _fit(letters: Image, look: Look) -> float:
    """Return the scale that gives the letters their height, or less if they would not fit."""
    height_px, width_px = letters.shape
    return float(min(look.text_ratio * _HEIGHT_PX / height_px, 0.86 * _width_px(look) / width_px))


def _letters(text: str, size_px: int) -> Image:
    """Draw the text in white on black, cropped to its letters."""
    lines = unicodedata.normalize("NFC", text).splitlines()
    canvas = np.zeros(
        ((len(lines) + 1) * size_px * 3 // 2, (len(text) + 2) * size_px * 3 // 2), np.uint8
    )
    with _FONT_LOCK:
        for row, line in enumerate(lines, 1):
            width_px = cv2.getTextSize((0, 0), line, (0, 0), _FONT, size_px, _WEIGHT)[2]
            origin = ((canvas.shape[1] - width_px) // 2, row * size_px * 5 // 4)
            cv2.putText(canvas, line, origin, (255,), _FONT, size_px, _WEIGHT)
    x, y, w, h = cv2.boundingRect(canvas)
    return canvas[y : y + max(h, 1), x : x + max(w, 1)]
