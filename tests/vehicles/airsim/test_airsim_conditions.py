"""What AirSim is asked to do for an episode's conditions, and which episodes it refuses."""

import contextlib
import json
from datetime import datetime

import numpy as np
import pytest
from airsim_client import client_for
from helpers import episode, serving, tracking
from pytest import approx
from rpc_tap import Tap

from dronecats_agent.core.episode import Episode

OFFSET = "DronecatsUtcOffsetHours"
MORNING = Episode(**episode(conditions={"hour": 7}))


def with_settings(changes):
    def reply(method, result):
        return json.dumps(json.loads(result) | changes) if method == "getSettingsString" else result

    return reply


def without_sky_sphere(method, result):
    return [n for n in result if n != "SkySphere"] if method == "simListSceneObjects" else result


def test_fog_stages_and_moving_props_are_refused(fast_airsim):
    episodes = [
        episode(id="fog_m", conditions={"fog_m": 40}),
        episode(id="stages", stages=[{"asset": "Cube", "position": [6, 6, -1.5]}]),
        episode(id="motion", props=[tracking()["target"]]),
        episode(id="fine", conditions={"hour": 17, "noise": 4, "blur_px": 1, "seed": 3}),
    ]
    client = client_for(f"airsim://127.0.0.1:{fast_airsim}")
    reasons = client.unsupported_reasons([Episode(**each) for each in episodes])
    assert list(reasons) == ["fog_m", "stages", "motion"]
    assert all(name in why for name, why in reasons.items())


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (with_settings({OFFSET: None}), OFFSET),
        (with_settings({"OriginGeopoint": {"Latitude": -30}}), "Latitude"),
        (without_sky_sphere, "SkySphere"),
    ],
)
def test_an_hour_is_refused_where_the_sun_would_be_wrong(fast_airsim, reply, named):
    with Tap(fast_airsim, reply=reply) as tap:
        assert named in client_for(tap.url).unsupported_reasons([MORNING])["cube"]


def test_the_time_allows_for_the_longitude_and_the_zone_and_is_undone(fast_airsim):
    """At 30 degrees east the sun is two hours ahead of UTC. In late March it is 7 minutes late."""
    own = {"Enabled": False, "CelestialClockSpeed": 5}
    changes = {OFFSET: 3, "OriginGeopoint": {"Longitude": 30}, "TimeOfDay": own}
    asked = []

    def record(method, params):
        if method == "simSetTimeOfDay":
            asked.append(list(params))
            params[0] = False  # the server is not really in that place

    with (
        Tap(fast_airsim, record, with_settings(changes)) as tap,
        contextlib.closing(client_for(tap.url)) as client,
    ):
        client.reset(MORNING)
    (enabled, start, is_dst, speed, _, moves), undone = asked
    assert (enabled, is_dst, speed, moves) == (True, False, 0, True)
    late = datetime.fromisoformat(start) - datetime(2025, 3, 20, 7 - 2 + 3, 7)
    assert late.total_seconds() == approx(0, abs=60)
    assert undone == [False, "", False, 5, 60, True]


def test_the_morning_sun_is_in_the_east_on_a_server_in_another_zone(monkeypatch):
    """At 7 on an equinox at 47.6 degrees north, it is at azimuth 101.2 and 10.0 degrees up."""
    monkeypatch.setenv("TZ", "XST-5:30")
    facing = {"starts": [{"position": [0, 0, 0], "yaw_deg": 101.2}], "conditions": {"hour": 7}}
    with (
        serving("--speed", "4") as port,
        contextlib.closing(client_for(f"airsim://127.0.0.1:{port}")) as client,
    ):
        client.reset(Episode(**episode(**facing)))
        brightness = client.observe(["Drone1"])[0][0].min(2)
    rows, columns = np.nonzero(brightness >= brightness.max() - 3)
    assert (columns.mean(), rows.mean()) == approx((640, 360 - 640 * 0.176), abs=15)
