"""The stand-ins are as strict as the real things: by plain datagrams, and by MAVSDK's plugins."""

import contextlib
import math
import socket
import time

import av
import cv2
import mavsdk
import pytest
from mavsdk.plugins.action import Action, ActionError
from mavsdk.plugins.offboard import Offboard, OffboardError, VelocityBodyYawspeed
from mavsdk.plugins.telemetry import FlightMode, Telemetry
from pytest import approx
from rehearsal import Rehearsal, rehearse_at_once, until


@contextlib.contextmanager
def own_socket(timeout_s=20):
    with socket.socket(type=socket.SOCK_DGRAM) as ours:
        ours.bind(("127.0.0.1", 0))
        ours.settimeout(timeout_s)
        yield ours


def tello_keeps_the_guides_rules(rehearsal):
    with own_socket() as commands, own_socket() as state, own_socket() as video:
        commands.connect(("127.0.0.1", rehearsal.stand_in.port))

        def ask(*texts):
            for text in texts:
                commands.send(text.encode())
            return commands.recv(100).decode()

        assert ask("takeoff", "\xff", "command") == "ok" and not rehearsal.stand_in.is_flying
        assert ask(f"port {state.getsockname()[1]} {video.getsockname()[1]}") == "ok"
        assert b";h:0;bat:100;" in state.recv(999)
        assert ask("streamon") == "ok"
        codec, frames = av.CodecContext.create("h264", "r"), []
        codec.flags2 |= av.codec.context.Flags2.show_all
        while not frames or not frames[-1].key_frame:
            for packet in codec.parse(video.recv(2000)):
                with contextlib.suppress(av.InvalidDataError):
                    frames += codec.decode(packet)
        first, last = (frames[at].to_ndarray(format="gray") for at in (0, -1))
        assert first.std() < 1 < 10 < last.std()
        assert ask("forward 50").startswith("error")
        assert ask("takeoff", "land").startswith("error") and ask() == "ok"
        for refused in ("go 20 -20 20 50", "go 501 0 0 50", "go 50 0 0 9", "up 19", "cw 0", "cw"):
            assert ask(refused) == "out of range"
        assert ask("go a b c d") == ask("speed 5") == "error"
        assert ask("dance").startswith("unknown command")
        assert ask("cw 90") == ask("go 50 30 20 100") == "ok"
        assert rehearsal.airframe.position == approx((0.3, 0.5, -1.0), abs=0.01)  # y is left
        assert ask("forward 500", "stop") == "forced stop"


def mavsdk_flies_it(rehearsal):
    """These are MAVSDK's own plugins, which choose the modes and messages for each autopilot."""
    airframe, is_px4 = rehearsal.airframe, rehearsal.kind == "px4"
    configuration = mavsdk.Configuration.create_with_component_type(
        mavsdk.ComponentType.GROUND_STATION
    )
    with mavsdk.Mavsdk(configuration) as sdk:
        sdk.add_any_connection(f"udpout://127.0.0.1:{rehearsal.stand_in.port}")
        system = sdk.first_autopilot(20)
        assert system.autopilot_type().name.lower() == rehearsal.kind
        action, offboard, telemetry = Action(system), Offboard(system), Telemetry(system)
        with pytest.raises(ActionError):
            action.takeoff()  # it is not armed
        action.set_takeoff_altitude(2.0)
        action.arm()
        action.takeoff()
        until(lambda: airframe.height_m > (1.39 if is_px4 else 1.99))
        until(lambda: abs(airframe.body.velocity_mps[2]) < 0.01)
        offboard.set_velocity_body(VelocityBodyYawspeed(0, 0, 0, 0))
        if is_px4:
            with pytest.raises(OffboardError):
                offboard.start()  # the setpoints have not flowed for a second yet
            time.sleep(1.2)
        offboard.start()
        until(lambda: telemetry.flight_mode() == FlightMode.OFFBOARD)
        offboard.set_velocity_body(VelocityBodyYawspeed(0, 0, 0, 30))
        until(lambda: airframe.body.yaw_deg > 45)
        offboard.set_velocity_body(VelocityBodyYawspeed(0, 0, 0, 0))
        until(lambda: abs(airframe.body.yaw_rate_dps) < 0.5)
        offboard.set_velocity_body(VelocityBodyYawspeed(1, 0, 0, 0))
        telemetry.set_rate_position_velocity_ned(10)
        until(lambda: telemetry.position_velocity_ned().position.east_m > 1)
        north_m, east_m, _ = airframe.position
        assert math.degrees(math.atan2(east_m, north_m)) == approx(airframe.body.yaw_deg, abs=2)
        offboard.stop()
        action.land()
        until(lambda: not telemetry.armed())
    assert rehearsal.has_landed and not rehearsal.used_failsafe()


def ffmpeg_reads_its_video(rehearsal):
    with av.open(rehearsal.stand_in.options[3], options={"rtsp_transport": "tcp"}) as container:
        seen = next(container.decode(video=0)).to_ndarray(format="bgr24")
    assert cv2.PSNR(seen, rehearsal.airframe.picture()) > 25


@pytest.mark.long
def test_other_clients(tmp_path, subtests):
    cases = [(mavsdk_flies_it, "px4"), (mavsdk_flies_it, "ardupilot")]
    cases += [(tello_keeps_the_guides_rules, "tello"), (ffmpeg_reads_its_video, "px4")]
    rehearse_at_once(cases, tmp_path, subtests)


def test_replies_are_lost_and_late(tmp_path):
    rehearsal, delays_s = Rehearsal("tello", tmp_path / "a", loss=0.25), []
    with rehearsal.stand_in, own_socket(timeout_s=2.5) as commands:
        began_s = time.monotonic()
        for _ in range(100):
            commands.sendto(b"command", ("127.0.0.1", rehearsal.stand_in.port))
        with contextlib.suppress(TimeoutError):
            while commands.recv(9):
                delays_s.append(time.monotonic() - began_s)
    assert len(delays_s) == approx(75, abs=13)
    assert sum(each > 1.4 for each in delays_s) == approx(25, abs=13)
