"""Verdicts and metrics, as a pure function of a flight's log."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import Annotated, Protocol, get_args

from pydantic import AfterValidator

from .actions import Unusable
from .log import Log, rounded
from .metrics import (
    FailureMode,
    aiming_errors,
    box_distance_m,
    copied_share,
    decisive_step,
    failure_mode,
    spl,
)
from .progress import Progress
from .record import Record
from .success_rules import (
    LastGoal,
    Rule,
    Status,
    drone_steps,
    status_of,
    status_under,
)

Rounded = Annotated[float, AfterValidator(rounded)]
UNUSABLE_SHARE = 0.1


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


def judge(flight_id: str, log: Log, radius_m: float | None = None, rule: Rule = "any") -> Verdict:
    """Compute a flight's verdict and metrics from its log.

    `rule` chooses the definition of success. `radius_m` defaults to the episode's own radius.
    """
    episode = log.episode
    radius_m = episode.limits.radius_m if radius_m is None else radius_m
    ticks = [tick for tick in log.ticks if tick.t <= episode.limits.time_cap_s]
    all_steps = drone_steps(episode, log.decisions, radius_m)
    tracks = {drone: [tick.drones[drone] for tick in ticks] for drone in episode.drones}
    # With several goals, distances and the failure mode are about the last one that was flown to.
    stage = ticks[-1].stage
    steps = [step for step in all_steps if step.stage == stage]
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
    as_flown = progress
    if radius_m != episode.limits.radius_m:
        as_flown = Progress.of_log(episode, ticks, log.decisions, episode.limits.radius_m)
    last_goal = LastGoal(declared if is_on_last_goal else [], entered, as_flown.has_failed)
    by_rule = {
        each: status_under(log, progress, last_goal, radius_m, each) for each in get_args(Rule)
    }
    status = by_rule[rule]
    start_m = min(distances[0] for distances in distances_m.values())
    costs = [call.cost_usd for call in (*log.decisions, *log.orders) if call.cost_usd is not None]
    pointing_error_deg, depth_error_share = aiming_errors(all_steps, log.camera)
    decisive = decisive_step(steps)
    first = min(declared, key=lambda step: (step.t, step.distance_m), default=None)
    first_start_m = distances_m[first.drone][0] if first else 0.0
    tokens = [call.tokens for call in (*log.decisions, *log.orders) if call.tokens]
    return Verdict(
        id=flight_id,
        task=episode.task,
        pair=episode.pair,
        status=status,
        failure_mode=failure_mode(steps, closest_m <= radius_m, progress)
        if status == "failure"
        else None,
        navigation_error_m=decisive.distance_m if decisive else None,
        box_distance_m=box_distance_m(decisive, steps) if decisive else None,
        entered_radius=entered,
        start_distance_m=start_m,
        progress=1 - closest_m / start_m if start_m else None,
        declaration_distance_m=first.distance_m if first else None,
        pointing_error_deg=pointing_error_deg,
        depth_error_share=depth_error_share,
        cost_usd=sum(costs) if costs else None,
        restarts=log.restarts,
        by_rule=by_rule,
        as_flown=status_of(as_flown, log),
        spl=spl(episode, ticks, progress, radius_m) if status in ("success", "failure") else None,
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
        copied_point_share=copied_share(log.decisions),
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
