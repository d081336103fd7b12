"""Verdicts and metrics, as a pure function of a flight's log."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import Annotated, Literal, NamedTuple, Protocol, get_args

from pydantic import AfterValidator

from .actions import Finished, Go, Rotate, Unusable
from .camera import Camera
from .episode import Episode
from .geometry import distance_to_extent_m, dot, subtract, to_body
from .log import TICK_S, Decision, GroundTruth, Log, Move, rounded
from .pointing import hits
from .record import Record

Rule = Literal["any", "first", "last", "dwell", "proximity"]
Status = Literal["success", "failure", "undecided", "error", "missing"]
FailureMode = Literal[
    "declared", "arrived", "oscillated", "grounded", "never_grounded", "timed_out"
]

DWELL_S = 10.0
Rounded = Annotated[float, AfterValidator(rounded)]
UNUSABLE_SHARE = 0.1
OSCILLATION_WINDOW = 20
OSCILLATION_REVERSALS = 10


class Verdict(Record):
    """A flight in `error` or `missing` has no metrics. docs/scoring.md defines each."""

    id: str
    task: str
    status: Status
    failure_mode: FailureMode | None = None
    error: str | None = None
    navigation_error_m: Rounded | None = None
    box_distance_m: Rounded | None = None
    entered_radius: bool | None = None
    start_distance_m: Rounded | None = None
    closest_distance_m: Rounded | None = None
    declarations: int | None = None
    progress: Rounded | None = None
    declaration_distance_m: Rounded | None = None
    pointing_error_deg: Rounded | None = None
    depth_error_share: Rounded | None = None
    declaration_ratio: Rounded | None = None
    path_length_m: Rounded | None = None
    collisions: int | None = None
    steps: int | None = None
    unusable_replies: int | None = None
    copied_point_share: Rounded | None = None
    duration_s: float | None = None
    mean_latency_s: Rounded | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost_usd: float | None = None
    restarts: int | None = None
    by_rule: dict[Rule, Status] = {}  # under each rule, at the radius that was asked for
    as_flown: Status | None = None  # under the paper's rule, at the episode's own radius


class _Act(NamedTuple):
    """What one drone did on one frame."""

    t: float
    drone: str
    move: Move
    distance_m: float

    @property
    def declares(self) -> bool:
        return isinstance(self.move.action, Finished)

    def qualifies(self, radius_m: float) -> bool:
        return self.declares and in_reach(self.move.capture, self.distance_m, radius_m)


def in_reach(seen: GroundTruth, distance_m: float, radius_m: float) -> bool:
    """Whether a declaration on this frame would count."""
    return seen.visible and distance_m <= radius_m


def succeeds(episode: Episode, decision: Decision) -> bool:
    """The stop rule: whether this decision alone makes the flight a success."""
    return any(act.qualifies(episode.limits.radius_m) for act in _acts(episode, [decision]))


def judge(flight_id: str, log: Log, radius_m: float | None = None, rule: Rule = "any") -> Verdict:
    episode = log.episode
    radius_m = episode.limits.radius_m if radius_m is None else radius_m
    ticks = [tick for tick in log.ticks if tick.t <= episode.limits.time_cap_s]
    acts = _acts(episode, log.decisions)
    declared = [act for act in acts if act.declares]
    tracks = {drone: [tick.drones[drone] for tick in ticks] for drone in episode.drones}
    distances_m = {
        drone: [episode.distance_m(w.position, t.target) for w, t in zip(track, ticks, strict=True)]
        for drone, track in tracks.items()
    }
    closest_m = min(*map(min, distances_m.values()), *(a.distance_m for a in acts), math.inf)
    entered = closest_m <= radius_m
    by_rule = {each: _status(log, declared, entered, radius_m, each) for each in get_args(Rule)}
    status = by_rule[rule]
    start_m = min(distances[0] for distances in distances_m.values())
    costs = [call.cost_usd for call in (*log.decisions, *log.orders) if call.cost_usd is not None]
    pointing_error_deg, depth_error_share = _aiming_errors(acts, log.camera)
    decisive = _decisive(acts, radius_m)
    first = min(declared, key=lambda act: (act.t, act.distance_m), default=None)
    first_start_m = distances_m[first.drone][0] if first else 0.0
    tokens = [call.tokens for call in (*log.decisions, *log.orders) if call.tokens]
    return Verdict(
        id=flight_id,
        task=episode.task,
        status=status,
        failure_mode=_failure_mode(acts, entered) if status == "failure" else None,
        navigation_error_m=decisive.distance_m if decisive else None,
        box_distance_m=_box_distance_m(decisive, acts) if decisive else None,
        entered_radius=entered,
        start_distance_m=start_m,
        progress=1 - closest_m / start_m if start_m else None,
        declaration_distance_m=first.distance_m if first else None,
        pointing_error_deg=pointing_error_deg,
        depth_error_share=depth_error_share,
        cost_usd=sum(costs) if costs else None,
        restarts=log.restarts,
        by_rule=by_rule,
        as_flown=_status(log, declared, entered, episode.limits.radius_m, "any"),
        closest_distance_m=closest_m,
        declarations=len(declared),
        declaration_ratio=first.distance_m / first_start_m if first and first_start_m else None,
        path_length_m=sum(
            math.dist(a.position, b.position) for t in tracks.values() for a, b in pairwise(t)
        ),
        collisions=sum(
            touching
            for track in tracks.values()
            for touching, _ in groupby(w.contact is not None for w in track)
        ),
        steps=len(log.decisions),
        unusable_replies=sum(isinstance(act.move.action, Unusable) for act in acts)
        + sum(orders.unusable is not None for orders in log.orders),
        copied_point_share=_copied_share(log.decisions),
        duration_s=ticks[-1].t,
        mean_latency_s=fmean(d.latency_s for d in log.decisions) if log.decisions else None,
        prompt_tokens=sum(t.prompt for t in tokens) if tokens else None,
        completion_tokens=sum(t.completion for t in tokens) if tokens else None,
    )


class Judged(Protocol):
    @property
    def status(self) -> str: ...


def rate_and_bounds(verdicts: Sequence[Judged]) -> tuple[float | None, tuple[float, float]]:
    """Long failing flights meet more faults than short good ones, so leaving out the flights
    that have no verdict would flatter the rate. While there are any, there are only bounds."""
    low = fmean(verdict.status == "success" for verdict in verdicts)
    high = fmean(verdict.status != "failure" for verdict in verdicts)
    return (low if low == high else None), (low, high)


def often(unusable: int, replies: int) -> bool:
    """Whether so many replies went unread that a score says more of that than of the pilot."""
    return unusable > UNUSABLE_SHARE * replies


def _acts(episode: Episode, decisions: Sequence[Decision]) -> list[_Act]:
    """In order of capture, and only those captured within the cap."""
    return [
        _Act(d.t, drone, move, episode.distance_m(move.capture.position, move.capture.target))
        for d in sorted(decisions, key=lambda decision: decision.t)
        if d.t <= episode.limits.time_cap_s
        for drone, move in d.drones.items()
    ]


def _status(log: Log, declared: list[_Act], entered: bool, radius_m: float, rule: Rule) -> Status:
    full = log.full
    if rule == "dwell":
        held = {_dwells(log, act) for act in declared if act.qualifies(radius_m)}
        return (
            "success" if True in held else "failure" if full and None not in held else "undecided"
        )
    if rule == "last" and not full:
        return "undecided"
    if rule in ("first", "last") and declared:
        t = declared[0 if rule == "first" else -1].t
        good = any(act.qualifies(radius_m) for act in declared if act.t == t)
        return "success" if good else "failure"
    if entered if rule == "proximity" else any(act.qualifies(radius_m) for act in declared):
        return "success"
    return "failure" if full else "undecided"


def _dwells(log: Log, act: _Act) -> bool | None:
    """Whether the drone then saw the target at every tick for 10 s; None if that was not logged."""
    if act.t + DWELL_S > log.episode.limits.time_cap_s:
        return False
    first, count = round(act.t / TICK_S), round(DWELL_S / TICK_S) + 1
    seen = [tick.drones[act.drone].visible for tick in log.ticks[first : first + count]]
    if False in seen:
        return False
    return True if seen.count(True) == count else None


def true_depth_m(seen: GroundTruth, camera: Camera) -> float:
    """Of the target's origin, along the optical axis."""
    return to_body(camera.pose(seen.pose), seen.target or seen.position)[0]


def _aiming_errors(acts: list[_Act], camera: Camera) -> tuple[float | None, float | None]:
    """The mean pointing error in degrees, and the mean relative error of depth.

    A fleet is right to send its other drones to other candidates. So its pointing error is that
    of the drone that pointed best.
    """
    errors_deg, depth_errors = defaultdict(list), []
    for act in acts:
        go, seen = act.move.action, act.move.capture
        if isinstance(go, Go) and seen.box:
            errors_deg[act.drone].append(error_deg := _pointing_error_deg(go, seen, camera))
            if error_deg == 0 and (depth_m := true_depth_m(seen, camera)) > 0.5:
                depth_errors.append(min(abs(go.depth_m / depth_m - 1), 1e6))
    best_deg = min(map(fmean, errors_deg.values()), default=None)
    return best_deg, fmean(depth_errors) if depth_errors else None


def _pointing_error_deg(go: Go, seen: GroundTruth, camera: Camera) -> float:
    """From the point to the nearest part of the target's box."""
    assert seen.box is not None
    (x, y), (left, top, right, bottom) = go.point, seen.box
    nearest = (min(max(x, left), right), min(max(y, top), bottom))
    if nearest == go.point:
        return 0.0
    a, b = camera.back_project(go.point, 1), camera.back_project(nearest, 1)
    return math.degrees(math.acos(min(1.0, dot(a, b) / math.sqrt(dot(a, a) * dot(b, b)))))


def _decisive(acts: list[_Act], radius_m: float) -> _Act | None:
    """The first qualifying declaration, else the last action; of a fleet's, the nearest drone's."""
    if qualifying := [act for act in acts if act.qualifies(radius_m)]:
        return min(qualifying, key=lambda act: (act.t, act.distance_m))
    last = {act.drone: act for act in acts}
    return min(last.values(), key=lambda act: act.distance_m, default=None)


def _box_distance_m(decisive: _Act, acts: list[_Act]) -> float | None:
    measured = [(abs(a.t - decisive.t), e) for a in acts if (e := a.move.capture.extent)]
    seen = decisive.move.capture
    if not measured or seen.target is None:
        return None
    return distance_to_extent_m(subtract(seen.position, seen.target), min(measured)[1])


def _failure_mode(acts: list[_Act], entered: bool) -> FailureMode:
    if any(act.declares for act in acts):
        return "declared"
    if entered:
        return "arrived"
    if any(_oscillates(acts, drone) for drone in {act.drone for act in acts}):
        return "oscillated"
    if any(_points_at_target(act.move) for act in acts):
        return "grounded"
    return "never_grounded" if any(act.move.capture.visible for act in acts) else "timed_out"


def _oscillates(acts: list[_Act], drone: str) -> bool:
    actions = (act.move.action for act in acts if act.drone == drone)
    angles = [action.angle_deg for action in actions if isinstance(action, Rotate)]
    reversals = [before * after < 0 for before, after in pairwise(angles)]
    return sum(reversals[-OSCILLATION_WINDOW:]) >= OSCILLATION_REVERSALS


def _points_at_target(move: Move) -> bool:
    return move.capture.box is not None and hits(move.action, move.capture.box, slack=0)


def _copied_share(decisions: Sequence[Decision]) -> float | None:
    """Of a fleet's steps, those that send every drone to one and the same image point."""
    steps = [
        {move.action.point if isinstance(move.action, Go) else None for move in d.drones.values()}
        for d in decisions
        if len(d.drones) > 1
    ]
    return fmean(len(points) == 1 and None not in points for points in steps) if steps else None
