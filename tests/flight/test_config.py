"""One configuration gives the options, the keywords and the settings."""

import pytest
from helpers import dronecats, episode, write

from dronecats_agent import InputError, fly
from dronecats_agent.env.config import EnvConfig, EnvOptions
from dronecats_agent.flight.config import FlyConfig, FlyOptions


@pytest.mark.parametrize(("config", "keywords"), [(FlyConfig, FlyOptions), (EnvConfig, EnvOptions)])
def test_editors_are_told_of_every_field(config, keywords):
    assert keywords.__annotations__.keys() == config.model_fields.keys() == config.options().keys()


@pytest.mark.parametrize(
    "change", [{"camera": "96x54"}, {"history": 1}, {"no_think": True}, {"withhold": "image"}]
)
def test_a_run_is_not_resumed_under_other_rules(change, tmp_path):
    options = {"pilot": "stop", "camera": "64x36", "out": tmp_path / "run"}
    fly(write(tmp_path, episode(5)), **options)
    with pytest.raises(InputError, match=f"differs in: {next(iter(change))}"):
        fly(write(tmp_path, episode(5)), **options | change)


def test_a_report_shows_settings_and_judges_by_the_rule_that_is_asked_for(tmp_path):
    # The first declaration is 12 m away, and the last one is within the radius.
    replies = ['{"action": "finished"}', *['{"action": "go", "point": [500, 500], "depth": 9}'] * 3]

    def pilot(observation):
        return replies[len(observation.views["Drone1"].history) % 4]

    options = {"pilot": pilot, "camera": "64x36", "label": "script"}
    fly(write(tmp_path, episode(20)), out=tmp_path / "a", **options)
    fly(write(tmp_path, episode(20)), out=tmp_path / "b", withhold="image", history=9, **options)
    shown = dronecats("report", tmp_path / "a", tmp_path / "b").stdout
    assert shown.splitlines()[1].split()[3:5] == ["history", "withhold"]
    assert "without the image" in shown and "Not the paper's settings: camera 64x36:90." in shown
    assert "100% (+0 -0)" in shown and "0% (+0 -1)" in shown
    first = dronecats("report", tmp_path / "a", "--rule", "first").stdout
    assert " 0% [0," in first and "judged by the rule first" in first


def test_verbose_tells_each_step_and_no_key(endpoint, tmp_path):
    server = endpoint(lambda _: {"action": "finished"})
    args = (write(tmp_path, episode(5)), *server.args, "--api-key-env", "KEY", "--camera", "64x36")
    shown = dronecats("fly", *args, "--out", tmp_path / "run", "-v", env={"KEY": "sk-secret-1234"})
    assert "Drone1 at 2.5 s: Finished" in shown.stderr and "HTTP 200" in shown.stderr
    assert "sk-secret" not in shown.stderr
