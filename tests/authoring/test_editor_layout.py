"""The editor keeps a target, its plates and its anchors together, and says when they are not."""

import math

import pytest
from editor_page import drag, editing, enter, on_screen, place, press, save
from helpers import episode, write
from playwright.sync_api import expect
from pytest import approx

from dronecats_agent import fly, load_episodes

VALID = "The layout is valid."


def shipped(name):
    return load_episodes("quick", only=[name])[0].model_dump(mode="json")


def assert_on_the_bumpers(points, car, reach_m=2.31, height_m=0.53):
    """A car is 4.6 m long, and its plates are 2 cm thick."""
    (x, y, z), yaw = car.position, math.radians(car.yaw_deg)
    ends = [
        (x + side * math.cos(yaw), y + side * math.sin(yaw), z - height_m)
        for side in (reach_m, -reach_m)
    ]
    assert list(points) == [approx(end, abs=0.03) for end in ends]


@pytest.mark.long
def test_plates_and_anchors_move_turn_and_grow_with_the_target(page, tmp_path):
    file = write(tmp_path, shipped("residential-commanding-01"))
    (before,) = load_episodes(file)

    def saved_car(**bumpers):
        save(page)
        (saved,) = load_episodes(file)
        plates = [prop for prop in saved.props if prop.text == "1444"]
        assert_on_the_bumpers(saved.anchors, saved.target, **bumpers)
        assert_on_the_bumpers([plate.position for plate in plates], saved.target, **bumpers)
        assert [plate.yaw_deg for plate in plates] == [saved.target.yaw_deg] * 2
        others = [prop for prop in before.props if prop.text != "1444"]
        assert [prop for prop in saved.props if prop not in plates] == others
        return saved.target

    with editing(file, page=page) as url:
        page.goto(url)
        expect(page.locator("#checks")).to_have_text(VALID)
        drag(page, (43.37, 16.63), (40, 5))
        assert saved_car().position == approx((40, 5, 0), abs=0.2)
        place(page, "Place target", 38.5, 8)
        assert saved_car().position == approx((38.5, 8, 0), abs=0.2)
        enter(page, "North, m", "41")
        enter(page, "East, m", "6")
        enter(page, "Yaw, °", "0")
        assert saved_car().position == (41, 6, 0)
        page.locator("#handle").hover()  # the dot that turns it
        page.mouse.down()
        page.mouse.move(*on_screen(page, 44, 3), steps=3)
        page.mouse.up()
        assert saved_car().yaw_deg == approx(-45, abs=2)
        enter(page, "Scale", "big")
        expect(page.locator("#status")).to_contain_text("Scale takes one number")
        enter(page, "Scale", "1.5")
        saved_car(reach_m=3.46, height_m=0.795)
        expect(page.locator("#checks")).to_have_text(VALID)
        enter(page, "Scale", "1")
        saved_car()
        press(page, "Check with the oracle")
        expect(page.locator("#checks")).to_have_text("Valid, and the oracle solves it.")
    (flight,) = fly(file, out=tmp_path / "run").flights
    assert flight.status == "success" and flight.box_distance_m < 5


@pytest.mark.long
def test_a_decoy_takes_its_own_plates_and_a_board_its_post(page, tmp_path):
    file = write(tmp_path, shipped("residential-commanding-01"), shipped("blocks-commanding-01"))
    cars, boards = load_episodes(file)
    x, y, _ = boards.target.position
    with editing(file, page=page) as url:
        page.goto(url)
        expect(page.locator("#checks")).to_have_text(VALID)
        drag(page, (32.26, 10.97), (33, 3))
        page.get_by_label("Episode", exact=True).select_option(boards.id)
        expect(page.get_by_label("Text", exact=True)).to_have_value(boards.target.text)
        enter(page, "North, m", str(x + 1))
        save(page)
    new_cars, new_boards = load_episodes(file)
    decoy, *plates = new_cars.props[:3]
    assert decoy.position == approx((33, 3, 0), abs=0.2)
    assert_on_the_bumpers([plate.position for plate in plates], decoy)
    assert (new_cars.anchors, new_cars.props[3:]) == (cars.anchors, cars.props[3:])
    (post,) = set(new_boards.props) - set(boards.props)
    assert post.position == approx((x + 1, y, 1.02 - 0.85))


def test_anchors_that_were_left_behind_are_refused_and_can_be_mended(page, tmp_path):
    car = {"asset": "car", "position": [20, 0, 0], "colour": "red"}
    anchors = [[22.3, 12, -0.5], [17.7, 12, -0.5]]
    file = write(tmp_path, episode(instruction="Fly to the red car.", target=car, anchors=anchors))
    with editing(file, page=page) as url:
        page.goto(url)
        expect(page.locator("#checks")).to_contain_text("is 10.9 m from the target")
        drag(page, (22.3, 12), (22.3, 0))
        place(page, "Select", 17.7, 12)
        expect(page.locator("#chosen")).to_have_text("Anchor 2")
        press(page, "Remove")
        expect(page.locator("#checks")).to_have_text(VALID)
        save(page)
    assert load_episodes(file)[0].anchors == (approx((22.3, 0, -0.5), abs=0.2),)


@pytest.mark.long
def test_text_that_cannot_be_read_or_drawn_is_not_called_valid(page, tmp_path):
    file = write(tmp_path, shipped("blocks-commanding-01"))
    checks = page.locator("#checks")
    with editing(file, page=page) as url:
        page.goto(url)
        expect(checks).to_have_text(VALID)
        enter(page, "Text", "LOADING BAY NORTH 17")
        assert checks.text_content() != VALID  # not even while the check runs
        expect(checks).to_contain_text("too small to read")
        enter(page, "Text", "ทาง")
        expect(checks).to_contain_text("the font has no ท (U+0E17)")
        enter(page, "Down, m", "2.5")
        expect(checks).to_contain_text("z points down")
        press(page, "New episode")  # on the ground of blocks, which is at z = 1.02
        expect(checks).to_have_text(VALID)
        expect(page.get_by_label("Down, m")).to_have_value("1.02")
