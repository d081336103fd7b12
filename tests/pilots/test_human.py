"""Flying by hand, in a real browser."""

import base64
import json
import queue
import signal
import sys
import urllib.error
import urllib.request
import webbrowser
from concurrent.futures import Future
from threading import Thread

import pytest
from helpers import FINISHED, dronecats, episode, fleet, go, records, rotate, start, write
from playwright.sync_api import expect
from screens import assert_fits_a_phone, is_phone, touch

from dronecats_agent import InputError, fly
from dronecats_agent.flight.reflight import audit
from dronecats_agent.report.progress import LiveWatcher
from dronecats_agent.report.settings import pilot_name

pytest_plugins = ["screens"]


@pytest.fixture
def by_hand(monkeypatch):
    """Starts a run in this process, and returns the page's address and the future score."""
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)

    def begin(file, **options):
        score = Future()
        options = {"pilot": "human", "camera": "320x180", "out": file.parent / "run"} | options
        Thread(target=lambda: score.set_result(fly(file, **options)), daemon=True).start()
        return opened.get(timeout=120), score

    return begin


def my_turn(page):
    expect(page.locator("#left")).to_be_enabled()


def click_in_frame(page, across, down, drone=0):
    my_turn(page)
    box = page.locator(".now img").nth(drone).bounding_box()
    touch(page, box["x"] + across * box["width"], box["y"] + down * box["height"])


def press(page, key):
    my_turn(page)
    if is_phone(page):
        page.locator({"ArrowLeft": "#left", "f": "#finished", "Enter": "#send"}[key]).tap()
    else:
        page.keyboard.press(key)


def actions(run, flight="cube"):
    steps = records(run, flight, "decision")
    return [[move["action"] for move in step["drones"].values()] for step in steps]


def call(url, path, body=None):
    with urllib.request.urlopen(url + path, body and json.dumps(body).encode()) as response:
        return json.load(response)


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a Unix signal")
def test_an_episode_is_flown_to_a_success_across_a_stop_and_checked(screen, tmp_path):
    file = write(tmp_path, episode(starts=[{"position": [0, 0, 0], "yaw_deg": 45}]))
    run = tmp_path / "run"
    command = ("fly", file, "--pilot", "human", "--timeout", 0.1, "--out", run)

    def open_page(process):
        screen.goto(next(line for line in process.stderr if "Fly at" in line).split()[-1])

    with start(*command, env={"BROWSER": "true"}) as process:
        try:
            open_page(process)
            expect(screen.locator("#instruction")).to_have_text("Fly to the red cube.")
            press(screen, "ArrowLeft")
            click_in_frame(screen, 0.5, 0.5)
            expect(screen.locator("#user")).to_contain_text("2. go")
            process.send_signal(signal.SIGINT)
            expect(screen.locator("#instruction")).to_contain_text("The run is over")
            process.wait(60)
        finally:
            process.kill()
    with start(*command, env={"BROWSER": "true"}) as process:
        try:
            open_page(process)
            expect(screen.locator("#user")).to_contain_text("2. go")
            click_in_frame(screen, 0.5, 0.5)
            click_in_frame(screen, 0.5, 0.5)
            press(screen, "f")  # three steps of 3 m have left 3 m of the 12
            out, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert "pilot human" in out and "1/1" in out and "restarted" not in out
    kinds = [action["action"] for (action,) in actions(run)]
    assert kinds == ["rotate", "go", "go", "go", "finished"]
    assert "1 of 1 flights match" in dronecats("replay", run, "--check").stdout


def test_four_drones_are_flown_from_a_phone(phone, by_hand, tmp_path):
    url, score = by_hand(write(tmp_path, fleet(cap_s=2)), points="yx:pixels")
    phone.goto(url)
    click_in_frame(phone, 0.25, 0.75, drone=1)
    assert_fits_a_phone(phone)
    phone.get_by_role("button", name="Full size").tap()
    assert phone.locator(".now img").first.bounding_box()["width"] == 320
    press(phone, "ArrowLeft")
    phone.get_by_text("drone_1: no action yet").tap()
    press(phone, "f")
    press(phone, "Enter")
    assert score.result(60).complete
    ((declared, pointed, turned, hovered),) = actions(tmp_path / "run", "fleet")
    assert (declared, turned, hovered) == (FINISHED, rotate(-45), rotate(0))
    assert pointed["point"] == pytest.approx([250, 750], abs=12)
    assert list(audit(tmp_path / "run", ["fleet"])) == [("fleet", None)]


def test_a_double_click_and_a_held_key_are_one_step_each(page, by_hand, tmp_path):
    url, score = by_hand(write(tmp_path, episode(limits={"declarations": 1})))
    page.goto(url)
    my_turn(page)
    page.locator(".now").evaluate("frame => { frame.click(); frame.click(); }")
    my_turn(page)
    page.keyboard.down("ArrowRight")
    my_turn(page)
    page.keyboard.down("ArrowRight")  # it repeats
    page.reload()
    press(page, "f")
    score.result(60)
    assert [each["action"] for (each,) in actions(tmp_path / "run")] == ["go", "rotate", "finished"]


@pytest.mark.parametrize("crew", ["fleet", "commander"])
def test_the_page_gets_what_a_model_gets_and_no_more(by_hand, endpoint, tmp_path, crew, capsys):
    file = write(tmp_path, fleet(id="secret-name", cap_s=5))
    rules = {"past_frames": 1, "camera": "320x180", "crew": crew}
    url, score = by_hand(file, watcher=LiveWatcher(), **rules)
    shown = []
    while sum(len(question["drones"]) for question in shown) < 8:  # two steps of four drones
        question = call(url, f"question-after/{len(shown)}")["question"]
        shown.append(question)
        answer = {"question": question["number"], "actions": [go()] * len(question["drones"])}
        for wrong in ({"question": 99}, {"actions": []}, {"actions": [{"action": "land"}]}):
            with pytest.raises(urllib.error.HTTPError, match="422"):
                call(url, "answer", answer | wrong)
        call(url, "answer", answer)
    assert pilot_name(score.result(60).settings).startswith("human pilot")
    assert "--watch is left out" in capsys.readouterr().err

    def model(request):
        if "Mission:" in request.text:
            return {f"drone_{n}": "Fly to the red cube." for n in range(1, 5)}
        return {f"drone_{n}": go() for n in range(1, 5)} if crew == "fleet" else go()

    server = endpoint(model)
    fly(file, out=tmp_path / "model", **rules, **server.options)

    def as_sent(question):
        pictures = [p for drone in question["drones"] for p in (*drone["earlier"], drone["now"])]
        jpegs = [base64.b64decode(picture["url"].partition(",")[2]) for picture in pictures]
        texts = [
            *filter(None, (picture["label"] for picture in pictures)),
            question["prompt"]["user"],
        ]
        return question["prompt"]["system"], "\n".join(texts), jpegs

    sent = [(r.system, r.text, r.jpegs) for r in server.requests if "Mission:" not in r.text]
    assert sorted(map(as_sent, shown)) == sorted(sent)
    others = {"number", "flight", "seat", "instruction", "size_px", "can_think"}
    assert shown[0].keys() == {"prompt", "drones", *others} and "secret-name" not in str(shown)


@pytest.mark.parametrize("option", [{"parallel": 2}, {"ray": "local"}, {"sense": "depth"}])
def test_options_that_a_person_cannot_use_are_refused(option, tmp_path):
    with pytest.raises(InputError, match=f"--{next(iter(option))}"):
        fly(pilot="Human", out=tmp_path / "run", **option)
