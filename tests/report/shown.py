"""Writing and serving the replay page in this process, for the browser tests."""

import threading
from contextlib import contextmanager

from dronecats_agent.report.replay import live_server, write_page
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
