"""`dronecats dataset`: its rows are what `fly` sends, with labels that geometry confirms."""

import json
import shutil

import pytest
from helpers import ROOT, dronecats, episode, fleet, go, rotate, varied, write

from dronecats_agent import InputError, export_dataset, fly

CAMERA = {"camera": "320x180"}


def rows_of(folder, split="train"):
    return [json.loads(x) for x in (folder / split / "metadata.jsonl").read_bytes().splitlines()]


def label_of(row):
    return json.loads(row["completion"][0]["content"][0]["text"])


def assert_same_as_request(row, request, folder):
    system, user = row["prompt"]
    assert system == {"role": "system", "content": [{"type": "text", "text": request.system}]}
    sent = [part if part["type"] == "text" else {"type": "image"} for part in request.parts]
    assert user == {"role": "user", "content": sent}
    assert [(folder / "train" / name).read_bytes() for name in row["file_names"]] == request.jpegs


@pytest.mark.parametrize("scene", [episode(cap_s=3), fleet(cap_s=3)], ids=["one", "four"])
def test_a_row_is_the_request_that_fly_sends(scene, endpoint, tmp_path):
    file, server = write(tmp_path, scene), endpoint(lambda request: go())
    options = CAMERA | {"points": "yx:pixels", "no_think": True, "declarations": 1}
    fly(file, **server.options, **options, out=tmp_path / "run")
    export_dataset(file, **options, out=tmp_path / "data")
    row = rows_of(tmp_path / "data")[0]
    assert_same_as_request(row, server.requests[0], tmp_path / "data")
    if len(scene["starts"]) == 1:  # the cube is straight ahead, and 0.1 m above the camera
        assert label_of(row) == {"action": "go", "point": [89, 160], "depth_m": 11.5}


def test_it_covers_both_sides_of_the_radius_splits_by_scene_and_resumes(tmp_path):
    scenes = varied(6)
    for number, scene in enumerate(scenes):
        scene["starts"][0]["position"][0] = -number
    twins = [scene | {"id": scene["id"] + "-test", "instruction": "Go to it."} for scene in scenes]
    out, file = tmp_path / "data", write(tmp_path, *scenes, *twins)
    args = ("dataset", file, "--camera", "320x180", "--validation", 0.3, "--out", out)
    done = dronecats(*args)
    train, validation = rows_of(out), rows_of(out, "validation")
    assert f"train: {len(train)} rows" in done.stdout and "[24/24]" in done.stderr
    assert f"| validation | {len(validation)} |" in (out / "README.md").read_text()
    names = [{row["episode"].removesuffix("-test") for row in rows} for rows in (train, validation)]
    assert list(map(len, names)) == [4, 2] and not names[0] & names[1]
    assert not any("test" in path.name for path in out.rglob("*"))  # loaders would see a split

    declared = [row["distances_m"][0] for row in train if row["actions"] == ["finished"]]
    flown_on = [row["distances_m"][0] for row in train if row["actions"] == ["go"]]
    assert 4 < max(declared) <= 5 and sum(5 < each < 6.5 for each in flown_on) > 10
    assert len(declared) > 16  # one for each flight, were the teacher always followed

    before = {path: path.read_bytes() for path in out.glob("*/*") if path.name != "lock"}
    lost = sorted(out.glob(".export/*.jsonl"))[:3]
    for path in (*lost, *out.glob(f"*/{lost[0].stem}-000[12].jpg"), out / "train/metadata.jsonl"):
        path.unlink()
    progress = []
    export_dataset(
        file, **CAMERA, validation=0.3, out=out, on_progress=lambda *now: progress.append(now)
    )
    assert progress[0] == (21, 24)
    assert {path: path.read_bytes() for path in before} == before
    with pytest.raises(InputError, match="differs in history"):
        export_dataset(file, **CAMERA, validation=0.3, history=2, out=out)


def test_it_labels_the_states_of_a_run(endpoint, tmp_path):
    replies = [rotate(90), rotate(-90), {"action": "think"}, *[go()] * 9]
    server, run = endpoint(lambda request: replies[request.number]), tmp_path / "run"
    fly(write(tmp_path, episode(cap_s=20)), **server.options, **CAMERA, past_frames=1, out=run)
    export_dataset(run, out=tmp_path / "data")
    rows = rows_of(tmp_path / "data")
    # The step after THINK asks for reasoning, which the teacher cannot give.
    for row, request in zip(rows, server.requests[:3] + server.requests[4:], strict=True):
        assert_same_as_request(row, request, tmp_path / "data")
    assert rows[0]["actions"] == ["go"] and rows[-1]["actions"] == ["finished"]
    assert label_of(rows[1])["action"] == "rotate"  # the cube is out of view
    with pytest.raises(InputError, match="leave out --camera"):
        export_dataset(run, **CAMERA, out=tmp_path / "other")
    next(run.glob("flights/cube/frames/*")).unlink()
    assert "frame is missing" in dronecats("dataset", run, "--out", tmp_path / "x", status=1).stderr


def test_a_python_pilots_run_gets_the_prompts_that_it_was_offered(tmp_path):
    seen = []

    def pilot(observation):
        seen.append(observation.messages[-1]["content"][-1]["text"])
        return json.dumps(go(700 if len(seen) == 1 else 400))

    wall = {"asset": "Cube", "position": [6, 0, -2], "scale": [0.4, 30, 4]}
    file, run = write(tmp_path, episode(cap_s=20, props=[wall])), tmp_path / "run"
    fly(file, pilot=pilot, **CAMERA, out=run)
    export_dataset(run, out=tmp_path / "data")
    assert [row["prompt"][1]["content"][-1]["text"] for row in rows_of(tmp_path / "data")] == seen
    assert "blocked" in seen[-1]


def test_shipped_scenes_are_refused_under_any_name(tmp_path):
    copy = json.loads((ROOT / "episodes" / "benchmark.json").read_bytes())["episodes"][3]
    file, out = write(tmp_path, copy | {"id": "mine", "instruction": "Go."}), tmp_path / "data"
    for source in ("challenge", file):
        with pytest.raises(InputError, match="--allow-shipped"):
            export_dataset(source, out=out)
    assert not out.exists()
    export_dataset(file, **CAMERA, repeats=1, allow_shipped=True, out=out)
    assert "must not be scored" in (out / "README.md").read_text()


def test_wrong_calls_are_refused_and_lose_nothing(tmp_path):
    file = write(tmp_path, episode())
    old_run = shutil.copytree(ROOT / "tests/data/runs-v1/fly", tmp_path / "old")
    for sources, options, cause in [
        ((), {"out": tmp_path / "a"}, "episodes generate"),
        ((file,), {}, "--out"),
        ((file,), {"out": tmp_path}, "not empty"),
        ((file,), {"out": tmp_path / "a", "sim": "airsim://127.0.0.1:1"}, "no option sim"),
        ((file,), {"out": tmp_path / "a", "validation": 1}, "validation"),
        ((old_run,), {"out": tmp_path / "a"}, "--crew commander"),
        ((old_run, file), {"out": tmp_path / "a"}, "on its own"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_dataset(*sources, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["episodes.json", "old"]
