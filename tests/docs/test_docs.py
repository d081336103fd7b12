"""The manual's examples work as printed."""

import re

import pytest
from helpers import ROOT

import dronecats_agent
from dronecats_agent import fly
from dronecats_agent.endpoint.profile import Profile, choose_profile
from dronecats_agent.flight.sweep_plan import read_plan
from dronecats_agent.world.assets.props import ASSETS


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[1]


def test_the_episode_flies(tmp_path):
    (tmp_path / "mine.json").write_text(example("episodes.md", "json"))
    assert fly(tmp_path / "mine.json", out=tmp_path / "run").success_rate == 1


def test_the_profile_shows_every_field(tmp_path):
    (tmp_path / "mine.toml").write_text(example("models.md", "toml"))
    _, profile = choose_profile(str(tmp_path / "mine.toml"), "")
    assert all(f"\n{name} =" in example("models.md", "toml") for name in Profile.model_fields)
    assert profile.temperature == 0.4


def test_the_python_pilot_flies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec(example("models.md", "python"), names)
    assert names["score"].complete and names["score"].flights[0].declarations > 0


def test_the_environments_programs_run(capsys):
    page = (ROOT / "docs" / "environment.md").read_text("utf-8")
    names = {}
    for program in re.findall("```python\n(.*?)```", page, re.S):
        exec(program, names)
    assert capsys.readouterr().out in ("success\n", "failure\n")
    assert names["observation"]["image"].shape == (180, 320, 3)


def test_the_sweeps_plan_has_eight_runs(tmp_path):
    (tmp_path / "plan.toml").write_text(example("sweeps.md", "toml"))
    assert len(read_plan(tmp_path / "plan.toml", {})) == 8


def test_every_asset_is_listed():
    page = (ROOT / "docs" / "episodes.md").read_text("utf-8")
    assert [asset for asset in ASSETS if f"`{asset}`" not in page] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link


def test_the_api_reference_names_all_that_is_exported_and_its_example_runs(
    tmp_path, monkeypatch, capsys
):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in dronecats_agent.__all__ if f"`{name}" not in page] == []
    monkeypatch.chdir(tmp_path)
    exec(example("api.md", "python"), {})
    assert capsys.readouterr().out.startswith("1.0 ")
