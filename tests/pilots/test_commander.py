import re

import pytest
from helpers import FINISHED, THINK, dronecats, fleet, go, records, rotate, write
from mock_endpoint import steer_by_pixels

from dronecats_agent import fly, verify

ORDERS = {f"drone_{n}": f"Turn {n}0 degrees." for n in (1, 2, 3, 4)}


def obey(request):
    angle = re.search(r"Instruction: Turn (-?\d+)", request.text)
    return rotate(int(angle[1])) if angle else THINK


def commanded(endpoint, tmp_path, replies, pilot=obey, cap_s=12, **options):
    commander = endpoint(lambda request: replies[min(request.number, len(replies) - 1)])
    pilots, run = endpoint(pilot), tmp_path / "run"
    options |= pilots.options | {"commander_model": "boss", "commander_base_url": commander.url}
    score = fly(write(tmp_path, fleet(cap_s=cap_s)), crew="commander", out=run, **options)
    steps = {f"Drone{n}": [] for n in (1, 2, 3, 4)}
    for step in records(run, "fleet", "decision"):
        ((drone, move),) = step["drones"].items()
        steps[drone].append((step["t"], move["action"].get("angle_deg")))
    return score.flights[0], records(run, "fleet", "orders"), steps, commander.requests


def test_orders_reach_the_right_drone_and_a_bad_reply_leaves_them_standing(endpoint, tmp_path):
    replies = [
        ORDERS | {"notes": "Saw a 7."},
        "Er...",
        {"drone_2": "Turn -15 degrees.", "drone_3": 5},
    ]
    verdict, orders, steps, asked = commanded(endpoint, tmp_path, replies)
    assert [record["t"] for record in orders] == [0, 5, 10]
    assert (orders[1]["orders"], orders[2]["orders"]) == ({}, {"Drone2": "Turn -15 degrees."})
    # Each on its own schedule: 10 degrees and the rest fit in two ticks, 40 need three.
    assert steps["Drone1"] == [(t, 10) for t in range(6)]  # then its order lapses
    assert steps["Drone4"] == [(1.5 * n, 40) for n in range(6)]
    assert steps["Drone2"][4:] == [(6, 20), (7.5, 20), (10, -15), (11, -15)]
    assert (len(asked[0].jpegs), asked[0].body["model"], verdict.unusable_replies) == (4, "boss", 2)
    assert "Saw a 7." in asked[2].text and "drone_1 (lapsed): Turn 10" in asked[2].text
    assert verdict.prompt_tokens == 100 * (verdict.steps + 3)


def test_a_commander_with_no_usable_order_earns_nothing_and_the_score_says_why(endpoint, tmp_path):
    verdict, _, steps, _ = commanded(endpoint, tmp_path, ["?"], steer_by_pixels, cap_s=20)
    assert (verdict.status, verdict.unusable_replies) == ("failure", 4) and not any(steps.values())
    (warning,) = verify(tmp_path / "run").warnings
    assert "4 of 4 replies of the commander were unusable" in warning
    dronecats("replay", tmp_path / "run", "--html", tmp_path / "page.html", "--check")


def test_a_declaration_calls_the_commander_at_once(endpoint, tmp_path):
    def pilot(request):
        return FINISHED if "Turn 30" in request.text and "1. go" in request.text else go()

    _, orders, _, _ = commanded(endpoint, tmp_path, [ORDERS], pilot, cap_s=4)
    assert [record["t"] for record in orders] == [0, 3]


def test_seats_wait_for_their_first_orders_under_latency(endpoint, tmp_path):
    _, orders, steps, _ = commanded(endpoint, tmp_path, [ORDERS], cap_s=3, latency_s=1.2)
    assert orders[0]["reply_t"] == 1.2 and {each[0][0] for each in steps.values()} == {1.5}


def test_the_pilots_key_does_not_go_to_the_commanders_server(endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "for-the-pilots")
    *_, asked = commanded(endpoint, tmp_path, [ORDERS], cap_s=1, api_key_env="MY_KEY")
    assert "authorization" not in asked[0].headers


@pytest.mark.long
def test_baselines_fly_under_a_commander_on_airsim(fast_airsim, tmp_path):
    args = (
        "--crew",
        "commander",
        "--sim",
        f"airsim://127.0.0.1:{fast_airsim}",
        "--out",
        tmp_path / "run",
    )
    assert "1/1" in dronecats("fly", write(tmp_path, fleet()), *args).stdout
