"""Frames as arrays, and as the JPEGs that are sent and stored."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]  # rows, columns, BGR

JPEG_QUALITY = 85  # the authors' release


def as_jpeg(
    image: Image, size_px: tuple[int, int] | None = None, quality: int = JPEG_QUALITY
) -> bytes:
    """Encode an image, after resizing it if another size is given."""
    resizes = size_px not in (None, image.shape[1::-1])
    frame = cv2.resize(image, size_px, interpolation=cv2.INTER_AREA) if resizes else image
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class CameraImage:
    """A frame as a pilot gets it. Each form is made when it is first asked for."""

    def __init__(self, bgr: Image, jpeg_size_px: tuple[int, int] | None = None) -> None:
        self.bgr, self._jpeg_size_px = bgr, jpeg_size_px

    @classmethod
    def of_jpeg(cls, jpeg: bytes) -> CameraImage:
        """Return a stored frame, whose JPEG stays as it is. Raise `ValueError` if it is damaged."""
        bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
        if bgr is None:
            raise ValueError("this is not a picture")
        image = cls(np.asarray(bgr, np.uint8))
        image.jpeg = jpeg
        return image

    @cached_property
    def rgb(self) -> Image:
        """The frame as an array of rows, columns and RGB."""
        return np.asarray(cv2.cvtColor(self.bgr, cv2.COLOR_BGR2RGB), np.uint8)

    @cached_property
    def jpeg(self) -> bytes:
        """The frame as the JPEG that is sent to a model and stored in the run."""
        return as_jpeg(self.bgr, self._jpeg_size_px)
