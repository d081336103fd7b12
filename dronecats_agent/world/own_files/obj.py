"""Wavefront OBJ files, and the MTL files that hold their materials.

trimesh reads the geometry. It skips lines that are indented, counts negative indices from the end
of the file, and fills concave polygons, so the text is put in a plain form first.
"""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from .disk import BadFile, NamedBytes, Reader
from .parts import Part, Surface, check_triangle_count
from .polygons import MAX_CORNERS, triangulate

# The options of a texture, which stand before its file's name.
_OPTIONS = re.compile(r"(?:-(?:imfchan \w|type \w+|\w+(?: (?:on|off|[-+]?[\d.]+)(?= ))+) )*")
_NOT_A_PLAIN_FACE = re.compile(r"\nf (?:[^\n-]*-|(?:\S+ ){4})")
_INDEX_ZERO = re.compile(r"\nf (?:.* )?0[ /\n]")
_SMOOTH_GLOSS = 0.3


def surfaces(main: NamedBytes, read: Reader) -> dict[str, Surface]:
    """Return the materials that a file uses, by name, with the textures that they need."""
    check_triangle_count(main.content.count(b"\nf "))  # the least that it has, which is quick
    text = _plain_text(main.content)
    used = dict.fromkeys(_values(text, "usemtl"))
    found = {}
    for line in dict.fromkeys(_values(text, "mtllib")) if used else ():
        # One line may name several files, and a name may hold spaces.
        for reference in re.split(r"(?i)(?<=\.mtl) ", line):
            library = read(reference, "")
            for name, fields in _materials(library.content):
                if name in used:
                    found[name] = _surface(fields, library.name, read)
    return found


def parts(main: NamedBytes, read: Reader) -> Iterator[Part]:
    """Yield the triangles of a file, with one part for each material."""
    from trimesh.exchange.obj import load_obj
    from trimesh.geometry import triangulate_quads

    named = surfaces(main, read)
    numbers = {name: number for number, name in enumerate(named, 1)}
    listed = [Surface(), *named.values()]
    text = _plain_text(main.content)
    check_triangle_count(sum(face.count(" ") - 1 for face in _values(text, "f")))
    if _INDEX_ZERO.search(text):
        raise BadFile("a face has an index of 0, and an OBJ file counts from 1")
    text = re.sub(r"\nmtllib\b.*", "", _with_plain_faces(text))
    text = re.sub(r"\nusemtl\b ?(.*)", lambda line: f"\nusemtl {numbers.get(line[1], 0)}", text)
    library = "".join(f"newmtl {number}\n" for number in range(len(listed)))
    loaded = load_obj(io.StringIO(f"mtllib all\nusemtl 0{text}"), resolver={"all": library})
    for geometry in loaded.get("geometry", {}).values():
        visual, colours = geometry["visual"], geometry.get("vertex_colors")
        number = int(visual.material.name)
        surface = listed[number] if number or colours is None else Surface((1.0, 1.0, 1.0))
        if colours is not None and colours.max() > 1.001:  # some scanners write bytes
            colours = colours / 255
        uv = None if visual.uv is None else np.asarray(visual.uv) * (1, -1) + (0, 1)
        faces = triangulate_quads(geometry["faces"])
        yield Part(surface, geometry["vertices"], faces, uv, colours)


def _plain_text(content: bytes) -> str:
    """Return a file's text with no comments, single spaces, and a newline before each line."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("latin-1")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ").replace("\t", " ")
    text = f"\n{text}\n"
    while "  " in text:
        text = text.replace("  ", " ")
    # A "#" within a word belongs to a name.
    return re.sub(r"#(?<=\s#).*", "", text).replace("\n ", "\n").replace(" \n", "\n")


def _values(text: str, keyword: str) -> list[str]:
    return re.findall(rf"\n{keyword} (.+)", text)


def _materials(content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    for block in _plain_text(content).split("\nnewmtl ")[1:]:
        name, *lines = block.split("\n")
        yield name, {key.lower(): value for key, _, value in (x.partition(" ") for x in lines)}


def _surface(fields: dict[str, str], library: str, read: Reader) -> Surface:
    def numbers(key: str, default: float) -> list[float]:
        found = re.findall(r"[-+]?\d*\.?\d+(?:e[-+]?\d+)?", fields.get(key, "").replace(",", "."))
        return ([min(max(float(each), 0.0), 1.0) for each in found] or [default]) * 3

    def texture(key: str) -> NamedBytes | None:
        reference = _OPTIONS.sub("", fields.get(key, ""), count=1)
        return read(reference, library) if reference.strip(".") else None

    picture = texture("map_kd")
    # Exporters write any colour beside a texture, even black, and viewers ignore it.
    red, green, blue = [1.0] * 3 if picture else numbers("kd", Surface().rgb[0])[:3]
    # Exporters disagree on whether "Tr 1" is clear or opaque, so only "d" is read.
    opacity, gloss = numbers("d", 1.0)[0], _SMOOTH_GLOSS * numbers("ks", 0.0)[0] ** 2
    return Surface((red, green, blue), opacity, gloss, picture, texture("map_d") or picture)


def _with_plain_faces(text: str) -> str:
    """Make each index count from the start of the file, and cut up the large polygons."""
    if not _NOT_A_PLAIN_FACE.search(text):
        return text
    seen: dict[str, Any] = {"v": [], "vt": [], "vn": []}
    lines = []
    for line in text.split("\n"):
        keyword, _, rest = line.partition(" ")
        if keyword in seen:
            seen[keyword].append(rest)
        if keyword != "f" or ("-" not in rest and rest.count(" ") < 4):
            lines.append(line)
            continue
        counts = [len(each) for each in seen.values()]
        corners = [_from_start(corner, counts) for corner in rest.split()]
        lines += ["f " + " ".join(face) for face in _faces(corners, seen["v"])]
    return "\n".join(lines)


def _from_start(corner: str, counts: list[int]) -> str:
    indices = zip(corner.split("/"), counts, strict=False)
    return "/".join(str(count + 1 + int(n)) if n[:1] == "-" else n for n, count in indices)


def _faces(corners: list[str], vertices: list[str]) -> list[list[str]]:
    if len(corners) <= 4:
        return [corners]
    if len(corners) > MAX_CORNERS:
        raise BadFile(
            f"a face has {len(corners):,} corners, and the limit is {MAX_CORNERS:,}; "
            "export the model with triangles"
        )
    points = [vertices[int(corner.split("/")[0]) - 1].split()[:3] for corner in corners]
    triangles = triangulate(np.array(points, float).reshape(len(corners), 3))
    return [[corners[k] for k in triangle] for triangle in triangles.tolist()]
