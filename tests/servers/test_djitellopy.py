"""`serve --as tello`, flown by djitellopy.

That client opens fixed ports on every interface, and its OpenCV would overwrite ours. `.ci/run`
gives it an environment of its own, in a network that has nothing but loopback.
"""

import time
from pathlib import Path

import pytest
from helpers import start
from pytest import approx

djitellopy = pytest.importorskip("djitellopy")

ROUTES = Path("/proc/net/route")
PORT = 9889  # the client itself takes 8889


@pytest.mark.skipif(
    not ROUTES.exists() or len(ROUTES.read_text().splitlines()) > 1,
    reason="needs a network of its own, with nothing but loopback",
)
def test_it_takes_off_moves_and_reads_the_video():
    # With no loss, since this client sends a move again when its reply is lost.
    with start("serve", "--as", "tello", "--port", PORT, "--loss", 0) as server:
        try:
            assert f"tello://127.0.0.1:{PORT} " in server.stdout.readline(), server.stderr.read()
            tello = djitellopy.Tello(host="127.0.0.1", retry_count=1)
            tello.address = ("127.0.0.1", PORT)
            tello.connect()
            assert tello.get_battery() == 100
            tello.streamon()
            video = tello.get_frame_read()
            tello.takeoff()
            tello.move_up(40)
            tello.go_xyz_speed(200, -200, 0, 100)  # to 5 m in front of the cube's middle
            with pytest.raises(djitellopy.TelloException, match="out of range"):
                tello.move_forward(10)
            deadline_s = time.monotonic() + 20
            while cube_width_px(video.frame) != approx(896 / 4.5, rel=0.1):
                assert time.monotonic() < deadline_s
                time.sleep(0.2)
            assert video.frame.shape == (720, 960, 3)
            tello.rotate_clockwise(90)
            time.sleep(0.5)
            assert (tello.get_height(), tello.get_yaw()) == (120, 90)
            tello.land()
            tello.end()
        finally:
            server.kill()


def cube_width_px(rgb):
    """The width of what is red, if that is in the middle of the picture."""
    red, green = rgb[..., 0].astype(int), rgb[..., 1].astype(int)
    columns = ((red > 90) & (red > 2 * green)).any(axis=0).nonzero()[0]
    return len(columns) if len(columns) and abs(columns.mean() - 480) < 5 else 0
