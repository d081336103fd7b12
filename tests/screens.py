"""A desktop's and a phone's browser. A test module asks for them with `pytest_plugins`.

Modules import this before pytest loads it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=45_000)

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1360, "height": 860}}


def _tab(browser, device):
    """Unlike `page`, it allows failed requests, since these tests take servers and files away."""
    tab, errors = browser.new_page(**device), []
    tab.on("pageerror", errors.append)
    yield tab
    tab.close()
    assert errors == []


@pytest.fixture
def phone(browser):
    yield from _tab(browser, PHONE)


@pytest.fixture(
    params=[DESKTOP, pytest.param(PHONE, marks=pytest.mark.slow)], ids=["desktop", "phone"]
)
def screen(browser, request):
    yield from _tab(browser, request.param)


def is_phone(page):
    return page.viewport_size == PHONE["viewport"]


def touch(page, x, y):
    """Tap on a phone, and click on a desktop."""
    (page.touchscreen.tap if is_phone(page) else page.mouse.click)(x, y)


def assert_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    for button in page.locator("button:visible").all():
        assert min(button.bounding_box()["width"], button.bounding_box()["height"]) >= 44
