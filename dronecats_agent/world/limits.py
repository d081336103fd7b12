"""Which props the embedded simulator can build a scene from."""

from collections.abc import Sequence

from ..core.episode import Prop
from ..core.file_names import short_name
from .catalogue import MAX_MODELS, is_model, known, mesh_of, problem_of, unknown_asset
from .own_files.store import pin
from .scene import bounds

MAX_TRIANGLES = 4_000_000  # in a scene's different models, which must fit in memory
MAX_PLACED_TRIANGLES = 200_000_000  # counting each copy, which keeps their ids within 31 bits
# Of a model's longest side. No coordinate of an episode may pass 10 km.
_LEAST_M, _MOST_M = 0.02, 20_000.0
UNITS_ADVICE = 'Its unit is taken as a metre; "scale": 0.01 is for centimetres, and 0.001 for mm'


def scene_problem(props: Sequence[Prop]) -> str | None:
    """Return why no scene can be built from these props, or None if one can."""
    assets = list(dict.fromkeys(prop.asset for prop in props))
    if (count := sum(map(is_model, assets))) > MAX_MODELS:
        return f"it has {count} different models, and the limit is {MAX_MODELS}"
    if unknown := sorted(asset for asset in assets if not (is_model(asset) or known(asset))):
        return unknown_asset(", ".join(unknown))
    pins: dict[str, str] = {}
    triangles: dict[str, int] = {}
    for asset in filter(is_model, assets):
        if why := problem_of(asset):
            return why
        pins[asset] = pin(asset)
        triangles[pins[asset]] = len(mesh_of(asset).corners)
        if sum(triangles.values()) > MAX_TRIANGLES:
            return f"its models have more triangles than the limit of {MAX_TRIANGLES:,}"
    models = [prop for prop in props if prop.asset in pins]
    if sum(triangles[pins[prop.asset]] for prop in models) > MAX_PLACED_TRIANGLES:
        return f"the copies of its models have over {MAX_PLACED_TRIANGLES:,} triangles together"
    return next(filter(None, (_model_problem(prop, pins[prop.asset]) for prop in models)), None)


def size_in_words(prop: Prop) -> str:
    """Say how large a prop is, such as "car.obj is 4.5 m long, 1.8 m wide and 1.4 m high"."""
    length, width, height = map(_number, 2 * bounds(pin(prop.asset))[1] * prop.scale)
    return f"{short_name(prop.asset)} is {length} m long, {width} m wide and {height} m high"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _model_problem(prop: Prop, pinned: str) -> str | None:
    centre, half = bounds(pinned)
    if not _LEAST_M <= 2 * (half * prop.scale).max() <= _MOST_M:
        return (
            f"{size_in_words(prop)}, and its longest side must be "
            f"{_LEAST_M:g} to {_MOST_M:,.0f} m. {UNITS_ADVICE}"
        )
    if (offset_m := abs(centre[:3] * prop.scale).max()) > _MOST_M / 2:
        return (
            f"{short_name(prop.asset)} lies {offset_m / 1000:,.0f} km from its own origin; "
            "add @centred to its name"
        )
    if prop.text:
        return f"{short_name(prop.asset)} is a model, and takes no text; put a plate on it"
    return None
