"""`serve --as cosys` and our own client, against the client of Cosys-AirSim's makers.

That client cannot share an environment with the official AirSim client. `.ci/run` makes one for it.
"""

import cv2
import numpy as np
import pytest
from helpers import serving
from makers_client import assert_our_requests_equal_its_own
from pytest import approx

cosys = pytest.importorskip("cosysairsim")


@pytest.fixture
def port():
    with serving("--as", "cosys", "--speed", 4) as port:
        yield port


def test_it_flies_captures_and_detects(port, tmp_path, capsys):
    client = cosys.MultirotorClient("127.0.0.1", port, timeout_value=60)
    client.confirmConnection()
    assert "upgrade" not in capsys.readouterr().out
    client.enableApiControl(True)
    client.armDisarm(True)
    client.takeoffAsync().get()
    assert client.moveToPositionAsync(3, 0, -5, 2).get() is True
    client.moveByVelocityAsync(0, 0, 0, 4).get()
    client.simPause(True)
    own = client.getMultirotorState().kinematics_estimated.position
    assert (own.x_val, own.y_val, own.z_val) == approx((3, 0, -5), abs=0.5)

    # The camera is 0.5 m ahead and 0.1 m down, so the cube's near face is 8 m from it.
    drone = client.simGetObjectPose("Drone1").position
    ahead = cosys.Pose(drone + cosys.Vector3r(9, 0, 0.1))
    name = client.simSpawnObject("Box", "Cube", ahead, cosys.Vector3r(1, 1, 1))
    cv2.imwrite(str(tmp_path / "red.png"), np.full((8, 8, 3), (0, 0, 255), np.uint8))
    assert client.simSetObjectMaterialFromTexture(name, str(tmp_path / "red.png"))
    raw, depth = client.simGetImages(
        [
            cosys.ImageRequest("0", cosys.ImageType.Scene, False, False),
            cosys.ImageRequest("0", cosys.ImageType.DepthPlanar, True, False),
        ]
    )
    image = np.frombuffer(raw.image_data_uint8, np.uint8).reshape(raw.height, raw.width, 3)
    red, _, blue = image[360, 640]
    assert red > 150 > 60 > blue
    png = client.simGetImage("0", cosys.ImageType.Scene)
    assert (cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB) == image).all()
    assert cosys.get_pfm_array(depth)[72, 128] == approx(8, abs=0.05)

    client.simAddDetectionFilterMeshName("0", cosys.ImageType.Scene, "Box*")
    (found,) = client.simGetDetections("0", cosys.ImageType.Scene)
    assert found.name == name
    assert (found.box2D.min.x_val, found.box2D.max.x_val) == approx((600, 680), abs=2)
    points = np.reshape(client.getLidarData("Lidar").point_cloud, (-1, 3))
    assert np.median(points[points.any(axis=1), 2]) == approx(-drone.z_val, abs=0.3)


def test_each_of_our_requests_equals_its_own(port, tmp_path):
    assert_our_requests_equal_its_own(cosys, port, tmp_path)
