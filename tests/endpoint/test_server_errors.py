"""What is made of each error that servers are known to give."""

import contextlib
import json
import re
import threading
from functools import partial

import psutil
import pytest
from helpers import DATA, THINK, episode, fleet, go, plan_of, profile_file, records, write
from mock_endpoint import Raw, completion

from dronecats_agent import fly
from dronecats_agent.endpoint import quirks, retry, transport
from dronecats_agent.endpoint.config import ModelConfig
from dronecats_agent.endpoint.response import Response, read_response

CASES = [json.loads(line) for line in (DATA / "server-errors.jsonl").read_text().splitlines()]


def cases(outcome):
    chosen = [case for case in CASES if case["outcome"] == outcome]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])


@pytest.fixture
def flown(endpoint, tmp_path, short_waits):
    """Fly against a function of the request. Gives the score, the requests and the decisions."""

    def run(respond, *episodes, profile=None, **options):
        server, episodes = endpoint(respond), episodes or [episode(5)]
        if profile:
            options["endpoint"] = profile_file(tmp_path, profile)
        options = server.options | {"parallel": 1, "out": tmp_path / "run"} | options
        score = fly(write(tmp_path, *episodes), **options)
        return score, server.requests, records(tmp_path / "run", episodes[0]["id"], "decision")

    return run


def once(case, request):
    return go() if request.number else Raw(case["status"], case["body"])


def test_each_quirk_has_a_case():
    responses = (Response(case["status"], {}, json.dumps(case["body"]), 0) for case in CASES)
    outcomes = (read_response(response, str) for response in responses)
    met = [quirks.quirk_of(each) for each in outcomes if isinstance(each, quirks.ServerError)]
    assert [quirk for quirk in quirks.table().errors if quirk not in met] == []


@cases("retried")
def test_passing_trouble_is_never_the_models_reply(flown, case):
    score, requests, steps = flown(partial(once, case))
    assert (len(requests), len(steps), score.flights[0].unusable_replies) == (3, 2, 0)
    assert requests[0].body == requests[1].body


@cases("refusal")
def test_moderation_costs_one_step(flown, case):
    _, requests, steps = flown(partial(once, case))
    assert len(requests) == 2
    assert [step.get("withheld") for step in steps] == ["the reply was a refusal", None]


@cases("stops")
def test_a_lasting_error_stops_the_run_at_once_with_the_servers_words(flown, case):
    both = (episode(5), episode(5, id="other"))
    score, requests, _ = flown(partial(once, case), *both, profile=case.get("profile"))
    assert [flight.status for flight in score.flights] == ["error", "missing"]
    assert len(requests) == 1 and case["says"] in score.flights[0].error


@cases("changed")
def test_what_an_error_names_is_changed_for_good_and_logged(flown, case):
    _, requests, steps = flown(partial(once, case), profile=case.get("profile"))
    for request, step in zip(requests[1:], steps, strict=True):
        body = request.body | {"roles": [message["role"] for message in request.body["messages"]]}
        for fields in (body, step["sent"]):
            assert {name: fields.get(name) for name in case.get("sent", {})} == case.get("sent", {})
            assert fields.get("max_tokens", 0) <= case.get("most_tokens", 8192)
        assert "You are flying" in json.dumps(request.body["messages"])


def test_a_change_that_does_not_help_is_not_kept(flown, tmp_path):
    def respond(request):
        about_the_image = Raw(400, {"error": {"message": "Bad image (temperature: 0.5)"}})
        return about_the_image if "The first." in request.text and "1. go" in request.text else go()

    both = (episode(5, instruction="The first."), episode(5, id="other"))
    score, requests, _ = flown(respond, *both, profile="temperature = 0.5")
    assert [flight.status for flight in score.flights] == ["error", "failure"]
    assert requests[-1].body["temperature"] == 0.5
    assert not any("temperature" in note for note in score.notes)


@pytest.mark.parametrize("code", ["insufficient_quota", "rate_limit_exceeded"])
def test_a_rate_limit_is_waited_out_for_two_minutes(code, endpoint, tmp_path, monkeypatch):
    waited_s = []
    monkeypatch.setattr(transport.Transport, "wait", lambda _, pause_s: waited_s.append(pause_s))
    limited = Raw(429, {"error": {"code": code, "message": "Quota exceeded"}})
    server = endpoint(lambda _: limited if sum(waited_s) < 120 else go())
    assert fly(write(tmp_path, episode(1)), out=tmp_path / "run", **server.options).complete
    assert len(server.requests) <= 1 + len(retry.RATE_LIMIT_BACKOFF_S)


def thinking_first(request):
    return THINK if "None yet" in request.text else go()


def model_notes(run):
    return [note for note in plan_of(run)["notes"] if note.startswith("The model")]


@pytest.mark.parametrize("refused", [("none", "low", "high"), ("high",)])
def test_a_refused_switch_gives_one_note_and_written_reasoning(flown, tmp_path, refused):
    def respond(request):
        if request.body.get("reasoning_effort") in refused:
            return Raw(400, {"error": {"message": "Unsupported", "param": "reasoning_effort"}})
        return thinking_first(request)

    _, requests, steps = flown(respond, endpoint="ollama")
    assert "Write out your reasoning" in requests[-1].text == steps[1]["prompt"]["user"]
    assert plan_of(tmp_path / "run")["settings"]["think"] == "written"
    (note,) = model_notes(tmp_path / "run")
    assert "no reasoning switch" in note


def test_notes_do_not_contradict_each_other(flown, tmp_path):
    def respond(request):
        accepted = ["low"] if request.number < 2 else [None]  # then the server is replaced
        if request.body.get("reasoning_effort") not in accepted:
            return Raw(400, {"error": {"message": "Unsupported", "param": "reasoning_effort"}})
        return go()

    flown(respond, endpoint="ollama")
    (note,) = model_notes(tmp_path / "run")
    assert "no reasoning switch" in note


def test_a_switch_that_is_ignored_is_replaced_by_the_prompt_also_after_a_resume(flown, tmp_path):
    both = (episode(5), episode(5, id="other"))
    score, _, steps = flown(thinking_first, *both, endpoint="vllm", max_calls=3)
    assert "Write out your reasoning" in steps[1]["prompt"]["user"]
    assert score.settings["think"] == "written"
    score, requests, _ = flown(thinking_first, *both, endpoint="vllm")
    assert ["Write out" in request.text for request in requests] == [False, True]
    assert score.settings["think"] == "written" and len(model_notes(tmp_path / "run")) == 1


@pytest.mark.parametrize(
    "reply",
    [
        completion(go(), reasoning="The cube is ahead."),
        completion("<think>The cube is ahead.</think>" + json.dumps(go())),
        completion(go(), usage=(100, 900)),  # the server keeps the reasoning to itself
    ],
)
def test_a_model_that_always_reasons_is_recorded_as_such(flown, tmp_path, reply):
    flown(lambda _: reply, endpoint="ollama")
    assert plan_of(tmp_path / "run")["settings"]["always_reasons"] is True


@pytest.mark.parametrize("version", ["4.5", "4.7"])
def test_claude_thinks_in_the_way_that_its_version_takes(flown, version):
    def respond(request):
        kind = request.body.get("thinking", {}).get("type")
        if version == "4.7" and kind == "enabled":
            return Raw(400, {"error": {"message": '"thinking.type.enabled" is not supported'}})
        if version == "4.5" and kind == "adaptive":
            return Raw(400, {"error": {"message": "adaptive thinking is not supported"}})
        return completion(thinking_first(request), usage=(100, 900 if kind else 7))

    score, requests, _ = flown(respond, endpoint="anthropic")
    assert requests[0].body["output_config"] == {"effort": "low"}
    assert requests[-1].body["thinking"]["type"] == {"4.5": "enabled", "4.7": "adaptive"}[version]
    assert score.settings["think"] == "native"


def test_the_run_names_the_model_that_the_server_has_and_goes_on_with_no_other(flown):
    def serving(model):
        return lambda _: Raw(200, completion(go()).body | {"model": model})

    with contextlib.suppress(FileNotFoundError):  # a flight that a limit stopped has no log
        flown(serving("smolvlm"), max_calls=1)
    score, _, steps = flown(serving("smolvlm-thinking"))
    assert "this run was flown by smolvlm" in score.flights[0].error and len(steps) == 1
    score, _, _ = flown(serving("smolvlm"))
    assert score.complete and any("mock is really smolvlm" in note for note in score.notes)


def test_an_action_in_tool_calls_is_read(flown):
    call = {"type": "function", "function": {"name": "rotate", "arguments": '{"angle_deg": 30}'}}
    _, _, steps = flown(lambda _: completion("", "tool_calls", tool_calls=[call]))
    assert steps[0]["drones"]["Drone1"]["action"] == {"action": "rotate", "angle_deg": 30}


def like_ollama(context_tokens, image_tokens, kept):
    """As its server/prompt.go: each part is a message, and the first are dropped until it fits.

    It always keeps the system message and the last one, and takes an image to be 768 tokens.
    """

    def count(system, parts, per_image):
        text = " ".join([system, *(part.get("text", "") for part in parts)])
        images = sum(part["type"] == "image_url" for part in parts)
        return len(re.findall(r"[A-Za-z]+|\S", text)) + images * per_image

    def respond(request):
        parts = request.parts
        while len(parts) > 1 and count(request.system, parts, 768) > context_tokens:
            parts = parts[1:]
        kept.append(parts)
        steps = {f"drone_{n}": go(400 + 7 * request.number + n) for n in (1, 2, 3, 4)}
        reply = completion(steps, usage=(count(request.system, parts, image_tokens), 70))
        return Raw(200, reply.body | {"system_fingerprint": "fp_ollama"})

    return respond


@pytest.mark.parametrize("image_tokens", [256, 920])
def test_a_prompt_that_the_server_cut_is_a_fault_with_its_cure(flown, image_tokens):
    kept = []
    score, _, steps = flown(like_ollama(4096, image_tokens, kept), fleet(cap_s=25))
    assert "OLLAMA_CONTEXT_LENGTH" in score.flights[0].error
    assert all("Instruction: Fly to the red cube." in parts[-1]["text"] for parts in kept)
    # Every step that was flown had its four pictures; the first without them was not flown.
    pictures = [sum(part["type"] == "image_url" for part in parts) for parts in kept]
    assert pictures == [4] * len(steps) + [3] and len(steps) > 1
    again, _, same_steps = flown(like_ollama(4096, image_tokens, []), fleet(cap_s=25))
    assert "OLLAMA_CONTEXT_LENGTH" in again.flights[0].error and same_steps == steps
    assert flown(like_ollama(16384, image_tokens, []), fleet(cap_s=25))[0].complete


def test_closing_an_endpoint_leaves_no_thread_and_no_descriptor(endpoint):
    from dronecats_agent.core.log import Prompt
    from dronecats_agent.endpoint.request import Question

    server = endpoint(lambda _: Raw(200, completion("Hello.").body, [("Connection", "close")]))
    access, process = ModelConfig(**server.options), psutil.Process()

    def own_threads():
        return {t for t in threading.enumerate() if "process_request" not in t.name}

    threads, descriptors = own_threads(), process.num_fds()
    for _ in range(10):
        client = access.connect(access.server, access.ledger())
        client.ask(Question(Prompt(system="Greet.", user="Hello.")))
        client.close()
    server.stop()  # it holds one descriptor, and perhaps still the last connection's
    assert own_threads() <= threads and process.num_fds() <= descriptors
