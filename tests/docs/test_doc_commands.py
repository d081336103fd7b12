"""Each page's commands run in order, against our own servers and on short episodes."""

import re
import shlex
import webbrowser

import pytest
from helpers import FINISHED, ROOT, episode, write
from mock_endpoint import steer_by_pixels
from typer.testing import CliRunner

from dronecats_agent.authoring.load import suites
from dronecats_agent.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# test_ray.py has the cluster, and `serve` is what answers --sim here.
# A line with --vehicle is never run as it is printed: tests fly only their own stand-ins.
ELSEWHERE = ("--ray", "dronecats serve", "--vehicle")


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [x for x in lines if x.startswith("dronecats") and not any(w in x for w in ELSEWHERE)]


def localised(line, url, port, folder):
    """Every address becomes one of the test's own, and every run a short one."""
    line = re.sub(r"--base-url \S+", "", line.split("  #")[0])
    line = re.sub(r"airsim://\S+", f"airsim://127.0.0.1:{port}", line)
    line = re.sub(r"(--textures(-as)?) \S+", lambda m: f"{m[1]} {folder.as_posix()}", line)
    line = re.sub(r"--count \d+", "--count 1", line)
    line = line.replace("--suite benchmark", "--task approaching --map campus")
    dropped = ("FILE", *suites()) if line.startswith("dronecats fly") else ("FILE",)
    args = [arg for arg in shlex.split(line)[1:] if arg not in dropped]
    args += ["--base-url", url] * ("--model" in args)
    args += ["episodes.json"] * (args[0] == "fly" and "--say" not in args)
    if args[0] == "grid" and args[1:2] != ["tools"]:
        args += ["--episodes", "1"]
    return args + ["--routes", "1", "--set", "steps=2"] * (args[0] == "lapf")


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_a_pages_commands_run(page, endpoint, fast_airsim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_KEY", "not-a-real-key")
    monkeypatch.setattr(webbrowser, "open", lambda url: True)
    write(tmp_path, episode(id="cube-01", cap_s=20))
    url = endpoint(lambda asked: steer_by_pixels(asked) if "cube" in asked.text else FINISHED).url
    for line in commands(page):
        result = CliRunner().invoke(app, localised(line, url, fast_airsim, tmp_path))
        # The probe rightly finds that this endpoint does not point.
        expected = 1 if line.startswith("dronecats probe --model") else 0
        assert result.exit_code == expected, (line, result.output, result.exception)
        assert isinstance(result.exception, SystemExit | None), line
