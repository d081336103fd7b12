"""`--no-frames`, and the frames that `replay` draws again and that `--check` compares."""

import base64
import json
import re

import cv2
from helpers import dronecats, episode, tracking, write
from mock_endpoint import steer_by_pixels

from dronecats_agent import fly


def embedded_jpegs(page):
    found = re.findall(r"data:image/jpeg;base64,([A-Za-z0-9+/=]+)", page.read_text("utf-8"))
    return sorted(map(base64.b64decode, found))


def test_replay_draws_the_very_frames_that_the_model_was_sent(endpoint, tmp_path):
    server, run, page = endpoint(steer_by_pixels), tmp_path / "run", tmp_path / "page.html"
    noisy = tracking(conditions={"noise": 4})
    options = (*server.args, "--camera", "320x180", "--no-frames", "--out", run)
    assert "2/2" in dronecats("fly", write(tmp_path, episode(), noisy), *options).stdout
    dronecats("replay", run, "--html", page, "--video", tmp_path / "a.gif", "--check")
    assert embedded_jpegs(page) == sorted(request.jpegs[0] for request in server.requests)
    assert "drawn again" in page.read_text("utf-8") and not list(run.rglob("*.jpg"))

    log = run / "flights" / "cube" / "log.jsonl"
    records = [json.loads(line) for line in log.read_bytes().splitlines()]
    next(each for each in records if each["type"] == "decision")["reply"] = '{"action":"think"}'
    log.write_text("".join(json.dumps(each) + "\n" for each in records))
    assert "cube gets no frames" in dronecats("replay", run, "--html", page).stderr
    assert len(embedded_jpegs(page)) < len(server.requests)


def test_check_notices_a_painted_frame_but_not_a_shade(tmp_path):
    run = tmp_path / "run"
    fly(write(tmp_path, episode()), camera="640x360", out=run)
    file = run / "flights" / "cube" / "frames" / "0005-Drone1.jpg"
    frame = cv2.imread(str(file))
    cv2.imwrite(str(file), cv2.add(frame, (2, 2, 2, 0)))
    dronecats("replay", run, "--check")
    cv2.imwrite(str(file), cv2.circle(frame, (200, 90), 5, (0, 0, 255), cv2.FILLED))
    checked = dronecats("replay", run, "--check", status=1)
    assert "frames/0005-Drone1.jpg is not what the drone saw" in checked.stdout
    file.write_bytes(b"")
    assert "is damaged" in dronecats("replay", run, "--check", status=1).stdout


def test_watching_needs_the_frames():
    assert "--no-frames" in dronecats("fly", "--no-frames", "--watch", status=2).stderr
