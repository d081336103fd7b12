"""What goes to an endpoint, and what is made of what comes back."""

import json
import time

import pytest
from endpoint_cases import CASES, TRANSPORT_FAULTS, recorded, trickle
from helpers import (
    FINISHED,
    REAL_MODEL,
    THINK,
    closed_port,
    dronecats,
    episode,
    fleet,
    go,
    profile_file,
    records,
    rotate,
    write,
)
from mock_endpoint import Raw, completion, steer_by_pixels

from dronecats_agent import InputError, fly

AMBIENT = {
    "OPENAI_API_KEY": "sk-ambient-secret",
    "OPENAI_ADMIN_KEY": "sk-admin-secret",
    "OPENAI_ORG_ID": "org-secret",
    "OPENAI_PROJECT_ID": "project-secret",
    "OPENAI_CUSTOM_HEADERS": "X-Team: header-secret\nUser-Agent: agent-secret",
}


@pytest.fixture
def ask(endpoint, tmp_path, short_waits):
    """Fly one short episode against replies given in turn; the last is repeated."""

    def run(*replies, spec=None, profile=None, **options):
        server = endpoint(lambda request: replies[min(request.number, len(replies) - 1)])
        if profile:
            options["endpoint"] = profile_file(tmp_path, profile)
        spec = spec or episode(2.5)
        score = fly(write(tmp_path, spec), out=tmp_path / "run", **server.options | options)
        return score, server.requests, records(tmp_path / "run", spec["id"], "decision")

    return run


def action_of(step):
    return step["drones"]["Drone1"]["action"]


@pytest.mark.parametrize("sim", ["embedded", "airsim"])
@pytest.mark.long
def test_an_endpoint_that_steers_by_pixels_completes_episodes(sim, endpoint, request, tmp_path):
    if sim == "airsim":
        sim = f"airsim://127.0.0.1:{request.getfixturevalue('fast_airsim')}"
    target = {"asset": "Cube", "position": [14, 5, -0.5], "colour": "red"}
    decoy = {"asset": "Cube", "position": [9, -3, -0.5], "colour": "blue"}
    near = episode(id="near", target=target, props=[decoy])
    behind = near | {
        "id": "behind",
        "task": "searching",
        "starts": [{"position": [0, 0, 0], "yaw_deg": 190}],
    }
    server, run = endpoint(steer_by_pixels), tmp_path / "run"
    dronecats("fly", write(tmp_path, near, behind), *server.args, "--sim", sim, "--out", run)
    assert json.loads(dronecats("verify", run, "--json").stdout)["success_rate"] == 1
    first = records(run, "behind", "decision")[0]
    assert not first["drones"]["Drone1"]["capture"]["visible"]
    stored = {path.read_bytes() for path in run.rglob("*.jpg")}
    assert stored == {jpeg for sent in server.requests for jpeg in sent.jpegs}


def test_an_unknown_server_gets_plain_fields_and_the_history(ask):
    score, requests, steps = ask(
        go(900, 500, 7), "no idea", rotate(120), THINK, FINISHED, spec=episode(15)
    )
    assert all(set(request.body) == {"model", "messages", "max_tokens"} for request in requests)
    assert "authorization" not in requests[0].headers
    assert requests[0].images[0].shape == (720, 1280, 3)
    for told in (
        "Fly to the red cube.",
        "[900, 500], depth_m 7",
        "unusable reply",
        "90 degrees right",
    ):
        assert told in requests[3].text
    assert ["reasoning" in request.text for request in requests] == [0, 0, 0, 0, 1, 0]
    assert steps[3]["prompt"] == {"system": requests[3].system, "user": requests[3].text}
    assert score.flights[0].prompt_tokens == 600


def test_reasoning_is_on_for_the_one_call_after_think(ask):
    reasoned = completion(go(), reasoning="The cube is ahead.")
    score, requests, _ = ask(THINK, reasoned, go(), spec=episode(7.5), endpoint="vllm")
    assert (score.settings["think"], score.settings["always_reasons"]) == ("native", False)
    bodies = [request.body for request in requests]
    assert [body["chat_template_kwargs"]["enable_thinking"] for body in bodies] == [
        False,
        True,
        False,
    ]
    assert ["response_format" in body for body in bodies] == [True, False, True]


def test_a_fleet_call_has_four_labelled_images_and_an_object_schema(ask):
    reply = {"drone_3": rotate(33)}
    _, requests, _ = ask(reply, spec=fleet(cap_s=5), endpoint="llama.cpp")
    labels = [f"drone_{n}" for n in (1, 2, 3, 4)]
    assert [part["text"] for part in requests[0].parts[:-1:2]] == [f"{label}:" for label in labels]
    assert len(set(requests[0].jpegs)) == 4
    schema = requests[0].body["response_format"]["json_schema"]["schema"]
    assert (schema["type"], schema["required"]) == ("object", labels)
    assert "angle_deg 33" in requests[1].text.split("of drone_3")[1].split("of drone_4")[0]


def test_a_profile_sets_size_and_points_in_prompt_history_and_parser(ask):
    profile = 'image_size = [640, 360]\npoint_order = "yx"\npoint_units = "pixels"'
    _, requests, steps = ask(go(270, 160), spec=episode(5), profile=profile)
    assert requests[0].images[0].shape == (360, 640, 3)
    assert (
        "[y, x], in pixels" in requests[0].system and "[360, 640] the bottom" in requests[0].system
    )
    assert action_of(steps[0])["point"] == [250, 750] and "[270, 160]" in requests[1].text


def test_prompts_can_be_overridden_and_text_stays_text(ask, tmp_path):
    folder = tmp_path / "prompts"
    folder.mkdir()
    (folder / "Solo.txt").write_bytes(b"\xef\xbb\xbfMine.\r\n{{ instruction }}\r\n")
    _, requests, _ = ask(go(), spec=episode(2.5, instruction="{{ 6 * 7 }}"), prompts=folder)
    assert requests[0].system == "Mine.\n{{ 6 * 7 }}"
    for name, text, cause in (
        ("Solo.txt", "{{ nope }}", "nope"),
        ("sollo.txt", "", "not a prompt"),
    ):
        (folder / name).write_text(text)
        with pytest.raises(InputError, match=cause):
            ask(go(), prompts=folder)


def test_openais_credentials_go_to_no_other_host(endpoint, tmp_path, monkeypatch):
    server, trusted = endpoint(lambda _: go()), endpoint(lambda _: go())
    env = AMBIENT | {"OPENAI_BASE_URL": trusted.url, "MY_KEY": "key-for-this-host"}
    path = write(tmp_path, episode(2.5))
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    for number, more in enumerate(({}, {"endpoint": "openai"}, {"api_key_env": "MY_KEY"})):
        fly(path, out=tmp_path / str(number), **server.options, **more)
    assert "secret" not in json.dumps([request.headers for request in server.requests])
    keys = [request.headers.get("authorization") for request in server.requests]
    assert keys == [None, None, "Bearer key-for-this-host"]

    dronecats("fly", path, "--model", "m", "--out", tmp_path / "trusted")
    headers = trusted.requests[0].headers
    assert headers["authorization"] == "Bearer sk-ambient-secret"
    assert (headers["openai-organization"], headers["x-team"]) == ("org-secret", "header-secret")


def test_keys_follow_no_redirect_and_reach_no_log(endpoint, tmp_path):
    elsewhere = endpoint(lambda _: go())
    server = endpoint(
        lambda r: Raw(307, f"{r.path} {r.headers['authorization']}", [("Location", elsewhere.url)])
    )
    args = (
        "--model",
        "m",
        "--base-url",
        server.url + "?key=query-secret",
        "--api-key-env",
        "MY_KEY",
    )
    result = dronecats("fly", *args, "--out", tmp_path, env={"MY_KEY": "header-secret"}, status=1)
    assert server.requests[0].path == "/v1/chat/completions?key=query-secret"
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*.json*"))
    assert (
        not elsewhere.requests and "secret" not in result.stdout + result.stderr + stored.decode()
    )


@pytest.mark.parametrize(
    ("name", "options", "action"),
    [
        ("gemini_yx_order", {"endpoint": "gemini"}, go(200, 770, 5)),
        ("glm_box_tokens", {}, go(500, 500, 5)),
        ("answer_in_reasoning_field", {}, rotate(30)),
        ("point_over_1000", {}, {"action": "unusable", "reason": "the point is outside the image"}),
        (
            "whitespace_until_limit",
            {},
            {"action": "unusable", "reason": "the reply was cut off at the token limit"},
        ),
    ],
)
def test_odd_answers(ask, name, options, action):
    score, _, steps = ask(recorded(name), **options)
    assert action_of(steps[0]) == action and score.flights[0].status == "failure"


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "refusal": "No."},
        {"content": "", "reasoning": 'Perhaps {"action":"finished"}, or not.'},
        {"content": "half a pair: \ud83d"},
    ],
)
def test_a_refusal_or_a_draft_is_the_models_fault(ask, message):
    score, _, _ = ask(Raw(200, {"choices": [{"finish_reason": "stop", "message": message}]}))
    assert (score.flights[0].status, score.flights[0].unusable_replies) == ("failure", 1)


def test_a_refused_temperature_is_dropped_for_good(ask):
    _, requests, _ = ask(
        recorded("temperature_rejected"), go(), spec=episode(5), profile="temperature = 0.5"
    )
    assert [request.body.get("temperature") for request in requests] == [0.5, None, None]


def test_reasoning_that_cannot_be_off_goes_low_and_the_run_says_so(ask):
    score, requests, _ = ask(
        recorded("reasoning_cannot_be_off"), go(), spec=episode(5), endpoint="openrouter"
    )
    assert [request.body["reasoning"]["effort"] for request in requests] == ["none", "low", "low"]
    assert any("low effort" in note for note in score.notes)


@pytest.mark.parametrize("wrap", [lambda body: body, lambda body: [body]])
def test_a_delay_in_the_body_is_waited_out_and_never_charged(ask, wrap):
    began = time.monotonic()
    _, _, steps = ask(
        Raw(429, wrap(CASES["retry_delay_only_in_body"]["body"])), go(), clock="realtime"
    )
    assert time.monotonic() - began > 2.5 and steps[0]["reply_t"] < 2


@pytest.mark.parametrize("kind", TRANSPORT_FAULTS)
def test_a_transport_fault_is_retried(ask, kind):
    score, requests, _ = ask(TRANSPORT_FAULTS[kind], go(), timeout_s=1.5)
    assert (len(requests), score.flights[0].unusable_replies) == (2, 0)


@pytest.mark.parametrize(
    ("reply", "tries", "cause"),
    [
        (recorded("error_with_http_200"), 1, "Vision add-on is not loaded"),
        (recorded("one_image_limit"), 1, "--limit-mm-per-prompt"),
        (trickle, 3, "no answer within"),
        (Raw(401, {"error": {"message": "Bad key"}}), 1, "--api-key-env"),
        (Raw(404, {"error": "No such model"}), 1, "No such model"),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), 5, "out of credit"),
    ],
)
def test_a_lasting_fault_is_an_error_never_a_score(ask, reply, tries, cause):
    score, requests, steps = ask(reply, timeout_s=1.5)
    assert (score.success_rate, score.bounds, len(requests), steps) == (None, (0, 1), tries, [])
    assert cause in score.flights[0].error


def test_a_refused_connection_stops_the_run(tmp_path):
    with closed_port() as port:
        args = ("--model", "m", "--base-url", f"http://127.0.0.1:{port}/v1", "--parallel", 1)
        result = dronecats("fly", *args, "--out", tmp_path, status=1)
    assert "is the server running" in result.stdout and result.stdout.count(" missing  ") == 9


@pytest.mark.skipif(not REAL_MODEL["base_url"], reason="needs a real model")
@pytest.mark.parametrize("spec", [episode(7.5), fleet(cap_s=5)], ids=["solo", "fleet"])
def test_a_real_model_flies_some_steps(spec, tmp_path):
    """Proves the protocol, not the score."""
    (flight,) = fly(
        write(tmp_path, spec), timeout_s=600, out=tmp_path / "run", **REAL_MODEL
    ).flights
    assert flight.status in ("success", "failure"), flight.error
    assert flight.steps >= 2 and flight.completion_tokens > 0
    assert all(step["reply"] for step in records(tmp_path / "run", spec["id"], "decision"))
