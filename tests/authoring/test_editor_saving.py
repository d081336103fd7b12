"""The editor never overwrites saved work, and a tab that cannot save loses nothing either."""

import json
import random
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from editor_page import editing, enter, press, save
from helpers import episode, start, write
from playwright.sync_api import expect

from dronecats_agent import Episode, load_episodes
from dronecats_agent.authoring.editor.store import Conflict, EpisodeStore, merge


@pytest.fixture
def second_tab(page):
    tab, errors = page.context.browser.new_page(), []
    tab.on("pageerror", errors.append)
    yield tab
    assert errors == []


def instructions(file):
    return {each.id: each.instruction for each in load_episodes(file)}


def rewrite(page, name, instruction):
    page.get_by_label("Episode", exact=True).select_option(name)
    page.get_by_label("Instruction").fill(instruction)


def save_into_conflict(page):
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("has changed since this tab read it")
    expect(page.locator("#status")).to_contain_text("Not saved")


@pytest.mark.parametrize("editors", [1, 2])
@pytest.mark.long
def test_the_second_tab_is_told_and_keeps_both(page, second_tab, tmp_path, editors):
    file = write(tmp_path, *(episode(id=name, instruction="old") for name in "abc"))
    with editing(file) as url, editing(file) if editors == 2 else nullcontext(url) as second_url:
        page.goto(url)
        second_tab.goto(second_url)
        rewrite(second_tab, "b", "second")
        rewrite(second_tab, "c", "second")
        rewrite(page, "a", "first")
        rewrite(page, "c", "first")
        save(page)
        save_into_conflict(second_tab)
        assert instructions(file) == {"a": "first", "b": "old", "c": "first"}
        press(second_tab, "Keep both")
        expect(second_tab.locator("#status")).to_contain_text("Your c is now c-2")
        expect(second_tab.get_by_label("Id", exact=True)).to_have_value("c-2")
        assert instructions(file) == {"a": "first", "b": "second", "c": "first", "c-2": "second"}
        rewrite(second_tab, "b", "and on")
        save(second_tab)
        save_into_conflict(page)  # now it is the first tab that is behind
        page.close()
    assert instructions(file)["b"] == "and on" and list(tmp_path.iterdir()) == [file]


@pytest.mark.long
def test_every_way_on_after_the_file_changes_on_disk(page, tmp_path):
    file = write(tmp_path, episode())
    with editing(file, page=page) as url:
        page.goto(url)
        rewrite(page, "cube", "mine")
        write(tmp_path, episode(instruction="theirs"))
        save_into_conflict(page)
        with page.expect_download() as download:
            press(page, "Download mine")
        download.value.save_as(tmp_path / "copy.json")
        assert instructions(tmp_path / "copy.json") == {"cube": "mine"}
        press(page, "Reload")
        expect(page.get_by_label("Instruction")).to_have_value("theirs")
        rewrite(page, "cube", "mine again")
        save(page)

        # Overwriting is meant for the change that the user was told of, and not for a later one.
        write(tmp_path, episode(instruction="theirs again"))
        save_into_conflict(page)
        file.write_text('{"version": 1, "episodes": [half written')
        press(page, "Overwrite")
        expect(page.get_by_role("alert")).to_contain_text("changed once more")
        press(page, "Keep both")
        expect(page.get_by_role("alert")).to_contain_text("not valid JSON")
        assert file.read_text().endswith("half written")
        press(page, "Overwrite")
        expect(page.locator("#status")).to_have_text("Saved")
        assert instructions(file) == {"cube": "mine again"}

        write(tmp_path, episode(instruction="after a reload of the page"))
        page.reload()
        expect(page.get_by_label("Instruction")).to_have_value("after a reload of the page")
        save(page)


def test_an_edit_made_during_a_save_is_not_called_saved(page, tmp_path):
    file, held = write(tmp_path, episode()), []
    with editing(file, page=page) as url:
        page.goto(url)
        rewrite(page, "cube", "sent")
        page.route("**/save", lambda route: held.append(route))
        with page.expect_request("**/save"):
            press(page, "Save")
        page.get_by_label("Instruction").fill("typed meanwhile")
        with page.expect_response("**/save"):
            held[0].continue_()
        expect(page.get_by_role("button", name="Save", exact=True)).to_be_enabled()
        assert page.locator("#status").text_content() == "Not saved"
    assert instructions(file) == {"cube": "sent"}


def test_work_can_be_downloaded_after_the_command_has_stopped(second_tab, tmp_path):
    with editing(write(tmp_path, episode())) as url:
        second_tab.goto(url)
        rewrite(second_tab, "cube", "mine")
    press(second_tab, "Save")
    expect(second_tab.locator("#status")).to_contain_text("Download keeps your work")
    with second_tab.expect_download() as download:
        press(second_tab, "Download")
    assert download.value.suggested_filename == "episodes-copy.json"
    assert instructions(download.value.path()) == {"cube": "mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix modes and links")
def test_saving_keeps_the_mode_the_link_and_the_schema(page, tmp_path):
    file, link = tmp_path / "private.json", tmp_path / "link.json"
    file.write_text(json.dumps({"$schema": "s.json", "version": 1, "episodes": [episode()]}))
    file.chmod(0o600)
    link.symlink_to(file)
    with editing(link, page=page) as url:
        page.goto(url)
        enter(page, "North, m", "14")
        save(page)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and link.is_symlink()
    assert load_episodes(file)[0].target.position[0] == 14
    assert json.loads(file.read_text())["$schema"] == "s.json"


def test_of_editors_that_save_at_the_same_moment_exactly_one_wins(tmp_path):
    file, together = write(tmp_path, episode()), threading.Barrier(4)
    revision = EpisodeStore(file).read().revision

    def try_to_save(name):
        together.wait()
        try:
            EpisodeStore(file).write([Episode(**episode(id=name))], revision)
        except Conflict:
            return None
        return name

    with ThreadPoolExecutor(4) as pool:
        winners = [name for name in pool.map(try_to_save, "abcd") if name]
    assert winners == list(instructions(file)) and list(tmp_path.iterdir()) == [file]


def test_keeping_both_loses_no_change_and_brings_nothing_back():
    rng = random.Random(3)
    base = {name: f"old {name}" for name in ("a", "a-2", "b", "c")}

    def edited(side):
        kept = {name: text for name, text in base.items() if rng.random() < 0.7}
        names = rng.sample([*base, "d", "D-2"], rng.randrange(4))
        return kept | {name: f"{side} {name}" for name in names}

    def episodes(texts):
        return [Episode(**episode(id=name, instruction=text)) for name, text in texts.items()]

    for _ in range(200):
        theirs, mine = edited("their"), edited("my")
        merged = merge(episodes(base), episodes(theirs), episodes(mine)).episodes
        changes = {*theirs.values(), *mine.values()} - set(base.values())
        untouched = set(theirs.values()) & set(mine.values())
        assert sorted(each.instruction for each in merged) == sorted(changes | untouched)
        assert len({each.id.casefold() for each in merged}) == len(merged)


def test_generate_does_not_overwrite_a_file_that_was_saved_while_it_worked(tmp_path):
    file = tmp_path / "episodes.json"
    what = ("--seed", 1, "--task", "tracking", "--map", "open", "--count", 4)
    with start("episodes", "generate", *what, "--out", file) as process:
        assert "[1/4]" in process.stderr.readline()
        write(tmp_path, episode())
        assert "episodes-2.json" in process.communicate()[1]
    assert list(instructions(file)) == ["cube"]
    assert len(instructions(tmp_path / "episodes-2.json")) == 4
