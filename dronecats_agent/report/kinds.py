"""Gives `verify`, `report` and `replay` one interface to the runs of `lapf` and `grid`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..runs.folder import RunFolder
from ..runs.score import RunScore
from .tables import Document


class Kind[S: RunScore](NamedTuple):
    """Holds the functions that judge one agent's runs and show their scores."""

    verify: Callable[[Path], S]
    document: Callable[[Sequence[S]], Document]
    as_csv: Callable[[Sequence[S]], str]
    as_html: Callable[[Sequence[S], Path | None], str]


def kind_of(runs: Sequence[Path]) -> Kind[Any] | None:
    """Return the functions that judge and show these runs.

    Return None for runs of `fly`, which have more options and are handled separately. Raise
    `InputError` if the runs are of different kinds.
    """
    names = sorted({RunFolder(run).plan().kind for run in runs})
    if len(names) > 1:
        raise InputError(f"runs of {' and '.join(names)} have no measure in common")
    if names == ["lapf"]:
        from ..lapf import score as paths
        from . import lapf

        return Kind(paths.verify, lapf.document, lapf.as_csv, lapf.as_html)
    if names == ["grid"]:
        from ..geodesics import score as turns
        from . import grid

        return Kind(turns.verify, grid.document, grid.as_csv, grid.as_html)
    return None
