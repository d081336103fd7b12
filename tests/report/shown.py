"""Writing and serving the replay page in this process, for the browser tests."""

import re
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from dronecats_agent.report.live import live_server
from dronecats_agent.report.replay import write_page
from dronecats_agent.report.shown_runs import open_replay


def show(page, *runs, at=""):
    """Write the page of these runs beside the first, and open it."""
    replay, file = open_replay(runs), runs[0].parent / "page.html"
    write_page(replay, replay.flight_ids, file)
    page.goto("about:blank")
    page.goto(file.as_uri() + at)


@contextmanager
def watching(page, run):
    with live_server(run) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            page.goto(server.url)
            yield server
        finally:
            page.goto("about:blank")
            server.shutdown()


def open_list(page):
    """On a phone the list of flights is folded away."""
    expect(page.locator("#flights a").first).to_be_attached()
    if not page.locator("#chooser").evaluate("fold => fold.open"):
        page.locator("#chooser summary").click()


def choose(page, flight):
    open_list(page)
    page.get_by_role("link", name=re.compile(f"^{flight} ")).click()
    expect(page.locator("#title")).to_have_text(flight)
