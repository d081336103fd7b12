"""Flights as an MP4 or a GIF: each frame that the pilot saw, beside a map."""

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
from ..runs.folder import RunFolder
from .summary import Run
from .timeline import Json, backdrop, frame_file, log_so_far, timeline

Picture = Any  # a BGR array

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
_FONT = cv2.FontFace("sans")


def write_video(run: Run, flight_ids: Sequence[str], file: Path) -> None:
    """Write these flights to `file`, as an MP4 or a GIF according to its suffix."""
    kind = file.suffix.lower()
    if kind not in (".mp4", ".gif"):
        raise InputError("--video writes a .mp4 or a .gif")
    pictures = _pictures(run, flight_ids)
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


def _pictures(run: Run, flight_ids: Sequence[str]) -> Iterator[Picture]:
    folder = RunFolder(Path(run.score.run))
    for planned, verdict in zip(run.plan.flights, run.score.flights, strict=True):
        if planned.id not in flight_ids or (log := log_so_far(folder, run.plan, planned)) is None:
            continue
        flight, latest = timeline(log, str), dict[str, Json]()
        flight_map = _Map(flight)
        for number, step in enumerate(flight["steps"], 1):
            latest |= step["moves"]
            tiles = [_view(folder, verdict.id, latest.get(drone)) for drone in flight["tracks"]]
            if len(tiles) > 1:
                tiles += [np.zeros_like(tiles[0])] * (4 - len(tiles))
                tiles = [np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])]
            view = cv2.resize(tiles[0], _VIEW_PX, interpolation=cv2.INTER_AREA)
            last = number == len(flight["steps"])
            ending = f"  |  {verdict.failure_mode or verdict.status}" if last else ""
            bar = np.full((_BAR_PX, _VIEW_PX[0] + _MAP_PX, 3), _PAPER, np.uint8)
            _write(bar, flight["instruction"], (10, 19), 16)
            _write(bar, f"{run.name}  |  {run.setting}  |  {step['t']:g} s{ending}", (10, 37), 13)
            yield from [np.vstack([np.hstack([view, flight_map.at(step["t"])]), bar])] * (
                _HOLD_STEPS if last else 1
            )


def _write(picture: Picture, text: str, origin: tuple[int, int], size_px: int) -> None:
    cv2.putText(picture, " ".join(text.split())[:140], origin, _INK, _FONT, size_px)


def _view(folder: RunFolder, flight_id: str, move: Json | None) -> Picture:
    file = move and frame_file(folder, flight_id, move["frame"])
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

    if box := move["box"]:
        cv2.rectangle(picture, pixel(box[:2]), pixel(box[2:]), _BOX, 2)
    if move["point"]:
        for colour, width in ((_PAPER, 5), (_INK, 2)):
            cv2.circle(picture, pixel(move["point"]), 9, colour, width, cv2.LINE_AA)
    picture[:30] //= 3
    _write(picture, move["words"], (10, 21), 17)
    return picture


class _Map:
    def __init__(self, flight: Json) -> None:
        self._flight = flight
        places = np.array(
            [row[:2] for rows in (flight["target"], *flight["tracks"].values()) for row in rows]
        )
        self._centre = (places.min(0) + places.max(0)) / 2
        self._px_per_m = _MAP_PX / (np.ptp(places, axis=0).max() + 3.5 * flight["radius_m"])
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

        target = flight["target"][:ticks][-1]
        if flight["outline"]:
            outline, colour = flight["outline"]
            turned = [
                to_world(Pose((target[0], target[1], 0), target[2]), (x, y, 0)) for x, y in outline
            ]
            cv2.fillPoly(picture, [self._pixels(turned)], _bgr(colour), cv2.LINE_AA)
        ring(target, 2, _BOX, -1)
        for goal in flight["anchors"] or [target]:
            ring(goal, flight["radius_m"] * self._px_per_m, _BOX, 1)
        for track, colour in zip(flight["tracks"].values(), _DRONES, strict=False):
            cv2.polylines(picture, [self._pixels(track[:ticks])], False, colour, 2, cv2.LINE_AA)
            ring(track[:ticks][-1], 5, colour, -1)
        for move in (
            m for step in flight["steps"] if step["t"] <= t_s for m in step["moves"].values()
        ):
            if move["kind"] == "finished":
                ring(move["at"], 9, _GOOD if move["qualifies"] else _BAD, 2)
        return picture


def _bgr(css: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(css[1:])[::-1])
