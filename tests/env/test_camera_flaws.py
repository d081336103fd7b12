"""The noise and the blur of an episode's camera."""

import numpy as np
import pytest
from pytest import approx

from dronecats_agent.core.conditions import Conditions
from dronecats_agent.env.camera_flaws import with_flaws


def grey(width_px=320, height_px=180):
    frame = np.full((height_px, width_px, 3), 128, np.uint8)
    frame.flags.writeable = False
    return frame


def test_a_perfect_camera_returns_the_frame_itself():
    frame = grey()
    assert with_flaws(frame, Conditions(hour=7, seed=1), "Drone1", 0) is frame


@pytest.mark.parametrize("noise", [2, 8, 30])
def test_noise_is_gaussian_with_the_given_deviation(noise):
    error = with_flaws(grey(), Conditions(noise=noise), "Drone1", 0) - 128.0
    assert error.mean() == approx(0, abs=0.02 * noise)
    assert error.std() == approx(noise, rel=0.03)
    assert np.mean(abs(error) > 2 * noise) == approx(0.04, abs=0.02)


def test_noise_depends_on_the_seed_the_drone_and_the_time_alone():
    def noise(seed=1, drone="Drone1", t_s=0.5):
        return with_flaws(grey(), Conditions(noise=8, seed=seed), drone, t_s).ravel()

    first = noise()
    for other in (noise(seed=2), noise(drone="Drone2"), noise(t_s=1)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.02
    assert np.array_equal(first, noise())


@pytest.mark.parametrize("width_px", [1280, 640, 1001])
@pytest.mark.parametrize("blur_px", [1.3, 1.5, 3, 16])
def test_blur_spreads_an_edge_by_its_share_of_the_width(blur_px, width_px):
    frame = np.zeros((36, width_px, 3), np.uint8)
    frame[:, 301:] = 255
    slope = np.diff(with_flaws(frame, Conditions(blur_px=blur_px), "Drone1", 0)[18, :, 0] / 255)
    places_px = np.arange(width_px - 1) - 300
    assert slope @ places_px == approx(0, abs=0.3)
    assert np.sqrt(slope @ places_px**2) == approx(blur_px * width_px / 1280, rel=0.15)


def test_the_given_frame_is_left_as_it_was():
    frame = grey(33, 17).copy()
    flawed = with_flaws(frame[:, ::-1], Conditions(noise=64, blur_px=16), "Drone1", 0)
    assert flawed.shape == frame.shape and (frame == 128).all()
