"""Small OBJ and glTF files, written from the formats' specifications."""

import base64
import json
import struct

import cv2
import numpy as np

RED, GREEN, BLUE, WHITE = (0, 0, 255), (0, 255, 0), (255, 0, 0), (255, 255, 255)  # BGR
SQUARE_UV = [(0, 0), (1, 0), (1, 1), (0, 1)]  # from the bottom left, as OBJ counts


def in_file(points):
    """Forward, right and down, as a file with y up and its front towards +z has them."""
    forward, right, down = np.array(points, float).T
    return np.column_stack([-right, -down, forward])


def obj_text(points, faces, head="", uv=()):
    lines = [head, *(f"v {x} {y} {z}" for x, y, z in in_file(points).tolist())]
    lines += [f"vt {u} {v}" for u, v in uv]
    lines += ["f " + " ".join(f"{n + 1}/{n + 1}" if uv else f"{n + 1}" for n in f) for f in faces]
    return "\n".join(lines).lstrip() + "\n"


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def box(low=(-0.5, -0.5, -1), high=(0.5, 0.5, 0)):
    """The points of a box, and its faces, which are anticlockwise from outside."""
    points = [
        (x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])
    ]
    return points, [
        (0, 1, 3, 2),
        (4, 6, 7, 5),
        (0, 4, 5, 1),
        (2, 3, 7, 6),
        (0, 2, 6, 4),
        (1, 5, 7, 3),
    ]


def card(side_m=4.0):
    """An upright square on the origin. From the south, its first corner is the bottom left."""
    half = side_m / 2
    return [(0, -half, 0), (0, half, 0), (0, half, -side_m), (0, -half, -side_m)], [(0, 1, 2, 3)]


def grid(cells, place):
    """A sheet of squares. `place` maps two shares, from -1 to 1, to a point."""
    a, b = np.meshgrid(*[np.linspace(-1, 1, cells + 1)] * 2)
    first = np.arange(a.size).reshape(a.shape)[:-1, :-1].reshape(-1, 1)
    faces = first + np.array([0, cells + 1, cells + 2, 1])
    return np.column_stack(place(a.ravel(), b.ravel())), faces.tolist()


def ground(z_at, half_m=60, cells=60):
    """Terrain that faces up."""
    return grid(cells, lambda a, b: (a * half_m, b * half_m, z_at(a * half_m, b * half_m)))


def png(pixels):
    return cv2.imencode(".png", np.array(pixels, np.uint8))[1].tobytes()


def quarters(top_left, top_right, bottom_left, bottom_right):
    return png(
        np.array([[top_left, top_right], [bottom_left, bottom_right]]).repeat(32, 0).repeat(32, 1)
    )


def textured_card(folder, picture, material="map_Kd skin.png", side_m=4.0):
    saved(folder / "skin.png", picture)
    saved(folder / "card.mtl", f"newmtl skin\n{material}\n")
    return saved(
        folder / "card.obj", obj_text(*card(side_m), "mtllib card.mtl\nusemtl skin", SQUARE_UV)
    )


def card_gltf(picture=None, material=None, **changes):
    """The JSON of `card`, with everything in data URIs."""
    positions = in_file(card()[0]).astype("<f4").tobytes()
    uv = np.array([(u, 1 - v) for u, v in SQUARE_UV], "<f4").tobytes()
    buffer = positions + uv + struct.pack("<6H", 0, 1, 2, 0, 2, 3)
    textured = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}} if picture else {}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [
            {
                "primitives": [
                    {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}
                ]
            }
        ],
        "materials": [textured | (material or {})],
        "textures": [{"source": 0}],
        "images": [{"uri": _data_uri(picture or b"")}],
        "buffers": [{"uri": _data_uri(buffer), "byteLength": len(buffer)}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": length}
            for start, length in ((0, 48), (48, 32), (80, 12))
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5126, "count": 4, "type": "VEC2"},
            {"bufferView": 2, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
    } | changes


def as_glb(header):
    binary = base64.b64decode(header["buffers"][0]["uri"].partition(",")[2])
    text = json.dumps(header | {"buffers": [{"byteLength": len(binary)}]}).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks


def _data_uri(content):
    return "data:application/octet-stream;base64," + base64.b64encode(content).decode()
