"""Legibility is measured as the letters are drawn, on every candidate."""

import random

import cv2
import numpy as np
import pytest
from helpers import episode, fleet, tracking
from pytest import approx

from dronecats_agent import Episode
from dronecats_agent.authoring.check import check
from dronecats_agent.authoring.legibility import faces_of, letters_px
from dronecats_agent.core.episode import Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.vehicles.embedded import EmbeddedSimulator
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.world import World

LONG = "LOADING BAY NORTH 17"


def board(y, text, x=20, **more):
    """Letters of 8.4 cm: 9 px from 6 m, and under 3 px from 20 m."""
    size = {"scale": [0.15, 1, 0.4], "text_ratio": 0.21}
    return {"asset": "Cube", "position": [x, y, -1.9], "text": text, **size, **more}


def boards(target, *props, make=fleet):
    words = " ".join(target["text"].split())
    return make(instruction=f"Fly to the sign that says {words}.", target=target, props=props)


def plates(y, text, x=25, reach_m=2.31, **more):
    look = {"asset": "plate", "text": text, "text_ratio": 0.65, **more}
    return [look | {"position": [x + side, y, -0.53]} for side in (reach_m, -reach_m)]


def car(y, x=25):
    return {"asset": "car", "position": [x, y, 0], "colour": "red"}


def cars(*props, make=fleet, target=None):
    instruction = "Fly to the car whose plate reads 1444."
    return make(instruction=instruction, target=target or car(0), props=props)


NEAR_DECOY = board(-9, "GATE 2", x=9)
WALL = {"asset": "wall", "position": [7, -10, 0], "scale": [0.3, 9, 5]}
DRIVING = car(0) | {"motion": {"waypoints": [[60, 0, 0]], "speed_mps": 0.3}}


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        (boards(board(0, "GATE 1"), board(9, "GATE 2")), None),
        (boards(board(0, LONG), board(9, "GATE 2")), f"'{LONG}' at (20, 0) is too small"),
        (boards(board(0, "GATE 1"), board(9, LONG)), f"'{LONG}' at (20, 9) is too small"),
        (boards(board(0, "GATE\n1"), board(9, "GATE 2")), "too small"),
        (boards(board(0, LONG), board(9, "GATE 2"), make=episode), "too small"),
        (boards(board(0, LONG), make=episode), None),  # the only sign need not be read
        (boards(board(0, "GATE 1"), NEAR_DECOY), "'GATE 2' at (9, -9) may be readable"),
        (boards(board(0, "GATE 1"), board(0, "GATE 2", x=-9)), "may be readable"),  # after a turn
        (boards(board(0, "GATE 1"), board(9, "GATE 2", scale=[0.3, 3, 1.2])), "may be readable"),
        (boards(board(0, "GATE 1"), NEAR_DECOY, WALL), None),
        (boards(board(0, "GATE 1"), board(9, "gate  1")), "also fits"),
        (boards(board(0, "GATE 1"), board(9, "\u200b")), "too small"),
        (cars(*plates(0, "1444"), car(9), *plates(9, "2555")), None),
        (cars(*plates(0, "1444"), car(9), *plates(9, LONG)), "too small"),
        (cars(*plates(0, "1444"), car(-9, x=9), *plates(-9, "2555", x=9)), "may be readable"),
        (cars(*plates(0, "1444", reach_m=1.5)), "cannot be seen from any side"),
        (cars(*plates(0, "1444"), make=tracking, target=DRIVING), "leave its '1444' behind"),
        (
            boards(board(0, "GATE 1"), board(4, "GATE 2")),
            "look-alike at (20, 4) is inside the radius",
        ),
        (episode(instruction="Fly to the red car."), "says red car, but the target is a cube"),
    ],
)
def test_check_measures_every_candidate(spec, problem):
    problems = check(Episode(**spec), EmbeddedSimulator()).problems
    assert any(problem in line for line in problems) if problem else problems == [], problems


def test_the_measure_agrees_with_the_ink_in_a_real_frame():
    rng, world = random.Random(2), World(load_map("open"))
    for _ in range(12):
        asset, scale = rng.choice([("Cube", (0.1, 2, 1)), ("sign", 1.4), ("plate", 6)])
        text = rng.choice(["H", "HEHEHEH", "HEHEHEHEHEHEHE", "HE\nEH"])
        prop = Prop(
            asset=asset,
            position=(0, 0, -5),
            scale=scale,
            colour="white",
            text=text,
            text_ratio=rng.uniform(0.2, 0.6),
        )
        world.add_prop("it", prop)
        face = min(faces_of(prop), key=lambda each: each.outward[0])
        camera = Pose((-rng.uniform(3, 4), rng.uniform(-0.3, 0.3), face.centre[2]))
        frame = world.camera.render(world.scene.packed, camera)
        grey, on_prop = frame.image[..., 1], frame.rows == world.scene.row("it")
        ink = on_prop & (grey < np.median(grey[on_prop]) / 2)
        # Each letter is one blot of ink. The border is a taller one, and a post's shade is thin.
        blots = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:]
        sizes_px = blots[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
        drawn_px = min(height for width, height in sizes_px if height > 5 and width > height / 2)
        assert letters_px(face, camera) == approx(drawn_px, abs=1.5), prop
