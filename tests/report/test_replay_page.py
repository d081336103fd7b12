"""The replay page shows what the pilot had at each moment, and says what it cannot show."""

import json
import re
import shutil

import pytest
from helpers import FINISHED, dronecats, episode, fleet, go, records, rotate, script, write
from playwright.sync_api import expect
from screens import assert_fits_a_phone, touch
from shown import choose, open_list, show

from dronecats_agent import fly
from dronecats_agent.report.replay import write_page
from dronecats_agent.report.shown_runs import open_replay

pytest_plugins = ["screens"]
SMALL = {"camera": "160x90"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The oracle twice, and a pilot that declares too early and then flies into the cube."""
    folder = tmp_path_factory.mktemp("runs")
    near = episode(id="near", cap_s=30, starts=[{"position": [8, 0, 0]}])
    file = write(folder, episode(cap_s=30), near)
    fly(file, repeats=2, out=folder / "oracle", **SMALL)

    def hasty(observation):
        history = observation.views["Drone1"].history
        return json.dumps(FINISHED if len(history) == 1 else go() if history else rotate(0))

    fly(file, pilot=hasty, out=folder / "hasty", **SMALL)
    return folder / "oracle", folder / "hasty"


def test_each_step_shows_the_order_that_was_in_its_prompt(screen, endpoint, tmp_path):
    def answer(request):
        if "Mission:" not in request.text:
            return rotate(20)
        return {f"drone_{n}": f"Order number {request.number}." for n in (1, 2, 3)}

    options = {"crew": "commander", "latency_s": 2, **SMALL, **endpoint(answer).options}
    (verdict,) = fly(write(tmp_path, fleet(cap_s=20)), out=tmp_path / "run", **options).flights
    show(screen, tmp_path / "run")
    expect(screen.locator(".views figure").first).to_contain_text("No frame yet")
    expect(screen.locator(".calls")).to_be_hidden()  # the first order is still on its way
    orders = set()
    for step in records(tmp_path / "run", "fleet", "decision"):
        if "Drone2" in step["drones"]:
            order = re.search(r"Order number \d+\.", step["prompt"]["user"])[0]
            screen.get_by_label("Time").fill(f"{step['t']:g}")
            expect(screen.locator(".order").nth(1)).to_have_text(f"Order: {order}")
            orders.add(order)
    assert len(orders) >= 3
    screen.get_by_label("Time").fill("20")
    expect(screen.locator("#link")).to_contain_text(f"step {verdict.steps} of {verdict.steps}")
    age = f"Frame at {step['t']:g} s, {20 - step['t']:g} s ago"
    expect(screen.locator(".frame-time").nth(2)).to_have_text(age)


@pytest.mark.long
def test_a_comparison_pairs_repeats_and_tells_the_runs_apart(screen, runs):
    show(screen, *runs)
    rows = screen.locator("#flights a:visible")
    open_list(screen)
    expect(rows).to_have_count(4)
    expect(screen.locator("#legend")).to_contain_text("A: oracle baseline")
    screen.get_by_label("Verdict").select_option("differs")
    expect(rows).to_have_text([f"cube@{n}A successB failed: declared" for n in (1, 2)])

    # The arrows step after a filter was chosen, and the space bar plays after a click on a button.
    screen.get_by_label("Verdict").focus()
    screen.keyboard.press("ArrowRight")
    expect(screen.locator("#link")).to_contain_text("2.5 s · step 2 of")
    expect(screen.get_by_label("Verdict")).to_have_value("differs")
    screen.get_by_label("Next step").click()
    screen.keyboard.press("Space")
    expect(screen.locator("#link")).to_contain_text("30.0 s")

    ended_s = records(runs[0], "cube@1", "tick")[-1]["t"]
    expect(screen.locator(".frame-time").first).to_contain_text(
        f"the flight ended at {ended_s:g} s"
    )
    expect(screen.locator(".ended")).to_have_count(1)
    screen.get_by_label("Verdict").select_option("")
    choose(screen, "near@2")
    expect(screen.locator(".pane").last).to_contain_text("Flight near.")


def test_a_failure_is_explained_and_a_wrong_link_is_not_followed(screen, runs):
    show(screen, runs[1])
    # The hull reaches 0.65 m ahead, and the cube's face is 0.5 m from its centre.
    words = (
        r"It failed: it declared .* 1 declaration, closest distance 1\.[12] m, \d+ collisions?\."
    )
    expect(screen.locator(".outcome")).to_have_text(re.compile(words))
    dot = screen.locator(".chart .declaration")
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    touch(screen, box["x"] + box["width"] + 5, box["y"])
    expect(screen.locator(".views")).to_contain_text("FINISHED: does not qualify")
    show(screen, runs[1], at="#flight=gone&t=3")
    expect(screen.locator("#instruction")).to_contain_text("This page has no flight gone")
    expect(screen.locator("#panes")).to_be_hidden()
    choose(screen, "near")


def test_a_missing_frame_is_named(screen, runs, tmp_path, monkeypatch):
    run = shutil.copytree(runs[1], tmp_path / "run")
    (run / "flights" / "cube" / "frames" / "0005-Drone1.jpg").unlink()
    monkeypatch.setattr("dronecats_agent.report.frames.MAX_EMBEDDED_BYTES", 0)
    write_page(open_replay([run]), ["cube"], run / "replay.html")
    screen.goto(shutil.move(run / "replay.html", tmp_path / "moved.html").as_uri())
    box = screen.locator(".missing-frame")
    expect(box).to_contain_text("flights/cube/frames/0000-Drone1.jpg is not beside this page")
    screen.keyboard.press("ArrowRight")
    expect(box).to_have_text("This frame is missing from the run's folder.")


def test_a_phone_shows_both_compared_frames_whole(phone, runs):
    show(phone, *runs)
    expect(phone.locator(".views image")).to_have_count(2)
    assert_fits_a_phone(phone)
    phone.locator("#instruction").evaluate("heading => heading.scrollIntoView()")
    player_top = phone.locator("#transport").bounding_box()["y"]
    for frame in phone.locator(".frame").all():
        box = frame.bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= player_top and box["width"] > 350


def test_naming_a_folder_as_the_page_leaves_nothing_behind(runs, tmp_path):
    (tmp_path / "pages").mkdir()
    assert "a folder" in dronecats("replay", runs[0], "--html", tmp_path / "pages", status=2).stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "pages"]


def test_an_airsim_run_shows_its_frames_and_its_simulator(screen, fast_airsim, tmp_path):
    sim = f"airsim://127.0.0.1:{fast_airsim}"
    file = write(tmp_path, episode(cap_s=3))
    fly(file, pilot=script(FINISHED), sim=sim, clock="step", out=tmp_path / "run")
    show(screen, tmp_path / "run")
    expect(screen.locator(".pane header")).to_contain_text("embedded-over-airsim, step")
    expect(screen.locator(".views")).to_contain_text("FINISHED: does not qualify")
    expect(screen.locator(".views .box")).to_be_visible()
    expect(screen.locator(".missing-frame")).to_be_hidden()
