"""Episodes and maps, which describe what is to be flown. Positions are world NED metres."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import (
    AfterValidator,
    AliasChoices,
    AllowInfNan,
    BeforeValidator,
    Field,
    Strict,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from .conditions import Conditions
from .file_names import file_name
from .geometry import Pose, Vec3, add, heading_deg, scaled, subtract, wrap_deg
from .record import AnyCase, Record, Word

UNREAL = "unreal:"  # prefix of the maps that only AirSim has

PALETTE = {  # red, green, blue
    "red": (205, 25, 25),
    "orange": (245, 125, 15),
    "yellow": (245, 215, 20),
    "lime": (130, 225, 30),
    "green": (20, 130, 55),
    "cyan": (20, 205, 220),
    "blue": (25, 70, 210),
    "purple": (115, 40, 170),
    "magenta": (225, 30, 190),
    "pink": (245, 155, 185),
    "brown": (120, 75, 40),
    "beige": (215, 190, 145),
    "white": (240, 240, 238),
    "grey": (135, 137, 140),
    "black": (38, 38, 42),
}


def _known_colour(name: str) -> str:
    name = "grey" if name == "gray" else name
    if name not in PALETTE:
        raise ValueError(f"unknown colour {name!r}; choose from {', '.join(PALETTE)}")
    return name


def _scale_per_axis(scale: Any) -> Any:
    return scale if isinstance(scale, list | tuple) else (scale,) * 3


def _tidy_map(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    return name.strip() if file_name(name.strip()) else name.strip().lower()


# Strict, since `true` would otherwise pass as 1. Bounded, since AirSim's positions are float32.
Number = Annotated[float, Strict(), AllowInfNan(False), Field(ge=-1e4, le=1e4)]
Positive = Annotated[Number, Field(gt=0)]
Position = tuple[Number, Number, Number]
_Sizes = tuple[Positive, Positive, Positive]
Scale = Annotated[
    _Sizes, BeforeValidator(_scale_per_axis, json_schema_input_type=Positive | _Sizes)
]
Colour = Annotated[Word, AfterValidator(_known_colour), WithJsonSchema({"enum": list(PALETTE)})]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
# Either may also be the path of one of the user's files, which keeps its letter case.
AssetName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)]
MapName = Annotated[str, BeforeValidator(_tidy_map)]
PaperTask = Literal["approaching", "tracking", "searching", "search-and-track", "commanding"]
PAPER_TASKS: tuple[str, ...] = get_args(PaperTask)
# Any other task is named after its family, such as "referring". Scores are grouped by task.
Task = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9-]{0,39}$"), AnyCase]


class Limits(Record):
    """The success radius, what ends a flight, and the controller's limits.

    The defaults are the paper's, for outdoors.
    """

    radius_m: Positive = 5.0
    time_cap_s: Annotated[Positive, Field(le=3600, multiple_of=0.5)] = 300.0
    stop_depth_m: Annotated[Number, Field(ge=0)] = 2.0
    slow_depth_m: Annotated[Number, Field(ge=0)] = 5.0
    step_cap_m: Annotated[Positive, Field(le=20)] = 3.0
    floor_m: Annotated[Number, Field(ge=0)] = 1.0  # above the start's ground
    # The flight fails at this many declarations that do not qualify. The paper has no limit.
    declarations: Annotated[int, Strict(), Field(ge=1, le=10_000)] | None = None
    contact_fails: Annotated[bool, Strict()] = False  # the flight fails at its first contact


# With a 1 m floor a small target leaves the frame before the drone is near enough.
INDOOR = Limits(radius_m=2.5, stop_depth_m=1.0, slow_depth_m=2.5, step_cap_m=1.5, floor_m=0.3)


class Start(Record):
    """Where a drone begins: a place on the ground, a heading, and a height to hover at."""

    position: Position  # on the ground
    yaw_deg: Number = 0.0
    height_m: Positive = 1.5

    @property
    def hover(self) -> Pose:
        """The drone's pose when the episode begins, `height_m` above the ground position."""
        return Pose(add(self.position, (0, 0, -self.height_m)), wrap_deg(self.yaw_deg))


class Motion(Record):
    """The path of a moving object, which it follows at a constant speed."""

    waypoints: Annotated[tuple[Position, ...], Field(min_length=1, max_length=1000)]
    speed_mps: Annotated[Positive, Field(le=50)]  # over the ground
    yaw_offset_deg: Number = 0.0  # for an asset whose front is not its +x
    loop: bool = False  # go back to the start and round again, instead of straight on


class _Placed(Record):
    """The fields that a prop and a target share: where it is, and how it looks."""

    position: Position  # of the origin
    yaw_deg: Number = 0.0
    scale: Scale = (1.0, 1.0, 1.0)
    colour: Colour | None = Field(None, validation_alias=AliasChoices("colour", "color"))
    text: Name | None = None
    text_ratio: Annotated[Positive, Field(le=1)] = 0.55  # letter height over the face's height
    motion: Motion | None = None

    @model_validator(mode="after")
    def _really_moves(self) -> Self:
        if self.motion and not self._legs(self.motion):
            raise ValueError("the waypoints never leave the object's position")
        return self

    @property
    def pose(self) -> Pose:
        """The position and the heading as one pose."""
        return Pose(self.position, self.yaw_deg)

    def pose_at(self, t_s: float) -> Pose:
        """Return the pose at a time in the episode.

        A moving object follows its waypoints and faces the way that it goes. Past the last waypoint
        it goes straight on at the same height, unless its motion is a loop.
        """
        if self.motion is None:
            return self.pose
        legs = self._legs(self.motion)
        left_m = self.motion.speed_mps * t_s
        if self.motion.loop:
            left_m %= sum(length_m for _, _, length_m in legs)
        index = 0
        while index < len(legs) - 1 and left_m > legs[index][2]:
            left_m -= legs[index][2]
            index += 1
        begin, end, length_m = legs[index]
        x, y, z = add(begin, scaled(subtract(end, begin), left_m / length_m))
        yaw_deg = wrap_deg(heading_deg(begin, end) + self.motion.yaw_offset_deg)
        return Pose((x, y, z if left_m <= length_m else end[2]), yaw_deg)

    def _legs(self, motion: Motion) -> list[tuple[Vec3, Vec3, float]]:
        """Return the start, the end and the horizontal length of each part of the path."""
        path = [self.position, *motion.waypoints, *([self.position] if motion.loop else [])]
        legs = ((a, b, math.dist(a[:2], b[:2])) for a, b in pairwise(path))
        return [leg for leg in legs if leg[2] > 1e-6]


class Prop(_Placed):
    """An object that is put into the world, such as a wall or a decoy."""

    asset: AssetName
    # Whether only the instruction tells this prop from the target.
    candidate: Annotated[bool, Strict()] = False


class Target(_Placed):
    """What the drone must reach: an `asset` to spawn, or an `actor` that the map already has."""

    asset: AssetName | None = None
    actor: Name | None = None
    # Turn this off for a place that lies under the drone, such as the start.
    must_be_seen: Annotated[bool, Strict()] = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.asset is None) == (self.actor is None):
            raise ValueError("give either asset or actor")
        if self.actor and (self.motion or self.colour or self.text):
            raise ValueError("a map's own actor cannot be moved, painted or inscribed")
        return self

    @classmethod
    def of(cls, prop: Prop, **changes: Any) -> Self:
        """Return a target that is this prop."""
        return cls(**prop.model_dump(exclude={"candidate"}) | changes)

    @property
    def prop(self) -> Prop | None:
        """The prop to spawn for this target, or None if it is an actor of the map."""
        fields = {name: getattr(self, name) for name in _Placed.model_fields}
        return Prop(asset=self.asset, **fields) if self.asset else None


def with_asset[T: Prop | Target](placed: T, rename: Callable[[str], str]) -> T:
    """Return a prop or a target with a function applied to the name of its asset."""
    if placed.asset is None or (asset := rename(placed.asset)) == placed.asset:
        return placed
    return cast(T, placed.model_copy(update={"asset": asset}))


def _folder_safe(name: str) -> str:
    if not name[0].isalnum() or name[-1] == "." or not all(c.isalnum() or c in "._-" for c in name):
        raise ValueError(
            f"{name!r} cannot name a folder: start with a letter or digit, "
            "and use only letters, digits, '.', '_' and '-'"
        )
    return name


class Episode(Record):
    """One task to fly: an instruction, the drones' starts, a target, props and limits."""

    id: Annotated[Name, Field(max_length=100), AfterValidator(_folder_safe)]
    task: Task
    map: MapName = "open"
    instruction: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)
    ]
    starts: Annotated[tuple[Start, ...], Field(min_length=1, max_length=4)]
    target: Target
    props: Annotated[tuple[Prop, ...], Field(max_length=5000)] = ()
    anchors: tuple[Position, ...] = ()  # distance is to the nearest, not to the target's origin
    limits: Limits = Limits()
    weather: Annotated[Literal["clear", "rain"], AnyCase] = "clear"
    conditions: Conditions = Conditions()
    drone_scale: Positive = 1.0  # AirSim only, so that a drone fits through a door
    stages: Annotated[tuple[Target, ...], Field(max_length=20)] = ()  # to reach before the target
    pair: Name | None = None  # the two episodes that share this name are scored together
    # The shortest way round the obstacles, for SPL. Without it a straight line is taken.
    shortest_path_m: Positive | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        """Check that the task's name says what is flown, since scores are grouped by task."""
        if (self.task == "commanding") != (len(self.starts) > 1):
            raise ValueError("commanding takes two to four starts, and every other task one")
        moves = self.task in ("tracking", "search-and-track")
        if self.task in PAPER_TASKS[:4] and moves != (self.target.motion is not None):
            raise ValueError(f"the target of {self.task} {'needs' if moves else 'has no'} motion")
        if self.anchors and self.target.motion:
            raise ValueError("anchors are fixed points, so their target cannot move")
        if self.stages and (len(self.starts) > 1 or self.anchors):
            raise ValueError("an episode with stages has one start and no anchors")
        return self

    @property
    def goals(self) -> tuple[Target, ...]:
        """What must be reached, in order: the stages, and then the target."""
        return (*self.stages, self.target)

    def with_declarations(self, limit: int | None) -> Self:
        """Return this episode with another limit on wrong declarations, if one is given."""
        if limit is None:
            return self
        limits = self.limits.model_copy(update={"declarations": limit})
        return self.model_copy(update={"limits": limits})

    def with_names(self, rename: Callable[[str], str]) -> Self:
        """Return this episode with a function applied to the names of its map and its assets."""
        renamed = {
            "map": rename(self.map),
            "target": with_asset(self.target, rename),
            "stages": tuple(with_asset(stage, rename) for stage in self.stages),
            "props": tuple(with_asset(prop, rename) for prop in self.props),
        }
        return self.model_copy(update=renamed)

    @property
    def file_names(self) -> list[str]:
        """The names of the user's files that this episode uses, apart from those in its map."""
        assets = [goal.asset or "" for goal in self.goals] + [prop.asset for prop in self.props]
        return [name for name in dict.fromkeys([self.map, *assets]) if file_name(name)]

    @property
    def drones(self) -> dict[str, Start]:
        """Each drone's start, by the drone's name: Drone1, Drone2 and so on."""
        return {f"Drone{n}": start for n, start in enumerate(self.starts, 1)}

    @property
    def spawned(self) -> list[Prop]:
        """The props to put into the world, with the target first."""
        goals = (goal.prop for goal in (self.target, *self.stages))
        return [prop for prop in (*goals, *self.props) if prop]

    def goal(self, position: Vec3, target: Vec3 | None) -> Vec3:
        """Return the point to which the distance of a drone at `position` is measured.

        That is the nearest anchor if there are anchors. Otherwise it is `target`, the target's
        current position, or the target's first position if `target` is None.
        """
        if not self.anchors:
            return target or self.target.position
        return min(self.anchors, key=lambda anchor: math.dist(position, anchor))

    def distance_m(self, position: Vec3, target: Vec3 | None) -> float:
        """Return the distance from a drone at `position` to the point that `goal` gives."""
        return math.dist(position, self.goal(position, target))


class FreeFlight(Record):
    """A free instruction for one drone. With no target, it cannot be scored."""

    instruction: str
    map: MapName = "residential"  # for the embedded simulator; any other vehicle is where it is
    limits: Limits = Limits()


Mission = Episode | FreeFlight


class Fixture(Prop):
    """A prop of a map. An episode can name it as its target's `actor`."""

    name: Name
    motion: None = None


TERRAIN = "terrain"  # the name of the fixture that is a map's terrain


class Terrain(Fixture):
    """A model that is the ground of a map, with whatever stands on it."""

    name: Literal["terrain"] = "terrain"
    position: Position = (0.0, 0.0, 0.0)


Area = tuple[Number, Number, Number, Number]  # least x, least y, greatest x, greatest y


class Map(Record):
    """A place in the embedded simulator. Level ground reaches from under it to the horizon."""

    version: Literal[1]
    ground: Word
    ground_z: Number = 0.0
    terrain: Terrain | None = None  # when a map is loaded, this becomes its first prop
    unreal: Name | None = None  # a stock AirSim map that has the same clear ground in `area`
    start: Start = Start(position=(0, 0, 0))  # for a free instruction
    area: Area = (-60.0, -60.0, 60.0, 60.0)  # where new episodes are laid out
    lots: tuple[Area, ...] = ()  # where cars may be parked
    lanes: tuple[tuple[Position, Position], ...] = ()  # clear straight ways for traffic
    rooms: dict[Name, Area] = {}  # of a building, by the name that an instruction uses
    props: Annotated[tuple[Fixture, ...], Field(max_length=20_000)] = ()
