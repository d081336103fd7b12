"""Whether an instruction singles out its target, by kind, colour, inscription and neighbour."""

import math
import re
import unicodedata
from collections.abc import Sequence

from ..core.episode import PALETTE, Prop
from ..core.file_names import file_name
from ..world.assets.props import ASSETS
from ..world.own_files.store import pin
from .shapes import attached_labels

BESIDE_M = 3.0
_LABEL_M = 2.8  # a plate this near a car's origin is that car's

# What each asset is called; the first name is the one that new instructions use.
NOUNS = {
    "car": ("car", "vehicle"),
    "suv": ("SUV", "car", "vehicle"),
    "cyclist": ("cyclist", "person", "bicycle"),
    "person": ("person",),
    "sphere": ("ball", "sphere"),
    "cube": ("cube", "box", "sign", "pillar", "beam"),
    "street_lamp": ("street lamp", "lamp"),
    "bin": ("bin", "trash can"),
    "trash_can": ("trash can", "bin"),
    "bungalow": ("bungalow", "house"),
    "pine": ("pine", "tree"),
}
# What a basic shape may also be called, once it has been scaled.
_MAY_STAND_FOR = {"cube": ("wall",), "cylinder": ("pillar", "beam")}


def nouns(prop: Prop) -> tuple[str, ...]:
    """Return the names that an instruction may use for a prop, with the preferred one first."""
    return _nouns_of_asset(prop.asset)


def _nouns_of_asset(asset: str) -> tuple[str, ...]:
    # A model is called by its file's name, so `car.obj` is a look-alike of any other car.
    name = (file.stem if (file := file_name(asset)) else asset).lower()
    return NOUNS.get(name, (name.replace("_", " "),))


def says(instruction: str, words: str) -> bool:
    """Say whether the instruction holds these whole words, or their plural."""
    return position_of(instruction, words) is not None


def position_of(instruction: str, words: str) -> int | None:
    """Return where these whole words, or their plural, first stand in the instruction."""
    found = re.search(rf"(?<!\w){re.escape(_plain(words))}s?(?!\w)", _plain(instruction))
    return found.start() if found else None


def _plain(text: str) -> str:
    """Drop the differences that a reader does not notice: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).replace("gray", "grey")


def _gap_m(a: Prop, b: Prop) -> float:
    return math.dist(a.position[:2], b.position[:2])


def _labels(prop: Prop, everything: Sequence[Prop]) -> set[str]:
    if prop.text:
        return {_plain(prop.text)}
    near = [other for other in everything if _gap_m(prop, other) < _LABEL_M]
    return {_plain(other.text) for other in near + attached_labels(prop, everything) if other.text}


def rivals(instruction: str, target: Prop, others: Sequence[Prop]) -> list[Prop]:
    """List the props that a pilot could take for the target until it has read what is on them."""
    coloured = target.colour is not None and says(instruction, target.colour)
    # If the instruction asks for an inscription, a sign of any size or make may be the one.
    by_text = target.text is not None and says(instruction, target.text)
    return [
        other
        for other in others
        if (_looks_alike(target, other, instruction) or (by_text and other.text))
        and not (coloured and other.colour != target.colour)
    ]


def _looks_alike(target: Prop, other: Prop, instruction: str) -> bool:
    if target.asset.lower() == other.asset.lower() == "cube":  # a wall is no rival to a box
        sizes = ((*sorted(prop.scale[:2]), prop.scale[2]) for prop in (target, other))
        return all(1 / 1.6 < a / b < 1.6 for a, b in zip(*sizes, strict=True))
    if pin(target.asset).lower() == pin(other.asset).lower():
        return True
    if "cube" in (target.asset.lower(), other.asset.lower()):
        return False
    return any(noun in nouns(other) and says(instruction, noun) for noun in nouns(target))


def _named_neighbours(prop: Prop, everything: Sequence[Prop], instruction: str) -> set[str]:
    """Return the instruction's phrases, such as "red bin", that fit something beside the prop."""
    return {
        phrase
        for other in everything
        if other is not prop and _gap_m(prop, other) < BESIDE_M
        for noun in nouns(other)
        for phrase in (noun, f"{other.colour} {noun}")
        if noun not in nouns(prop) and says(instruction, phrase)
    }


def _sums(everything: Sequence[Prop]) -> set[str]:
    """Return the sum of the numbers on the signs of each colour, as text."""
    totals: dict[str | None, int] = {}
    for prop in everything:
        if prop.text and prop.text.isdecimal():
            totals[prop.colour] = totals.get(prop.colour, 0) + int(prop.text)
    return set(map(str, totals.values()))


def _other_kind(instruction: str, target: Prop) -> str | None:
    """Find words such as "red car" in the instruction for a red target that is no car."""
    if target.asset.lower() not in map(str.lower, ASSETS) or target.colour is None:
        return None
    own = (*nouns(target), *_MAY_STAND_FOR.get(target.asset.lower(), ()))
    if target.text or any(says(instruction, noun) for noun in own):
        return None
    phrases = (f"{target.colour} {noun}" for asset in ASSETS for noun in _nouns_of_asset(asset))
    return next((phrase for phrase in phrases if says(instruction, phrase)), None)


def ambiguity(instruction: str, target: Prop, others: Sequence[Prop]) -> str | None:
    """Return why the instruction does not single out the target, or None if it does.

    This check knows no words for size or place, such as "leftmost".
    """
    sums = _sums(others) if says(instruction, "sum") else set()
    labels = {text for text in _labels(target, others) if says(instruction, text) or text in sums}
    neighbours = _named_neighbours(target, others, instruction)
    coloured = target.colour is not None and says(instruction, target.colour)
    for colour in PALETTE if target.colour and not coloured else ():
        if any(says(instruction, f"{colour} {noun}") for noun in nouns(target)):
            return f"the instruction says {colour}, but the target is {target.colour}"
    if phrase := _other_kind(instruction, target):
        return f"the instruction says {phrase}, but the target is a {nouns(target)[0]}"
    for other in rivals(instruction, target, others):
        if (
            _looks_alike(target, other, instruction)
            and labels <= _labels(other, others)
            and neighbours <= _named_neighbours(other, others, instruction)
        ):
            x, y, _ = other.position
            return f"the instruction also fits the {nouns(other)[0]} at ({x:g}, {y:g})"
    return None
