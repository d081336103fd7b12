"""Turns a flight's log into the data that the replay page and the video show."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.actions import Action, Go, Rotate, Unusable
from ..core.episode import Prop
from ..core.log import Decision, Exchange, Log, Move
from ..core.metrics import true_depth_m
from ..core.progress import in_reach
from ..flight.logs import BrokenFlight, read_log
from ..runs.folder import RunFolder
from ..runs.plan import Plan, Planned
from ..vehicles.staging import target_prop
from ..world.footprints import footprint, footprints, ground_colour
from ..world.maps import is_known, load_map

Json = dict[str, Any]
_FRAME = re.compile(r"frames/[\w-]+\.jpg")


def log_so_far(folder: RunFolder, plan: Plan, planned: Planned) -> Log | None:
    """Return as much of a flight's log as can be read, or None if it has no tick yet."""
    try:
        return read_log(folder, plan, planned)
    except BrokenFlight as broken:
        return broken.partial if broken.partial and broken.partial.ticks else None


def frame_file(folder: RunFolder, flight_id: str, name: str) -> Path | None:
    """Return the file of a frame that a log names, or None if there is no such frame.

    A log may come from anyone, so it is not allowed to name a file outside its run.
    """
    path = folder.log_path(flight_id).parent / name
    inside = _FRAME.fullmatch(name) and path.resolve().is_relative_to(folder.path.resolve())
    return path if inside and path.is_file() else None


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
    place = load_map(map_name if is_known(map_name) else "open")
    return {
        "ground": ground_colour(place.ground),
        "shapes": [s[:2] for s in footprints(place.props)],
    }


def timeline(log: Log, frame_url: Callable[[str], str | None]) -> Json:
    """Return a flight's scene, tracks, steps and orders as JSON data.

    `frame_url` turns a frame's name in the log into its URL.
    """
    episode, systems = log.episode, dict[str, int]()

    def call_as_json(call: Exchange) -> Json:
        """Return one call to a pilot or a commander as JSON data.

        The system prompt is the same at each step, so it is kept once.
        """
        system = systems.setdefault(call.prompt.system, len(systems)) if call.prompt else None
        kept = call.model_dump(include={"t", "reply", "reasoning", "latency_s", "tokens"})
        return kept | {"system": system, "user": call.prompt and call.prompt.user}

    steps = [
        call_as_json(decision)
        | {"moves": {d: _move(log, decision, m, frame_url) for d, m in decision.drones.items()}}
        for decision in sorted(log.decisions, key=lambda decision: decision.t)
    ]
    orders = [
        call_as_json(each) | {"orders": each.orders, "unusable": each.unusable}
        for each in log.orders
    ]
    known = target_prop(episode) if is_known(episode.map) else episode.target.prop
    outline = known and _outline(known)
    # With stages the yellow outline goes from goal to goal, so the goals are drawn as props too.
    props = episode.spawned if episode.stages else episode.props
    # A map's own actor has its heading in the map, not in the episode.
    turned_deg = known.yaw_deg - episode.target.yaw_deg if known else 0.0
    tracks = {
        drone: [
            [
                round(v, 2)
                for v in (*w.position[:2], w.yaw_deg, episode.distance_m(w.position, t.target))
            ]
            for t in log.ticks
            for w in [t.drones[drone]]
        ]
        for drone in episode.drones
    }
    return {
        "instruction": episode.instruction,
        "map": episode.map,
        "frame_px": log.camera.size_px,
        "radius_m": episode.limits.radius_m,
        "anchors": [anchor[:2] for anchor in episode.anchors],
        "props": [shape[:2] for shape in footprints([p for p in props if not p.motion])],
        "movers": [
            {"outline": _outline(prop), "track": [_placement(prop, tick.t) for tick in log.ticks]}
            for prop in props
            if prop.motion
        ],
        "outline": None if episode.stages else outline,
        "target": [
            [
                *(round(v, 2) for v in (t.target or ())[:2]),
                round(episode.target.pose_at(t.t).yaw_deg + turned_deg),
            ]
            for t in (log.ticks if episode.target.motion or episode.stages else log.ticks[:1])
        ],
        "tracks": tracks,
        "end_s": log.ticks[-1].t,
        "steps": steps,
        "orders": orders,
        "systems": list(systems),
    }


def _outline(prop: Prop) -> Any:
    """Return a prop's outline at the origin, and its colour. The page moves and turns it."""
    return footprint(prop.model_copy(update={"position": (0, 0, 0), "yaw_deg": 0}))[:2]


def _placement(prop: Prop, t_s: float) -> list[float]:
    pose = prop.pose_at(t_s)
    return [round(pose.position[0], 2), round(pose.position[1], 2), round(pose.yaw_deg)]


def _move(log: Log, decision: Decision, move: Move, frame_url: Callable[[str], str | None]) -> Json:
    episode, seen, action = log.episode, move.capture, move.action
    distance_m = episode.distance_m(seen.position, seen.target)
    return {
        "frame": frame_url(move.frame),
        "box": seen.box,
        "kind": action.action,
        "words": in_words(action),
        "point": action.point if isinstance(action, Go) else None,
        "true_depth_m": round(true_depth_m(seen, log.camera), 1) if seen.visible else None,
        "distance_m": round(distance_m, 2),
        "qualifies": in_reach(episode, decision, move, episode.limits.radius_m),
        "at": seen.position[:2],
    }
