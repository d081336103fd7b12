"""The families of the `challenge` suite. Each module here is one, and is named after its task.

To add a family, add a module that has a `FAMILY`. `authoring/family.py` says what that holds.
"""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..family import Family


def family_names() -> list[str]:
    """Return the name of each family, without importing any."""
    return [module.name for module in pkgutil.iter_modules(__path__)]


def family_of(task: str) -> Family | None:
    """Return the family of this name, if there is one."""
    if task not in family_names():
        return None
    family: Family = import_module(f".{task}", __name__).FAMILY
    return family
