"""Measures users' own models and scenes, on files that we did not write and on a large one.

apt-get download sweethome3d-furniture && dpkg-deb -x sweethome3d-furniture_*.deb furniture
uv run python benchmarks/own_worlds.py furniture [PART...]

The parts are `loading`, `twelve` and `growth`. Pictures are saved in the current folder.
"""

import json
import math
import re
import resource
import statistics
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import trimesh
from timing import dronecats, heading, median_s, row, shown

from dronecats_agent import load_episodes, verify
from dronecats_agent.core.camera import Camera
from dronecats_agent.core.episode import Prop
from dronecats_agent.core.geometry import Pose
from dronecats_agent.vehicles.staging import stage
from dronecats_agent.world.catalogue import mesh_of, problem_of
from dronecats_agent.world.maps import load_map
from dronecats_agent.world.render.renderer import Renderer
from dronecats_agent.world.world import World, actor_of

TILE_PX, SHEET_COLUMNS, SHEET_ROWS = 112, 17, 10
# Each model's id, north, east and heading. The first is the target.
TWELVE = (
    ("Scopia#van", 19, 1, 130),
    ("Scopia#suv", 12, -5, 200),
    ("Scopia#cityBus", 27, -9, 100),
    ("Scopia#pine", 15, 9, 0),
    ("Scopia#sycamoreMaple", 27, 8, 0),
    ("Blend Swap CC-0#forkLift", 15, -10.5, 30),
    ("Scopia#bicycle", 7, -3, 100),
    ("Scopia#dog", 6, 1.8, 140),
    ("Kator Legaz#fire-hydrant", 5, -3.5, 0),
    ("Kator Legaz#painted-bench", 9, 6.5, 190),
    ("Reallusion#female01", 6.5, 3, 180),
    ("Reallusion#male02", 9, -1.8, 170),
)
THIRD_TREE = ("Scopia#japaneseMaple", 16, -11, 0)  # in place of the fork lift, for a heavier scene


class Piece(NamedTuple):
    """One model of the catalogue, with the depth, width and height that it lists."""

    name: str
    path: Path
    size_m: np.ndarray
    rotation: np.ndarray  # which Sweet Home 3D applies to the file before it scales it


def catalogue(package: Path, scratch: Path) -> list[Piece]:
    """Unpack the package's libraries, and list their models."""
    pieces = []
    for library in sorted(package.rglob("*.sh3f")):
        folder = scratch / library.stem
        zipfile.ZipFile(library).extractall(folder)
        text = (folder / "PluginFurnitureCatalog.properties").read_text("latin-1")
        entries: dict[str, dict[str, str]] = {}
        for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", text, re.MULTILINE):
            entries.setdefault(number, {})[key] = value
        for entry in entries.values():
            size_m = np.array([float(entry[key]) for key in ("depth", "width", "height")]) / 100
            rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float)
            path = folder / entry["model"].lstrip("/")
            pieces.append(Piece(entry["id"], path, size_m, rotation.reshape(3, 3)))
    return pieces


def asset_of(piece: Piece) -> str:
    """Return the name that a user would give a model: the catalogue says which ones have z up."""
    return f"{piece.path}@centred" + ("@z-up" if piece.rotation[1, 2] > 0.9 else "")


def own_size(piece: Piece) -> np.ndarray:
    """Return the sides of our box round a model, in the order of the catalogue's."""
    low, high = actor_of(Prop(asset=asset_of(piece), position=(0, 0, 0))).extent
    sides = np.subtract(high, low)
    return sides[[1, 0, 2]] if abs(piece.rotation[0, 2]) > 0.9 else sides


def size_in_file(piece: Piece) -> np.ndarray:
    """Return the sorted sides of the box round a file's faces, read with no help from our code."""
    text = piece.path.read_text("latin-1")
    points = np.array(re.findall(r"^v +(\S+) +(\S+) +(\S+)", text, re.MULTILINE), float)
    used = np.array(re.findall(r" (\d+)", "".join(re.findall(r"^f .*", text, re.MULTILINE))), int)
    return np.sort(np.ptp(points[used - 1], axis=0))


def fitted(piece: Piece, **fields: object) -> Prop:
    """Return a model at the one scale that gives it the catalogue's longest side."""
    return Prop(asset=asset_of(piece), scale=piece.size_m.max() / own_size(piece).max(), **fields)


def portrait(piece: Piece, renderer: Renderer) -> np.ndarray:
    """Draw a model from its front left, enlarged or shrunk to 4 m."""
    world, size = World(load_map("open"), camera=renderer), own_size(piece)
    scale = 4 / float(np.linalg.norm(size))
    world.add_prop("it", Prop(asset=asset_of(piece), position=(0, 0, 0), yaw_deg=20, scale=scale))
    pose = Pose((7, 0, -2.5 - size[2] * scale / 2), 180, -math.degrees(math.atan2(2.5, 7)))
    image = renderer.render(world.scene.packed, pose).image
    return cv2.resize(image, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)


def loading(pieces: list[Piece]) -> None:
    """Load each model, compare its size with its file's and the catalogue's, and draw sheets."""
    counts, tiles, taken = Counter[str](), [], []
    renderer = Renderer(Camera(2 * TILE_PX, 2 * TILE_PX, 30.0))
    for piece in pieces:
        began = time.process_time()
        if why := problem_of(asset_of(piece)):
            counts["Refused"] += 1
            print(f"{piece.name}: {why}")
            continue
        taken.append(time.process_time() - began)
        size, slack = own_size(piece), 0.02 * piece.size_m.max()
        in_file = size_in_file(piece)
        as_in_file = np.allclose(np.sort(size), in_file, rtol=0, atol=0.001 * in_file.max())
        as_listed = np.allclose(
            size * fitted(piece, position=(0, 0, 0)).scale, piece.size_m, 0, slack
        )
        counts["Loaded"] += 1
        counts["Its box is its file's, to 0.1%"] += as_in_file
        counts["One `scale` gives the catalogue's three sides, to 2%"] += as_listed
        counts["That `scale` is 0.01"] += np.allclose(size / 100, piece.size_m, 0, slack)
        if not (as_in_file and as_listed):
            print(f"{piece.name}: ours {size}, file {in_file}, listed {piece.size_m}")
        tiles.append(portrait(piece, renderer))
    heading(f"Of {len(pieces)} models", "Count")
    for what, count in counts.items():
        row(what, f"{count} ({count / len(pieces):.1%})")
    row("CPU to load, median and worst", f"{shown(statistics.median(taken))}, {shown(max(taken))}")
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % (SHEET_COLUMNS * SHEET_ROWS))
    sheets = np.reshape(tiles, (-1, SHEET_ROWS, SHEET_COLUMNS, TILE_PX, TILE_PX, 3))
    for number, sheet in enumerate(sheets, 1):
        cv2.imwrite(f"models-{number}.png", np.vstack([np.hstack(line) for line in sheet]))


def episode_file(path: Path, **fields: object) -> Path:
    """Write one approaching episode."""
    episode = {"id": path.stem, "task": "approaching"} | fields
    path.write_text(json.dumps({"version": 1, "episodes": [episode]}))
    return path


def flown(file: Path) -> tuple[str, float, float]:
    """Let the oracle fly an episode. Return its verdict, its CPU seconds and its peak megabytes."""
    run, before = file.with_suffix(""), resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_mb = dronecats("fly", file, "--out", run).peak_mb
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return verify(run).flights[0].status, seconds, peak_mb


def frame_times_s(world: World, poses: list[Pose]) -> list[float]:
    """Return the CPU time of a frame from each of these poses."""
    return [median_s(lambda p=p: world.look("Drone1", p), 5, time.process_time) for p in poses]


def twelve(pieces: list[Piece], scratch: Path, name: str, chosen: Sequence[tuple]) -> None:
    """Time the frames of a scene of twelve models, and let the oracle fly in it."""
    by_name = {piece.name: piece for piece in pieces}
    target, *props = (
        fitted(by_name[each], position=(x, y, 0), yaw_deg=yaw_deg).model_dump(exclude={"candidate"})
        for each, x, y, yaw_deg in chosen
    )
    file = episode_file(
        scratch / f"{name}.json",
        instruction="Fly to the van.",
        starts=[{"position": [0, 0, 0]}],
        target=target,
        props=props,
    )
    (episode,) = load_episodes(file)
    world = stage(episode)
    cv2.imwrite(f"{name}.png", world.look("Drone1").image)
    count = sum(len(mesh_of(prop.asset).corners) for prop in episode.spawned)
    taken = frame_times_s(world, [Pose((x, 0, -1.5), 0) for x in range(0, 16, 2)])
    heading(f"Twelve models, {count:,} triangles", "Measured")
    row("A frame at 1280x720 from the start, CPU", shown(taken[0]))
    row("The worst of 8 frames on the way to the target, CPU", shown(max(taken)))
    row("The oracle's flight", flown(file)[0])


def hills(triangles: int) -> trimesh.Trimesh:
    """Build 200 m by 200 m of hills, with y up and about this many triangles."""
    side = math.ceil(math.sqrt(triangles / 2)) + 1
    x, z = np.meshgrid(*[np.linspace(-100, 100, side)] * 2)
    y = 2 * np.sin(x / 11) * np.sin(z / 9) + np.sin(z / 13)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([first + np.array(each) for each in ((0, side, 1), (1, side, side + 1))])
    return trimesh.Trimesh(np.dstack([x, y, z]).reshape(-1, 3), faces, process=False)


def growth(scratch: Path) -> None:
    """Fly the same hills, cut into more and more triangles."""
    heading("Scene", "Oracle", "`fly`, CPU", "Peak memory", "A frame, CPU", "A collision test")
    for suffix in ("glb", "obj"):
        for count in (1000, 100_000, 300_000, 1_000_000):
            hills(count).export(scene := scratch / f"hills-{count}.{suffix}")
            file = episode_file(
                scratch / f"{suffix}-{count}.json",
                map=scene.name,
                instruction="Fly to the red cube.",
                starts=[{"position": [0, 0, 0]}],
                target={"asset": "Cube", "position": [40, 0, -2.5], "colour": "red"},
            )
            status, seconds, peak_mb = flown(file)
            world = stage(load_episodes(file)[0])
            (frame_s,) = frame_times_s(world, [Pose((0, 0, -1.5))])
            world.bodies["Drone1"].position = (0.0, 0.0, -0.26)
            test_s = median_s(lambda w=world: w.overlap("Drone1"), 200)
            cells = (shown(seconds), f"{peak_mb:,.0f} MB", shown(frame_s), f"{test_s * 1e6:.0f} µs")
            row(f"{count:,} triangles, .{suffix}", status, *cells)


if __name__ == "__main__":
    parts = sys.argv[2:] or ("loading", "twelve", "growth")
    with tempfile.TemporaryDirectory() as folder:
        listed = catalogue(Path(sys.argv[1]), Path(folder))
        if "loading" in parts:
            loading(listed)
        if "twelve" in parts:
            twelve(listed, Path(folder), "twelve", TWELVE)
            heavier = [THIRD_TREE if "forkLift" in each[0] else each for each in TWELVE]
            twelve(listed, Path(folder), "three-trees", heavier)
        if "growth" in parts:
            growth(Path(folder))
