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
from .log import TICK_S, Decision, GroundTruth, Log, Move, Tick, rounded
from .pointing import hits
from .progress import Progress, in_reach
from .record import Record

Rule = Literal["any", "first", "last", "dwell", "proximity"]
Status = Literal["success", "failure", "undecided", "error", "missing"]
FailureMode = Literal[
    "declared", "arrived", "oscillated", "grounded", "never_grounded", "timed_out", "collided"
]

DWELL_S = 10.0
Rounded = Annotated[float, AfterValidator(rounded)]
UNUSABLE_SHARE = 0.1
OSCILLATION_WINDOW = 20
OSCILLATION_REVERSALS = 10


class Verdict(Record):
    """The outcome and the metrics of one flight. docs/scoring.md defines each metric.

    A flight whose status is `error` or `missing` has no metrics.
    """

    id: str
    task: str
    pair: str | None = None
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
    spl: Rounded | None = None
    goals: int | None = None
    goals_done: int | None = None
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


class _DroneStep(NamedTuple):
    """What one drone did on one frame."""

    t: float
    drone: str
    move: Move
    distance_m: float
    in_reach: bool  # whether FINISHED counts on this frame, at the radius that is being judged

    @property
    def declares(self) -> bool:
        """Whether the action is FINISHED."""
        return isinstance(self.move.action, Finished)

    @property
    def qualifies(self) -> bool:
        """Whether the action is a FINISHED that counts."""
        return self.declares and self.in_reach


def judge(flight_id: str, log: Log, radius_m: float | None = None, rule: Rule = "any") -> Verdict:
    """Compute a flight's verdict and metrics from its log.

    `rule` chooses the definition of success. `radius_m` defaults to the episode's own radius.
    """
    episode = log.episode
    radius_m = episode.limits.radius_m if radius_m is None else radius_m
    ticks = [tick for tick in log.ticks if tick.t <= episode.limits.time_cap_s]
    all_steps = _drone_steps(episode, log.decisions, radius_m)
    tracks = {drone: [tick.drones[drone] for tick in ticks] for drone in episode.drones}
    # With several goals, distances and the failure mode are about the last one that was flown to.
    stage = ticks[-1].stage
    steps = _drone_steps(episode, [d for d in log.decisions if d.stage == stage], radius_m)
    declared = [step for step in steps if step.declares]
    distances_m = {
        drone: [
            episode.distance_m(tick.drones[drone].position, tick.target)
            for tick in ticks
            if tick.stage == stage
        ]
        for drone in episode.drones
    }
    closest_m = min(*map(min, distances_m.values()), *(a.distance_m for a in steps), math.inf)
    is_on_last_goal = (stage or 0) == len(episode.stages)
    entered = is_on_last_goal and closest_m <= radius_m
    progress = Progress.of_log(episode, ticks, log.decisions, radius_m)
    as_flown = Progress.of_log(episode, ticks, log.decisions, episode.limits.radius_m)
    last_goal = _LastGoal(declared if is_on_last_goal else [], entered, as_flown.has_failed)
    by_rule = {each: _status(log, progress, last_goal, radius_m, each) for each in get_args(Rule)}
    status = by_rule[rule]
    start_m = min(distances[0] for distances in distances_m.values())
    costs = [call.cost_usd for call in (*log.decisions, *log.orders) if call.cost_usd is not None]
    pointing_error_deg, depth_error_share = _aiming_errors(all_steps, log.camera)
    decisive = _decisive(steps)
    first = min(declared, key=lambda step: (step.t, step.distance_m), default=None)
    first_start_m = distances_m[first.drone][0] if first else 0.0
    tokens = [call.tokens for call in (*log.decisions, *log.orders) if call.tokens]
    return Verdict(
        id=flight_id,
        task=episode.task,
        pair=episode.pair,
        status=status,
        failure_mode=_failure_mode(steps, closest_m <= radius_m, progress)
        if status == "failure"
        else None,
        navigation_error_m=decisive.distance_m if decisive else None,
        box_distance_m=_box_distance_m(decisive, steps) if decisive else None,
        entered_radius=entered,
        start_distance_m=start_m,
        progress=1 - closest_m / start_m if start_m else None,
        declaration_distance_m=first.distance_m if first else None,
        pointing_error_deg=pointing_error_deg,
        depth_error_share=depth_error_share,
        cost_usd=sum(costs) if costs else None,
        restarts=log.restarts,
        by_rule=by_rule,
        as_flown=_status_of(as_flown, log),
        spl=_spl(episode, ticks, progress, radius_m) if status in ("success", "failure") else None,
        goals=len(episode.goals),
        goals_done=progress.goals_done,
        closest_distance_m=closest_m,
        declarations=sum(step.declares for step in all_steps),
        declaration_ratio=first.distance_m / first_start_m if first and first_start_m else None,
        path_length_m=sum(
            math.dist(a.position, b.position) for t in tracks.values() for a, b in pairwise(t)
        ),
        collisions=sum(
            touching
            for track in tracks.values()
            for touching, _ in groupby(state.contact is not None for state in track)
        ),
        steps=len(log.decisions),
        unusable_replies=sum(isinstance(step.move.action, Unusable) for step in all_steps)
        + sum(orders.unusable is not None for orders in log.orders),
        copied_point_share=_copied_share(log.decisions),
        duration_s=ticks[-1].t,
        mean_latency_s=fmean(d.latency_s for d in log.decisions) if log.decisions else None,
        prompt_tokens=sum(t.prompt for t in tokens) if tokens else None,
        completion_tokens=sum(t.completion for t in tokens) if tokens else None,
    )


class Judged(Protocol):
    """The verdict of any kind of run, as far as a success rate needs it."""

    @property
    def status(self) -> str:
        """The outcome: "success", "failure", or a word that says why there is neither."""


def rate_and_bounds(verdicts: Sequence[Judged]) -> tuple[float | None, tuple[float, float]]:
    """Return the success rate, and its lower and upper bound.

    The rate is None while any flight is neither a success nor a failure. Long failing flights meet
    more faults than short good ones, so leaving those flights out would make the rate too high.
    """
    low = fmean(verdict.status == "success" for verdict in verdicts)
    high = fmean(verdict.status != "failure" for verdict in verdicts)
    return (low if low == high else None), (low, high)


def often(unusable: int, replies: int) -> bool:
    """Return whether so many replies were unusable that the score says little about the pilot."""
    return unusable > UNUSABLE_SHARE * replies


def _drone_steps(
    episode: Episode, decisions: Sequence[Decision], radius_m: float
) -> list[_DroneStep]:
    """List each drone's steps in order of capture, without those captured after the time cap."""
    return [
        _DroneStep(
            decision.t,
            drone,
            move,
            episode.distance_m(move.capture.position, move.capture.target),
            in_reach(episode, decision, move, radius_m),
        )
        for decision in sorted(decisions, key=lambda decision: decision.t)
        if decision.t <= episode.limits.time_cap_s
        for drone, move in decision.drones.items()
    ]


class _LastGoal(NamedTuple):
    """What a flight did about its episode's target, once any stages were done."""

    declared: list[_DroneStep]
    entered: bool
    ended_by_a_limit: bool  # then there is no more of the flight, as there is none after the cap


def _status_of(progress: Progress, log: Log) -> Status:
    if progress.outcome == "success":
        return "success"
    is_over = progress.has_failed or (progress.outcome is None and log.full)
    return "failure" if is_over else "undecided"


def _status(log: Log, progress: Progress, goal: _LastGoal, radius_m: float, rule: Rule) -> Status:
    """Return the flight's status under one rule of success."""
    episode, declared = log.episode, goal.declared
    if rule == "any" or progress.outcome == "collided":
        return _status_of(progress, log)
    if rule == "first" and (episode.stages or episode.limits.declarations):
        strict = Progress.of_log(episode.with_declarations(1), log.ticks, log.decisions, radius_m)
        return _status_of(strict, log)
    is_over = log.full or goal.ended_by_a_limit
    if rule == "dwell":
        held = {_dwells(log, step) for step in declared if step.qualifies}
        if True in held:
            return "success"
        return "failure" if is_over and None not in held else "undecided"
    if rule == "last" and not is_over:
        return "undecided"
    if rule in ("first", "last") and declared:
        t = declared[0 if rule == "first" else -1].t
        at_once = [step.qualifies for step in declared if step.t == t]
        is_good = all(at_once) if episode.limits.declarations else any(at_once)
        return "success" if is_good else "failure"
    if rule == "proximity" and goal.entered:
        return "success"
    return "failure" if is_over else "undecided"


def _spl(episode: Episode, ticks: list[Tick], progress: Progress, radius_m: float) -> float:
    """Return success weighted by path length (Anderson et al., arXiv 1807.06757).

    The path is that of the drone that declared, up to the frame on which it did.
    """
    if progress.outcome != "success":
        return 0.0
    last, drone = progress.reached[-1]
    track = [tick.drones[drone].position for tick in ticks if tick.t <= last.t]
    flown_m = sum(math.dist(a, b) for a, b in pairwise(track))
    shortest_m = episode.shortest_path_m
    if shortest_m is None or radius_m != episode.limits.radius_m:
        captures = (decision.drones[name].capture for decision, name in progress.reached)
        places = [track[0], *(episode.goal(c.position, c.target) for c in captures)]
        # The first leg may end a radius short, and each later one may also begin a radius on.
        legs_m = [math.dist(a, b) for a, b in pairwise(places)]
        shortest_m = max(legs_m[0] - radius_m, 0) + sum(
            max(m - 2 * radius_m, 0) for m in legs_m[1:]
        )
    return min(1.0, shortest_m / flown_m) if flown_m else 1.0


def _dwells(log: Log, step: _DroneStep) -> bool | None:
    """Return whether the drone then saw the target at every tick for 10 s; None if not logged."""
    if step.t + DWELL_S > log.episode.limits.time_cap_s:
        return False
    first, count = round(step.t / TICK_S), round(DWELL_S / TICK_S) + 1
    visible = [tick.drones[step.drone].visible for tick in log.ticks[first : first + count]]
    if False in visible:
        return False
    return True if visible.count(True) == count else None


def true_depth_m(truth: GroundTruth, camera: Camera) -> float:
    """Return the true depth of the target's origin, along the camera's optical axis."""
    return to_body(camera.pose(truth.pose), truth.target or truth.position)[0]


def _aiming_errors(steps: list[_DroneStep], camera: Camera) -> tuple[float | None, float | None]:
    """Return the mean pointing error in degrees, and the mean relative error of depth.

    A fleet is right to send its other drones to other candidates. So its pointing error is that of
    the drone that pointed best.
    """
    errors_deg, depth_errors = defaultdict(list), []
    for step in steps:
        go, truth = step.move.action, step.move.capture
        if isinstance(go, Go) and truth.box:
            errors_deg[step.drone].append(error_deg := _pointing_error_deg(go, truth, camera))
            if error_deg == 0 and (depth_m := true_depth_m(truth, camera)) > 0.5:
                depth_errors.append(min(abs(go.depth_m / depth_m - 1), 1e6))
    best_deg = min(map(fmean, errors_deg.values()), default=None)
    return best_deg, fmean(depth_errors) if depth_errors else None


def _pointing_error_deg(go: Go, truth: GroundTruth, camera: Camera) -> float:
    """Return the angle between the point and the nearest part of the target's box."""
    assert truth.box is not None
    (x, y), (left, top, right, bottom) = go.point, truth.box
    nearest = (min(max(x, left), right), min(max(y, top), bottom))
    if nearest == go.point:
        return 0.0
    a, b = camera.back_project(go.point, 1), camera.back_project(nearest, 1)
    return math.degrees(math.acos(min(1.0, dot(a, b) / math.sqrt(dot(a, a) * dot(b, b)))))


def _decisive(steps: list[_DroneStep]) -> _DroneStep | None:
    """Return the step at which the navigation error is measured.

    That is the first qualifying declaration, or else the last action. In a fleet it is the step of
    the drone that is nearest to the target.
    """
    if qualifying := [step for step in steps if step.qualifies]:
        return min(qualifying, key=lambda step: (step.t, step.distance_m))
    last = {step.drone: step for step in steps}
    return min(last.values(), key=lambda step: step.distance_m, default=None)


def _box_distance_m(decisive: _DroneStep, steps: list[_DroneStep]) -> float | None:
    measured = [(abs(a.t - decisive.t), e) for a in steps if (e := a.move.capture.extent)]
    truth = decisive.move.capture
    if not measured or truth.target is None:
        return None
    return distance_to_extent_m(subtract(truth.position, truth.target), min(measured)[1])


def _failure_mode(steps: list[_DroneStep], entered: bool, progress: Progress) -> FailureMode:
    if progress.outcome == "collided":
        return "collided"
    if any(step.declares for step in steps):
        return "declared"
    if entered:
        return "arrived"
    if any(_oscillates(steps, drone) for drone in {step.drone for step in steps}):
        return "oscillated"
    if any(_points_at_target(step.move) for step in steps):
        return "grounded"
    return "never_grounded" if any(step.move.capture.visible for step in steps) else "timed_out"


def _oscillates(steps: list[_DroneStep], drone: str) -> bool:
    actions = (step.move.action for step in steps if step.drone == drone)
    angles = [action.angle_deg for action in actions if isinstance(action, Rotate)]
    reversals = [before * after < 0 for before, after in pairwise(angles)]
    return sum(reversals[-OSCILLATION_WINDOW:]) >= OSCILLATION_REVERSALS


def _points_at_target(move: Move) -> bool:
    return move.capture.box is not None and hits(move.action, move.capture.box, slack=0)


def _copied_share(decisions: Sequence[Decision]) -> float | None:
    """Return the share of a fleet's steps that send every drone to the same image point."""
    point_sets = [
        {move.action.point if isinstance(move.action, Go) else None for move in d.drones.values()}
        for d in decisions
        if len(d.drones) > 1
    ]
    return (
        fmean(len(points) == 1 and None not in points for points in point_sets)
        if point_sets
        else None
    )
