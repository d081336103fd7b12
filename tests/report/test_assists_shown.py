"""The replay page and the video show both what the pilot proposed and what was flown."""

import json
import re

import cv2
import numpy as np
import pytest
from helpers import FINISHED, episode, go, records, script, write
from playwright.sync_api import expect
from shown import show

from dronecats_agent import fly
from dronecats_agent.report.shown_runs import open_replay
from dronecats_agent.report.video import write_video


@pytest.fixture
def run(tmp_path):
    run = tmp_path / "run"
    fly(write(tmp_path, episode(cap_s=4)), pilot=script(go(), FINISHED), out=run, camera="320x180")
    log = records(run)
    move = next(record for record in log if record["type"] == "decision")["drones"]["Drone1"]
    move |= {"proposed": go(250, 750, 9), "assists": [{"assist": "shield", "text": "A wall."}]}
    (run / "flights" / "cube" / "log.jsonl").write_text("\n".join(map(json.dumps, log)))
    return run


def test_the_page_shows_both_points_and_the_note(page, run):
    show(page, run)
    for words in ("Flown: GO to [500, 500]", "Proposed: GO to [250, 750], depth 9 m", "A wall."):
        expect(page.locator(".views")).to_contain_text(words)
    frame = page.locator(".views image").bounding_box()
    for mark, share in ((".point:not(.proposed)", 0.5), (".point.proposed", 0.25)):
        box = page.locator(mark).bounding_box()
        across = (box["x"] + box["width"] / 2 - frame["x"]) / frame["width"]
        assert across == pytest.approx(share, abs=0.01)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".views")).not_to_contain_text("Proposed")


def test_a_run_with_the_range_assist_shows_the_depth_that_was_proposed(page, tmp_path):
    file, options = write(tmp_path, episode(cap_s=1)), {"assist": "range", "camera": "320x180"}
    fly(file, pilot=script(go(500, 485, 1)), out=tmp_path / "run", **options)
    show(page, tmp_path / "run")
    expect(page.locator(".pane header")).to_contain_text("assisted by range")
    expect(page.locator(".views")).to_contain_text("Proposed: GO to [500, 485], depth 1 m")
    # The cube's face is 11 m ahead of the camera.
    expect(page.locator(".views")).to_contain_text(re.compile(r"Assist range: .* 11(\.0)? m"))


def test_the_video_marks_the_proposed_point_in_pink(run, tmp_path):
    write_video(open_replay([run]), ["cube"], tmp_path / "a.gif")
    picture = cv2.imreadanimation(str(tmp_path / "a.gif"))[1].frames[0][100:360, :640, :3]
    rows, columns = np.nonzero((abs(picture.astype(int) - (220, 120, 255)) < 40).all(axis=2))
    assert (columns.mean(), rows.mean() + 100) == pytest.approx((160, 270), abs=3)
