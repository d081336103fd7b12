"""Every asset by its name, whether it is shipped or one of the user's models."""

import numpy as np

from ..core.errors import InputError
from ..core.file_names import MODEL_SUFFIXES, file_name
from .assets import props
from .assets.mesh import Mesh
from .cache import cached
from .own_files import model, store
from .own_files.disk import reader_of
from .own_files.model import Model

MAX_MODELS = 250  # different files in one scene, all of which must stay in the cache


def unknown_asset(name: str) -> str:
    """Return the message for a name that is neither a shipped asset nor a model's file."""
    return (
        f"unknown asset {name}; the assets are {', '.join(props.ASSETS)}, "
        f"or the path of a file that ends in {', '.join(MODEL_SUFFIXES)}"
    )


def problem_of(asset: str) -> str | None:
    """Return why the embedded simulator cannot draw an asset, or None if it can."""
    if not is_model(asset):
        return None if props.known(asset) else unknown_asset(asset)
    try:
        model_of(asset)
    except InputError as error:
        return str(error)
    return None


def known(asset: str) -> bool:
    """Return whether the embedded simulator can draw an asset."""
    return props.known(asset) or problem_of(asset) is None


def is_model(asset: str) -> bool:
    """Return whether an asset is an OBJ or glTF file."""
    file = file_name(asset)
    return file is not None and file.suffix in MODEL_SUFFIXES


def mesh_of(asset: str) -> Mesh:
    """Return an asset's triangles in its own frame: x forward, y right and z down."""
    return model_of(asset).mesh if is_model(asset) else props.mesh_of(asset)


def model_of(asset: str) -> Model:
    """Return an asset's triangles and textures. Raise `InputError` if its file is unusable."""
    if (file := file_name(asset)) is None:
        mesh = props.mesh_of(asset)
        count = len(mesh.corners)
        return Model(mesh, np.full((count, 2), -1, np.int32), np.zeros((count, 8), np.float32), [])
    pinned = store.pin(asset)
    store.files_of(pinned)  # a copy may still come, so the lack of one must not be cached
    built = _built(pinned)
    if isinstance(built, str):
        raise InputError(f"{file.path}: {built}")
    return built


def _build(pinned: str) -> Model | str:
    """Return a model, or else what is wrong with it, so that a bad file too is parsed only once."""
    name = file_name(pinned)
    assert name is not None
    try:
        return model.build(name, store.main_file(pinned), reader_of(store.files_of(pinned)))
    except ValueError as error:
        return str(error)


_built = cached(_build, size=MAX_MODELS)
