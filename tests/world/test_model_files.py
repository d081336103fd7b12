"""Reading OBJ and glTF files: their sizes, their messy forms, and what is refused."""

import json
import math
import os
import random

import numpy as np
import pytest
from own_models import RED, as_glb, box, card, card_gltf, obj_text, png, saved, textured_card
from pytest import approx

from dronecats_agent.authoring.shapes import asset_box, measured
from dronecats_agent.core.episode import Prop
from dronecats_agent.world.catalogue import mesh_of, problem_of
from dronecats_agent.world.limits import scene_problem
from dronecats_agent.world.own_files import model, parts
from dronecats_agent.world.own_files.store import pin

PICTURE = png([[RED]])
# 1 m to the left along +x, 2 m up along +y, and 3 m to the front along +z, as glTF defines them.
CORNER = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\nf 1 3 4\n"


def area(asset):
    a, b, c = mesh_of(asset).corners.swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ("", (0, -1, -2), (3, 0, 0)),
        ("@Z-up", (-2, -1, -3), (0, 0, 0)),
        ("@centred", (-1.5, -0.5, -2), (1.5, 0.5, 0)),
    ],
)
def test_a_file_has_y_up_and_faces_z_unless_its_name_says_otherwise(options, low, high, tmp_path):
    name = saved(tmp_path / "corner.obj", CORNER) + options
    assert np.array(asset_box(name)) == approx(np.array([low, high]))


def test_measure_gives_the_size_and_the_box(tmp_path):
    assert measured(saved(tmp_path / "corner.obj", CORNER)) == (
        "corner.obj is 3 m long, 1 m wide and 2 m high, with 2 triangles: "
        "x 0.00 to 3.00, y -1.00 to 0.00, z -2.00 to 0.00"
    )


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CORNER.replace("\n", "\r\n").encode(),
        CORNER.encode("utf-16"),
        CORNER.replace("\n", "\r").encode(),
        b"# caf\xe9, with no mtllib\n" + CORNER.replace("\n", " # note\n").encode(),
        "  " + CORNER.replace(" ", " \t ").replace("\n", " \n\t"),
        CORNER.replace("f 1 2 3", "f 1 2 \\\n3"),
        "mtllib never-used.mtl\n" + CORNER,
        "v 0 0 0\nv 1 0 0\nv 0 2 0\nf -3 -2 -1\nv 0 0 3\nf -4 -2 -1\nv 9 9 9",
        CORNER + "f 1 1 2\nl 1 2\n",
    ],
)
def test_an_obj_as_tools_really_write_it_gives_the_same_triangles(content, tmp_path):
    clean, messy = saved(tmp_path / "a.obj", CORNER), saved(tmp_path / "b.obj", content)
    assert np.array_equal(mesh_of(messy).corners, mesh_of(clean).corners)


def test_a_concave_face_keeps_its_area(tmp_path):
    rng = random.Random(4)
    for number in range(25):
        count = rng.randint(5, 30)
        radii, step = [rng.uniform(0.2, 3) for _ in range(count)], 2 * math.pi / count
        star = np.array(
            [(r * math.cos(k * step), r * math.sin(k * step), 0) for k, r in enumerate(radii)]
        )
        turn = np.linalg.qr(np.random.default_rng(number).normal(size=(3, 3)))[0]
        name = saved(tmp_path / f"{number}.obj", obj_text(star @ turn, [range(count)]))
        expected = sum(radii[k] * radii[k - 1] for k in range(count)) * math.sin(step) / 2
        assert area(name) == approx(expected)


@pytest.mark.parametrize("encode", [json.dumps, as_glb])
def test_a_gltf_scene_places_each_copy_by_its_nodes(encode, tmp_path):
    nodes = [
        {"children": [1, 2], "scale": [2, 2, 2]},
        {"mesh": 0, "translation": [0, 1, 0]},
        {"mesh": 0, "translation": [0, 0, 5], "rotation": [0, 0.5**0.5, 0, 0.5**0.5]},
    ]
    suffix = "glb" if encode is as_glb else "gltf"
    name = saved(tmp_path / f"two.{suffix}", encode(card_gltf(nodes=nodes)))
    assert np.array(asset_box(name)) == approx(np.array([(0, -4, -10), (14, 4, 0)]), abs=1e-9)
    assert area(name) == approx(2 * 64)


@pytest.mark.parametrize(
    "reference",
    [
        "SKIN.PNG",
        r"C:\Users\me\My maps\skin.png",
        "/home/me/skin.png",
        "-s 1 1 1 -clamp on skin.png",
    ],
)
def test_a_texture_is_found_beside_its_model_however_it_is_spelt(reference, tmp_path):
    textured_card(tmp_path / "Models", PICTURE, f"map_Kd {reference}")
    assert problem_of(f"{tmp_path}\\models\\CARD.obj") is None


def test_a_model_reads_nothing_outside_its_folder(tmp_path):
    private = saved(tmp_path / "private.png", PICTURE)
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "link.png").symlink_to(private)
    for reference in ("../private.png", private, "link.png"):
        obj = textured_card(tmp_path / "model", PICTURE, f"map_Kd {reference}")
        header = card_gltf(PICTURE, images=[{"uri": reference}])
        for name in (obj, saved(tmp_path / "model" / "card.gltf", json.dumps(header))):
            assert f"{reference}, which is outside its folder" in problem_of(name)


def sparse():
    header = card_gltf()
    header["accessors"][0]["sparse"] = {"count": 1}
    return json.dumps(header)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "", "it is empty"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "it is empty"),
        ("a.obj", CORNER + "f 1 2 9\n", "not a valid .obj file"),
        ("a.obj", CORNER + "f 0 1 2\n", "index of 0"),
        ("a.obj", CORNER.replace("v 1", "v nan"), "not a number"),
        ("a.obj", "mtllib gone.mtl\nusemtl a\n" + CORNER, "it needs gone.mtl, which is missing"),
        ("a.obj", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.glb", as_glb(card_gltf())[:-20], "cut short"),
        ("a.glb", "[]", "not a valid .glb file"),
        ("a.gltf", "{", "not a valid .gltf file"),
        ("a.glb", as_glb(card_gltf(png([[(*RED, 0)]]), {"alphaMode": "MASK"})), "it is empty"),
        ("a.gltf", sparse(), "sparse"),
        ("a.gltf", json.dumps(card_gltf(b"no picture")), "its texture image 0 is none of"),
        ("a.gltf", json.dumps(card_gltf(PICTURE[:-25])), "its texture image 0 is damaged"),
        (
            "a.gltf",
            json.dumps(card_gltf(PICTURE, images=[{"uri": "my%20wood.png"}])),
            "my wood.png",
        ),
        (
            "a.gltf",
            json.dumps(card_gltf(extensionsRequired=["KHR_draco_mesh_compression"])),
            "draco",
        ),
        (
            "a.gltf",
            json.dumps(card_gltf(nodes=[{"mesh": 0, "children": [1]}, {"children": [0]}])),
            "a tree",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "binary",
)
def test_a_bad_file_is_named_with_its_fault(name, content, cause, tmp_path):
    path = saved(tmp_path / "Bad" / name, content)
    assert problem_of(path).startswith(f"{path}: ") and cause in problem_of(path)


def test_a_damaged_file_never_gives_a_traceback(tmp_path):
    rng = random.Random(1)
    sources = {"obj": obj_text(*box()).encode(), "glb": as_glb(card_gltf(PICTURE))}
    outcomes = set()
    for number in range(200):
        suffix = rng.choice(list(sources))
        content = bytearray(sources[suffix])
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice(b"019-/ \n.e")
        outcomes.add(problem_of(saved(tmp_path / f"{number}.{suffix}", bytes(content))) is None)
    assert outcomes == {True, False}


def test_a_file_past_a_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    os.truncate(huge := saved(tmp_path / "huge.glb", b""), 300 << 20)
    assert "300 MB, and the limit is 256 MB" in problem_of(huge)
    monkeypatch.setattr(parts, "MAX_TRIANGLES", 5)
    assert "6 triangles or more" in problem_of(saved(tmp_path / "a.obj", obj_text(*box())))
    three_quads = obj_text(card()[0], [(0, 1, 2, 3)] * 3)
    assert "6 triangles or more" in problem_of(saved(tmp_path / "b.obj", three_quads))
    copies = card_gltf(nodes=[{"mesh": 0}] * 3, scenes=[{"nodes": [0, 1, 2]}])
    assert "6 triangles or more" in problem_of(saved(tmp_path / "a.gltf", json.dumps(copies)))


@pytest.mark.parametrize(
    ("low", "high", "fields", "cause"),
    [
        ((0, 0, -45_000), (1, 1, 0), {}, "a.obj is 1 m long, 1 m wide and 45,000 m high"),
        ((0, 0, -1), (1, 1, 0), {"scale": 0.001}, "0.001 m high"),
        ((5e5, 0, -1), (5e5 + 1, 1, 0), {}, "500 km from its own origin; add @centred"),
        ((0, 0, -1), (1, 1, 0), {"text": "A"}, "takes no text"),
    ],
)
def test_an_absurd_model_is_named(low, high, fields, cause, tmp_path):
    name = saved(tmp_path / "a.obj", obj_text(*box(low, high)))
    assert cause in scene_problem([Prop(asset=name, position=(0, 0, 0), **fields)])


def test_a_missing_extra_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "find_spec", lambda name: None)
    assert "needs the meshes extra" in problem_of(saved(tmp_path / "x.obj", obj_text(*card(7))))


def test_a_pinned_name_follows_the_contents_and_not_the_folder(tmp_path):
    here, there = (textured_card(tmp_path / each, PICTURE) for each in "ab")
    assert pin(here) == pin(there) and pin(here).startswith("card.obj@")
    saved(tmp_path / "b" / "skin.png", png([[RED, RED]]))
    assert pin(here) != pin(there)
