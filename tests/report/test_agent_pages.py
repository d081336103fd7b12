"""The pages of LAPF and grid runs."""

import re
import shutil

from helpers import records
from playwright.sync_api import expect
from screens import is_phone

from dronecats_agent.core.episode import Prop
from dronecats_agent.geodesics.run import run_grid
from dronecats_agent.lapf.records import Header, Route, Step
from dronecats_agent.lapf.run import run_lapf
from dronecats_agent.lapf.score import Flown
from dronecats_agent.report.kinds import kind_of
from dronecats_agent.report.lapf_trials import ShownTrial

pytest_plugins = ["screens"]


def show(page, run):
    kind, file = kind_of([run]), run.parent / "page.html"
    file.write_text(kind.as_html([kind.verify(run)], file), "utf-8")
    page.goto(file.as_uri())


def test_a_lapf_trial_says_how_it_ended(screen, tmp_path):
    run_lapf(routes=1, constants={"steps": 1}, out=tmp_path / "run")
    shutil.rmtree(tmp_path / "run" / "flights" / "route-01" / "frames")
    show(screen, tmp_path / "run")
    # One leg is 20 m of a route of about 500 m.
    screen.get_by_text(re.compile(r"did not reach the goal: 48\d m short after 1 step\s*$")).click()
    expect(screen.locator(".step")).to_contain_text("This frame is missing")
    height_px = screen.locator("figure > svg:visible").bounding_box()["height"]
    assert height_px > (400 if is_phone(screen) else 100)


def test_a_lapf_collision_is_marked_where_the_drone_touched():
    tower = Prop(asset="Cube", position=(10, 0, -20), scale=(4, 4, 40))
    route = Route(start=(0, 0, -20), goal=(50, 0, -20), obstacles=(tower,))
    track = ((4, 0, -20), (7.4, 0, -20), (6, 5, -20), (5, 12, -20))
    step = Step.model_construct(origin=route.start, track=track, contact="Cube (prop 1)")
    flown = Flown(Header.model_construct(route=route), [step])
    assert ShownTrial(0, flown, False, {}).collisions == [(7.4, 0, -20)]


def test_a_grid_collision_is_marked_and_missing_episodes_are_counted(screen, tmp_path):
    run = tmp_path / "run"
    score = run_grid(episodes=12, policy="random", filter="none", out=run)
    crashed = next(each.id for each in score.flights if each.failure_mode == "collision")
    for other in [each.id for each in score.flights if each.id != crashed]:
        shutil.rmtree(run / "flights" / other)
    show(screen, run)
    expect(screen.locator(".flag")).to_contain_text("lacks 11 of its 12 episodes")
    expect(screen.locator(".collision")).to_have_count(0)
    screen.get_by_label("Time").press("End")
    expect(screen.locator("#turn")).to_contain_text(f"Turn {len(records(run, crashed, 'turn'))} of")
    expect(screen.locator("#ending")).to_have_text("It has hit a car.")
    expect(screen.locator(".collision")).to_be_visible()
    agent, car = (screen.locator(name).first.bounding_box() for name in (".agent", ".car"))
    assert agent["width"] < 0.7 * car["width"]
