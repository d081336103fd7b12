"""The two episode formats of the DroneCATS release (naver-ai/DroneCATS), read as they are.

Keys that affect neither flight nor verdict are ignored. Each reader returns our own format's
fields, so that one set of checks covers all three.
"""

import math
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from ..core.episode import INDOOR, UNREAL, Number, Position, Scale
from ..core.geometry import heading_deg
from ..core.record import AnyCase, Word

Fields = dict[str, Any]
Scenario = Annotated[Literal["approaching", "searching", "tracking", "search_tracking"], AnyCase]

_HOVER_M = 1.5
_BASE_LIFT_M = 0.3  # where the release puts a prop that has no height of its own
_TARGET = "TARGET"


class _Lenient(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _no_misspelling(cls, data: Any) -> Any:
        """Refuse a misspelt key. Ignoring `indor` would fly the episode with the wrong radius."""
        if isinstance(data, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            for key in data.keys() - known:
                if close := get_close_matches(key, known - data.keys(), 1, cutoff=0.8):
                    raise ValueError(f"unknown key {key!r}; is it meant to be {close[0]!r}?")
        return data


class _Start(_Lenient):
    x: Number
    y: Number
    z: Number | None = None
    yaw_deg: Number = 0.0


class _GroundStart(_Start):
    z: Number


class _Motion(_Lenient):
    waypoints: list[Position]
    speed_mps: Number = 1.2
    oneway: Literal[True] = True  # no published episode says what the other kind would do


class _Single(_Lenient):
    target: str
    instruction: str
    asset: str | None = None
    target_xyz: Position
    target_yaw_deg: Number = 0.0
    scale: Scale = (1.0, 1.0, 1.0)
    paint_texture: str | None = None
    start: _GroundStart
    scenario: Scenario | None = None
    moving: bool | None = None
    indoor: bool = False
    weather: str = "clear"
    motion: _Motion | None = None
    asset_yaw_offset_deg: Number = 0.0


class _SingleFile(_Lenient):
    scene: Word
    scenario: Scenario
    episodes: list[_Single]


def single_drone(data: Any) -> list[Fields]:
    """Convert a published single-drone file to the fields of our own episodes."""
    file = _SingleFile.model_validate(data)
    return [_single(episode, file) for episode in file.episodes]


def _single(episode: _Single, file: _SingleFile) -> Fields:
    target: Fields = {"position": episode.target_xyz, "yaw_deg": episode.target_yaw_deg}
    if episode.asset:
        target |= {"asset": episode.asset, "scale": episode.scale}
        target["colour"] = episode.paint_texture or None
    else:
        target["actor"] = episode.target
    if episode.motion and episode.moving is not False:
        target["motion"] = {
            "waypoints": episode.motion.waypoints,
            "speed_mps": episode.motion.speed_mps,
            "yaw_offset_deg": episode.asset_yaw_offset_deg,
        }
    start = episode.start
    return {
        "id": episode.target,
        "task": (episode.scenario or file.scenario).replace("search_tracking", "search-and-track"),
        "map": UNREAL + file.scene,
        "instruction": episode.instruction,
        "starts": [{"position": (start.x, start.y, start.z), "yaw_deg": start.yaw_deg}],
        "target": target,
        "weather": episode.weather,
        **({"limits": INDOOR, "drone_scale": 0.5} if episode.indoor else {}),
    }


class _WithHeight(_Lenient):
    z_ned: Number | None = None
    z_off_m: Number | None = None

    def z(self, ground_z: float, default_lift_m: float) -> float:
        if self.z_ned is not None:
            return self.z_ned
        return ground_z - (default_lift_m if self.z_off_m is None else self.z_off_m)


class _Object(_WithHeight):
    name: str = ""
    asset: str
    xy: tuple[Number, Number]
    yaw_deg: Number | None = None
    scale: Scale = (1.0, 1.0, 1.0)
    paint: str | None = None
    text: str | None = None
    text_ratio: Number = 0.55
    pivot: Annotated[Literal["base", "ctr"], AnyCase] = "base"
    plate_of: str | None = None

    def prop(self, ground_z: float, yaw_deg: float = 0.0, paint: str | None = None) -> Fields:
        lift_m = self.scale[2] / 2 if self.pivot == "ctr" else _BASE_LIFT_M
        return {
            "asset": self.asset,
            "position": (*self.xy, self.z(ground_z, lift_m)),
            "yaw_deg": yaw_deg if self.yaw_deg is None else self.yaw_deg,
            "scale": self.scale,
            "colour": self.paint or paint or None,
            "text": self.text or None,
            "text_ratio": self.text_ratio,
        }

    @property
    def is_target_plate(self) -> bool:
        return (self.plate_of or "").upper() == _TARGET or self.name.upper().startswith("TARGET_PL")


class _Wall(_WithHeight):
    begin: tuple[Number, Number] = Field(alias="from")
    to: tuple[Number, Number]
    height_m: Number = 3.0
    thickness_m: Number = 0.6
    paint: str = "grey"

    def prop(self, ground_z: float) -> Fields:
        x, y = ((a + b) / 2 for a, b in zip(self.begin, self.to, strict=True))
        return {
            "asset": "Cube",
            "position": (x, y, self.z(ground_z, self.height_m / 2)),
            "yaw_deg": heading_deg((*self.begin, 0), (*self.to, 0)),
            "scale": (math.dist(self.begin, self.to), self.thickness_m, self.height_m),
            "colour": self.paint,
        }


class _Meta(_Lenient):
    paint_texture: str | None = None


class _Task(_Lenient):
    id: str
    prompt: str
    hint: str | None = None
    arrival_radius_m: Number | None = None
    target: _Object
    props: list[_Object] = []
    walls: list[_Wall] = []
    start_poses: dict[str, _Start]
    meta: _Meta = _Meta()


class _Defaults(_Lenient):
    arrival_radius_m: Number = 5.0
    ground_z_ned: Number
    spawn_yaw_deg: Number = 90.0


class _FleetFile(_Lenient):
    version: Annotated[Literal["editor-v2"], AnyCase]
    map: Word = "unknown"
    defaults: _Defaults
    tasks: list[_Task]


def multi_drone(data: Any) -> list[Fields]:
    """Convert a published multi-drone file to the fields of our own commanding episodes."""
    file = _FleetFile.model_validate(data)
    return [_fleet(task, file) for task in file.tasks]


def _fleet(task: _Task, file: _FleetFile) -> Fields:
    defaults, ground_z = file.defaults, file.defaults.ground_z_ned
    radius_m = defaults.arrival_radius_m if task.arrival_radius_m is None else task.arrival_radius_m
    return {
        "id": task.id,
        "task": "commanding",
        "map": UNREAL + file.map,
        "instruction": f"{task.prompt} {task.hint or ''}",
        "starts": [
            {
                "position": (start.x, start.y, ground_z),
                "yaw_deg": start.yaw_deg,
                "height_m": _HOVER_M if start.z is None else ground_z - start.z,
            }
            for _, start in sorted(task.start_poses.items())
        ],
        "target": task.target.prop(ground_z, defaults.spawn_yaw_deg, task.meta.paint_texture),
        "props": [p.prop(ground_z) for p in task.props] + [w.prop(ground_z) for w in task.walls],
        "anchors": [p.prop(ground_z)["position"] for p in task.props if p.is_target_plate],
        "limits": {"radius_m": radius_m},
    }
