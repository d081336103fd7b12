"""Frames as arrays, and as the JPEGs that are sent and stored."""

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # rows, columns, BGR

JPEG_QUALITY = 85  # the authors' release


def as_jpeg(
    image: Image, size_px: tuple[int, int] | None = None, quality: int = JPEG_QUALITY
) -> bytes:
    resizes = size_px not in (None, image.shape[1::-1])
    frame = cv2.resize(image, size_px, interpolation=cv2.INTER_AREA) if resizes else image
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
