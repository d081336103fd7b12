"""The downward frame and the LiDAR's returns, which LAPF flies by."""

import numpy as np

from ...core.camera import PAPER_CAMERA
from ...core.errors import Fault, InputError
from ...core.geometry import axes
from ...core.pictures import Image
from ...core.vehicle import Points
from . import images, wire
from .drone import AirSimDrone
from .rpc import Connection
from .settings import lidar_mode, settings_of


def scan(rpc: Connection, vehicle: AirSimDrone) -> tuple[Image, Points]:
    """Return the downward frame, and the LiDAR's points in the world. Pause the world first."""
    image = images.any_frame(rpc, vehicle.name, wire.DOWNWARD_CAMERA).image
    sensor = settings_of(rpc).vehicle(vehicle.name).sensors.get(wire.LIDAR, {})
    if (
        image.shape[0] < PAPER_CAMERA.size_px[1]
        or not lidar_mode(rpc.dialect).items() <= sensor.items()
    ):
        raise InputError(
            f"{vehicle.name} lacks the downward camera or the LiDAR; "
            f"`dronecats probe --sim {rpc.address} --lidar` prints the settings.json to use"
        )
    data = rpc.read(wire.LidarData, "getLidarData", wire.LIDAR, vehicle.name)
    # With no returns, AirSim sends a single number.
    points = np.reshape(data.point_cloud if len(data.point_cloud) >= 3 else [], (-1, 3))
    if rpc.dialect.lidar_in_sensor_frame:
        points = points[points.any(axis=1)]
        for frame in (data.pose.pose, vehicle.pose()):  # the sensor's mount, and then the body
            points = points @ axes(frame) + frame.position
    else:
        points = points + vehicle.origin
    if not len(points):  # with no points, the shield would think that the way is clear
        raise Fault(f"the LiDAR of {vehicle.name} has no returns, not even from the ground")
    return image, points
