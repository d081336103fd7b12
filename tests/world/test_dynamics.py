"""Against flights recorded from AirSim 1.8.1's own physics."""

import csv
import json
import math
import re

import pytest
from helpers import DATA
from pytest import approx

from dronecats_agent.core.geometry import Pose, wrap_deg
from dronecats_agent.servers.airsim.body import SimpleFlightBody
from dronecats_agent.servers.airsim.multirotor import STEP_S, Multirotor
from dronecats_agent.vehicles.airsim.wire import YawMode
from dronecats_agent.world.physics.dynamics import MAX_STEP_S, Body, Goal, in_world

RUNS = json.loads((DATA / "simpleflight" / "index.json").read_text())["runs"]


def samples(run):
    with (DATA / "simpleflight" / run["file"]).open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


def parsed(call):
    name, numbers = re.fullmatch(r"(\w+)Async\((.*)\)", call["call"]).groups()
    return name, json.loads(f"[{numbers}]")


def errors(body, row):
    pose = body.pose
    angles = (
        abs(wrap_deg(getattr(pose, k) - row[k])) for k in ("yaw_deg", "pitch_deg", "roll_deg")
    )
    return math.dist(pose.position, (row["x"], row["y"], row["z"])), max(angles)


def task_for(craft, call):
    name, numbers = parsed(call)
    if name == "takeoff":
        return craft.take_off(20)
    if name == "rotateToYaw":
        return craft.face(numbers[0], 60, 5)
    if name == "rotateByYawRate":
        return craft.turn(*numbers)
    heading_deg = craft.body.yaw_deg if name.endswith("BodyFrame") else 0
    return craft.cruise(in_world(numbers[:3], heading_deg), numbers[3], YawMode())


def served_errors(run):
    """The worst position and angle errors while a command is active."""
    body = SimpleFlightBody((0, 0, run["start_z"]), run["start_yaw_deg"])
    craft = Multirotor(body, Pose((0, 0, 0)), controlled=True)
    calls = [call for call in run["calls"] if "hover" not in call["call"]]
    waiting, steps, found = list(calls), 0, []
    for row in samples(run):
        while steps * STEP_S < row["t"] - 1e-6:
            if waiting and waiting[0]["t_start"] <= (steps + 0.5) * STEP_S:
                craft.begin(task_for(craft, waiting.pop(0)))
            body.step(craft.goal(), STEP_S)
            steps += 1
        if any(call["t_start"] <= row["t"] <= call["t_return"] for call in calls):
            found.append(errors(body, row))
    return tuple(map(max, zip(*found, strict=True)))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["file"])
def test_within_10_cm_and_3_degrees_while_a_command_is_active(run):
    off_m, off_deg = served_errors(run)
    assert off_m < 0.10 and off_deg < 3


def test_the_embedded_simulators_longer_steps_follow_a_move_and_its_stop():
    (run,) = (run for run in RUNS if run["file"] == "m_forward_zero_velocity.csv")
    body = Body((0, 0, run["start_z"]))
    for row in samples(run)[:110]:
        off_m, off_deg = errors(body, row)
        assert off_m < 0.10 and off_deg < 3
        body.step(Goal((1.2 if row["t"] < 2.5 else 0, 0, 0)), MAX_STEP_S)


@pytest.mark.parametrize("corrected", ["", "_corrected"])
@pytest.mark.parametrize("speed_mps", [1.2, 4])
def test_the_served_drone_climbs_on_each_leg_as_recorded(speed_mps, corrected):
    body = SimpleFlightBody((0, 0, 0))
    for row in samples({"file": "legs_climb.csv"}):
        for forward_mps in (speed_mps, 0):
            goal = Goal((forward_mps, 0, -body.position[2] / 2.5 if corrected else 0))
            for _ in range(round(2.5 / STEP_S)):
                body.step(goal, STEP_S)
        column = f"{speed_mps}mps{corrected}"
        assert -body.position[2] == approx(row[f"climb_m_{column}"], rel=0.1)
        assert body.position[0] == approx(row[f"north_m_{column}"], rel=0.03)
