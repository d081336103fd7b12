"""A stopped flight goes on from its replies: no step is drawn twice, and the score cannot move."""

import itertools
import json
import random
import signal
import time
from collections import Counter

import pytest
from helpers import (
    FINISHED,
    dronecats,
    episode,
    fleet,
    flights_of,
    go,
    records,
    rotate,
    start,
    tracking,
    write,
)
from mock_endpoint import Raw, steer_by_pixels

from dronecats_agent import Fault, fly, verify
from dronecats_agent.geodesics.run import run_grid
from dronecats_agent.lapf.run import run_lapf


class RandomModel:
    """Its replies are random, and each carries a number of its own, so none can come twice."""

    def __init__(self, seed):
        self.rng, self.numbers = random.Random(seed), itertools.count()
        self.given, self.fail_at = set(), None

    def __call__(self, request):
        if self.fail_at is not None and request.number >= self.fail_at:
            return Raw(401, "The key has expired")
        number, rng = next(self.numbers), self.rng
        self.given.add(number)

        def action():
            return rng.choice(
                [go(rng.randrange(1000), 500), rotate(rng.randrange(-90, 90)), FINISHED]
            )

        if "Mission:" in request.text:
            reply = {f"drone_{n}": "Fly about." for n in (1, 2, 3, 4)}
        elif "Goal:" in request.text:
            reply = {"waypoint": [rng.randrange(500), rng.randrange(-50, 50), -20]}
        elif "chosen_tool" in request.text:
            reply = {
                "chosen_tool": rng.choice(
                    [x[2:7] for x in request.text.split("\n") if x[:2] == "- "]
                )
            }
        elif len(request.jpegs) > 1:
            reply = {f"drone_{n}": action() for n in (1, 2, 3, 4)}
        else:
            reply = action()
        return reply | {"number": number}


def logged_numbers(log):
    """The numbers of a log's replies, in order, without a last line that a kill cut short."""
    numbers = []
    for record in map(json.loads, log.read_bytes().split(b"\n")[:-1]):
        replies = (call.get("reply") for call in record.get("calls", [record]))
        numbers += [json.loads(reply)["number"] for reply in replies if reply]
    return numbers


def final_logs(run):
    return {log.parent.name: logged_numbers(log) for log in run.glob("flights/*/log.jsonl")}


@pytest.mark.parametrize(
    "crew", [("--crew", "commander", "--latency", 0.7), pytest.param((), marks=pytest.mark.slow)]
)
@pytest.mark.long
def test_ten_stops_by_limits_kills_and_faults_ask_for_no_logged_step_twice(
    crew, endpoint, tmp_path
):
    rng, model, run = random.Random(3), RandomModel(3), tmp_path / "run"
    server = endpoint(model)
    path = write(
        tmp_path, episode(60), fleet(cap_s=16), tracking(cap_s=60), episode(200, id="long")
    )
    command = ("fly", path, *server.args, *crew, "--parallel", 2, "--out", run)
    may_be_lost = 0
    for how in ["limit", "kill", "fault", "interrupt"] * 2 + ["limit", "kill"]:
        more = rng.randint(4, 9)
        if how == "limit":
            dronecats(*command, "--max-calls", more, status=1)
        elif how == "fault":
            model.fail_at = len(server.requests) + more
            dronecats(*command, status=1)
            model.fail_at = None
        else:
            until = len(server.requests) + more
            with start(*command) as process:
                while len(server.requests) < until and process.poll() is None:
                    time.sleep(0.002)
                process.send_signal(signal.SIGKILL if how == "kill" else signal.SIGINT)
                process.communicate()
            may_be_lost += 5  # the replies on their way: a solo flight's, and a crew's four
        assert not verify(run).complete
    dronecats(*command)
    final = final_logs(run)
    for earlier in run.glob("set-aside/*/log.jsonl"):
        numbers = logged_numbers(earlier)
        assert numbers == final[earlier.parent.name.rpartition(".")[0]][: len(numbers)]
    used = Counter(itertools.chain(*final.values()))
    assert max(used.values()) == 1 and len(model.given) - len(used) <= may_be_lost
    assert verify(run).restarted_flights == 0
    dronecats("replay", run, "--check")


@pytest.mark.parametrize("agent", ["commander", "lapf", "grid"])
@pytest.mark.long
def test_a_limit_of_one_call_still_finishes_and_wastes_no_reply(agent, endpoint, tmp_path):
    model, run = RandomModel(4), tmp_path / "run"
    options = {"max_calls": 1, "out": run, **endpoint(model).options}
    play = {
        "commander": lambda: fly(write(tmp_path, fleet(cap_s=2)), crew="commander", **options),
        "lapf": lambda: run_lapf(routes=1, constants={"steps": 3}, **options),
        "grid": lambda: run_grid(episodes=1, filter="paper", close_up=False, **options),
    }[agent]
    tries = next(number for number in range(1, 40) if play().complete)
    (numbers,) = final_logs(run).values()
    assert tries > 2 and sorted(numbers) == list(range(tries)) and len(model.given) == tries


def test_stops_do_not_raise_the_score(endpoint, tmp_path):
    def every_other_try():
        tries = itertools.count()

        def respond(request):
            starts_badly = "None yet" in request.text and next(tries) % 2
            lost = starts_badly or "angle_deg 0" in request.text
            return rotate(0) if lost else steer_by_pixels(request)

        return endpoint(respond).options

    path = write(tmp_path, *(episode(25, id=f"e{n}") for n in range(4)))
    assert fly(path, parallel=1, out=tmp_path / "clean", **every_other_try()).success_rate == 0.5
    options = {"parallel": 1, "max_calls": 12, "out": tmp_path / "run", **every_other_try()}
    scores = [fly(path, **options) for _ in range(3)]
    assert [score.success_rate for score in scores] == [None, None, 0.5]
    assert flights_of(tmp_path / "run") == flights_of(tmp_path / "clean")


def test_a_reply_that_a_kill_cut_short_is_asked_for_again_and_a_damaged_one_is_refused(
    endpoint, tmp_path
):
    server, run = endpoint(lambda _: rotate(0)), tmp_path / "run"
    path, options = write(tmp_path, episode(15)), {"out": run, **server.options}
    fly(path, max_calls=3, **options)
    replies = run / "replies" / "cube.jsonl"
    whole = replies.read_bytes()
    replies.write_bytes(whole[20:])
    assert "cube.jsonl is damaged" in fly(path, **options).flights[0].error
    replies.write_bytes(whole[:-20])
    assert fly(path, **options).complete and len(server.requests) == 6 + 1


def test_a_flight_whose_replies_were_deleted_counts_as_restarted(endpoint, tmp_path):
    path, run = write(tmp_path, episode(10)), tmp_path / "run"
    options = {"max_calls": 3, "out": run, **endpoint(lambda _: rotate(0)).options}
    fly(path, **options)
    (run / "replies" / "cube.jsonl").unlink()
    assert not fly(path, **options).complete
    assert fly(path, **options).restarted_flights == 1


def test_on_airsim_the_score_says_how_many_flights_were_restarted(endpoint, fast_airsim, tmp_path):
    command = ("fly", write(tmp_path, episode(5)), *endpoint(lambda _: rotate(0)).args)
    command += (
        "--sim",
        f"airsim://127.0.0.1:{fast_airsim}",
        "--clock",
        "step",
        "--out",
        tmp_path / "run",
    )
    dronecats(*command, "--max-calls", 1, status=1)
    assert "1 flight was stopped and then restarted" in dronecats(*command).stdout
    score = verify(tmp_path / "run")
    assert (score.restarted_flights, score.flights[0].restarts) == (1, 1)


def faulting(asked_file):
    """Counts its calls in a file, so that the pilot itself stays the same. The third one fails."""
    with asked_file.open("a") as file:
        file.write(".")
    if asked_file.read_text() == "...":
        raise Fault("no network")
    return json.dumps(rotate(0))


def test_a_function_goes_on_but_a_class_with_its_memory_is_restarted(tmp_path):
    class Remembering:
        def __init__(self):
            self.steps = 0

        def decide(self, observation):
            assert self.steps == len(observation.views["Drone1"].history)
            self.steps += 1
            return faulting(tmp_path / "class.txt")

    pilots = {"function": lambda _: faulting(tmp_path / "function.txt"), "class": Remembering}
    for name, calls, restarted in (("function", 4 + 1, 0), ("class", 4 + 3, 1)):
        options = {"pilot": pilots[name], "out": tmp_path / name}
        assert not fly(write(tmp_path, episode(10)), **options).complete
        score = fly(write(tmp_path, episode(10)), **options)
        assert (score.complete, score.restarted_flights) == (True, restarted)
        assert len(records(tmp_path / name, kind="decision")) == 4
        assert len((tmp_path / f"{name}.txt").read_text()) == calls
