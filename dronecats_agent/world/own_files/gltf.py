"""glTF 2.0 files, as text with separate files (.gltf) or as one binary file (.glb).

trimesh reads the geometry and places the nodes. The materials are read here, since it would pass
over a missing texture, a texture's transform, or a compression that it cannot undo.
"""

import base64
import io
import json
import math
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from ..assets.mesh import Floats
from .disk import BadFile, NamedBytes, Reader
from .parts import Part, Surface, check_triangle_count

Json = dict[str, Any]
_SPECULAR, _TRANSFORM = "KHR_materials_pbrSpecularGlossiness", "KHR_texture_transform"
_WEBP, _INSTANCING = "EXT_texture_webp", "EXT_mesh_gpu_instancing"
# A file may require these. The other extensions of materials only add to a plain colour.
_KNOWN = (_TRANSFORM, _WEBP, "KHR_mesh_quantization", "KHR_materials_", "KHR_lights_")
_TRIANGLE_MODES = (4, 5, 6)  # a list, a strip and a fan
_SMOOTH_GLOSS = 0.6


class Document(NamedTuple):
    """A file's JSON, with everything that it refers to."""

    header: Json
    buffers: list[bytes]
    surfaces: dict[int, Surface]  # by the index of each material that is used


def document(main: NamedBytes, read: Reader) -> Document:
    """Read a file's JSON, its buffers and its textures."""
    header, binary = _chunks(main.content)
    if not str(header["asset"]["version"]).startswith("2."):
        raise BadFile(f"it is glTF {header['asset']['version']}, and only 2.0 can be read")
    needed = [*header.get("extensionsRequired", ())]
    needed += [name for name in header.get("extensionsUsed", ()) if name == _INSTANCING]
    if unknown := [name for name in needed if not name.startswith(_KNOWN)]:
        raise BadFile(f"it needs the extension {unknown[0]}; export it without that")
    buffers = [
        _file(buffer["uri"], "a buffer", read).content if "uri" in buffer else binary
        for buffer in header.get("buffers", ())
    ]
    found = Document(header, buffers, {})
    for index in sorted({each["material"] for each in _primitives(header) if "material" in each}):
        found.surfaces[index] = _surface(found, header["materials"][index], read)
    return found


def parts(main: NamedBytes, read: Reader) -> Iterator[Part]:
    """Yield the triangles of a file's scene, with one part for each primitive of each node."""
    import trimesh

    header, buffers, surfaces = document(main, read)
    materials = header.get("materials", [])
    scene = trimesh.load_scene(
        io.StringIO(json.dumps(_geometry_only(header))),
        file_type="gltf",
        resolver={str(number): buffer for number, buffer in enumerate(buffers)},
    )
    nodes = [scene.graph[node] for node in scene.graph.nodes_geometry]
    placed: list[tuple[Floats, Any]] = [(matrix, scene.geometry[name]) for matrix, name in nodes]
    check_triangle_count(sum(len(mesh.faces) for _, mesh in placed))
    for matrix, mesh in placed:
        index, uv = int(mesh.visual.material.name), mesh.visual.uv
        if uv is not None and index in surfaces:  # trimesh has turned them upside down
            uv = _transformed(np.asarray(uv) * (1, -1) + (0, 1), _texture(materials[index]))
        colours = _colours(mesh.visual.vertex_attributes.get("color"))
        plain = Surface() if colours is None else Surface((1.0, 1.0, 1.0))
        vertices = np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3]
        faces = np.asarray(mesh.faces)[:, :: -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1]
        yield Part(surfaces.get(index, plain), vertices, faces, uv, colours)


def _chunks(content: bytes) -> tuple[Json, bytes]:
    """Return a file's JSON, and the binary chunk that follows it in a .glb."""
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    version, total_length, json_length = struct.unpack_from("<3I", content, 4)
    if version != 2:
        raise BadFile(f"it is glTF {version}, and only 2.0 can be read")
    if len(content) < total_length:
        raise BadFile(f"it is cut short: it has {len(content):,} of {total_length:,} bytes")
    return json.loads(content[20 : 20 + json_length]), content[28 + json_length :]


def _file(uri: str, label: str, read: Reader) -> NamedBytes:
    if uri.startswith("data:"):
        return NamedBytes(label, base64.b64decode(uri.partition(",")[2]))
    return read(unquote(uri), "")


def _primitives(header: Json) -> Iterator[Json]:
    return (each for mesh in header.get("meshes", ()) for each in mesh["primitives"])


def _texture(material: Json) -> Json:
    """Return a material's reference to its colour texture, which is empty if it has none."""
    specular = material.get("extensions", {}).get(_SPECULAR, {})
    base = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
    return dict(specular.get("diffuseTexture", base))


def _surface(found: Document, material: Json, read: Reader) -> Surface:
    pbr = material.get("pbrMetallicRoughness", {})
    specular = material.get("extensions", {}).get(_SPECULAR, {})
    *linear, alpha = specular.get("diffuseFactor", pbr.get("baseColorFactor", (1, 1, 1, 1)))
    red, green, blue = _on_screen(np.array(linear, float)).tolist()
    gloss = _SMOOTH_GLOSS * (1 - min(max(pbr.get("roughnessFactor", 1), 0), 1)) ** 2
    picture = _picture(found, _texture(material)["index"], read) if _texture(material) else None
    opaque, mode = Surface((red, green, blue), 1.0, gloss, picture), material.get("alphaMode")
    if mode == "BLEND":
        return opaque._replace(opacity=alpha, mask=picture)
    if mode == "MASK":
        cutoff = material.get("alphaCutoff", 0.5) / max(alpha, 1e-9)
        return opaque._replace(opacity=float(cutoff <= 1), mask=picture, cutoff=cutoff)
    return opaque


def _picture(found: Document, index: int, read: Reader) -> NamedBytes:
    texture = found.header["textures"][index]
    source = texture.get("extensions", {}).get(_WEBP, texture)["source"]
    image = found.header["images"][source]
    label = f"image {source}"
    if "uri" in image:
        return _file(image["uri"], label, read)
    view = found.header["bufferViews"][image["bufferView"]]
    start = view.get("byteOffset", 0)
    return NamedBytes(label, found.buffers[view["buffer"]][start : start + view["byteLength"]])


def _geometry_only(header: Json) -> Json:
    """Return the JSON for trimesh. Its buffers and its materials are named by their indices."""
    materials = header.get("materials", [])

    def plain(primitive: Json) -> Json:
        index, attributes = primitive.get("material", len(materials)), primitive["attributes"]
        texture = _texture(materials[index]) if index < len(materials) else {}
        uv_set = (texture | texture.get("extensions", {}).get(_TRANSFORM, {})).get("texCoord", 0)
        names = {"POSITION": "POSITION", "COLOR_0": "COLOR_0", "TEXCOORD_0": f"TEXCOORD_{uv_set}"}
        kept = {name: attributes[own] for name, own in names.items() if own in attributes}
        for accessor in (header["accessors"][number] for number in kept.values()):
            if "sparse" in accessor or "bufferView" not in accessor:
                raise BadFile("its vertices are sparse or compressed; export it without that")
        return primitive | {"attributes": kept, "material": index, "extensions": {}}

    def triangles(mesh: Json) -> list[Json]:
        listed = mesh["primitives"]
        return [plain(each) for each in listed if each.get("mode", 4) in _TRIANGLE_MODES]

    nodes = [{k: v for k, v in node.items() if k != "camera"} for node in header.get("nodes", ())]
    children = [child for node in nodes for child in node.get("children", ())]
    roots = {root for scene in header.get("scenes", ()) for root in scene.get("nodes", ())}
    if len({*roots, *children}) < len(roots) + len(children):
        raise BadFile("its nodes do not form a tree")
    kept = ("asset", "scene", "scenes", "accessors", "bufferViews")
    return {key: header[key] for key in kept if key in header} | {
        "buffers": [{"uri": str(number)} for number in range(len(header.get("buffers", ())))],
        "materials": [{"name": str(number)} for number in range(len(materials) + 1)],
        "meshes": [{"primitives": triangles(mesh)} for mesh in header.get("meshes", ())],
        "nodes": nodes,
    }


def _transformed(uv: Floats, texture: Json) -> Floats:
    transform = texture.get("extensions", {}).get(_TRANSFORM, {})
    cos, sin = math.cos(transform.get("rotation", 0)), math.sin(transform.get("rotation", 0))
    turned = (uv * transform.get("scale", (1, 1))) @ np.array([[cos, -sin], [sin, cos]])
    return np.asarray(turned + transform.get("offset", (0, 0)))


def _colours(stored: Any) -> Floats | None:
    if stored is None:
        return None
    whole = np.iinfo(stored.dtype).max if stored.dtype.kind == "u" else 1
    return _on_screen(np.asarray(stored)[:, :3] / whole)


def _on_screen(linear: Floats) -> Floats:
    """Convert glTF's linear colours to sRGB, by the formula of IEC 61966-2-1."""
    linear = np.clip(linear, 0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
