import json
import math
import re

import pytest
from helpers import dronecats, episode, fleet, tracking, write
from pytest import approx

from dronecats_agent import Episode, InputError, fly, load_episodes
from dronecats_agent.vehicles.staging import stage

# Our own episodes, in the two formats of the DroneCATS release.
TOY = {
    "target": "E-01",
    "asset": "Car_01",
    "paint_texture": "red",
    "color": "red",
    "scale": 0.1,
    "indoor": True,
    "target_xyz": [106, 52, 3.4],
    "asset_yaw_offset_deg": -90,
    "start": {"x": 100, "y": 50, "z": 3.0, "yaw_deg": 200, "pitch_deg": 0},
    "instruction": "Find the red toy car.",
    "motion": {"waypoints": [[106, 70, 3.4]], "speed_mps": 0.15, "hz": 20, "oneway": True},
}
BENCH = {key: TOY[key] for key in ("target_xyz", "start", "instruction")} | {
    "target": "Mesh_bench_2",
    "scenario": "searching",
}
SINGLE = {"scene": "campus", "scenario": "search_tracking", "note": "", "episodes": [TOY]}
PLATE = {"asset": "Cube", "scale": [0.7, 0.05, 0.15], "pivot": "ctr", "text": "31", "z_off_m": 0.5}
MULTI = {
    "version": "editor-v2",
    "map": "blocks",
    "defaults": {"arrival_radius_m": 4, "ground_z_ned": 1.0, "spawn_yaw_deg": 90},
    "tasks": [
        {
            "id": "E-01",
            "prompt": "Find plate 31.",
            "hint": "It is behind the wall.",
            "target": {"spawn": "BM", "asset": "Car_01", "xy": [20, 0], "z_ned": 1.0},
            "props": [
                PLATE | {"name": "TARGET_PL1", "xy": [22.55, 0], "yaw_deg": 90},
                PLATE | {"name": "back", "plate_of": "TARGET", "xy": [17.45, 0], "yaw_deg": 90},
                {"name": "box", "asset": "Cube", "xy": [5, 20], "scale": [1, 1, 3], "pivot": "ctr"},
            ],
            "walls": [{"name": "W", "from": [12, -8], "to": [12, 8], "height_m": 20}],
            "start_poses": {
                f"Drone{n}": {"x": 0, "y": 3 * n - 7, "yaw_deg": 0} for n in (4, 3, 2, 1)
            },
            "meta": {"paint_texture": "lime"},
        }
    ],
}


def save(folder, name, data):
    (folder / name).write_text(json.dumps(data))
    return folder / name


def test_the_single_drone_format(tmp_path):
    (toy,) = load_episodes(save(tmp_path, "campus search.json", SINGLE))
    assert (toy.id, toy.task, toy.target.colour) == (
        "campus_search.E-01",
        "search-and-track",
        "red",
    )
    assert (toy.limits.radius_m, toy.limits.floor_m, toy.limits.step_cap_m) == (2.5, 0.3, 1.5)
    assert toy.starts[0].hover.position == (100, 50, 1.5)
    assert toy.target.pose_at(20)[:2] == (approx((106, 55, 3.4)), 0)
    assert stage(toy).ground_z == approx(3.4, abs=0.01)  # the target is the lower


def test_the_multi_drone_format(tmp_path):
    (task,) = load_episodes(save(tmp_path, "multi.json", MULTI))
    assert task.instruction == "Find plate 31. It is behind the wall."
    assert (task.limits.radius_m, task.target.colour, task.target.yaw_deg) == (4, "lime", 90)
    assert task.anchors == ((22.55, 0, 0.5), (17.45, 0, 0.5))
    assert [start.hover.position for start in task.starts] == [(0, y, -0.5) for y in (-4, -1, 2, 5)]
    box, wall = task.props[2:]
    assert box.position == (5, 20, -0.5)
    assert (wall.position, wall.yaw_deg, wall.scale) == ((12, 0, -9), 90, (16, 0.6, 20))


@pytest.mark.parametrize("clock", ["step", "realtime"])
@pytest.mark.long
def test_published_episodes_fly_apart_on_stand_ins(tmp_path, clock):
    save(tmp_path, "a.json", SINGLE | {"episodes": [TOY, BENCH]})
    save(tmp_path, "b.json", MULTI)
    command = ("fly", tmp_path, "--clock", clock, "--out", tmp_path / "run")
    refusal = dronecats(*command, status=2).stderr
    assert "Mesh_bench_2" in refusal and not (tmp_path / "run").exists()
    out = dronecats(*command, "--only", re.search('--only "(.*)"', refusal)[1]).stdout
    assert all(text in out for text in ("a.E-01", "b.E-01", "2/2", "stand-in props"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            SINGLE | {"episodes": [{k.replace("indoor", "indor"): v for k, v in TOY.items()}]},
            "'indor'",
        ),
        (SINGLE | {"episodes": [TOY, TOY]}, "given to 2"),
        (SINGLE | {"episodes": [TOY | {"target": "../x"}]}, "id"),
        (SINGLE | {"episodes": [TOY | {"target_xyz": [0, math.nan, 0]}]}, "target_xyz"),
        (
            MULTI | {"defaults": {"ground_z_ned": 1, "arival_radius_m": 2}},
            "defaults.*arival_radius_m",
        ),
    ],
)
def test_a_bad_published_file_names_the_field(tmp_path, data, cause):
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        load_episodes(save(tmp_path, "bad.json", data))


def test_motion_runs_at_ground_speed_and_straight_on():
    motion = {"waypoints": [[12, 0, -1.5], [15, 4, -6.5], [15, 14, -8.5]], "speed_mps": 0.5}
    target = Episode(**tracking(target=episode()["target"] | {"motion": motion})).target
    assert target.pose_at(5).position == approx((13.5, 2, -4))
    assert target.pose_at(40)[:2] == (approx((15, 19, -8.5)), 90)


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    clean = load_episodes(write(tmp_path, episode(instruction="Vole au cube écarlate.")))
    messy = episode(instruction=" Vole au cube écarlate. ", task="Approaching ")
    messy["Target"] = messy.pop("target") | {"colour": " RED"}
    text = json.dumps({"version": 1, "episodes": [messy]}, indent=2, ensure_ascii=False)
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "messy.json").write_text(f"\n{text}\n\n", encoding, newline="\r\n")
        assert load_episodes(tmp_path / "messy.json") == clean
    (tmp_path / "messy.json").write_text(text, "cp1252")
    with pytest.raises(InputError, match="UTF-8"):
        load_episodes(tmp_path / "messy.json")


@pytest.mark.parametrize(
    ("episodes", "cause"),
    [
        ([episode(instuction="x")], r"episodes\[0\].instuction: unknown key"),
        ([episode(id="../up")], r"episodes\[0\].id"),
        ([episode(), episode(id="CUBE")], "cube is given to 2"),
        ([episode(starts=[{"position": [0, math.nan, 0]}])], r"starts\[0\].position\[1\]"),
        ([episode(starts=[{"position": [0, True, 0]}])], r"position\[1\]"),
        ([episode(task="tracking")], "needs motion"),
        ([fleet(task="searching")], "every other task one"),
        ([episode(target={"position": [1, 2, 3]})], "either asset or actor"),
        ([episode(props=[{"asset": "car", "position": [1, 2, 3], "colour": "rde"}])], "'rde'"),
        ([], "episodes"),
    ],
)
def test_a_bad_episode_names_file_and_field(tmp_path, episodes, cause):
    with pytest.raises(InputError, match=f"episodes.json: .*{cause}"):
        load_episodes(write(tmp_path, *episodes))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2, "new": 1}', "newer"),
        ('{"version": 1,\n "episodes": [,]}', "line 2"),
        ('{"version": 1, "Version": 1}', "twice"),
        ("[]", "looks like"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        pytest.param(" " * (33 << 20), "32 MB", id="huge"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_episodes(tmp_path / "bad.json")


def test_our_own_ids_are_kept_apart_across_files(tmp_path):
    files = [write(tmp_path, episode(), name=f"{name}.json") for name in "ab"]
    assert [each.id for each in load_episodes(*files, files[0])] == ["a.cube", "b.cube"]


def test_color_is_colour_and_a_bad_key_is_the_only_complaint(tmp_path):
    target = {"asset": "Cube", "position": [9, 0, 0], "color": "Red"}
    assert load_episodes(write(tmp_path, episode(target=target)))[0].target.colour == "red"
    with pytest.raises(InputError, match=r"target\.shade: unknown key$"):
        load_episodes(write(tmp_path, episode(target=target | {"shade": 1})))


def test_an_unknown_map_is_refused(tmp_path):
    with pytest.raises(InputError, match="no map 'moon'"):
        fly(write(tmp_path, episode(map="moon")), out=tmp_path / "run")
