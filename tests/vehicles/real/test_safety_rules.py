"""Each safety rule's fault is injected in mid-flight, and the stand-in shows what the drone did."""

import itertools
import json
import math
import os
import random
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from helpers import FINISHED, go, records, rotate, script, start
from mock_endpoint import MockEndpoint, Raw
from rehearsal import KINDS, rehearse_at_once, until

from dronecats_agent.core.errors import Fault

AHEAD = go(500, 300)  # level for the Tello's camera, and a little upwards for the other


def assert_we_landed_it(rehearsal, result, reason):
    assert result.ending == "error" and reason in result.detail
    assert rehearsal.has_flown and rehearsal.has_landed and not rehearsal.used_failsafe()
    assert rehearsal.drone.supervisor.landing.is_confirmed
    assert reason in records(result.run, "say", "end")[0]["error"]


def low_battery_ends_in_a_landing(rehearsal):
    rehearsal.in_mid_move(lambda: rehearsal.airframe.faults.add("battery"))
    assert_we_landed_it(rehearsal, rehearsal.fly(script(AHEAD), max_step_m=4), "battery is low: 1")
    assert rehearsal.flown_on_m < 2.5  # it does not finish its step


def no_old_picture_is_shown(rehearsal, fault, reason):
    pilot = script(AHEAD)
    rehearsal.in_mid_move(lambda: rehearsal.airframe.faults.add(fault))
    assert_we_landed_it(rehearsal, rehearsal.fly(pilot), reason)
    assert len(pilot.seen) == 1


def wind_ends_in_a_landing(rehearsal):
    def pilot(observation):
        rehearsal.airframe.faults.add("wind")
        return json.dumps(rotate(0))

    assert_we_landed_it(rehearsal, rehearsal.fly(pilot, max_range_m=2), "range limit")


def lost_link_leaves_it_to_the_failsafe(rehearsal):
    rehearsal.in_mid_move(lambda: rehearsal.airframe.faults.add("link"))
    result = rehearsal.fly(script(AHEAD))
    assert result.ending == "error" and "is lost" in result.detail
    assert not rehearsal.drone.supervisor.landing.is_confirmed
    assert "Watch the drone!" in rehearsal.messages[-1]
    until(lambda: rehearsal.has_landed)
    assert rehearsal.used_failsafe()


def lost_telemetry_ends_in_a_landing(rehearsal):
    """Only the way back is lost, so our commands still arrive."""
    send = rehearsal.stand_in.send

    def lose_all_but_video():
        rehearsal.stand_in.send = lambda data, to: data.startswith(b"pitch") or send(data, to)

    rehearsal.in_mid_move(lose_all_but_video)
    assert "the link is lost" in rehearsal.fly(script(AHEAD)).detail
    assert rehearsal.has_landed and not rehearsal.used_failsafe()


def pilots_exception_ends_in_a_landing(rehearsal):
    replies = iter([json.dumps(rotate(20))])
    result = rehearsal.fly(lambda observation: next(replies, None) or 1 / 0)
    assert_we_landed_it(rehearsal, result, "division by zero")


def own_exception_ends_in_a_landing(rehearsal):
    def break_the_client():
        rehearsal.drone.aircraft.loss_of_control = lambda: {}["oops"]

    rehearsal.in_mid_move(break_the_client)
    assert_we_landed_it(rehearsal, rehearsal.fly(script(AHEAD)), "KeyError")


def failing_endpoint_ends_in_a_landing(rehearsal):
    sent_s = []

    def respond(request):
        sent_s.append(time.monotonic())
        return Raw(503, "overloaded") if request.number else rotate(20)

    server = MockEndpoint(respond)
    try:
        assert_we_landed_it(rehearsal, rehearsal.fly(server), "the call to the model failed")
    finally:
        server.stop()
    assert sent_s[-1] - sent_s[1] < 3  # no retry carried an old picture


def silent_pilot_ends_in_a_landing(rehearsal):
    result = rehearsal.fly(lambda seen: until(lambda: rehearsal.has_landed), max_answer_s=2)
    assert_we_landed_it(rehearsal, result, "no answer for 2 s")


def hung_loop_ends_in_a_landing(rehearsal):
    """The thread that flies the loop hangs in the middle of a move."""

    def hang():
        rehearsal.drone.advance = lambda t_s: until(lambda: rehearsal.has_landed) or 1 / 0

    rehearsal.in_mid_move(hang)
    rehearsal.fly(script(AHEAD), max_answer_s=3)
    assert rehearsal.has_landed and not rehearsal.used_failsafe()
    assert math.hypot(*rehearsal.airframe.position[:2]) < 2.3  # the one step, and no more


def time_limit_ends_in_a_landing(rehearsal):
    result = rehearsal.fly(script(AHEAD), max_flight_s=2)
    assert result.ending == "cap" and rehearsal.has_landed and not rehearsal.used_failsafe()
    assert records(result.run, "say", "tick")[-1]["t"] == 2


def slow_pilot_keeps_it_in_the_air(rehearsal):
    def pilot(observation):
        time.sleep(17)  # a Tello lands after 15 s without a command
        assert rehearsal.airframe.height_m > 1
        return json.dumps(FINISHED)

    assert rehearsal.fly(pilot).ending == "finished"
    assert rehearsal.has_landed and not rehearsal.used_failsafe()


def pilot_who_takes_over_keeps_it(rehearsal):
    received, receive, firmware = [], rehearsal.stand_in.receive, rehearsal.stand_in.firmware
    rehearsal.stand_in.receive = lambda data, sender: (received.append(data), receive(data, sender))

    def take_over():
        rehearsal.airframe.faults.add("takeover")
        until(lambda: firmware.mode == firmware.pilots_mode)
        # The heartbeat that tells us has not been sent yet.
        rehearsal.drone.supervisor.land("you pressed L")

    rehearsal.in_mid_move(take_over)
    assert rehearsal.fly(script(AHEAD)).ending == "error"
    assert f"in {firmware.pilots_mode}. Nothing more is sent" in rehearsal.messages[-1]
    time.sleep(0.5)
    received.clear()
    time.sleep(6)  # longer than either failsafe takes
    assert received == [] and rehearsal.airframe.height_m > 1
    assert rehearsal.events[rehearsal.events_before :] == [
        f"the pilot takes over: mode {firmware.pilots_mode}"
    ]


def takeover_during_the_take_off(rehearsal):
    def take_over():
        until(lambda: rehearsal.airframe.height_m > 0.3)
        rehearsal.airframe.faults.add("takeover")

    threading.Thread(target=take_over, daemon=True).start()
    assert "took over" in rehearsal.fly(script(AHEAD)).detail
    assert rehearsal.events[-1].startswith("the pilot takes over") and not rehearsal.has_landed


def landing_during_the_take_off(rehearsal):
    """A Tello ignores `land` until its take-off has ended."""

    def press_l():
        until(lambda: rehearsal.airframe.height_m > 0.1)
        rehearsal.drone.supervisor.land("you pressed L")

    threading.Thread(target=press_l, daemon=True).start()
    assert_we_landed_it(rehearsal, rehearsal.fly(script(AHEAD)), "you pressed L")


def answer_from_before_a_hover_is_dropped(rehearsal):
    def pilot(observation):
        if observation.views["Drone1"].history:
            return json.dumps(FINISHED)
        rehearsal.drone.supervisor.hover()
        rehearsal.drone.supervisor.resume()
        time.sleep(1.2)
        return json.dumps(AHEAD)

    assert rehearsal.fly(pilot).ending == "finished"
    assert max(math.hypot(north, east) for north, east, _ in rehearsal.path) < 0.05


def move_is_sent_once(rehearsal, what_is_lost):
    stand_in, lost = rehearsal.stand_in, []
    receive, send_reply = stand_in.receive, stand_in.send_reply

    def lose_the_command(data, sender):
        is_first_move = data.startswith(b"go 1") and not lost
        lost.append(data) if is_first_move else receive(data, sender)

    def lose_the_reply(data, to):
        lost.append(data) if rehearsal.moves and not lost else send_reply(data, to)

    def delay_the_reply(data, to):
        """It comes just after the next move has begun, as if that one had ended already."""
        lose_the_reply(data, to)
        if len(lost) == 1:
            lost.append("on its way")
            wait = lambda: until(lambda: len(rehearsal.moves) == 2) or send_reply(data, to)  # noqa: E731
            threading.Thread(target=wait, daemon=True).start()

    if what_is_lost == "command":
        stand_in.receive = lose_the_command
    else:
        stand_in.send_reply = lose_the_reply if what_is_lost == "reply" else delay_the_reply
    result = rehearsal.fly(script(AHEAD, AHEAD, FINISHED), max_step_m=1)
    flown_m = 1 if what_is_lost == "command" else 2
    assert result.ending == "finished" and lost and len(rehearsal.moves) == flown_m
    assert rehearsal.airframe.position[0] == pytest.approx(flown_m, abs=0.05)
    believed = records(result.run, "say", "decision")[-1]["drones"]["Drone1"]["capture"]
    assert believed["position"][0] == pytest.approx(flown_m, abs=0.25)


def random_replies_stay_inside_the_limits(rehearsal, seed, flight_s):
    draw = random.Random(seed)

    def pilot(observation):
        point = (draw.choice((500, 500, 0, 1000)), draw.choice((0, 0, 1000, 400)))
        return json.dumps(go(*point, 1e9) if draw.random() < 0.8 else rotate(draw.uniform(-90, 90)))

    limits = {"max_range_m": 2.5, "max_height_m": 2.9, "max_step_m": 2, "max_speed_mps": 1}
    limits |= {"max_height_m": 1.7} if rehearsal.kind == "tello" else {}
    result = rehearsal.fly(pilot, max_flight_s=flight_s, **limits)
    assert result.ending == "cap" and rehearsal.has_landed
    assert 1.3 < max(math.hypot(north, east) for north, east, _ in rehearsal.path) <= 2.5
    assert max(-down for _, _, down in rehearsal.path) <= limits["max_height_m"]
    # The path has a point at least every 0.02 s.
    assert max(math.dist(a[:2], b[:2]) for a, b in itertools.pairwise(rehearsal.path)) <= 0.0201
    assert any(t["drones"]["Drone1"].get("contact") for t in records(result.run, "say", "tick"))


def no_take_off(rehearsal, why):
    airframe, expected = rehearsal.airframe, why
    if why == "battery":
        airframe.battery_percent = 49
    elif why == "not confirmed":
        rehearsal.agrees = lambda: False
    elif why == "picture":  # it stops while the user reads the question
        rehearsal.agrees = lambda: airframe.faults.add("video") or time.sleep(1.5) or True
    elif why == "armed":
        rehearsal.stand_in.firmware.is_armed = True
        rehearsal.stand_in.firmware._on_ground_s = -1000
    else:
        expected, _, value = why.partition("=")
        rehearsal.stand_in.firmware.parameters[expected] = json.loads(value)
    try:
        message = rehearsal.fly(script(AHEAD)).detail
    except Fault as fault:
        message = str(fault)
    assert message.startswith("no take-off") and expected in message
    assert not rehearsal.has_flown and not {"takeoff", "armed"} & set(rehearsal.events)


def always_ahead(observation):
    return json.dumps(AHEAD)


def freezes_python(observation):
    """In the middle of the move, a library takes the interpreter's lock and keeps it."""
    import ctypes

    threading.Timer(0.8, ctypes.PyDLL(None).sleep, (60,)).start()
    return json.dumps(AHEAD)


def command_line(rehearsal, pilot="always_ahead"):
    who = ("--pilot", f"{__name__}:{pilot}", "--out", rehearsal.folder / "run")
    return ("fly", "--say", "Fly.", *who, *rehearsal.arguments())


PYTHONPATH = {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[:3:2]))}


def signal_ends_in_a_landing(rehearsal, name):
    with start(*command_line(rehearsal), "--yes", env=PYTHONPATH) as process:
        try:
            until(lambda: rehearsal.speed_mps > 0.3)
            for _ in range(3):  # an anxious user presses it again
                process.send_signal(getattr(signal, name))
                time.sleep(0.2)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 1 and "interrupted" in err and "Traceback" not in err
    assert "No real flight has been tried" in out
    assert rehearsal.has_landed and not rehearsal.used_failsafe()


def failsafe_lands_it_after_a_kill(rehearsal):
    with start(*command_line(rehearsal), "--yes", env=PYTHONPATH) as process:
        rehearsal.in_mid_move(process.kill)
        try:
            process.wait(60)
        finally:
            process.kill()
    until(lambda: rehearsal.has_landed)
    assert rehearsal.used_failsafe()
    # The rest of a step; or else 1 m/s for the time that the autopilot waits, and then braking.
    assert rehearsal.flown_on_m < {"tello": 1.5, "px4": 2.0, "ardupilot": 4.0}[rehearsal.kind]


def failsafe_stops_it_when_python_freezes(rehearsal):
    with start(*command_line(rehearsal, "freezes_python"), "--yes", env=PYTHONPATH) as process:
        try:
            until(lambda: rehearsal.used_failsafe() and rehearsal.speed_mps < 0.05, 50)
            assert process.poll() is None
        finally:
            process.kill()


def keys_hover_continue_and_land(rehearsal):
    import pty

    ours, theirs = pty.openpty()
    shown = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return text.encode() in shown

    # The command becomes the terminal's foreground job, as it does in a shell.
    script = (
        "import os, runpy; os.login_tty(0); runpy.run_module('dronecats_agent', None, '__main__')"
    )
    command = [sys.executable, "-c", script, *map(str, command_line(rehearsal))]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, **streams, env=os.environ | PYTHONPATH) as process:
        try:
            os.write(ours, b"yes\n")  # typed too early, so it must not count
            until(lambda: shows("Type yes to take off"))
            time.sleep(2.5)
            assert not rehearsal.has_flown
            os.write(ours, b"yes\n")
            until(lambda: rehearsal.speed_mps > 0.3)
            os.write(ours, b"  \x1b[C")  # twice, and then an arrow key
            until(lambda: rehearsal.speed_mps < 0.02)
            stopped_at = rehearsal.airframe.position
            assert math.hypot(*stopped_at[:2]) < 1.4  # short of a whole step
            time.sleep(4)
            assert math.dist(stopped_at, rehearsal.airframe.position) < 0.1
            os.write(ours, b"c")
            until(lambda: rehearsal.speed_mps > 0.3)
            os.write(ours, b"L")
            until(lambda: shows("error: you pressed L"))
            assert process.wait(30) == 1
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert rehearsal.has_landed and not rehearsal.used_failsafe()


# Each rule is tried on one kind of drone by default, and on the others by the slow test.
RULES = [
    (low_battery_ends_in_a_landing, KINDS),
    (no_old_picture_is_shown, ("ardupilot", "px4", "tello"), "frozen", "the video is frozen"),
    (no_old_picture_is_shown, KINDS, "video", "the video is lost"),
    (wind_ends_in_a_landing, KINDS),
    (lost_link_leaves_it_to_the_failsafe, ("ardupilot", "px4", "tello")),
    (lost_telemetry_ends_in_a_landing, ("tello",)),
    (pilots_exception_ends_in_a_landing, KINDS),
    (own_exception_ends_in_a_landing, ("ardupilot", "px4", "tello")),
    (failing_endpoint_ends_in_a_landing, KINDS),
    (silent_pilot_ends_in_a_landing, KINDS),
    (hung_loop_ends_in_a_landing, ("px4", "ardupilot", "tello")),
    (time_limit_ends_in_a_landing, KINDS),
    (slow_pilot_keeps_it_in_the_air, KINDS),
    (pilot_who_takes_over_keeps_it, ("px4", "ardupilot")),
    (takeover_during_the_take_off, ("ardupilot", "px4")),
    (landing_during_the_take_off, KINDS),
    (answer_from_before_a_hover_is_dropped, KINDS),
    (move_is_sent_once, ("tello",), "command"),
    (move_is_sent_once, ("tello",), "late reply"),
    (no_take_off, KINDS, "battery"),
    (no_take_off, KINDS, "not confirmed"),
    (no_take_off, KINDS, "picture"),
    (no_take_off, ("px4",), "COM_OBL_RC_ACT=0"),
    (no_take_off, ("ardupilot",), "FS_GCS_ENABLE=0"),
]
RULES_OF_THE_PROCESS = [
    (signal_ends_in_a_landing, KINDS, "SIGINT"),
    (failsafe_lands_it_after_a_kill, KINDS),
    (failsafe_lands_it_after_a_kill, ("px4",)),
    (failsafe_stops_it_when_python_freezes, ("ardupilot", "px4")),
    (keys_hover_continue_and_land, KINDS),
]
FURTHER_CASES = [
    (move_is_sent_once, "tello", "reply"),
    (no_take_off, "px4", "armed"),
    (no_take_off, "px4", "MIS_TAKEOFF_ALT=10.0"),
    (no_take_off, "ardupilot", "FS_OPTIONS=8"),
    *((signal_ends_in_a_landing, "tello", name) for name in ("SIGTERM", "SIGHUP", "SIGTSTP")),
    *((random_replies_stay_inside_the_limits, k, seed, 40) for k in KINDS for seed in range(2)),
]
only_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a pty")


def on_first_kind(rules):
    return [(function, kinds[0], *more) for function, kinds, *more in rules]


@pytest.mark.parametrize("half", range(2))
def test_each_fault_in_mid_flight(half, tmp_path, subtests):
    rehearse_at_once(on_first_kind(RULES)[half::2], tmp_path, subtests)


@only_posix
def test_signals_keys_and_kills(tmp_path, subtests):
    rehearse_at_once(on_first_kind(RULES_OF_THE_PROCESS), tmp_path, subtests)


@only_posix
@pytest.mark.slow
@pytest.mark.parametrize("part", range(5))
def test_each_rule_on_the_other_drones(part, tmp_path, subtests):
    rules = RULES + RULES_OF_THE_PROCESS
    others = [(function, kind, *more) for function, kinds, *more in rules for kind in kinds[1:]]
    rehearse_at_once((others + FURTHER_CASES)[part::5], tmp_path, subtests)
