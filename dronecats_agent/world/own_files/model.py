"""From a model's files to the triangles and textures that the world draws and collides with."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.errors import missing_extra
from ...core.file_names import FileName
from ..assets.mesh import Floats, Mesh
from ..assets.textures import Texture
from ..kernel import Singles
from . import gltf, obj
from .disk import BadFile, NamedBytes, Reader
from .normals import corner_normals
from .parts import Part
from .pictures import Skin, skins_of

Z_UP, CENTRED = "z-up", "centred"
OPTIONS = (Z_UP, CENTRED)
# From a file's axes to forward, right and down. glTF has y up and its front towards +z. OBJ has no
# rule, and the usual exporters write it in the same way. With z up, Blender's front is towards -y.
_FROM_Y_UP = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], float)
_FROM_Z_UP = np.array([[0, -1, 0], [-1, 0, 0], [0, 0, -1]], float)
_LEAST_OPACITY = 0.05  # a clearer surface is left out, and other glass is drawn as a solid
_GLASS_OPACITY, _GLASS_GLOSS = 0.9, 0.9
_MAX_COORDINATE = 1e12  # far below where areas would overflow


class Model(NamedTuple):
    """An asset's triangles with their own textures. A shipped asset has none."""

    mesh: Mesh
    skins: NDArray[np.int32]  # for each triangle, the index of its picture and of its mask, or -1
    specks: Singles  # for each triangle: one normal, its mean blue, green and red, its gloss, and 0
    textures: list[Texture]


@contextmanager
def parsing(name: FileName) -> Iterator[None]:
    """Turn the errors that a damaged file causes in a parser into a `BadFile`."""
    try:
        yield
    except BadFile, OSError:
        raise
    except Exception as error:  # trimesh checks little, so any kind may come
        cause = f"{type(error).__name__}: {error}"
        raise BadFile(f"it is not a valid {name.suffix} file ({cause:.200})") from None


def read_references(name: FileName, main: NamedBytes, read: Reader) -> None:
    """Call `read` for each file that a model needs. This needs no extra."""
    if main.content.startswith(b"version https://git-lfs"):
        raise BadFile("it is only a pointer of Git LFS; run git lfs pull")
    with parsing(name):
        (obj.surfaces if name.suffix == ".obj" else gltf.document)(main, read)


def build(name: FileName, main: NamedBytes, read: Reader) -> Model:
    """Return a file's model, in metres. Raise `BadFile` if there is something wrong with it."""
    if not (find_spec("trimesh") and find_spec("PIL")):
        raise missing_extra(f"the model {name.base}", "meshes")
    with parsing(name):
        found = (obj if name.suffix == ".obj" else gltf).parts(main, read)
        parts = [part for part in found if part.surface.opacity > _LEAST_OPACITY]
        skins, textures = skins_of(part.surface for part in parts)
        shown = (each for each in parts if len(each.faces) and not skins[each.surface].is_clear)
        turn = _FROM_Z_UP if Z_UP in name.options else _FROM_Y_UP
        pieces = [_piece(part, skins[part.surface], turn) for part in shown]
    if not any(len(piece[0]) for piece in pieces):
        raise BadFile("it is empty: it has no triangle that can be seen")
    order = _spatial_order(np.concatenate([piece[0].mean(1) for piece in pieces]))
    fields = []
    while pieces[0]:  # one field at a time, so that a large model is not in memory twice
        fields.append(np.concatenate([piece.pop(0) for piece in pieces])[order])
    mesh = Mesh(*fields[:4])
    if CENTRED in name.options:
        low, high = mesh.corners.min((0, 1)), mesh.corners.max((0, 1))
        mesh.corners[:] -= (*(low + high)[:2] / 2, high[2])
    return Model(mesh, fields[4], fields[5], textures)


def _piece(part: Part, skin: Skin, turn: Floats) -> list[NDArray[Any]]:
    """Return the fields of a `Mesh` for one part, and then its skins and its specks."""
    corners = (part.vertices @ turn.T)[part.faces]
    if not np.abs(corners).max() < _MAX_COORDINATE:
        raise BadFile("a vertex is not a number, or is absurdly far away")
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes = np.linalg.norm(areas, axis=1)
    has_area = sizes > 1e-18  # a triangle with no area has no normal
    faces = part.faces[has_area]
    normals = corner_normals(faces, areas[has_area] / sizes[has_area, None])
    rgb = np.tile(part.surface.rgb, (len(faces), 1))
    if part.uv is None:  # the picture cannot be laid on it
        uv, rgb, skin = np.zeros((len(faces), 3, 2)), rgb * skin.mean_rgb, Skin()
    else:
        uv = np.nan_to_num(part.uv[faces], posinf=0, neginf=0)
    if part.colours is not None:
        rgb *= np.clip(np.nan_to_num(part.colours), 0, 1)[faces].mean(1)
    gloss = _GLASS_GLOSS if part.surface.opacity < _GLASS_OPACITY else part.surface.gloss
    # It has no tile, and all of it takes a prop's colour.
    materials = np.hstack([255 * rgb[:, ::-1], np.tile((gloss, -1, 0, 1), (len(faces), 1))])
    specks = np.zeros((len(faces), 8), np.float32)
    specks[:, :3], specks[:, 6] = normals[:, 0] + normals[:, 1] + normals[:, 2], gloss
    specks[:, 3:6] = rgb[:, ::-1] * (255 if skin.picture < 0 else skin.bgr_of(uv))
    skins = np.tile(np.array([skin.picture, skin.mask], np.int32), (len(faces), 1))
    return [corners[has_area], normals, uv, materials, skins, specks]


def _spatial_order(points: Floats) -> NDArray[np.int64]:
    """Return the order along a Morton curve, in which each run of triangles lies close together."""
    points = points - points.min(0)
    cells = (points * ((2**20 - 1) / max(points.max(), 1e-30))).astype(np.int64)
    # A table that puts two zeros between the bits of a number under 1024.
    spread = sum((np.arange(1024) >> bit & 1) << 3 * bit for bit in range(10))
    codes = np.take(spread, cells & 1023) | np.take(spread, cells >> 10) << 30
    return np.argsort(codes[:, 0] << 2 | codes[:, 1] << 1 | codes[:, 2], kind="stable")
