"""The editor loses no work, edits every field, and says what to do about a problem."""

import json
import re
import threading
from contextlib import contextmanager

import pytest
from editor_page import drag, enter, on_screen, place, press, save
from helpers import episode, fleet, tracking, write
from own_models import box, ground, obj_text, saved
from playwright.sync_api import expect
from pytest import approx
from screens import assert_fits_a_phone, touch

from dronecats_agent import Episode, InputError, load_episodes
from dronecats_agent.authoring.editor.server import editor_server
from dronecats_agent.authoring.editor.session import EditorSession
from dronecats_agent.core.conditions import Conditions
from dronecats_agent.core.episode import Limits, Motion, Prop, Start, Target
from dronecats_agent.flight.solvability import examine
from dronecats_agent.vehicles.embedded import EmbeddedSimulator

pytest_plugins = ["screens"]
VALID = "The layout is valid."


def session(file):
    return EditorSession(file, EmbeddedSimulator(), examine)


@contextmanager
def editor(page, file):
    with editor_server(session(file), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            page.goto(server.url)
            expect(page.locator("body")).to_have_class("ready")
            yield
        finally:
            server.shutdown()


def select(page, name):
    key = page.locator("#item-list option", has_text=name).first.get_attribute("value")
    page.get_by_label("Things in this episode").select_option(key)


def choose(page, label, value):
    page.get_by_label(label, exact=True).select_option(value)


def sign(text, east):
    return {"asset": "plate", "position": [10, east, -1], "text": text}


def test_no_one_action_loses_work(screen, tmp_path):
    starts = [{"position": [0.125, y, 0], "yaw_deg": y} for y in (-6, -2, 2)]
    first = fleet(map="campus", starts=starts, anchors=[[11.5, 0, -1.5]])
    file = write(tmp_path, first, tracking(), episode())
    before, names = load_episodes(file), screen.locator("#episode option")
    with editor(screen, file):
        drag(screen, (12, 0), (20, 9))
        expect(screen.get_by_label("East, m")).to_have_value(re.compile(r"^(9|8\.[89])"))
        screen.keyboard.press("Control+z")
        expect(screen.get_by_label("East, m")).to_have_value("0")
        expect(screen.locator("#status")).to_have_text("Saved")
        screen.keyboard.press("Control+Shift+z")
        expect(screen.get_by_label("East, m")).not_to_have_value("0")
        press(screen, "Undo")

        screen.get_by_role("button", name="Remove episode").dblclick()
        expect(names).to_have_text(["moving", "cube"])
        press(screen, "Undo")

        # Each of these changes is taken back by hand, and not by Undo.
        choose(screen, "Task", "approaching")
        choose(screen, "Map", "blocks")
        expect(screen.get_by_label("East, m")).to_have_value("300")
        choose(screen, "Map", "campus")
        expect(screen.get_by_label("East, m")).to_have_value("0")
        choose(screen, "Task", "commanding")
        enter(screen, "Or map's actor", "bench_1")
        expect(screen.get_by_label("Colour")).to_be_hidden()
        enter(screen, "Or map's actor", "")
        enter(screen, "North, m", "")
        expect(screen.locator("#status")).to_contain_text("North, m cannot be empty")
        expect(screen.get_by_label("North, m")).to_have_value("12")
        choose(screen, "Episode", "moving")
        choose(screen, "Task", "searching")
        expect(screen.get_by_label("Speed, m/s")).to_be_hidden()
        choose(screen, "Task", "tracking")
        save(screen)
    assert load_episodes(file) == before


def test_undoing_a_reload_brings_the_conflict_back(screen, tmp_path):
    file = write(tmp_path, episode())
    with editor(screen, file):
        screen.get_by_label("Instruction").press_sequentially("Mine. ")
        write(tmp_path, episode(instruction="theirs"))
        press(screen, "Save")
        press(screen, "Reload")
        expect(screen.get_by_label("Instruction")).to_have_value("theirs")
        press(screen, "Undo")
        expect(screen.get_by_label("Instruction")).to_have_value(re.compile("Mine"))
        press(screen, "Save")
        press(screen, "Not now")
        press(screen, "Undo")  # all the letters at once
        expect(screen.get_by_label("Instruction")).to_have_value("Fly to the red cube.")
    assert load_episodes(file)[0].instruction == "theirs"


def test_on_a_phone_typing_goes_to_the_sign_that_was_selected(phone, tmp_path):
    file = write(tmp_path, episode(props=[sign("A", -10), sign("B", 10), sign("C", 20)]))

    def tap_beside(east):
        phone.locator("#board").scroll_into_view_if_needed()
        x, y = on_screen(phone, 10, east)
        touch(phone, x + 12, y + 8)  # the plate itself is about 2 px wide

    with editor(phone, file):
        assert_fits_a_phone(phone)
        expect(phone.locator("#board text")).to_have_text(["A", "B", "C", "Target", "Start"])
        tap_beside(-10)
        phone.get_by_label("Text", exact=True).fill("first")
        phone.get_by_label("Scale", exact=True).fill("2")
        tap_beside(10)
        expect(phone.get_by_label("Text", exact=True)).to_have_value("B")
        select(phone, 'Prop 3: plate "C"')
        phone.keyboard.press("Delete")
        save(phone)
    props = load_episodes(file)[0].props
    assert [(prop.text, prop.scale[0]) for prop in props] == [("first", 2), ("B", 1)]


def test_every_field_of_an_episode_can_be_set(screen, tmp_path):
    file = write(tmp_path, episode())
    typed = {
        "Id": "all",
        "Instruction": "Go.",
        "Pair": "p",
        "Shortest path, m": "9",
        "Drone scale": "0.5",
        "Map's name or file": "park",
        "Radius, m": "4",
        "Time cap, s": "20",
        "Fails at wrong declaration": "2",
        "Stop depth, m": "1",
        "Slow depth, m": "3",
        "Step cap, m": "2",
        "Floor, m": "0.5",
        "Hour, 6 to 18": "7",
        "Fog, m": "90",
        "Noise, of 255": "3",
        "Blur, px": "1",
        "Seed": "8",
    }
    look = {"Asset": "sign", "Yaw, °": "30", "Scale": "1 2 3", "Text": "7", "Text ratio": "0.4"}
    with editor(screen, file):
        for fold in screen.locator("aside summary").all():
            fold.click()
        for label, value in typed.items():
            enter(screen, label, value)
        screen.get_by_label("Contact fails").check()
        choose(screen, "Weather", "rain")
        select(screen, "Start of Drone1")
        for label, value in {"Yaw, °": "5", "Hover height, m": "2", "East, m": "1"}.items():
            enter(screen, label, value)
        place(screen, "Add prop", 5, 9)
        for label, value in look.items():
            enter(screen, label, value)
        choose(screen, "Colour", "blue")
        screen.get_by_label("Candidate").check()
        place(screen, "Add waypoint", 5, 15)
        enter(screen, "Speed, m/s", "2")
        enter(screen, "Yaw offset, °", "90")
        screen.get_by_label("Loop").check()
        place(screen, "Add stage", -8, 0)
        place(screen, "Add stage", -8, 12)
        screen.get_by_label("Must be seen").uncheck()
        press(screen, "Move earlier")
        choose(screen, "Task", "missions")
        press(screen, "Duplicate")
        select(screen, "Stage 1")
        press(screen, "Remove")
        select(screen, "Stage 1")
        press(screen, "Remove")
        select(screen, "Prop 1")
        press(screen, "Make this the target")
        press(screen, "New episode")
        place(screen, "Add anchor", 17, 1.5)
        place(screen, "Add drone", 0, 5)
        place(screen, "Add drone", 0, 10)
        select(screen, "Start of Drone2")
        press(screen, "Remove")
        save(screen)
    first, partner, third = load_episodes(file)
    assert (first.id, first.task, first.map, first.pair) == ("all", "missions", "park", "p")
    assert (first.weather, first.drone_scale, first.shortest_path_m) == ("rain", 0.5, 9)
    assert list(first.limits.model_dump().values()) == [4, 20, 1, 3, 2, 0.5, 2, True]
    assert list(first.conditions.model_dump().values()) == [7, 90, 3, 1, 8]
    assert first.starts == (Start(position=(0, 1, 0), yaw_deg=5, height_m=2),)
    (prop,) = first.props
    assert (prop.asset, prop.yaw_deg, prop.scale, prop.colour) == ("sign", 30, (1, 2, 3), "blue")
    assert (prop.text, prop.text_ratio, prop.candidate) == ("7", 0.4, True)
    assert prop.motion.waypoints == (approx((5, 15, 0), abs=0.3),)
    assert (prop.motion.speed_mps, prop.motion.yaw_offset_deg, prop.motion.loop) == (2, 90, True)
    assert [(round(s.position[1]), s.must_be_seen) for s in first.stages] == [
        (12, False),
        (0, True),
    ]
    assert (partner.id, partner.target, partner.stages) == ("all-2", Target.of(prop), ())
    assert (partner.props[0].asset, partner.props[0].candidate) == ("Cube", True)
    assert third.anchors == (approx((17, 1.5, 0), abs=0.3),) and third.task == "commanding"
    assert [start.position[1] for start in third.starts] == approx([0, 10], abs=0.3)

    # A field that is added to the records later needs a control too.
    names = screen.locator("aside [name]").evaluate_all("all => all.map((one) => one.name)")
    controls = {part for name in names for part in name.split(".")}
    on_the_map = {"starts", "target", "props", "stages", "anchors", "waypoints"}
    records = (Episode, Start, Target, Prop, Motion, Limits, Conditions)
    assert {name for each in records for name in each.model_fields} - controls == on_the_map


def test_problems_are_drawn_and_come_with_a_remedy(screen, tmp_path):
    checks, file = screen.locator("#checks"), tmp_path / "new.json"
    with editor(screen, file):
        expect(checks).to_have_text(VALID)
        held = []
        screen.route("**/preview", lambda route: held.append(route))
        with screen.expect_request("**/preview"):
            enter(screen, "Asset", "Sphere")
        expect(checks).to_have_text("Checking…")
        expect(screen.locator("#frames svg")).to_have_css("opacity", "0.35")
        screen.unroute("**/preview")
        expect(screen.get_by_label("Down, m")).to_have_value("-0.5")
        enter(screen, "Down, m", "0")
        expect(checks).to_contain_text("says red car, but the target is a ball. Change the")
        press(screen, "Undo")
        press(screen, "Undo")

        # At 0.3 m/s for 300 s, it goes 90 m north of where it starts.
        place(screen, "Add waypoint", 30, 1.5)
        enter(screen, "East, m", "1.5")
        expect(checks).to_contain_text(re.compile("runs through house.* the orange line"))
        end = screen.locator(".straight-run").get_attribute("points").split()[-1]
        assert [float(each) for each in end.split(",")] == approx([1.5, -106])
        screen.get_by_label("Loop").check()
        expect(screen.locator(".straight-run")).to_have_count(0)

        choose(screen, "Map", "blocks")
        expect(screen.get_by_label("Down, m")).to_have_value("1.02")
        press(screen, "New episode")
        expect(checks).to_have_text(VALID)
        expect(screen.get_by_label("East, m")).to_have_value("301.5")
        expect(screen.get_by_label("Down, m")).to_have_value("1.02")


def test_an_episode_is_laid_out_on_the_users_own_slope(screen, tmp_path):
    saved(tmp_path / "Maps" / "Slope.obj", obj_text(*ground(lambda x, y: -0.1 * x, cells=4)))
    saved(tmp_path / "Crate.obj", obj_text(*box()))
    file, down = write(tmp_path, episode(map="Maps/Slope.obj")), screen.get_by_label("Down, m")
    with editor(screen, file):
        press(screen, "New episode")
        expect(down).to_have_value("-1.6")  # it is 16 m north of the start
        enter(screen, "Asset", "Crate.obj")
        enter(screen, "Instruction", "Fly to the crate.")
        expect(screen.locator("#checks")).to_have_text(VALID)
        drag(screen, (16, 1.5), (30.5, 1.5))
        expect(down).to_have_value(re.compile(r"^-3\.0"))
        press(screen, "Undo")
        expect(down).to_have_value("-1.6")
        place(screen, "Add prop", -10.5, 10)
        expect(down).to_have_value(re.compile(r"^1\.0"))
        expect(screen.locator("#scenery polygon").first).to_be_attached()
        press(screen, "Check with the oracle")
        expect(screen.locator("#checks")).to_have_text("Valid, and the oracle solves it.")
        save(screen)
    written = json.loads(file.read_text())["episodes"][1]
    assert (written["map"], written["target"]["asset"]) == ("Maps/Slope.obj", "Crate.obj")


def test_messages_name_the_episode_and_check_its_pair(tmp_path):
    editing = session(tmp_path / "new.json")
    broken = episode(id="second", props=[sign("A", 0), sign("B", 1e9)])
    with pytest.raises(InputError, match="Not saved: episode second: prop 2, east: "):
        editing.save({"episodes": [episode(), broken]})
    with pytest.raises(InputError, match=r"episodes\.json: episode second: prop 2, east: "):
        session(write(tmp_path, episode(), broken))

    def problems(one, *partners, other_ids=()):
        request = {"episode": one, "partners": partners, "other_ids": other_ids, "fly": False}
        return " ".join(editing.preview(request)["problems"])

    half = episode(pair="p")
    assert "Use Duplicate" in problems(half)
    assert "differs in weather. Make the same change" in problems(half, half | {"weather": "rain"})
    assert "another id" in problems(episode(), other_ids=["CUBE"])
    assert "Add waypoint" in problems(episode(task="tracking"))
    assert "Move the start away" in problems(episode(starts=[{"position": [9, 0, 0]}]))
