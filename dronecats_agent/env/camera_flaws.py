"""Noise and blur, which are added to the frames of any simulator."""

import hashlib
import math
from functools import lru_cache
from statistics import NormalDist

import cv2
import numpy as np

from ..core.conditions import Conditions
from ..core.pictures import Image

_NOMINAL_WIDTH_PX = 1280  # the width for which `blur_px` is given
_WIDEST_DIRECT_BLUR_PX = 1.4  # a wider blur is made on a smaller picture, which is much faster
# Drawing noise for each frame would be slow, so a frame takes it from one of this many places in
# a long, fixed sequence.
_NOISE_PLACES = 1 << 20


def with_flaws(bgr: Image, conditions: Conditions, drone: str, t_s: float) -> Image:
    """Return a frame as the episode's camera gives it. The same arguments give the same frame.

    The lens blurs, and then the sensor adds its noise. The frame that is passed in is not changed.
    """
    if conditions.blur_px:
        bgr = _blurred(bgr, conditions.blur_px * bgr.shape[1] / _NOMINAL_WIDTH_PX)
    if conditions.noise:
        bgr = _noisy(bgr, conditions.noise, f"{conditions.seed} {drone} {round(t_s * 1e6)}")
    return bgr


def _blurred(bgr: Image, sigma_px: float) -> Image:
    """Return a picture with a Gaussian blur of this standard deviation."""
    height_px, width_px = bgr.shape[:2]
    small, step_px, variance = bgr, 1, sigma_px**2
    while sigma_px > _WIDEST_DIRECT_BLUR_PX * step_px and min(small.shape[:2]) > 1:
        half_px = (small.shape[1] // 2, small.shape[0] // 2)
        small = np.asarray(cv2.resize(small, half_px, interpolation=cv2.INTER_AREA), np.uint8)
        step_px *= 2
    if step_px > 1:
        variance -= step_px**2 / 4  # shrinking and enlarging blur by this much
    rest_px = math.sqrt(variance) / step_px
    blurred = cv2.GaussianBlur(small, (0, 0), rest_px)
    if step_px > 1:
        blurred = cv2.resize(blurred, (width_px, height_px), interpolation=cv2.INTER_LINEAR)
    return np.asarray(blurred, np.uint8)


def _noisy(bgr: Image, deviation: float, key: str) -> Image:
    """Return a picture with Gaussian noise in each channel. The key chooses the noise."""
    first = int.from_bytes(hashlib.sha256(key.encode()).digest()) % _NOISE_PLACES
    up, down = (
        part[first : first + bgr.size].reshape(bgr.shape) for part in _noise(bgr.size, deviation)
    )
    noisy = cv2.add(bgr, up)
    return np.asarray(cv2.subtract(noisy, down, dst=noisy), np.uint8)


@lru_cache(maxsize=8)
def _noise(count: int, deviation: float) -> tuple[Image, Image]:
    """Return the positive and the negative part of a sequence of noise, each as bytes."""
    quantiles = np.array([NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)])
    levels = np.rint(quantiles * deviation / quantiles.std())
    up, down = (
        cv2.LUT(_random_bytes(count), np.maximum(part, 0).astype(np.uint8)).ravel()
        for part in (levels, -levels)
    )
    return np.asarray(up, np.uint8), np.asarray(down, np.uint8)


@lru_cache(maxsize=2)
def _random_bytes(count: int) -> Image:
    """Return a row of bytes from a hash, which unlike numpy's generators can never change."""
    return np.frombuffer(hashlib.shake_128().digest(count + _NOISE_PLACES), np.uint8)[None]
