"""The data card, which is the data set's README."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..shipped import release
from .scenes import Split

_COLUMNS = ("rows", "go", "rotate", "finished")
_SHIPPED_WARNING = """
**This holds scenes of the shipped suites. A model that is trained on it must not be scored on
them.**
"""
_CARD = """\
---
task_categories:
- image-text-to-text
tags:
- drone
- synthetic
---

# Drone flight steps, labelled by a scripted teacher

Exported by DroneCATS-Agent {release}. Each row is one step: the chat messages that `dronecats fly`
sends, its pictures, and the answer of the `teacher` pilot.
{warning}
| Split | Rows | GO | ROTATE | FINISHED |
|---|--:|--:|--:|--:|
{table}

The rows come from {scenes} scenes, and no scene is in both splits. The maps are shared.

```python
from datasets import load_dataset

data = load_dataset("imagefolder", data_dir="THIS_FOLDER")
```

| Column | Holds |
|---|---|
| `images` | the pictures, in the order of the prompt's marks; `file_names` in `metadata.jsonl` |
| `prompt`, `completion` | chat messages, as TRL takes them |
| `episode`, `time_s` | where the step comes from |
| `distances_m` | the true distance from each drone to its goal; it is not in the prompt |
| `actions` | the kind of each drone's action in the completion |

## How it was made

A script wrote the labels from the simulator's ground truth. No person and no model labelled them.
It points at the target when that is in view, with its true depth. Otherwise it searches without
knowing where the target is. It declares when it is well inside the radius.

The states come from {origin}. Fly the trained model with the same settings:

```json
{settings}
```

## Limits

- The frames are simulated. A model that is trained on them alone may not work on a real camera.
- The teacher never mistakes a look-alike for the target, except where an inscription is still too
  small to read. Where the instruction names something that has left the view, one frame does not
  justify its label.
- Nothing from the training set of the DroneCATS authors is included. The embedded simulator's
  frames and our prompts are under the Apache-2.0 licence. Your own maps, models and prompts keep
  their own terms.
"""


def data_card(
    counts: Mapping[Split, Counter[str]],
    scenes: int,
    origin: str,
    settings: Mapping[str, Any],
    has_shipped_scenes: bool,
) -> str:
    """Return the card's text."""
    rows = ([split, *(f"{each[name]:,}" for name in _COLUMNS)] for split, each in counts.items())
    return _CARD.format(
        release=release(),
        warning=_SHIPPED_WARNING if has_shipped_scenes else "",
        table="\n".join(f"| {' | '.join(row)} |" for row in rows),
        scenes=scenes,
        origin=origin,
        settings=json.dumps(settings, indent=2),
    )
