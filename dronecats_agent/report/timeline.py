"""Turns a flight's log into the data that the replay page and the video show."""

from collections.abc import Callable
from typing import Any

from ..core.actions import Action, Go, Rotate, Unusable
from ..core.episode import Prop
from ..core.log import Decision, Exchange, Log, Move, Orders, Tick
from ..core.metrics import true_depth_m
from ..core.progress import in_reach
from ..flight.free_logs import FreeLog
from ..vehicles.staging import target_prop
from ..world.footprints import footprint, footprints, ground_colour
from ..world.maps import is_known, load_map
from .shown_runs import Json

PLAIN_GROUND = "open"


def in_words(action: Action) -> str:
    """Describe an action in a few words, for a caption."""
    if isinstance(action, Go):
        return f"GO to [{action.point[0]:.0f}, {action.point[1]:.0f}], depth {action.depth_m:.3g} m"
    if isinstance(action, Rotate):
        clamped = f" (asked {action.clamped_from_deg:g})" if action.clamped_from_deg else ""
        side = "left" if action.angle_deg < 0 else "right"
        return f"ROTATE {abs(action.angle_deg):g}° {side}{clamped}"
    return f"Unusable: {action.reason}" if isinstance(action, Unusable) else action.action.upper()


def backdrop(map_name: str) -> Json:
    """Return a map's ground colour and the outlines of its props, seen from above.

    Unreal's maps are not known here, so they are plain ground.
    """
    place = load_map(map_name if is_known(map_name) else PLAIN_GROUND)
    return {
        "ground": ground_colour(place.ground),
        "shapes": [s[:2] for s in footprints(place.props)],
    }


def timeline(log: Log | FreeLog, frame_url: Callable[[str], str | None]) -> Json:
    """Return a flight's scene, tracks, steps and orders as JSON data.

    `frame_url` turns a frame's name in the log into its URL.
    """
    systems: dict[str, int] = {}

    def call_as_json(call: Exchange) -> Json:
        """Return one call to a pilot or a commander as JSON data.

        The system prompt is the same at each step, so it is kept once.
        """
        system = systems.setdefault(call.prompt.system, len(systems)) if call.prompt else None
        kept = call.model_dump(
            include={"t", "reply_t", "reply", "reasoning", "latency_s", "tokens"}
        )
        return kept | {"system": system, "user": call.prompt and call.prompt.user}

    steps = [
        call_as_json(decision)
        | {"moves": {d: _move(log, decision, d, frame_url) for d in decision.drones}}
        for decision in sorted(log.decisions, key=lambda decision: decision.t)
    ]
    orders = [
        call_as_json(each) | {"unusable": each.unusable}
        for each in (log.orders if isinstance(log, Log) else ())
    ]
    return {
        **(_episode_scene(log) if isinstance(log, Log) else _free_scene(log)),
        "frame_px": log.camera.size_px,
        "tracks": {
            drone: [_track_row(log, tick, drone) for tick in log.ticks]
            for drone in log.ticks[0].drones
        },
        "collisions": _collisions(log.ticks),
        "end_s": log.ticks[-1].t,
        "steps": steps,
        "orders": orders,
        "systems": list(systems),
    }


def _free_scene(log: FreeLog) -> Json:
    return {
        "instruction": log.instruction,
        "map": log.map or PLAIN_GROUND,
        "props": [],
        "movers": [],
        "goal": None,
    }


def _episode_scene(log: Log) -> Json:
    episode = log.episode
    # With stages the yellow outline goes from goal to goal, so the goals are drawn as props too.
    props = episode.spawned if episode.stages else episode.props
    return {
        "instruction": episode.instruction,
        "map": episode.map,
        "props": [shape[:2] for shape in footprints([p for p in props if not p.motion])],
        "movers": [
            {"outline": _outline(prop), "track": [_placement(prop, tick.t) for tick in log.ticks]}
            for prop in props
            if prop.motion
        ],
        "goal": _goal(log),
    }


def _goal(log: Log) -> Json:
    episode = log.episode
    known = target_prop(episode) if is_known(episode.map) else episode.target.prop
    # A map's own actor has its heading in the map, not in the episode.
    turned_deg = known.yaw_deg - episode.target.yaw_deg if known else 0.0
    moves = episode.target.motion or episode.stages
    return {
        "radius_m": episode.limits.radius_m,
        "anchors": [anchor[:2] for anchor in episode.anchors],
        "outline": _outline(known) if known and not episode.stages else None,
        "track": [
            [
                *(round(value, 2) for value in (tick.target or ())[:2]),
                round(episode.target.pose_at(tick.t).yaw_deg + turned_deg),
            ]
            for tick in (log.ticks if moves else log.ticks[:1])
        ],
    }


def _track_row(log: Log | FreeLog, tick: Tick, drone: str) -> list[float]:
    """Return north, east, the heading, and the distance to the goal if there is a goal."""
    state = tick.drones[drone]
    row = [*state.position[:2], state.yaw_deg]
    if isinstance(log, Log):
        row.append(log.episode.distance_m(state.position, tick.target))
    return [round(value, 2) for value in row]


def _collisions(ticks: list[Tick]) -> list[Json]:
    """Return the first tick of each contact, which is what the verifier counts as a collision."""
    return [
        {"t": tick.t, "at": state.position[:2], "with": state.contact}
        for before, tick in zip([None, *ticks], ticks, strict=False)
        for drone, state in tick.drones.items()
        if state.contact is not None and (before is None or before.drones[drone].contact is None)
    ]


def _outline(prop: Prop) -> Any:
    """Return a prop's outline at the origin, and its colour. The page moves and turns it."""
    return footprint(prop.model_copy(update={"position": (0, 0, 0), "yaw_deg": 0}))[:2]


def _placement(prop: Prop, t_s: float) -> list[float]:
    pose = prop.pose_at(t_s)
    return [round(pose.position[0], 2), round(pose.position[1], 2), round(pose.yaw_deg)]


def _action(action: Action) -> Json:
    point = action.point if isinstance(action, Go) else None
    return {"kind": action.action, "words": in_words(action), "point": point}


def _move(
    log: Log | FreeLog, decision: Decision, drone: str, frame_url: Callable[[str], str | None]
) -> Json:
    move = decision.drones[drone]
    return {
        **_action(move.action),
        "proposed": move.proposed and _action(move.proposed),
        "assists": [f"{note.assist}: {note.text}" for note in move.assists or ()],
        "order": _order(log.orders, decision, drone) if isinstance(log, Log) else None,
        "frame": frame_url(move.frame),
        "at": move.capture.position[:2],
        "truth": _truth(log, decision, move) if isinstance(log, Log) else None,
    }


def _order(calls: list[Orders], decision: Decision, drone: str) -> str | None:
    """Return the order that a drone's pilot had when it was asked."""
    for call in reversed(calls):
        order = call.orders.get(drone)
        if order is None or call.reply_t > decision.t:
            continue
        # In a real-time world, an order may arrive within the same tick, just after the question.
        if call.reply_t < decision.t or not decision.prompt or order in decision.prompt.user:
            return order
    return None


def _truth(log: Log, decision: Decision, move: Move) -> Json:
    episode, seen = log.episode, move.capture
    return {
        "box": seen.box,
        "depth_m": round(true_depth_m(seen, log.camera), 1) if seen.visible else None,
        "distance_m": round(episode.distance_m(seen.position, seen.target), 2),
        "qualifies": in_reach(episode, decision, move, episode.limits.radius_m),
    }
