"""Declaring wherever a target is likely to be, which pays when wrong declarations are free."""

import math
import random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import controller
from ..core.actions import MAX_ROTATE_DEG, Finished
from .dead_reckoning import COASTING_M, Places, Reckoning, Script

_GUESSES = 800
_HEADINGS_DEG = np.arange(-180, 180, 15)
_LAST_TURNS_DEG = np.array([0, -70, 70])
_MOST_STEPS = 8
_MISS_CHANCE = 0.1  # that a target is still there, where a declaration should have found it


class Belief(NamedTuple):
    """Many guesses at the target, each with a first place, a velocity and a weight."""

    places: Places
    velocities_mps: Places
    weights: NDArray[np.float64]


def declare_everywhere(drone: Reckoning, belief: Belief, rng: random.Random) -> Script:
    """Keep flying to the declaration that has the best chance for the time that it takes."""
    while True:
        turn_deg, steps, last_turn_deg, found = _best_declaration(drone, belief)
        belief.weights[found] *= _MISS_CHANCE  # now, so that other drones go elsewhere
        yield from drone.turn(turn_deg)
        for _ in range(steps):
            yield drone.step()
            if drone.is_blocked:
                belief.weights[found] /= math.sqrt(_MISS_CHANCE)
                yield Finished()
                yield from drone.sidestep(rng)
                break
        else:
            yield from drone.turn(last_turn_deg)
            yield Finished()


def _best_declaration(
    drone: Reckoning, belief: Belief
) -> tuple[float, int, float, NDArray[np.bool_]]:
    """Return a turn, a number of steps and a last turn, and which guesses they would find."""
    grid = np.meshgrid(_HEADINGS_DEG, np.arange(_MOST_STEPS + 1), _LAST_TURNS_DEG)
    turn_deg, steps, last_turn_deg = (each.ravel() for each in grid)
    took_s = _turning_s(turn_deg) + (steps + 1) * controller.MOVE_S + _turning_s(last_turn_deg)
    course = np.exp(1j * np.radians(drone.heading_deg + turn_deg))
    coasts = (last_turn_deg == 0) & ((steps > 0) | (turn_deg == 0) & drone.is_coasting)
    there = drone.place + course * (steps * drone.limits.step_cap_m - coasts * COASTING_M)
    facing = course * np.exp(1j * np.radians(last_turn_deg))
    targets = belief.places + belief.velocities_mps * (drone.time_s + took_s[:, None])
    seen_at = (targets - there[:, None]) / facing[:, None]
    # A target is wide, so it shows even when its middle is a little outside the frame.
    half_width_m = (seen_at.real + 0.3) * math.tan(math.radians(drone.camera.fov_deg / 2))
    found = (abs(seen_at) < 0.92 * drone.rules.radius_m) & (abs(seen_at.imag) < half_width_m)
    best = np.argmax((found @ belief.weights + 1e-12 * steps**2) / took_s)
    return float(turn_deg[best]), int(steps[best]), float(last_turn_deg[best]), found[best]


def _turning_s(angles_deg: NDArray[np.int64]) -> NDArray[np.float64]:
    rests = np.ceil(abs(angles_deg) / MAX_ROTATE_DEG)
    return abs(angles_deg) / controller.YAW_RATE_DPS + rests * (controller.REST_S + 0.25)


def fan(rng: np.random.Generator, distance_m: tuple[float, float], fan_deg: float) -> Places:
    """Return random places between two distances, in a fan round the start's heading."""
    angles = np.radians(rng.uniform(-fan_deg / 2, fan_deg / 2, _GUESSES))
    return np.asarray(rng.uniform(*distance_m, _GUESSES) * np.exp(1j * angles), np.complex128)


def standing_belief(in_fleet: bool, rng: np.random.Generator) -> Belief:
    """Return where the suites that follow the paper put a target that stands still."""
    ahead, aside = (paper_belief(words, in_fleet, rng) for words in (set(), {"find"}))
    places = np.where(rng.random(_GUESSES) < 0.5, ahead.places, aside.places)
    return Belief(places, np.zeros_like(places), np.ones(_GUESSES))


def paper_belief(words: set[str], in_fleet: bool, rng: np.random.Generator) -> Belief:
    """Return where the suites that follow the paper put a target of which these words speak."""
    places = fan(rng, (16, 31), 95) if in_fleet else fan(rng, (14.5, 17.5), 54)
    if "find" in words and not in_fleet:
        on_a_street = words & {"car", "suv", "van", "cyclist", "sofa"}
        turns_deg = (90, -90) if on_a_street else (90, -90, 90, -90, 135, -135, 180)
        places *= np.exp(1j * np.radians(rng.choice(turns_deg, _GUESSES)))
    speeds_mps: tuple[float, ...] = (0, 0.3)
    if in_fleet or words & {"beside", "sofa"}:
        speeds_mps = (0,)
    elif words & {"ball", "drone", "cube"}:
        speeds_mps = (0.1, 0.15, 0.25)
    velocities_mps = rng.choice(speeds_mps, _GUESSES) * fan(rng, (1, 1), 360)
    return Belief(places, velocities_mps, np.ones(_GUESSES))
