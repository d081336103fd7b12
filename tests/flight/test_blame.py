"""Our own choices are never the model's failure, and a fallback is never its success."""

import json
import math
import random

import pytest
from helpers import BALL, dronecats, episode, go, profile_file, records, write
from mock_endpoint import Raw, completion, steer_by_pixels

from dronecats_agent import ModelPilot, fly
from dronecats_agent.core import pointing
from dronecats_agent.core.convention import Convention
from dronecats_agent.geodesics.run import run_grid

WRITERS = {
    "yx:thousandths": lambda x, y: [round(y), round(x)],
    "xy:pixels": lambda x, y: [round(x * 1.28), round(y * 0.72)],
    "xy:896x504": lambda x, y: [round(x * 0.896), round(y * 0.504)],
    "xy:unit": lambda x, y: [round(x / 1000, 3), round(y / 1000, 3)],
    "xy:percent": lambda x, y: [round(x / 10, 1), round(y / 10, 1)],
}


def accurate(name):
    """A model that always points at the ball, and writes its points in this convention."""

    def respond(request):
        action = steer_by_pixels(request)
        return action | {"point": WRITERS[name](*action["point"])} if "point" in action else action

    return respond


@pytest.mark.parametrize("name", WRITERS)
def test_misread_points_stop_the_run_and_the_option_that_it_names_is_scored(
    name, endpoint, tmp_path
):
    server = endpoint(accurate(name))
    options = {"repeats": 3, "parallel": 1, "out": tmp_path / "run", **server.options}
    score = fly(BALL, **options)
    assert (score.success_rate, score.bounds, score.points_misread) == (None, (0, 1), True)
    assert [flight.status for flight in score.flights] == ["error", "missing", "missing"]
    assert f"Fly again with --points {name} " in score.warnings[0]
    calls = len(server.requests)
    assert fly(BALL, **options).success_rate is None and len(server.requests) == calls
    named = fly(BALL, points=name, out=tmp_path / "named", **server.options)
    assert (named.success_rate, named.warnings, named.settings["points"]) == (1, (), name)


def test_a_wrapped_models_misread_points_are_found_too(endpoint, tmp_path):
    with ModelPilot("mock", endpoint(accurate("xy:unit")).url) as model:
        assert fly(BALL, pilot=model, out=tmp_path).points_misread


def test_repeats_that_fly_side_by_side_do_not_hide_misread_points(endpoint, tmp_path):
    options = endpoint(accurate("xy:unit")).options
    assert fly(BALL, repeats=4, parallel=4, out=tmp_path, **options).points_misread


def test_a_convention_that_the_user_named_is_scored_even_if_it_is_wrong(endpoint, tmp_path):
    server, run = endpoint(accurate("xy:unit")), tmp_path / "run"
    stopped = dronecats("fly", BALL, *server.args, "--out", run, status=1)
    assert "add --points xy:thousandths" in stopped.stdout
    out = dronecats("fly", BALL, *server.args, "--points", "xy:thousandths", "--out", run).stdout
    assert "Success: 0/1" in out and "--points xy:unit" in out
    in_a_profile = profile_file(tmp_path, 'point_units = "thousandths"')
    assert fly(BALL, endpoint=in_a_profile, out=tmp_path / "b", **server.options).success_rate == 0


def test_the_prompt_and_the_schema_follow_the_named_convention(endpoint, tmp_path):
    server = endpoint(lambda _: go(0.25, 0.5))
    fly(
        write(tmp_path, episode(5)),
        points="yx:unit",
        endpoint="vllm",
        out=tmp_path / "run",
        **server.options,
    )
    first, second = server.requests
    assert (
        "[y, x], on a scale of 0 to 1:" in first.system and "[0, 1] the top right" in first.system
    )
    assert "point [0.25, 0.5]" in second.text and "integer" not in json.dumps(
        first.body["response_format"]
    )


@pytest.mark.parametrize(
    "guess",
    [
        lambda rng, x, y: (rng.uniform(0, 1000), rng.uniform(0, 1000)),
        lambda rng, x, y: (rng.gauss(500, 50), rng.gauss(500, 50)),
        lambda rng, x, y: (rng.gauss(x, 60), rng.gauss(y, 60)),
        lambda rng, x, y: (500, 500),
    ],
    ids=["anywhere", "near the middle", "near the target", "always the same"],
)
def test_a_poor_pointer_is_not_taken_for_another_convention(guess):
    rng = random.Random(5)
    for _ in range(150):
        samples = []
        for _ in range(rng.randint(1, 30)):
            x, y, half = rng.gauss(500, 150), rng.gauss(550, 60), rng.uniform(5, 60)
            box = (x - half, y - half, x + half, y + half)
            samples += pointing.samples_in_reply(json.dumps(go(*guess(rng, x, y))), [box])
        assert pointing.find_mismatch(samples, Convention(), (1280, 720)) is None


def needing(tokens, context_tokens=math.inf):
    """A model that reasons for so many tokens before it answers."""

    def respond(request):
        room = min(request.body["max_tokens"], context_tokens - 1500)
        if room >= tokens:
            return completion(steer_by_pixels(request), usage=(1500, tokens))
        return completion("", "length", (1500, room), reasoning="Let me look at the picture")

    return respond


def test_a_reply_that_our_cap_cut_off_is_asked_for_again_with_more_room(endpoint, tmp_path):
    server = endpoint(needing(6000))
    score = fly(BALL, out=tmp_path / "run", **server.options)
    steps = records(tmp_path / "run", "ball", "decision")
    assert (score.success_rate, len(server.requests)) == (1, len(steps) + 1)
    assert all(step["sent"]["max_tokens"] >= 6000 for step in steps)


def test_a_raised_cap_that_is_refused_in_any_words_is_lowered_and_not_recorded(endpoint, tmp_path):
    def respond(request):
        return Raw(400, "No.") if request.body["max_tokens"] > 8192 else needing(6000)(request)

    options = {"out": tmp_path / "run", **endpoint(respond).options}
    assert not fly(BALL, max_calls=1, **options).complete
    score = fly(BALL, **options)
    assert score.success_rate == 1 and any("caps of 4096 to 8192" in note for note in score.notes)


def test_a_cap_that_ends_the_reasoning_counts_whatever_the_finish_reason(endpoint, tmp_path):
    def respond(request):
        if request.body["max_tokens"] > 4096:
            return steer_by_pixels(request)
        return completion("<think>Let me look", "stop", (1500, 4096))

    assert fly(BALL, out=tmp_path, **endpoint(respond).options).flights[0].unusable_replies == 0


@pytest.mark.parametrize("usage", [(0, 0), (700, 256)])
def test_a_server_that_cuts_every_reply_short_gives_no_score(usage, endpoint, tmp_path):
    server = endpoint(lambda _: completion("Let me see", "length", usage))
    assert "the server cut the reply" in fly(BALL, out=tmp_path, **server.options).flights[0].error


def test_more_room_is_asked_for_only_within_the_budget(endpoint, tmp_path):
    server = endpoint(needing(6000))
    # At $10 for a million tokens, a cap of 4096 fits in $0.10 and one of 16384 does not.
    score = fly(BALL, prices=(0, 10), max_cost_usd=0.1, out=tmp_path / "run", **server.options)
    assert (score.success_rate, len(server.requests)) == (None, 1)


def test_a_cap_that_the_user_set_is_the_models_to_keep(endpoint, tmp_path):
    server, profile = endpoint(needing(6000)), profile_file(tmp_path, "max_tokens = 4096")
    score = fly(
        write(tmp_path, episode(5)), endpoint=profile, out=tmp_path / "run", **server.options
    )
    assert (score.success_rate, score.flights[0].unusable_replies, len(server.requests)) == (
        0,
        2,
        2,
    )


@pytest.mark.parametrize(
    ("respond", "calls"),
    [(needing(math.inf), 3 + 1), (lambda _: completion("I see a red cube. " * 900, "length"), 2)],
    ids=["rambles", "repeats itself"],
)
def test_a_reply_that_never_ends_is_the_models_fault(respond, calls, endpoint, tmp_path):
    server = endpoint(respond)
    score = fly(write(tmp_path, episode(5)), out=tmp_path / "run", **server.options)
    assert (score.success_rate, score.flights[0].unusable_replies) == (0, 2)
    assert len(server.requests) == calls


@pytest.mark.parametrize("refuses", [False, True])
def test_a_server_with_too_little_context_is_not_the_models_fault(refuses, endpoint, tmp_path):
    def respond(request):
        if refuses and request.body["max_tokens"] > 8192 - 1500:
            return Raw(400, {"error": {"message": "max_tokens is too large"}})
        return needing(9000, context_tokens=8192)(request)

    score = fly(BALL, out=tmp_path / "run", **endpoint(respond).options)
    assert score.success_rate is None and "longer context" in score.flights[0].error


def test_a_model_that_cannot_see_scores_nothing_on_the_grid(endpoint, tmp_path):
    options = {"episodes": 6, "close_up": False, **endpoint(lambda _: "I cannot see.").options}
    assert run_grid(out=tmp_path / "plain", **options).success_rate == 0
    assert run_grid(out=tmp_path / "helped", fallback=True, **options).success_rate > 0
    plain, helped = dronecats(
        "report", tmp_path / "plain", tmp_path / "helped"
    ).stdout.splitlines()[3:5]
    assert "fallback" not in plain and "mock, no close-up, with the paper's fallback" in helped


def test_a_model_that_cannot_see_reaches_nothing_with_lapf(endpoint, tmp_path):
    command = ("lapf", *endpoint(lambda _: "I cannot see.").args, "--routes", 1, "--open-field")
    command += ("--set", "steps=30", "--set", "retries=0", "--method", "pure")
    dronecats(*command, "--out", tmp_path / "plain")
    (trial,) = json.loads(dronecats("verify", tmp_path / "plain", "--json").stdout)["trials"]
    measures = trial["measures"]
    assert (trial["status"], measures["efficiency"]) == ("failure", None)
    assert measures["travelled_m"] < 0.01
    out = dronecats(*command, "--fallback", cwd=tmp_path).stdout
    assert "with the paper's fallback" in out and "1/1" in out and "not the model's alone" in out


@pytest.mark.parametrize(
    ("reply", "limit"), [(Raw(401, "No"), ()), ({"waypoint": [9, 0, -20]}, ("--max-calls", 9))]
)
def test_lapf_gives_bounds_for_trials_with_no_verdict(reply, limit, endpoint, tmp_path):
    command = ("lapf", *endpoint(lambda _: reply).args, "--routes", 2, *limit, "--out", tmp_path)
    assert "0 to 2 of 2 (bounds)" in dronecats(*command, status=1).stdout
    score = json.loads(dronecats("verify", tmp_path, "--json", status=1).stdout)
    assert (score["success_rate"], score["bounds"]) == (None, [0, 1])
