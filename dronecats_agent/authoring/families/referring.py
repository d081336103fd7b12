"""Tell look-alikes apart by relation, order, count, size or negation."""

import random
from itertools import product

from ...core.episode import Prop, Start
from .. import placing
from ..describing import LANDMARKS, landmark, landmarks_near, look_of, others, own_landmarks
from ..family import VIVID_COLOURS, Family, Scene
from ..wording import nouns

_BESIDE_M = 5.0
_IN_VIEW_DEG = 80.0  # of the paper's 90, so that nothing is cut off at the frame's edge
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_NUMBERS = ("no", "one", "two", "three", "four")
_COUNTED = {"person": ("person", "people"), "bin": ("wheelie bin", "wheelie bins")}
_SIZES_M = (1.1, 2.4)

Props = tuple[list[Prop], list[Prop]]  # the candidates, and the scenery


def _with_landmarks(start: Start, rng: random.Random) -> Props:
    look, candidates, scenery = placing.random_look(rng), [], []
    for spot, asset in zip(placing.spots(start, rng, (10, 40), 260, 10), LANDMARKS, strict=True):
        side_m = rng.choice((-1, 1)) * (LANDMARKS[asset].half_width_m + 1.5)
        candidates.append(placing.candidate(look, spot))
        scenery.append(landmark(asset, spot.shifted(right_m=side_m)))
    return candidates, scenery


def by_relation(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by the landmark beside it."""
    return [
        f"the {look_of(prop)} {words} the {noun}"
        for noun in own_landmarks(prop, scene, _BESIDE_M)
        for words in ("beside", "next to", "that is closest to")
    ]


def _in_one_view(start: Start, rng: random.Random) -> Props:
    look = placing.random_look(rng)
    # The fan's width and direction vary, or an ordinal would give away a bearing.
    fan_deg = rng.uniform(54, _IN_VIEW_DEG)
    aside_deg = rng.uniform(-1, 1) * (_IN_VIEW_DEG - fan_deg) / 2
    spots = placing.spots(
        start, rng, (14, 76), fan_deg, 2.4, least_gap_deg=2.5, aside_deg=aside_deg
    )
    candidates = [placing.candidate(look, spot, round(rng.uniform(0, 4), 1)) for spot in spots]
    return candidates, placing.posts_under(candidates)


def by_order(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by its place from the left or the right."""
    start = scene.starts[0]
    bearings_deg = [placing.bearing_deg(start, other) for other in others(prop, scene)]
    to_the_left = sum(each < placing.bearing_deg(start, prop) for each in bearings_deg)
    counts = {"left": to_the_left, "right": len(bearings_deg) - to_the_left}
    return [
        f"the {_ORDINALS[count]} {look_of(prop)} from the {side}, as seen from your start"
        for side, count in counts.items()
        if count < len(_ORDINALS)
    ]


def _with_groups(start: Start, rng: random.Random) -> Props:
    look, candidates, scenery = placing.random_look(rng), [], []
    groups = product(_COUNTED, (1, 2, 3, 4))
    for spot, (asset, count) in zip(
        placing.spots(start, rng, (10, 34), 260, 9), groups, strict=True
    ):
        candidates.append(placing.candidate(look, spot))
        places_m = rng.sample((-3.4, -1.9, 1.9, 3.4), count)
        scenery += [landmark(asset, spot.shifted(right_m=right_m)) for right_m in places_m]
    return candidates, scenery


def by_count(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by how many people or bins stand beside it."""
    phrases = []
    for one, many in _COUNTED.values():
        count = landmarks_near(prop, scene, _BESIDE_M).count(one)
        rest = (landmarks_near(other, scene, _BESIDE_M).count(one) for other in others(prop, scene))
        if 0 < count < len(_NUMBERS) and count not in rest:
            things = f"exactly {_NUMBERS[count]} {one if count == 1 else many}"
            phrases.append(f"the {look_of(prop)} with {things} beside it")
            phrases.append(f"the {look_of(prop)} that has {things} next to it")
    return phrases


def _in_two_sizes(start: Start, rng: random.Random) -> Props:
    kinds = product(placing.distinct_looks(rng, 2), _SIZES_M)
    spots = placing.spots(start, rng, (14, 56), 84, 3.2)
    # Equal posts give a scale, so that a large thing far off does not pass for a small one.
    candidates = [
        placing.candidate(look, spot, 1.2, size_m)
        for spot, (look, size_m) in zip(spots, kinds, strict=True)
    ]
    return candidates, placing.posts_under(candidates, width_m=0.7)


def by_size(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate as the larger or the smaller of two that are otherwise alike."""
    twins = [other for other in others(prop, scene) if look_of(other) == look_of(prop)]
    if len(twins) != 1 or 2 / 3 < prop.scale[0] / twins[0].scale[0] < 3 / 2:
        return []
    word = "larger" if prop.scale[0] > twins[0].scale[0] else "smaller"
    return [f"the {word} of the two {look_of(prop)}s", f"the {word} {look_of(prop)}"]


def _with_or_without_company(start: Start, rng: random.Random) -> Props:
    colour, candidates, scenery = rng.choice(VIVID_COLOURS), [], []
    kinds = product(("Sphere", "Cube"), ([], ["person"], ["bin"], ["person", "bin"]))
    for spot, (shape, company) in zip(
        placing.spots(start, rng, (10, 42), 180, 6), kinds, strict=True
    ):
        candidates.append(placing.candidate(placing.Look(shape, colour), spot))
        for asset, right_m in zip(company, rng.sample((-2, 2), 2), strict=False):
            scenery.append(landmark(asset, spot.shifted(right_m=right_m)))
    return candidates, scenery


def by_negation(prop: Prop, scene: Scene) -> list[str]:
    """Describe a candidate by the shape that it is not, and by what does not stand beside it."""

    def traits(each: Prop) -> tuple[str, bool, bool]:
        near = landmarks_near(each, scene, _BESIDE_M)
        return nouns(each)[0], "person" in near, "wheelie bin" in near

    shape, has_person, has_bin = traits(prop)
    other_shapes = {nouns(other)[0] for other in scene.candidates} - {shape}
    if len(other_shapes) != 1 or traits(prop) in map(traits, others(prop, scene)):
        return []
    company = {
        (False, False): "neither a person nor a wheelie bin",
        (True, False): "a person but no wheelie bin",
        (False, True): "a wheelie bin but no person",
        (True, True): "both a person and a wheelie bin",
    }[has_person, has_bin]
    not_the_other = f"{prop.colour} object that is not a {other_shapes.pop()}"
    return [f"the {not_the_other} and has {company} {words} it" for words in ("beside", "next to")]


_VARIANTS = (
    (_with_landmarks, by_relation),
    (_in_one_view, by_order),
    (_with_groups, by_count),
    (_in_two_sizes, by_size),
    (_with_or_without_company, by_negation),
)


def lay_out(number: int, rng: random.Random) -> Scene:
    """Lay out the scene of the variant whose turn it is."""
    start, (place, _) = placing.random_start(rng), _VARIANTS[number % len(_VARIANTS)]
    return Scene(rng.choice(placing.OPEN_MAPS), (start,), *place(start, rng))


FAMILY = Family(lay_out, [describe for _, describe in _VARIANTS])
