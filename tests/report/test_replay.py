"""The replay page in a real browser, and the videos."""

import json
import re
import shutil
import threading

import av
import cv2
import pytest
from helpers import FINISHED, dronecats, episode, fleet, go, records, start, tracking, write
from mock_endpoint import steer_by_pixels
from playwright.sync_api import expect

from dronecats_agent import fly
from dronecats_agent.report import replay
from dronecats_agent.report.shown_runs import open_replay

ATTACK = "</script><img src=x onerror=\"document.title='owned'\"><!--"


@pytest.fixture
def run(endpoint, tmp_path):
    server = endpoint(lambda request: f"{ATTACK} {json.dumps(steer_by_pixels(request))}")
    path = write(tmp_path, episode(instruction=ATTACK), fleet(), tracking(cap_s=5))
    fly(path, out=tmp_path / "run", label=ATTACK, **server.options)
    return tmp_path / "run"


def opened(page, tmp_path, *runs):
    """The page is moved away from the runs, so it must hold everything."""
    dronecats("replay", *runs, "--html", tmp_path / "page.html")
    (tmp_path / "away").mkdir()
    page.on("request", lambda sent: sent.url.startswith("http") and pytest.fail(sent.url))
    page.goto(shutil.move(tmp_path / "page.html", tmp_path / "away" / "page.html").as_uri())


def frames(page):
    return page.locator(".views image").evaluate_all(
        "all => all.map(one => one.getAttribute('href'))"
    )


def test_a_solo_flight_scrubs_plays_and_keeps_text_as_text(page, run, tmp_path):
    opened(page, tmp_path, run)
    expect(page.locator("#instruction")).to_have_text(ATTACK)
    expect(page.locator(".reply:visible")).to_contain_text(ATTACK)
    expect(page.locator(".views")).to_contain_text("true depth 11.5 m")
    first = frames(page)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#link")).to_contain_text("2.5 s · step 2")
    second = frames(page)
    page.reload()  # the address is a link to this step
    expect(page.locator("#link")).to_contain_text("2.5 s · step 2")
    assert frames(page) == second != first
    page.get_by_label("Time").fill("7")
    expect(page.locator("#link")).to_contain_text("step 3")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".views")).to_contain_text("FINISHED: qualifies")
    page.get_by_label("Verdict").select_option("failure")
    expect(page.locator("#flights a:visible")).to_have_text([re.compile("moving.*grounded")])
    assert page.title() == "DroneCATS replay" and page.locator("img").count() == 0


def test_a_fleet_shows_four_frames(page, run, tmp_path):
    opened(page, tmp_path, run)
    page.locator("#flights a", has_text="fleet").click()
    expect(page.locator(".views image")).to_have_count(4)
    first = frames(page)
    page.get_by_label("Time").fill("5")
    assert len({*first, *frames(page)}) == 8


def test_two_runs_go_side_by_side_in_step(page, run, tmp_path):
    fly(tmp_path / "episodes.json", crew="commander", out=tmp_path / "other")
    opened(page, tmp_path, run, tmp_path / "other")
    expect(page.locator(".pane")).to_have_count(2)
    first = frames(page)
    page.get_by_label("Time").fill("5")
    assert first[0] == first[1] and first[0] not in frames(page)
    page.locator("#flights a", has_text="fleet").click()
    expect(page.locator(".pane").last).to_contain_text("Order: Fly to the red cube.")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_many_frames_stay_beside_the_page_and_it_says_so(page, run, tmp_path, monkeypatch):
    monkeypatch.setattr("dronecats_agent.report.frames.MAX_EMBEDDED_BYTES", 1000)
    for file, home in (
        (run / "replay.html", "flights"),
        (tmp_path / "out" / "a b.html", "a b_frames"),
    ):
        assert home in replay.write_page(open_replay([run]), ["cube"], file)
        with page.expect_response(re.compile(r"0000-Drone1\.jpg")):
            page.goto(file.as_uri())
        expect(page.locator("#notes")).to_contain_text("Frames are beside this page")


def test_a_log_cannot_put_another_file_in_the_page(run, tmp_path):
    (tmp_path / "private.jpg").write_bytes(b"private")
    log = run / "flights" / "cube" / "log.jsonl"
    log.write_text(log.read_text().replace("frames/0000-Drone1.jpg", "../../../private.jpg"))
    (run / "flights" / "fleet" / "log.jsonl").write_text("damaged")
    replay.write_page(open_replay([run]), ["cube", "fleet"], tmp_path / "page.html")
    assert "cHJpdmF0ZQ" not in (tmp_path / "page.html").read_text("utf-8")


def test_videos_hold_every_step_and_play_in_a_browser(page, run, tmp_path):
    count = len(records(run, "cube", "decision")) + 2  # the last picture is held
    for name in ("a.mp4", "a.gif"):
        dronecats("replay", run, "--only", "cube", "--video", tmp_path / name)
    with av.open(tmp_path / "a.mp4") as video:
        assert len(list(video.decode())) == count
    assert len(cv2.imreadanimation(str(tmp_path / "a.gif"))[1].frames) == count
    (tmp_path / "v.html").write_text('<video src="a.mp4" muted autoplay></video><img src="a.gif">')
    page.goto((tmp_path / "v.html").as_uri())
    page.wait_for_function(
        "document.querySelector('video').currentTime > 0 && document.images[0].naturalWidth"
    )


@pytest.mark.long
def test_watch_follows_a_flight_as_it_goes(page, endpoint, tmp_path):
    allowed = threading.Semaphore(1)
    server = endpoint(
        lambda request: allowed.acquire(timeout=60) and (go() if request.number < 3 else FINISHED)
    )
    command = (
        "fly",
        write(tmp_path, episode()),
        *server.args,
        "--watch",
        "--out",
        tmp_path / "run",
    )
    with start(*command, env={"BROWSER": "true"}) as process:
        try:
            page.goto(next(line for line in process.stderr if "Watch at" in line).split()[-1])
            expect(page.locator("#link")).to_contain_text("step 1 of 1", timeout=45_000)
            expect(page.locator("#flights")).to_contain_text("flying")
            allowed.release(3)
            expect(page.locator("#flights")).to_contain_text("success")
            expect(page.locator(".views")).to_contain_text("FINISHED: qualifies")
            page.goto("about:blank")
            assert process.wait(30) == 0
        finally:
            process.kill()
