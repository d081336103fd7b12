import os
import shutil
from pathlib import Path

# Set before numba is imported. Checked kernels get a cache of their own, apart from the user's.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "numba")
# The tests keep every core busy, so these libraries' own threads would only spin.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
# Without it, each of the many processes that the tests start would compile every import again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[name]

import pytest  # noqa: E402
from helpers import serving  # noqa: E402
from mock_endpoint import MockEndpoint  # noqa: E402


@pytest.fixture
def endpoint():
    """Makes test endpoints from a function of the request."""
    made = []

    def make(respond):
        made.append(MockEndpoint(respond))
        return made[-1]

    yield make
    for server in made:
        server.stop()


@pytest.fixture
def short_waits(monkeypatch):
    """Within this process, a call to a model is tried five times, with hardly a wait."""
    from dronecats_agent.endpoint import retry

    monkeypatch.setattr(retry, "BACKOFF_S", (0.01,) * 4)
    monkeypatch.setattr(retry, "RATE_LIMIT_BACKOFF_S", (0.01,) * 4)


@pytest.fixture(scope="session")
def fast_airsim():
    with serving("--speed", 4) as port:
        yield port


@pytest.fixture
def airsim_port():
    """A fresh server that runs at the wall clock's pace."""
    with serving() as port:
        yield port


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None and "CI" not in os.environ:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


@pytest.fixture
def page(browser):
    """A real browser's page. A script error or a request that leaves loopback fails the test."""
    page, troubles = browser.new_page(viewport={"width": 1360, "height": 860}), []
    local = ("http://127.0.0.1:", "file:", "data:", "blob:")
    page.on("pageerror", troubles.append)
    page.on("request", lambda sent: sent.url.startswith(local) or troubles.append(sent.url))
    # A refused request is logged too, but those are the page's to show.
    page.on(
        "console",
        lambda line: line.type == "error" and "422" not in line.text and troubles.append(line.text),
    )
    yield page
    for context in browser.contexts:
        context.close()
    assert troubles == []
