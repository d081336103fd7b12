"""Runs of `fly --say` in the replay page and the video."""

import shutil

import cv2
import pytest
from helpers import DATA, FINISHED, dronecats, go, script
from playwright.sync_api import expect
from shown import show, watching

from dronecats_agent.flight.config import FlyConfig
from dronecats_agent.flight.free_flight import fly_instruction
from dronecats_agent.report.shown_runs import open_replay
from dronecats_agent.report.video import write_video
from dronecats_agent.runs.progress import Watcher


def say(run, pilot, **options):
    config = FlyConfig.checked({"pilot": pilot, "out": run, "camera": "320x240"} | options)
    fly_instruction("Fly down the street.", config, Watcher())
    return run


def test_a_free_flight_opens_in_the_page_the_live_page_and_the_video(page, tmp_path):
    run = say(tmp_path / "run", script(go(), FINISHED))
    dronecats("replay", run, "--html", tmp_path / "a.html", "--video", tmp_path / "a.gif")
    assert len(cv2.imreadanimation(str(tmp_path / "a.gif"))[1].frames) == 4
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("#instruction")).to_have_text("Fly down the street.")
    expect(page.locator(".views")).to_contain_text("GO to [500, 500]")
    assert "target" not in page.locator(".pane").inner_text()
    frame = page.locator(".views image").bounding_box()
    assert frame["width"] / frame["height"] == pytest.approx(4 / 3, abs=0.01)
    assert page.locator(".scenery").count() > 100
    with watching(page, run):
        expect(page.locator("#flights")).to_contain_text("declared")
        expect(page.locator(".views")).to_contain_text("FINISHED")


def test_a_free_flight_that_ended_in_an_error_shows_its_steps_and_the_error(page, tmp_path):
    replies = iter([go()])
    run = say(tmp_path / "run", lambda seen: script(next(replies, None) or 1 / 0)(seen))
    show(page, run)
    expect(page.locator(".pane")).to_contain_text("division by zero")
    expect(page.locator(".views")).to_contain_text("GO to")
    write_video(open_replay([run]), ["say"], tmp_path / "a.gif")


def test_another_vehicle_is_not_drawn_on_an_embedded_map(page, fast_airsim, tmp_path):
    show(
        page,
        say(tmp_path / "run", "stop", sim=f"airsim://127.0.0.1:{fast_airsim}", camera="1280x720"),
    )
    expect(page.locator(".views")).to_contain_text("FINISHED")
    expect(page.locator(".scenery")).to_have_count(0)


def test_a_free_flight_of_the_first_release_opens(page, tmp_path):
    show(page, shutil.copytree(DATA / "runs-v1" / "say", tmp_path / "run"))
    expect(page.locator("#instruction")).to_have_text("Fly down the street.")
    expect(page.locator(".views")).to_contain_text("FINISHED")
