"""Flights as an MP4 or a GIF: each frame that the pilot saw, beside a map."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core.errors import InputError, missing_extra
from ..core.geometry import Pose, to_world
from ..core.log import TICK_S
from ..files import reading
from .frames import first_frame_file
from .shown_runs import Json, Replay, ShownRun
from .timeline import backdrop, timeline

Picture = Any  # a BGR array
Colour = tuple[int, int, int]  # blue, green, red

_VIEW_PX, _MAP_PX, _BAR_PX = (640, 360), 360, 44
_STEPS_PER_S = 2
_HOLD_STEPS = 3  # on a flight's last picture
MAX_GIF_FRAMES = 300
_INK, _PAPER, _BOX, _GOOD, _BAD = (
    (240, 238, 235),
    (34, 29, 26),
    (60, 217, 255),
    (130, 215, 95),
    (110, 110, 250),
)
_DRONES = ((255, 200, 90), (90, 175, 255), (250, 140, 215), (190, 235, 110))
_PROPOSED = (220, 120, 255)
_LINE_PX = 22
_FREE_MARGIN_M = 15.0  # round the track of a flight that has no goal
_FONT = cv2.FontFace("sans")


def write_video(replay: Replay, flight_ids: Sequence[str], file: Path) -> None:
    """Write these flights of the first run to `file`, whose suffix is .mp4 or .gif."""
    kind = file.suffix.lower()
    if kind not in (".mp4", ".gif"):
        raise InputError("--video writes a .mp4 or a .gif")
    pictures = _pictures(replay, flight_ids)
    with reading(file):
        if (first := next(pictures, None)) is None:
            raise InputError("these flights have no frames")
        file.parent.mkdir(parents=True, exist_ok=True)
        (_write_gif if kind == ".gif" else _write_mp4)(first, pictures, file)


def _write_gif(first: Picture, rest: Iterator[Picture], file: Path) -> None:
    frames = [first, *islice(rest, MAX_GIF_FRAMES)]
    if len(frames) > MAX_GIF_FRAMES:
        raise InputError(
            f"a GIF takes {MAX_GIF_FRAMES} steps; choose flights with --only, or write a .mp4"
        )
    animation = cv2.Animation()
    animation.frames, animation.durations = frames, [1000 // _STEPS_PER_S] * len(frames)
    options = [
        cv2.IMWRITE_GIF_QUALITY,
        8,
        cv2.IMWRITE_GIF_DITHER,
        3,
        cv2.IMWRITE_GIF_TRANSPARENCY,
        0,
    ]
    file.write_bytes(cv2.imencodeanimation(".gif", animation, options)[1].tobytes())


def _write_mp4(first: Picture, rest: Iterator[Picture], file: Path) -> None:
    try:
        import av
    except ImportError:
        raise missing_extra("An MP4, unlike a GIF,", "video") from None
    with av.open(str(file.resolve()), "w", "mp4", {"movflags": "faststart"}) as container:
        height, width, _ = first.shape
        form: Any = {"width": width, "height": height, "pix_fmt": "yuv420p"}  # for any browser
        stream = container.add_stream("libx264", _STEPS_PER_S, {"preset": "veryfast"}, **form)
        for picture in chain([first], rest):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())


def _pictures(replay: Replay, flight_ids: Sequence[str]) -> Iterator[Picture]:
    run = replay.runs[0]
    for planned in run.plan.flights:
        if planned.id not in flight_ids or (log := run.log_so_far(planned)) is None:
            continue
        outcome = replay.outcomes[0][planned.id]
        flight, latest = timeline(log, str), dict[str, Json]()
        flight_map = _Map(flight)
        for number, step in enumerate(flight["steps"], 1):
            latest |= {drone: move | {"t": step["t"]} for drone, move in step["moves"].items()}
            tiles = [_view(run, planned.id, latest.get(drone)) for drone in flight["tracks"]]
            if len(tiles) > 1:
                tiles += [np.zeros_like(tiles[0])] * (4 - len(tiles))
                tiles = [np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])]
            view = cv2.resize(tiles[0], _VIEW_PX, interpolation=cv2.INTER_AREA)
            last = number == len(flight["steps"])
            ending = f"  |  {_verdict(outcome)}" if last else ""
            bar = np.full((_BAR_PX, _VIEW_PX[0] + _MAP_PX, 3), _PAPER, np.uint8)
            _write(bar, flight["instruction"], (10, 19), 16)
            _write(bar, f"{run.name}  |  {run.setting}  |  {step['t']:g} s{ending}", (10, 37), 13)
            yield from [np.vstack([np.hstack([view, flight_map.at(step["t"])]), bar])] * (
                _HOLD_STEPS if last else 1
            )


def _verdict(outcome: Json) -> str:
    mode = outcome.get("failure_mode")
    return str(f"failed: {mode}" if mode else outcome["status"]).replace("_", " ")


def _write(
    picture: Picture, text: str, origin: tuple[int, int], size_px: int, colour: Colour = _INK
) -> None:
    cv2.putText(picture, " ".join(text.split())[:140], origin, colour, _FONT, size_px)


def _view(run: ShownRun, flight_id: str, move: Json | None) -> Picture:
    file = move and first_frame_file(run.frame_folders, flight_id, move["frame"])
    seen = (
        cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)
        if file and file.stat().st_size
        else None
    )
    if move is None or seen is None:
        return np.zeros((*_VIEW_PX[::-1], 3), np.uint8)
    # A frame of another shape keeps its shape, between black bars.
    scale = min(_VIEW_PX[0] / seen.shape[1], _VIEW_PX[1] / seen.shape[0])
    across, down = (max(1, round(side * scale)) for side in seen.shape[1::-1])
    left, top = (_VIEW_PX[0] - across) // 2, (_VIEW_PX[1] - down) // 2
    picture: Picture = np.zeros((*_VIEW_PX[::-1], 3), np.uint8)
    fitted = cv2.resize(seen, (across, down), interpolation=cv2.INTER_AREA)
    picture[top : top + down, left : left + across] = fitted

    def pixel(point: Sequence[float]) -> tuple[int, int]:
        return left + round(point[0] * across / 1000), top + round(point[1] * down / 1000)

    if box := move["truth"] and move["truth"]["box"]:
        cv2.rectangle(picture, pixel(box[:2]), pixel(box[2:]), _BOX, 2)
    if move["point"]:
        for colour, width in ((_PAPER, 5), (_INK, 2)):
            cv2.circle(picture, pixel(move["point"]), 9, colour, width, cv2.LINE_AA)
    # A drone that waits keeps its old frame, so each frame has its own time.
    lines = [(f"{move['t']:g} s: {'flown ' if move['proposed'] else ''}{move['words']}", _INK)]
    if proposed := move["proposed"]:
        lines.append((f"Proposed: {proposed['words']}", _PROPOSED))
        if proposed["point"]:
            for colour, width in ((_PAPER, 5), (_PROPOSED, 2)):
                centre = pixel(proposed["point"])
                cv2.drawMarker(picture, centre, colour, cv2.MARKER_DIAMOND, 28, width, cv2.LINE_AA)
    for note in move["assists"]:
        lines += [(line, _INK) for line in textwrap.wrap(note, 72, max_lines=2)]
    picture[: 8 + _LINE_PX * len(lines)] //= 3
    for number, (line, colour) in enumerate(lines, 1):
        _write(picture, line, (10, _LINE_PX * number - 1), 17, colour)
    return picture


class _Map:
    def __init__(self, flight: Json) -> None:
        self._flight = flight
        goal = flight["goal"]
        tracks: tuple[Any, ...] = (*flight["tracks"].values(), goal["track"] if goal else [])
        places = np.array([row[:2] for track in tracks for row in track])
        margin_m = 3.5 * goal["radius_m"] if goal else _FREE_MARGIN_M
        self._centre = (places.min(0) + places.max(0)) / 2
        self._px_per_m = _MAP_PX / (np.ptp(places, axis=0).max() + margin_m)
        scenery = backdrop(flight["map"])
        self._ground = np.full((_MAP_PX, _MAP_PX, 3), _bgr(scenery["ground"]), np.uint8)
        for points, colour in (*scenery["shapes"], *flight["props"]):
            cv2.fillPoly(self._ground, [self._pixels(points)], _bgr(colour), cv2.LINE_AA)
        self._ground = (self._ground * 0.75).astype(np.uint8)

    def _pixels(self, places: Any) -> Any:
        north, east = ((np.array(places)[:, :2] - self._centre) * self._px_per_m).T
        return np.round(np.column_stack([east, -north]) + _MAP_PX / 2).astype(np.int32)

    def at(self, t_s: float) -> Picture:
        flight, picture, ticks = self._flight, self._ground.copy(), round(t_s / TICK_S) + 1

        def ring(place: Any, radius_px: float, colour: tuple[int, int, int], width: int) -> None:
            cv2.circle(
                picture,
                self._pixels([place])[0].tolist(),
                round(radius_px),
                colour,
                width,
                cv2.LINE_AA,
            )

        if goal := flight["goal"]:
            target = goal["track"][:ticks][-1]
            if goal["outline"]:
                outline, colour = goal["outline"]
                pose = Pose((target[0], target[1], 0), target[2])
                turned = [to_world(pose, (x, y, 0)) for x, y in outline]
                cv2.fillPoly(picture, [self._pixels(turned)], _bgr(colour), cv2.LINE_AA)
            ring(target, 2, _BOX, -1)
            for centre in goal["anchors"] or [target]:
                ring(centre, goal["radius_m"] * self._px_per_m, _BOX, 1)
        for track, colour in zip(flight["tracks"].values(), _DRONES, strict=False):
            cv2.polylines(picture, [self._pixels(track[:ticks])], False, colour, 2, cv2.LINE_AA)
            ring(track[:ticks][-1], 5, colour, -1)
        for move in (
            m for step in flight["steps"] if step["t"] <= t_s for m in step["moves"].values()
        ):
            if move["kind"] == "finished":
                ring(move["at"], 9, _declaration_colour(move), 2)
        return picture


def _declaration_colour(move: Json) -> Colour:
    if move["truth"] is None:
        return _INK
    return _GOOD if move["truth"]["qualifies"] else _BAD


def _bgr(css: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(css[1:])[::-1])
