"""Which episode ids can name a flight's folder, on Linux, macOS and Windows alike.

Runs are copied between machines, so an id that fails on one system is refused on all of them.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from ..runs.plan import Planned

# Linux allows a name 255 bytes. The rest is room for "@10000" from --repeats, and for the ".N"
# that numbers the tries that were set aside.
MAX_ID_BYTES = 240
# Windows keeps these names for devices, in any letter case and with any extension.
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)


def id_problems(ids: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each id that cannot have a folder of its own, with the reason."""
    by_folder = defaultdict(list)
    for name in ids:
        by_folder[_folder_key(name)].append(name)
    for name in ids:
        twins = by_folder[_folder_key(name)]
        if why := _why_no_folder(name):
            yield name, f"its id cannot name a folder: {why}; change the id"
        elif len(twins) > 1:
            spellings = " and ".join(map(ascii, twins))
            yield name, f"the ids {spellings} would share one folder on macOS; change one of them"


def describe_character(character: str) -> str:
    """Show a character with its code, since it may be invisible or look like another."""
    code = f"U+{ord(character):04X}"
    return f"{character} ({code})" if character.isprintable() else code


def _why_no_folder(name: str) -> str | None:
    if not _fits_a_plan(name):
        wrong = [
            character for character in dict.fromkeys(name) if not _fits_a_plan(f"a{character}")
        ]
        return f"it has {', '.join(map(describe_character, wrong or name[0]))}"
    if (size_bytes := len(name.encode())) > MAX_ID_BYTES:
        return f"it takes {size_bytes} bytes in UTF-8, and the limit is {MAX_ID_BYTES}"
    if device := _DEVICE.fullmatch(name):
        return f"Windows keeps the name {device[1].upper()} for a device"
    return None


def _fits_a_plan(name: str) -> bool:
    """Return whether `run.json` accepts this id. Its idea of a letter differs from Python's."""
    try:
        Planned(id=name, task="")
    except ValidationError:
        return False
    return True


def _folder_key(name: str) -> str:
    """Return a key shared by names that differ only in letter case or Unicode normalisation.

    Some disks treat such names as one name.
    """
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())
