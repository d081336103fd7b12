"""Episodes as a file that people can read and edit."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ..core.episode import Episode
from ..core.file_names import relative_name
from .load import EPISODE_VERSION


def fields_of(episode: Episode, folder: Path | None = None) -> dict[str, Any]:
    """Return an episode's fields as JSON values. Defaults are left out, except for the map.

    The paths of its files are made relative to `folder`, if that absolute path is given.
    """
    if folder and episode.file_names:
        episode = episode.with_names(partial(relative_name, folder=folder))
    order = ("id", "task", "map", "instruction", "starts", "target")
    return (
        dict.fromkeys(order)
        | episode.model_dump(mode="json", exclude_defaults=True)
        | {"map": episode.map}
    )


def as_text(
    episodes: Iterable[Episode], schema_url: str | None = None, folder: Path | None = None
) -> str:
    """Return the text of an episode file in this folder, with one line for each prop."""

    def value(item: Any) -> str:
        if isinstance(item, list) and len(item) > 1:
            return "[\n" + ",\n".join(f"        {value_line(each)}" for each in item) + "\n      ]"
        return value_line(item)

    def value_line(item: Any) -> str:
        if isinstance(item, dict) and "asset" in item:
            item = {"asset": item["asset"]} | item
        return json.dumps(item, ensure_ascii=False)

    bodies = (
        ",\n".join(
            f'      "{key}": {value(item)}' for key, item in fields_of(episode, folder).items()
        )
        for episode in episodes
    )
    listed = ",\n".join(f"    {{\n{body}\n    }}" for body in bodies)
    schema = f'  "$schema": {json.dumps(schema_url)},\n' if schema_url else ""
    return f'{{\n{schema}  "version": {EPISODE_VERSION},\n  "episodes": [\n{listed}\n  ]\n}}\n'
