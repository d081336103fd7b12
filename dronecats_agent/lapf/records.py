"""LAPF's settings and the records of its log. Positions are NED metres."""

from typing import Annotated, Literal

from pydantic import Field

from ..core.episode import Number, Positive, Prop
from ..core.geometry import Pose, Vec3
from ..core.log import End, LogHeader, Prompt, Sent, Tokens
from ..core.record import Record

Method = Literal["lapf", "cot", "pure", "straight"]
Source = Literal["proposal", "wait", "fallback", "hold", "clamp", "correction"]
Count = Annotated[int, Field(ge=0, le=10_000)]


class Constants(Record):
    """The numbers that define LAPF's loop. `--set` changes them."""

    # These values are the paper's.
    steps: Annotated[Count, Field(ge=1)] = 110
    safe_m: Positive = 5.0
    memory: Count = 3
    window: Count = 5
    # We chose these, because the paper's values are not known.
    retries: Count = 2
    goal_m: Positive = 5.0  # a drone this near to the goal has arrived
    clamp_within_m: Positive = 15.0
    clamp_step_m: Positive = 5.0
    injected_m: dict[int, Positive] = {20: 3.0, 40: 4.5, 55: 8.0, 70: 2.0, 90: 4.0}  # by step
    # We chose these for the closed loop.
    leg_m: Annotated[Positive, Field(le=40)] = 20.0  # further than this the LiDAR is too coarse
    speed_mps: Annotated[Positive, Field(le=10)] = 4.0
    height_m: Positive = 20.0
    climb_m: Annotated[Number, Field(ge=0)] = 20.0  # a correction goes no higher above the start


class Route(Record):
    """The start, the goal and the obstacles of one trial."""

    start: Vec3
    goal: Vec3
    obstacles: tuple[Prop, ...] = ()


class Lidar(Record):
    """The summary of a scan, which is all that the model is told. The boresight points down."""

    returns: int
    clearance_m: float | None = None  # the least depth of a return below the drone
    nearest_m: float | None = None
    farthest_m: float | None = None
    forward_m: tuple[float, float] | None = None  # the least and greatest, across the boresight
    right_m: tuple[float, float] | None = None
    around_m: dict[str, float] | None = None  # closed loop: the nearest thing level, by direction


class Call(Record):
    """One call to the model, either to plan a waypoint or to reflect on a step."""

    purpose: Literal["plan", "reflect"]
    prompt: Prompt
    sent: Sent | None = None
    reply: str
    withheld: str | None = None  # why the reply was not read: it was cut off, or a refusal
    latency_s: float
    tokens: Tokens | None = None


class Proposal(Record):
    """The waypoint that a planner asks for, with its reason and the tools that it calls."""

    thought: str
    waypoint: Vec3
    tools: tuple[str, ...] = ()
    # After no usable reply, one of these is set: the drone waits, or the paper's fallback flies it.
    waits: bool = False
    fallback: bool = False


class Step(Record):
    """The record of one step: what was sensed, what was proposed, and what was flown."""

    type: Literal["step"] = "step"
    number: int
    frame: str
    pose: Pose  # of the sensors; in a replay that is the recording's, not the drone's
    lidar: Lidar
    origin: Vec3
    proposal: Proposal
    clearance_m: float | None = None  # what the obstacle checker found; None if nothing is near
    hazard: bool
    source: Source  # of the waypoint
    waypoint: Vec3
    track: Annotated[tuple[Vec3, ...], Field(min_length=1)]  # as travelled, after the origin
    contact: str | None = None
    outcome: str
    reflection: str | None = None
    calls: tuple[Call, ...] = ()


class Header(LogHeader):
    """The first record of a trial's log, which holds the route and the constants."""

    route: Route
    constants: Constants


Line = Annotated[Header | Step | End, Field(discriminator="type")]
