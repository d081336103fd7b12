"""Profiles as people write them, and the model probe."""

import json

import pytest
from helpers import dronecats
from mock_endpoint import Raw

from dronecats_agent import InputError
from dronecats_agent.endpoint.address import resolve
from dronecats_agent.endpoint.profile import choose_profile
from dronecats_agent.flight.config import FlyConfig
from dronecats_agent.flight.model_probe import probe_model

CONVENTIONS = {
    "[x,y] in 0-1000": lambda x, y: [x, y],
    "[y,x] in 0-1000": lambda x, y: [y, x],
    "[x,y] in pixels of a 1280x720": lambda x, y: [x * 1.28, y * 0.72],
    "[x,y] in pixels of a 896x504": lambda x, y: [x * 0.896, y * 0.504],
    "[x,y] in 0-1": lambda x, y: [x / 1000, y / 1000],
}


def load(tmp_path, data):
    (tmp_path / "mine.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return choose_profile(str(tmp_path / "mine.toml"), "")[1]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("https://API.anthropic.com/v1/", "anthropic"),
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("https://api.openai.com.example/v1", "generic"),
        ("http://api.openai.com/v1", "generic"),
    ],
)
def test_a_vendor_is_known_by_its_host_and_only_there_gets_its_key(url, name, monkeypatch):
    for vendor in ("openai", "gemini", "anthropic", "openrouter"):
        monkeypatch.setenv(f"{vendor.upper()}_API_KEY", vendor)
    found, profile = choose_profile(None, url)
    key = resolve(url, None, profile.base_url, profile.api_key_env).key
    assert (found, key or "generic") == (name, name)


def test_a_profile_as_windows_saves_it(tmp_path):
    messy = '\ufeff# modèle\r\n\r\n  Point_Order = " YX "  \r\n'
    messy += 'API_KEY_ENV = "K "\r\nextends = "vLLM"\r\n'
    profile = load(tmp_path, messy)
    assert (profile.point_order, profile.api_key_env, profile.json_schema) == ("yx", "K", True)
    assert load(tmp_path, 'extends = "openai"\nbase_url = "http://127.0.0.1:1"').api_key_env is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("temprature = 1", "temprature: unknown key"),
        ("temperature = nan", "temperature"),
        ("extra_body = { top_p = nan }", "extra_body"),
        ("extra_body = { n = 9 }", "extra_body"),
        ("temperature = 1\nTemperature = 0", "twice"),
        ("temperature = 0,4", "line 1"),
        ("temperature = 1".encode("utf-16"), "UTF-8"),
        pytest.param("#" * (2 << 20), "1 MB", id="huge"),
    ],
)
def test_a_bad_profile_names_file_and_field(tmp_path, data, cause):
    with pytest.raises(InputError, match=f"mine.toml: .*{cause}"):
        load(tmp_path, data)


def capable(convention):
    """Points at the most saturated thing, obeys the schema, and reasons when switched on."""

    def respond(request):
        def action(image):
            rows, columns = (
                image.max(2).astype(int) > 3.2 * image.min(2).astype(int) + 20
            ).nonzero()
            point = convention(
                sorted(columns)[len(rows) // 2] / 1.28, sorted(rows)[len(rows) // 2] / 0.72
            )
            return {"action": "go", "point": point, "depth_m": 8, "angle_deg": None}

        actions = [action(image) for image in request.images]
        said = (
            actions[0] if len(actions) == 1 else {f"drone_{n}": a for n, a in enumerate(actions, 1)}
        )
        message = {"content": "Yellow." if "What colour" in request.text else json.dumps(said)}
        if request.body["chat_template_kwargs"]["enable_thinking"]:
            message["reasoning"] = "Hmm."
        return Raw(200, {"choices": [{"finish_reason": "stop", "message": message}]})

    return respond


def test_probe_passes_a_capable_model_in_six_calls(endpoint):
    server = endpoint(capable(CONVENTIONS["[x,y] in 0-1000"]))
    out = dronecats("probe", *server.args, "--endpoint", "vllm").stdout
    assert out.count("ok   ") == 7 and len(server.requests) == 6


@pytest.mark.parametrize("name", [*CONVENTIONS][1:])
def test_probe_names_the_convention(name, endpoint):
    findings = probe_model(
        FlyConfig(endpoint="vllm", **endpoint(capable(CONVENTIONS[name])).options)
    )
    (failed,) = (finding for finding in findings if not finding.ok)
    assert (
        failed.subject == "pointing" and f"3 of 3 points hit the target as {name}" in failed.detail
    )
    points = failed.detail.split("--points ")[1]
    dronecats(
        "probe",
        *endpoint(capable(CONVENTIONS[name])).args,
        "--endpoint",
        "vllm",
        "--points",
        points,
    )


def test_probe_finds_what_a_poor_server_lacks(endpoint):
    server = endpoint(
        lambda r: Raw(400, "At most 1 image(s)") if len(r.jpegs) > 1 else "I am a text model."
    )
    findings = probe_model(FlyConfig(endpoint="vllm", **server.options))
    failed = [f.subject for f in findings if not f.ok]
    assert failed == ["schema", "pointing", "sees images", "four images", "reasoning"]
    assert (
        "FAIL answers"
        in dronecats("probe", *endpoint(lambda _: Raw(401, "no")).args, status=1).stdout
    )
