"""The limits, the dead reckoning and the reading of options. Nothing here opens a socket."""

import json
import math
import random
import time

import pytest
from helpers import go, rotate
from pytest import approx

from dronecats_agent.core import controller
from dronecats_agent.core.controller import Setpoint
from dronecats_agent.core.convention import Convention
from dronecats_agent.core.errors import InputError
from dronecats_agent.core.geometry import Pose, wrap_deg
from dronecats_agent.core.parser import parse
from dronecats_agent.vehicles.real import supervisor as supervisor_module
from dronecats_agent.vehicles.real.address import parse_vehicle, parse_video
from dronecats_agent.vehicles.real.aircraft import LANDED, Move, Telemetry, Track, Turn
from dronecats_agent.vehicles.real.journal import Journal
from dronecats_agent.vehicles.real.limits import limit_move, reason_to_land
from dronecats_agent.vehicles.real.settings import MAVLINK_DEFAULTS, TELLO_DEFAULTS, load_settings
from dronecats_agent.vehicles.real.tello_link import parse_state
from dronecats_agent.vehicles.real.tello_odometry import TelloOdometry
from dronecats_agent.vehicles.real.video import StreamClock

TELLO = load_settings(TELLO_DEFAULTS, None, None)
STATE = (
    "mid:-1;x:0;y:0;z:0;mpry:0,0,0;pitch:0;roll:0;yaw:{yaw};vgx:{vgx};vgy:0;vgz:0;templ:60;"
    "temph:62;tof:130;h:120;bat:87;baro:93.21;time:4;agx:-3.00;agy:1.00;agz:-999.00;\r\n"
)


def state(yaw=0, vgx=0):
    return parse_state(STATE.format(yaw=yaw, vgx=vgx).encode())


class InstantAircraft:
    """It flies each leg at once, and up to 15% of a metre too far. It is its own video too."""

    age_s = 0.0

    def __init__(self, draw):
        self.pose, self.draw, self.visited, self.step_m = Pose((0, 0, 0)), draw, [], 0.0

    def telemetry(self):
        return Telemetry(self.pose, time.monotonic(), 100, 0.0)

    def take_off(self, poll):
        self.pose = Pose((0, 0, -0.8))

    def fly(self, leg, poll):
        (north, east, down), yaw_deg = self.pose[:2]
        if isinstance(leg, Turn):
            self.pose = self.pose._replace(yaw_deg=wrap_deg(yaw_deg + 1.1 * leg.angle_deg))
            return
        self.step_m += math.hypot(*leg)
        ahead_m = leg.forward_m + self.draw.uniform(0, 0.15) * min(leg.forward_m, 1)
        north += ahead_m * math.cos(math.radians(yaw_deg))
        east += ahead_m * math.sin(math.radians(yaw_deg))
        self.pose = Pose((north, east, down + leg.down_m), yaw_deg)
        self.visited.append(self.pose.position)

    def land(self):
        return LANDED

    loss_of_control = keep_alive = close = lambda self: None


def any_reply(draw):
    number = lambda: draw.choice((0, -1, 1000, 1e308, -1e308, 1e-320, draw.uniform(0, 1000)))  # noqa: E731
    return draw.choice(
        [
            json.dumps(go(draw.uniform(400, 600), draw.uniform(0, 1000), 50)),
            json.dumps(go(500, 0, 1e9)),
            json.dumps(go(number(), number(), number())),
            json.dumps(rotate(number())),
            '{"action": "go", "point": [NaN, Infinity], "depth_m": NaN}',
            draw.randbytes(20).decode(errors="replace"),
        ]
    )


def any_setpoints(draw):
    """What a faulty controller or assist might hand down."""
    number = lambda: draw.choice((0, 1e100, -1e100, draw.uniform(-9, 9), draw.uniform(0, 9)))  # noqa: E731
    names = ("duration_s", "forward_mps", "down_mps", "yaw_rate_dps")
    count = draw.randint(1, 9)
    return [Setpoint(kind="move", **{name: number() for name in names}) for _ in range(count)]


@pytest.mark.parametrize("seed", range(10))
def test_no_sequence_of_replies_passes_a_limit(seed, monkeypatch):
    monkeypatch.setattr(supervisor_module, "POLL_S", 0)
    draw = random.Random(seed)
    defaults = draw.choice((TELLO_DEFAULTS, MAVLINK_DEFAULTS)) | {
        "max_range_m": draw.uniform(2, 12),
        "max_height_m": draw.uniform(2.4, 5),
        "max_step_m": draw.uniform(0.5, 5),
    }
    limits, aircraft = load_settings(defaults, None, "960x720:80"), InstantAircraft(draw)
    supervisor = supervisor_module.Supervisor(aircraft, aircraft, limits, Journal(lambda _: None))
    supervisor.take_off()
    try:
        for _ in range(300):
            while not supervisor.open_step():
                assert supervisor.reason is None
                time.sleep(0)
            assert aircraft.step_m <= limits.max_step_m + 1e-9
            aircraft.step_m, pose = 0.0, aircraft.pose
            (action,) = parse(any_reply(draw), 1, Convention())
            planned = controller.plan(
                action, pose, pose, limits.controller_limits, 0, limits.camera
            )
            supervisor.fly_step(any_setpoints(draw) if draw.random() < 0.3 else planned)
    finally:
        supervisor.land("done")
        supervisor.wait()
    furthest_m = max(math.hypot(north, east) for north, east, _ in aircraft.visited)
    heights_m = [-down for _, _, down in aircraft.visited]
    assert limits.max_range_m - 0.95 < furthest_m <= limits.max_range_m
    assert limits.max_height_m - 0.45 < max(heights_m) <= limits.max_height_m
    assert min(heights_m) >= limits.min_height_m - 1e-9


@pytest.mark.parametrize(
    ("north_m", "yaw_deg", "uncertainty_m", "forward_m"),
    [(7, 0, 0, 0.35), (7, 180, 0, 1.5), (7.9, 0, 0, 0), (7.9, 180, 0, 1.5), (5, 0, 2, 0.35)],
)
def test_a_move_ends_inside_the_range(north_m, yaw_deg, uncertainty_m, forward_m):
    now = Telemetry(Pose((north_m, 0, -1), yaw_deg), 0, 100, 0, uncertainty_m)
    assert limit_move(Move(1.5, 0), now, TELLO).move == approx((forward_m, 0))


def test_a_height_or_battery_that_is_wrong_or_unknown_is_a_reason_to_land():
    fine = Telemetry(Pose((0, 0, -1)), 0, 26, 0)
    assert reason_to_land(fine, 0, TELLO) is None
    assert "height" in reason_to_land(fine._replace(pose=Pose((0, 0, -2.3))), 0, TELLO)
    assert "range" in reason_to_land(fine._replace(pose=Pose((math.nan, 0, -1))), 0, TELLO)
    assert "battery" in reason_to_land(fine._replace(battery_percent=math.nan), 0, TELLO)


def test_the_tellos_tilt_is_taken_out_of_a_step():
    """The horizon is 896 px * tan(12.6°) = 200 px above the middle of its picture."""
    pose, limits = Pose((0, 0, -1.5)), TELLO.controller_limits

    def plan(x_px, y_px):
        (action,) = parse(json.dumps(go(x_px / 0.96, y_px / 0.72, 9)), 1, Convention())
        return controller.plan(action, pose, pose, limits, 0, TELLO.mounted_camera)

    assert plan(480, 160)[-1].down_mps == 0
    move = plan(480, 360)[-1]
    assert math.degrees(math.atan2(move.down_mps, move.forward_mps)) == approx(12.6)
    turn = plan(960, 160)[0]
    assert turn.yaw_rate_dps * turn.duration_s == approx(27.6, abs=0.1)  # atan(480 / 918)


def test_an_ok_for_a_move_that_never_showed_counts_as_uncertainty():
    odometry = TelloOdometry(state(yaw=90), 0.0)
    odometry.begin_move(1.0)
    for tenth in range(1, 17):
        odometry.update(state(yaw=90, vgx=-5), tenth / 10)
    odometry.end_move(is_confirmed=True)
    assert odometry.telemetry(2).pose.position == approx((0, 1, -1.2))
    assert odometry.telemetry(2).uncertainty_m == 0
    odometry.begin_move(1.0)
    odometry.end_move(is_confirmed=True)
    assert odometry.telemetry(2).uncertainty_m == 1


def test_a_damaged_state_is_never_half_read():
    draw, whole = random.Random(0), STATE.format(yaw=-45, vgx=3).encode()
    assert parse_state(whole) == (-45, 0.3, 0, 1.2, 1.3, 87, 4)
    assert parse_state(whole.replace(b"87", b"nan")) is None
    for _ in range(2000):
        at = draw.randrange(len(whole))
        read = parse_state(whole[:at] + draw.randbytes(draw.randrange(3)) + whole[at + 1 :])
        assert read is None or all(map(math.isfinite, read))


def test_frames_that_queue_up_keep_their_age():
    clock = StreamClock()
    assert clock.due_s(500.0, 10.0) == 10.0
    assert clock.due_s(500.1, 12.0) == approx(10.1, abs=0.01)


def test_a_delayed_picture_gets_the_pose_that_it_had():
    track = Track()
    track.add(1.0, Pose((0, 0, 0), 170))
    track.add(2.0, Pose((4, 0, 0), -170))
    assert track.at(1.75) == Pose((3, 0, 0), -175)
    assert (track.at(0).position[0], track.at(9).position[0]) == (0, 4)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("TELLO://127.0.0.1/", ("127.0.0.1", 8889, False)),
        ("mavlink://127.0.0.1:5", ("udpout://127.0.0.1:5", None)),
        ("mavlink://127.0.0.1:5?via=tcp", ("tcpout://127.0.0.1:5", None)),
        ("mavlink://127.0.0.1:5?via=listen&system=7", ("udpin://127.0.0.1:5", 7)),
        ("mavlink:///no/such/Device?baud=57600", ("serial:///no/such/Device:57600", None)),
    ],
)
def test_an_address_is_read(url, address):
    assert parse_vehicle(url) == address


@pytest.mark.parametrize(
    "url",
    [
        *("tello", "tello://", "tello://:8889", "127.0.0.1", "mavlink://", "mavlink://127.0.0.1"),
        *("tello://127.1", "tello://127.0.0.01", "tello://0x7f000001", "tello://0.0.0.0"),
        *("tello://127.0.0.1:0", "tello://127.0.0.1:99999", "tello://127.0.0.1/x"),
        *("tello://127.0.0.2@127.0.0.1", "tello://127.0.0.\n1", "tello://127.0.0.1?port=5"),
        *("mavlink://127.0.0.1:5?via=listen", "mavlink://127.0.0.1:5?system=1&system=2"),
        *("mavlink://127.0.0.1:5?system=", "mavlink://127.0.0.1:5?system=0", "mavlink:///no/such"),
    ],
)
def test_an_unclear_address_is_refused(url):
    with pytest.raises(InputError, match="--vehicle"):
        parse_vehicle(url)


def test_a_recording_is_no_video_source_and_no_password_is_repeated():
    assert (parse_video("/dev/video2"), parse_video("0")) == (2, 0)
    for source in ("flight.mp4", "file:///flight.mp4", "http://me:secret@127.0.0.1/"):
        with pytest.raises(InputError) as refusal:
            parse_video(source)
        assert "secret" not in str(refusal.value)


def test_a_file_as_users_save_it_sets_the_camera_and_the_limits(tmp_path):
    text = '\ufeffCamera = " 1280 X 720 : 70 "\r\ncamera_tilt_deg = -20\r\n MAX_RANGE_M = 5\r\n'
    (tmp_path / "drone.toml").write_bytes(text.encode())
    settings = load_settings(MAVLINK_DEFAULTS, tmp_path / "drone.toml", None)
    assert settings.mounted_camera == (1280, 720, 70, (0, 0, 0), -20)
    assert (settings.max_range_m, settings.max_height_m) == (5, 5)


@pytest.mark.parametrize(
    "line",
    [
        *("max_hight_m = 2", "max_range_m = inf", "max_range_m = nan", "max_speed_mps = 50"),
        *("max_range_m = true", "take_off_height_m = 2.1", "landing_battery_percent = 0"),
        'camera = "960x720"',
    ],
)
def test_a_mistake_in_the_file_is_named(line, tmp_path):
    (tmp_path / "drone.toml").write_text(line)
    with pytest.raises(InputError, match=f"drone.toml: .*{line.split()[0]}"):
        load_settings(TELLO_DEFAULTS, tmp_path / "drone.toml", None)
