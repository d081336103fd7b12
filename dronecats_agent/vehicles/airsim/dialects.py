"""How the forks of AirSim differ on the wire. Our client and `dronecats serve` both read this."""

from dataclasses import dataclass, replace
from typing import Any

from . import wire


@dataclass(frozen=True)
class Dialect:
    """The details in which the messages of one fork of AirSim differ from the others'."""

    name: str  # as `serve --as` and a run give it
    title: str
    server_versions: tuple[int, ...]  # what getServerVersion may report, the newest last
    settings_version: float
    structs_are_arrays: bool  # in the order of their fields; otherwise they are maps
    frames_are_rgb: bool  # otherwise they are BGR. A PNG is the same in either
    lidar_in_sensor_frame: bool  # always, and with (0, 0, 0) for a beam that hits nothing
    # The last arguments of some calls, with the values that we send.
    camera_arguments: tuple[Any, ...]
    detection_arguments: tuple[Any, ...]
    object_pose_arguments: tuple[Any, ...]
    # Fields that follow the common ones of a struct, with the values that we send.
    extra_fields: dict[type[wire.Struct], dict[str, Any]]

    def encode(self, value: Any) -> Any:
        """Return a value with its structs in this dialect's form, ready for msgpack."""
        if isinstance(value, wire.Struct):
            fields = {name: self.encode(item) for name, item in value}
            fields |= self.extra_fields.get(type(value), {})
            return list(fields.values()) if self.structs_are_arrays else fields
        if isinstance(value, list) and value and isinstance(value[0], wire.Struct):
            return [self.encode(item) for item in value]
        return value


# From RpcLibServerBase.cpp, RpcLibAdaptorsBase.hpp, MultirotorRpcLibAdaptors.hpp, RenderRequest.cpp
# and UnrealLidarSensor.cpp of AirSim 1.8.1, Colosseum 2.3.0 and Cosys-AirSim 3.0 to 3.3.
AIRSIM = Dialect(
    name="airsim",
    title="AirSim 1.8.1, or Colosseum up to 2.2",
    server_versions=(1,),
    settings_version=1.2,
    structs_are_arrays=False,
    frames_are_rgb=False,
    lidar_in_sensor_frame=False,
    camera_arguments=(False,),  # external
    detection_arguments=(False,),  # external
    object_pose_arguments=(),
    extra_fields={wire.LidarData: {"segmentation": []}},
)
COLOSSEUM = replace(
    AIRSIM,
    name="colosseum",
    title="Colosseum 2.3 or later",
    structs_are_arrays=True,
    extra_fields=AIRSIM.extra_fields
    | {wire.MultirotorState: {"ready": True, "ready_message": "", "can_arm": True}},
)
COSYS = replace(
    AIRSIM,
    name="cosys",
    title="Cosys-AirSim",
    server_versions=(3, 4),
    settings_version=2.0,
    frames_are_rgb=True,
    lidar_in_sensor_frame=True,
    camera_arguments=(),
    detection_arguments=("",),  # annotation_name
    object_pose_arguments=(True,),  # ned
    extra_fields={
        wire.ImageRequest: {"annotation_name": ""},
        wire.ImageResponse: {"annotation_name": ""},
        wire.LidarData: {"groundtruth": []},
    },
)
DIALECTS = {dialect.name: dialect for dialect in (AIRSIM, COLOSSEUM, COSYS)}
