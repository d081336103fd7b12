"""The episode editor, in a real browser."""

import json
import time
import urllib.error
import urllib.request

import pytest
from editor_page import editing, enter, on_screen, place
from helpers import dronecats, episode, serving, write
from playwright.sync_api import expect
from pytest import approx

from dronecats_agent import fly, load_episodes
from dronecats_agent.vehicles.airsim.rpc import Address, Connection


def test_an_episode_is_authored_saved_and_flown(page, tmp_path):
    file, checks = tmp_path / "mine.json", page.locator("#checks")
    with editing(file, page=page) as url:
        page.goto(url)
        expect(checks).to_have_text("The layout is valid.")
        first = page.locator("#frames image").get_attribute("href")
        place(page, "Place start", 12, 3)
        expect(checks).to_contain_text("inside the radius")
        place(page, "Place start", -4, 1)
        place(page, "Place target", 22, 1.5)
        enter(page, "Asset", "suv")
        page.get_by_label("Colour").select_option("blue")
        expect(checks).to_contain_text("says red, but the target is blue")
        page.get_by_label("Instruction").fill("Fly to the blue SUV. <img src=x onerror=alert(1)>")
        place(page, "Add waypoint", 35, 1.5)
        expect(checks).to_contain_text(
            "path runs through house"
        )  # straight on, to the street's end
        enter(page, "Speed, m/s", "0.1")
        place(page, "Add prop", 10, -8)
        page.mouse.move(*on_screen(page, 10, -8))
        page.mouse.down()
        page.mouse.move(*on_screen(page, 9, -9), steps=3)
        page.mouse.up()
        page.get_by_role("button", name="Check with the oracle").click()
        expect(checks).to_have_text("Valid, and the oracle solves it.")
        assert page.locator("#frames image").get_attribute("href") != first and not file.exists()
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#status")).to_have_text("Saved")
        page.screenshot(path=tmp_path / "editor.png")
    (saved,) = load_episodes(file)
    assert (saved.task, saved.target.asset, saved.target.motion.speed_mps) == (
        "tracking",
        "suv",
        0.1,
    )
    assert saved.starts[0].position == approx((-4, 1, 0), abs=0.2)
    assert saved.props[0].position == approx((9, -9, 0), abs=0.2)
    assert "1/1" in dronecats("fly", file, "--out", tmp_path / "run").stdout


@pytest.mark.long
def test_start_and_target_are_taken_from_a_live_airsim(page, tmp_path):
    file = tmp_path / "live.json"
    with serving("--map", "campus", "--speed", 4) as port:
        rpc, sim = Connection(Address("127.0.0.1", port), 20), f"airsim://127.0.0.1:{port}"
        bench = rpc.call("simGetObjectPose", "bench_1")["position"]
        there = {"x_val": bench["x_val"] * 0.7, "y_val": bench["y_val"] * 0.7, "z_val": 0}
        rpc.call("simSetVehiclePose", {"position": there}, True, "Drone1")
        time.sleep(0.3)
        with editing(file, "--sim", sim, page=page) as url:
            page.goto(url)
            enter(page, "Or map's actor", "bench_1")
            expect(page.get_by_label("Colour")).to_be_hidden()
            place(page, "Place start", 5, 5)
            page.get_by_role("button", name="present pose").click()
            expect(page.get_by_label("Down, m")).to_have_value("-0.25")
            page.get_by_role("button", name="Check in AirSim").click()
            expect(page.locator("#frames image")).to_have_count(1)
            page.get_by_role("button", name="Save").click()
            expect(page.locator("#status")).to_have_text("Saved")
        (saved,) = load_episodes(file)
        assert saved.starts[0].position[:2] == approx((there["x_val"], there["y_val"]), abs=0.01)
        assert saved.target.actor == "bench_1"
        assert fly(file, sim=sim, clock="step", out=tmp_path / "run").success_rate == 1


def test_it_writes_only_for_its_own_page_and_never_over_other_changes(tmp_path):
    file = write(tmp_path, episode())

    def save(url, **headers):
        body = json.dumps({"episodes": [episode(id="new")]}).encode()
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(urllib.request.Request(url + "save", body, headers))
        return refusal.value.code

    with editing(file) as url:
        assert url.startswith("http://127.0.0.1:")
        assert save(url.rsplit("/", 2)[0] + "/guess/") == 403
        assert save(url, Origin="http://elsewhere.example") == 403
        assert save(url, Host="elsewhere.example") == 403
        write(tmp_path, episode(id="theirs"))
        assert save(url) == 422
    assert load_episodes(file)[0].id == "theirs" and list(tmp_path.iterdir()) == [file]
