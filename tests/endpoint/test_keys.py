"""A key reaches only a server that the user named, and no output."""

import html
import json
import logging
import random
import re
import string
from urllib.parse import quote, quote_plus

import pytest
from helpers import dronecats, episode, fleet, go, profile_file, write
from mock_endpoint import Raw

from dronecats_agent import InputError, dry_run, fly
from dronecats_agent.endpoint.secrets import Redactor

SPELLINGS = (
    str,
    quote,
    quote_plus,
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: re.sub("%..", lambda escape: escape[0].lower(), quote(text, safe="")),
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("=", "\\u003d"),
    lambda text: html.escape(text).replace("/", "&#x2F;"),
)


def test_a_secret_is_hidden_however_it_is_escaped():
    rng = random.Random(8)
    for _ in range(200):
        secret = (
            "".join(rng.choices(string.ascii_letters + string.punctuation + " /=+", k=20)) + "="
        )
        redact = Redactor([secret])
        for spelling in SPELLINGS:
            assert redact(f"at ({spelling(secret)}).") == "at ([redacted]).", secret


@pytest.mark.parametrize("ambient", [False, True])
@pytest.mark.parametrize("command", ["fly", "probe", "lapf", "grid"])
def test_a_key_with_no_named_server_is_refused(command, ambient, endpoint, tmp_path):
    server = endpoint(lambda _: go())
    # If the check were missing, the proxy would catch what was meant for OpenAI.
    env = {"MY_KEY": "for-another-server", "HTTPS_PROXY": server.url, "https_proxy": server.url}
    env |= {"OPENAI_BASE_URL": server.url} if ambient else {}
    result = dronecats(
        command, "--model", "m", "--api-key-env", "MY_KEY", env=env, cwd=tmp_path, status=2
    )
    assert "give --base-url" in result.stderr and not server.requests


def test_a_profile_with_an_address_names_the_server(endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "for-this-server")
    server = endpoint(lambda _: go())
    options = {"model": "m", "api_key_env": "MY_KEY", "out": tmp_path / "run"}
    with pytest.raises(InputError, match="give --base-url"):
        dry_run(endpoint=profile_file(tmp_path, "temperature = 0"), **options)
    fly(
        write(tmp_path, episode(1)),
        endpoint=profile_file(tmp_path, f'base_url = "{server.url}"'),
        **options,
    )
    assert server.requests[0].headers["authorization"] == "Bearer for-this-server"


def test_the_commanders_key_does_not_go_to_the_pilots_server(endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("BOSS_KEY", "for-the-commander")
    options = {"crew": "commander", "commander_model": "boss", "commander_api_key_env": "BOSS_KEY"}
    with pytest.raises(InputError, match="give --commander-base-url"):
        fly(
            write(tmp_path, fleet()),
            out=tmp_path / "run",
            **options,
            **endpoint(lambda _: go()).options,
        )


def test_secrets_that_a_server_echoes_reach_no_output(endpoint, tmp_path):
    secret = "ab/SECRET+cd=="

    def echo(request):
        if request.number == 0:
            return f"{request.path} {request.body['api_key']}"
        spelt = " ".join(spelling(secret) for spelling in SPELLINGS)
        return Raw(404, {"error": f"Cannot POST {request.path}: {spelt} {request.body['api_key']}"})

    server, run = endpoint(echo), tmp_path / "run"
    profile = profile_file(tmp_path, 'extra_body = { api_key = "body-SECRET" }')
    args = (
        "--model",
        "m",
        "--base-url",
        f"{server.url}?sig={quote(secret)}&code=SECRET",
        "--endpoint",
        profile,
    )
    results = [
        dronecats("fly", write(tmp_path, episode(5)), *args, "--out", run, status=1),
        dronecats("probe", *args, status=1),
        dronecats("verify", run, "--json", status=1),
        dronecats("replay", run, "--html", run / "page.html"),
    ]
    assert (
        "Cannot POST" in results[0].stdout and server.requests[0].body["api_key"] == "body-SECRET"
    )
    assert not any("SECRET" in result.stdout + result.stderr for result in results)
    files = [path for path in run.rglob("*.*") if path.is_file()]
    assert [path.name for path in files if b"SECRET" in path.read_bytes()] == []


def test_the_http_librarys_log_shows_no_secret(endpoint, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    url = endpoint(lambda _: go()).url + "?key=query-SECRET"
    fly(write(tmp_path, episode(1)), model="m", base_url=url, out=tmp_path / "run")
    assert "chat/completions" in caplog.text and "SECRET" not in caplog.text


@pytest.mark.parametrize("key", ["sk-pasted/SECRET", "PASTED_SECRET_123"])
def test_a_key_pasted_in_place_of_its_variable_is_not_printed(key, endpoint, tmp_path):
    url = endpoint(lambda _: go()).url
    profile = profile_file(tmp_path, f'base_url = "{url}"\napi_key_env = "{key}"')
    for args in (("--endpoint", profile), ("--base-url", url, "--api-key-env", key)):
        result = dronecats("fly", "--model", "m", *args, cwd=tmp_path, status=2)
        assert "variable" in result.stderr and "SECRET" not in result.stderr
