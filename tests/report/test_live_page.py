"""The live page never undoes what its user does."""

import itertools
import shlex
import threading
from contextlib import contextmanager

import pytest
from helpers import FINISHED, episode, rotate, write
from playwright.sync_api import expect
from shown import choose

from dronecats_agent import fly
from dronecats_agent.report.live import live_server
from dronecats_agent.runs.progress import Watcher

pytest_plugins = ["screens"]


class LiveRun(Watcher):
    """A model's run of two flights. The model answers only as often as the test allows."""

    def __init__(self, endpoint, folder):
        self.allowed, self.began, self.is_over = threading.Semaphore(0), threading.Event(), False
        self.model = endpoint(lambda _: self.allowed.acquire() and self.reply())
        episodes = (episode(id=name, limits={"declarations": 1}) for name in "ab")
        self.file, self.out = write(folder, *episodes), folder / "my run"

    def reply(self):
        return FINISHED if self.is_over else rotate(15)

    def begin(self, run, status):
        self.server = live_server(run)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        self.began.set()

    def fly(self):
        options = {"camera": "160x90", "parallel": 1, "label": "Monday", **self.model.options}
        fly(self.file, out=self.out, watcher=self, **options)

    def stop_serving(self):
        self.server.shutdown()
        self.server.server_close()


@contextmanager
def flying(page, endpoint, folder, steps):
    run = LiveRun(endpoint, folder)
    thread = threading.Thread(target=run.fly)
    thread.start()
    try:
        run.allowed.release(steps)
        assert run.began.wait(120)
        page.goto(run.server.url)
        expect(page.locator("#link")).to_contain_text(f"step {steps} of {steps}")
        yield run
    finally:
        run.is_over = True
        run.allowed.release(2)
        thread.join()
        run.stop_serving()


@pytest.mark.long
def test_what_the_user_does_wins_over_a_refresh(screen, endpoint, tmp_path):
    link, held = screen.locator("#link"), []
    with flying(screen, endpoint, tmp_path, steps=6) as run:
        expect(screen.locator(".pane header")).to_contain_text("Monday (mock)")

        # The user acts while a refresh is on its way, which is when it could undo the most.
        screen.route("**/0/a", lambda route: held.append(route))
        with screen.expect_request("**/0/a"):
            run.allowed.release()
        screen.keyboard.press("ArrowLeft")
        screen.get_by_label("Previous step").click()
        before = link.text_content().partition(" of ")[0]
        screen.unroute("**/0/a")
        for route in held:
            route.fallback()
        expect(link).to_have_text(f"{before} of 7")
        expect(screen.get_by_label("Previous step")).to_be_focused()

        screen.reload()
        expect(link).to_have_text(f"{before} of 7")

        screen.get_by_role("button", name="Follow").click()
        run.allowed.release()
        expect(link).to_contain_text("step 8 of 8")

        # Opening a prompt stops the following, and the next step leaves it open and scrolled.
        screen.get_by_text("System prompt").last.click()
        prompt = screen.locator(".call details[open] pre")
        prompt.evaluate("text => { text.scrollTop = 40; scrollTo(0, 120); }")
        scrolled = screen.evaluate("scrollY")
        run.allowed.release(2)
        expect(link).to_contain_text("step 8 of 10")
        assert prompt.evaluate("text => text.scrollTop") == 40
        assert screen.evaluate("scrollY") == scrolled > 0

        # Playing only ever goes forward, while the flight goes on.
        screen.get_by_label("Time").fill("0")
        screen.evaluate(
            """window.times = [];
            new MutationObserver(() => times.push(parseFloat(link.textContent)))
                .observe(link, { childList: true })"""
        )
        screen.keyboard.press("Space")
        run.allowed.release(4)
        expect(link).to_contain_text("step 14 of 14")
        times = screen.evaluate("times")
        assert len(times) > 10 and all(a <= b for a, b in itertools.pairwise(times))


def test_a_waiting_flight_and_the_end_of_the_run_are_explained(screen, endpoint, tmp_path):
    with flying(screen, endpoint, tmp_path, steps=2) as run:
        choose(screen, "b")
        expect(screen.locator(".outcome")).to_have_text("This flight is waiting for its turn.")
        run.is_over = True
        run.allowed.release()
        expect(screen.locator(".outcome")).to_have_text("This flight is in the air.")
        run.allowed.release()
        expect(screen.locator(".views")).to_contain_text("FINISHED: does not qualify")
        expect(screen.locator(".outcome")).to_contain_text("It failed")
    expect(screen.locator("#ended")).to_be_visible()
    command = screen.locator("#command").text_content()
    assert shlex.split(command) == ["dronecats", "replay", str(run.out)]
    choose(screen, "a")
    expect(screen.locator("#instruction")).to_contain_text("The command at the top")
