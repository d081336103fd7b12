"""The clocks, crews and histories, through the Python API on the embedded simulator."""

import json
import math
from itertools import pairwise

from helpers import FINISHED, THINK, episode, fleet, go, records, rotate, script, tracking, write
from pytest import approx

from dronecats_agent import Reply, fly


def flown(tmp_path, spec, pilot, name="run", **options):
    score = fly(write(tmp_path, spec), pilot=pilot, out=tmp_path / name, **options)
    return score.flights[0], *(
        records(tmp_path / name, spec["id"], k) for k in ("tick", "decision")
    )


def test_step_waits_for_the_action_and_captures_on_ticks(tmp_path):
    _, ticks, steps = flown(tmp_path, episode(10), script(go(), rotate(30), THINK, go()))
    # A move takes 2.5 s; 30 degrees take 0.5 s and 0.75 s of rest, rounded up to a tick.
    assert [step["t"] for step in steps] == [0, 2.5, 4, 6.5, 9]
    assert [tick["t"] for tick in ticks] == [n / 2 for n in range(21)]
    assert ticks[0] == {
        "type": "tick",
        "t": 0,
        "drones": {"Drone1": {"position": [0, 0, -1.5], "yaw_deg": 0}},
        "target": [12, 0, -1.5],
    }
    assert ticks[13]["drones"]["Drone1"]["yaw_deg"] == approx(30, abs=0.1)


def test_realtime_overlaps_the_move_and_waits_for_the_turn(tmp_path):
    pilot = script(go(), rotate(30), go())
    _, ticks, steps = flown(tmp_path, episode(6), pilot, latency_s=1.2)
    assert [(s["t"], s["reply_t"]) for s in steps] == [(0, 1.2), (1.5, 2.7), (4, 5.2), (5.5, 6.7)]
    north_m = [tick["drones"]["Drone1"]["position"][0] for tick in ticks]
    assert north_m[2] == 0 and north_m[5] > north_m[3] > 0
    assert steps[-1]["drones"]["Drone1"]["setpoints"] == []  # it came after the cap
    during, after = (seen.views["Drone1"].history[0] for seen in pilot.seen[1:3])
    assert (during.status, after.status) == ("in progress", "interrupted")
    # It flew from 1.2 s to 2.7 s, which is between these ticks.
    assert north_m[5] < after.moved_m < north_m[6]


def test_the_history_gives_what_the_drone_really_did(endpoint, tmp_path):
    wall = {"asset": "Cube", "position": [4, 0, -2], "scale": [0.2, 30, 4]}
    replies = [go(), THINK, go(), go(), rotate(-120), go(depth_m=1), THINK]
    server = endpoint(lambda request: replies[min(request.number, 6)])
    fly(write(tmp_path, episode(16, props=[wall])), out=tmp_path / "run", **server.options)
    poses = [
        step["drones"]["Drone1"]["capture"] for step in records(tmp_path / "run", kind="decision")
    ]
    flown_m = [math.dist(a["position"], b["position"]) for a, b in pairwise(poses)]
    told = [request.text.splitlines()[-1] for request in server.requests]
    assert flown_m[0] < 2.5 and told[1].endswith(f": flew {flown_m[0]:.1f} m")
    assert (
        flown_m[1] > 0.5
        and f"think: hovered and drifted {flown_m[1]:.1f} m" in server.requests[2].text
    )
    assert "flew 0.0 m, but was blocked" in told[4]
    turned_deg = poses[4]["yaw_deg"] - poses[5]["yaw_deg"]
    assert f"turned {turned_deg:.0f} degrees left (the limit is 90)" in told[5]
    assert "made no step, as the depth was too small" in told[6]


def test_realtime_charges_the_measured_latency_and_step_does_not(tmp_path):
    pilot = script(Reply(json.dumps(THINK), latency_s=3.2))
    for clock, times in (("realtime", [0, 3.5, 7]), ("step", [0, 2.5, 5, 7.5])):
        _, _, steps = flown(tmp_path, tracking(cap_s=8), pilot, clock, clock=clock)
        assert [step["t"] for step in steps] == times
        assert steps[1]["drones"]["Drone1"]["capture"]["target"][1] == approx(0.3 * times[1])


def test_a_declaration_answered_after_the_cap_counts(tmp_path):
    near = episode(2, starts=[{"position": [8, 0, 0]}])
    assert flown(tmp_path, near, script(FINISHED), latency_s=9)[0].status == "success"


def test_a_flight_stops_at_success_unless_full(tmp_path):
    near = episode(5, starts=[{"position": [8, 0, 0]}])
    assert flown(tmp_path, near, "stop")[0].duration_s == 0
    assert flown(tmp_path, near, "stop", "full", full=True)[0].duration_s == 5


def test_a_fleet_waits_for_its_slowest_drone(tmp_path):
    pilot = script({"drone_1": rotate(15), "drone_2": go(1000, 500), "drone_3": THINK}, "nonsense")
    verdict, _, steps = flown(tmp_path, fleet(cap_s=7), pilot)
    assert [step["t"] for step in steps] == [0, 0.75 + 0.75 + 2.5, 6.5]
    assert [seen.reasoning for seen in pilot.seen] == [False, True, False]
    assert verdict.unusable_replies == 1 + 4 + 4


def test_a_pilot_gets_five_actions_of_history_and_no_truth(tmp_path):
    pilot = script(*(rotate(n) for n in range(1, 9)))
    flown(tmp_path, episode(8), pilot)
    view = pilot.seen[7].views["Drone1"]
    assert [past.action.angle_deg for past in view.history] == [3, 4, 5, 6, 7]
    assert view.pose is None and not hasattr(view, "truth")


def test_contact_blocks_is_logged_and_does_not_end_the_flight(tmp_path):
    wall = {"asset": "Cube", "position": [9, 0, -2], "scale": [0.2, 30, 4]}
    pilot = script(*[go()] * 5, FINISHED)
    verdict, ticks, _ = flown(tmp_path, episode(15, props=[wall]), pilot)
    assert max(tick["drones"]["Drone1"]["position"][0] for tick in ticks) < 8.9 - 0.5
    assert (verdict.collisions, verdict.duration_s) == (1, 15)
    assert pilot.seen[-1].views["Drone1"].history[-1].blocked
    # Within 5 m, but the wall hides it.
    assert verdict.navigation_error_m < 5 and verdict.failure_mode == "declared"


def test_a_pilot_that_breaks_is_an_error(tmp_path):
    for name, pilot in (("raises", lambda _: 1 / 0), ("none", lambda _: None)):
        assert flown(tmp_path, episode(), pilot, name)[0].status == "error"


def test_the_same_replies_give_the_same_flight_at_any_parallel(tmp_path):
    path = write(tmp_path, tracking(cap_s=12), fleet(cap_s=6))

    def files(name, **options):
        fly(path, pilot="random", repeats=2, latency_s=0.7, out=tmp_path / name, **options)
        found = sorted((tmp_path / name / "flights").rglob("*.*"))
        return [file.read_bytes().split(b"\n", 1)[1] for file in found]

    assert files("one", parallel=1) == files("four", parallel=4) != files("other", seed=1)
