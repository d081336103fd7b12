"""Starting the episode editor, and working its page as a user does."""

import re
from contextlib import contextmanager

from helpers import start
from playwright.sync_api import expect

expect.set_options(timeout=45_000)


@contextmanager
def editing(*args, page=None):
    """Yields the address. A page is closed first, or it would log its cut-off requests."""
    with start("episodes", "edit", *args, "--no-browser") as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            if page:
                page.close()
            process.kill()


def on_screen(page, north, east):
    script = "([x, y]) => new DOMPoint(x, y).matrixTransform(board.getScreenCTM()).toJSON()"
    point = page.evaluate(script, [east, -north])
    return point["x"], point["y"]


def place(page, tool, north, east):
    page.get_by_label(tool).check()
    page.locator("#board").scroll_into_view_if_needed()
    page.mouse.click(*on_screen(page, north, east))


def drag(page, begin, end):
    page.get_by_label("Select", exact=True).check()
    page.locator("#board").scroll_into_view_if_needed()
    page.mouse.move(*on_screen(page, *begin))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def enter(page, label, value):
    page.get_by_label(label, exact=True).fill(value)
    page.keyboard.press("Tab")


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def save(page):
    press(page, "Save")
    expect(page.locator("#status")).to_have_text("Saved")
