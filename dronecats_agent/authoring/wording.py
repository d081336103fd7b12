"""Whether an instruction singles out its target, by kind, colour, inscription and neighbour."""

import math
import re
from collections.abc import Sequence

from ..core.episode import PALETTE, Prop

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


def nouns(prop: Prop) -> tuple[str, ...]:
    return NOUNS.get(prop.asset.lower(), (prop.asset.lower().replace("_", " "),))


def _says(instruction: str, words: str) -> bool:
    text = " ".join(instruction.casefold().split()).replace("gray", "grey")
    return (
        re.search(rf"(?<!\w){re.escape(' '.join(words.casefold().split()))}s?(?!\w)", text)
        is not None
    )


def _gap_m(a: Prop, b: Prop) -> float:
    return math.dist(a.position[:2], b.position[:2])


def _labels(prop: Prop, everything: Sequence[Prop]) -> set[str]:
    if prop.text:
        return {prop.text}
    return {other.text for other in everything if other.text and _gap_m(prop, other) < _LABEL_M}


def _looks_alike(target: Prop, other: Prop, instruction: str) -> bool:
    if target.asset.lower() == other.asset.lower() == "cube":  # a wall is no rival to a box
        sizes = ((*sorted(prop.scale[:2]), prop.scale[2]) for prop in (target, other))
        return all(1 / 1.6 < a / b < 1.6 for a, b in zip(*sizes, strict=True))
    if target.asset.lower() == other.asset.lower():
        return True
    if "cube" in (target.asset.lower(), other.asset.lower()):
        return False
    return any(noun in nouns(other) and _says(instruction, noun) for noun in nouns(target))


def _named_neighbours(prop: Prop, everything: Sequence[Prop], instruction: str) -> set[str]:
    """The phrases of the instruction, such as "red bin", that fit something beside the prop."""
    return {
        phrase
        for other in everything
        if other is not prop and _gap_m(prop, other) < BESIDE_M
        for noun in nouns(other)
        for phrase in (noun, f"{other.colour} {noun}")
        if noun not in nouns(prop) and _says(instruction, phrase)
    }


def _sums(everything: Sequence[Prop]) -> set[str]:
    """What the numbers on the signs of each colour add up to."""
    totals: dict[str | None, int] = {}
    for prop in everything:
        if prop.text and prop.text.isdecimal():
            totals[prop.colour] = totals.get(prop.colour, 0) + int(prop.text)
    return set(map(str, totals.values()))


def ambiguity(instruction: str, target: Prop, others: Sequence[Prop]) -> str | None:
    """What is wrong, if anything. It knows no words for size or place, such as "leftmost"."""
    sums = _sums(others) if _says(instruction, "sum") else set()
    labels = {text for text in _labels(target, others) if _says(instruction, text) or text in sums}
    neighbours = _named_neighbours(target, others, instruction)
    coloured = target.colour is not None and _says(instruction, target.colour)
    for colour in PALETTE if target.colour and not coloured else ():
        if any(_says(instruction, f"{colour} {noun}") for noun in nouns(target)):
            return f"the instruction says {colour}, but the target is {target.colour}"
    for other in others:
        if (
            _looks_alike(target, other, instruction)
            and not (coloured and other.colour != target.colour)
            and labels <= _labels(other, others)
            and neighbours <= _named_neighbours(other, others, instruction)
        ):
            x, y, _ = other.position
            return f"the instruction also fits the {nouns(other)[0]} at ({x:g}, {y:g})"
    return None
