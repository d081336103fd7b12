"""The picture that paints or inscribes a prop. Both simulators show this same one."""

import threading

import cv2
import numpy as np

from ..core.episode import PALETTE, Prop
from ..core.protocols import Image

# Width and height of the face that carries text, where it is not the unit cube's.
FACES_M = {"sign": (1.4, 0.7), "plate": (0.52, 0.12)}
_HEIGHT_PX = 256
_MAX_WIDTH_PX = 2048
_FONT = cv2.FontFace("sans")
_FONT_LOCK = threading.Lock()  # a font keeps its size and glyphs as state


def surface(prop: Prop) -> Image | None:
    if prop.colour is None and prop.text is None:
        return None
    paper = PALETTE[prop.colour or "white"][::-1]
    if prop.text is None:
        return np.full((64, 64, 3), paper, np.uint8)
    face_m = FACES_M.get(prop.asset.lower())
    width_m = face_m[0] * prop.scale[1] if face_m else max(prop.scale[:2])
    height_m = (face_m[1] if face_m else 1.0) * prop.scale[2]
    width_px = int(np.clip(_HEIGHT_PX * width_m / height_m, 64, _MAX_WIDTH_PX))
    image = np.full((_HEIGHT_PX, width_px, 3), paper, np.uint8)
    light = np.dot(paper, (0.114, 0.587, 0.299)) > 140  # Rec. 601 luma
    ink = (12, 12, 12) if light else (255, 255, 255)
    cv2.rectangle(image, (9, 9), (width_px - 10, _HEIGHT_PX - 10), ink, 5)

    letters = _letters(prop.text)
    fit = min(prop.text_ratio * _HEIGHT_PX / len(letters), 0.86 * width_px / letters.shape[1])
    w, h = (max(1, round(side * fit)) for side in letters.shape[::-1])
    cover = cv2.resize(letters, (w, h), interpolation=cv2.INTER_AREA)[..., None] / 255
    top, left = (_HEIGHT_PX - h) // 2, (width_px - w) // 2
    patch = image[top : top + h, left : left + w]
    patch[:] = patch * (1 - cover) + np.array(ink) * cover
    return image


def _letters(text: str) -> Image:
    """The text in white on black, cropped to its ink."""
    lines = text.splitlines()
    size_px = 200 if len(text) < 40 else 60
    canvas = np.zeros(
        ((len(lines) + 1) * size_px * 3 // 2, (len(text) + 2) * size_px * 3 // 2), np.uint8
    )
    with _FONT_LOCK:
        for row, line in enumerate(lines, 1):
            width_px = cv2.getTextSize((0, 0), line, (0, 0), _FONT, size_px, 600)[2]
            origin = ((canvas.shape[1] - width_px) // 2, row * size_px * 5 // 4)
            cv2.putText(canvas, line, origin, (255,), _FONT, size_px, 600)
    x, y, w, h = cv2.boundingRect(canvas)
    return canvas[y : y + max(h, 1), x : x + max(w, 1)]
