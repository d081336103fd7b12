"""Chooses the settings that are shown beside a score."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..flight.config import HUMAN, FlyConfig
from ..flight.floors import Floor

Settings = Mapping[str, Any]

# A run's name, or its column for the simulator and the clock, shows these already.
_SHOWN_ELSEWHERE = {"pilot", "model", "commander_model", "simulator", "clock", "latency_s"}
# These say where a model was served and how the run was typed, and not what was flown.
_NOT_SHOWN = {"base_url", "commander_base_url", "points_named"}
_IN_THE_PILOTS_NAME = {"crew", "withhold", "sense", "assist"}
_NOT_IN_A_TITLE = _IN_THE_PILOTS_NAME | {"repeats", "seed", "full"}  # these leave the task as it is


def pilot_name(settings: Settings) -> str:
    """Name who flew. The name always shows a baseline, a person, other senses and assists."""
    pilot = str(settings.get("pilot"))
    name = str(settings.get("model") or (pilot if ":" in pilot else f"{pilot} baseline"))
    if pilot == HUMAN:
        name = "human pilot"
    if settings.get("crew") == "commander":
        name += f" under {settings.get('commander_model', 'a relay')}"
    return " ".join([name, *changed_senses(settings)])


def changed_senses(settings: Settings) -> list[str]:
    """Say what the pilot was given beyond the paper's observation, and what was kept from it.

    An assist counts as something that it was given.
    """
    phrases = []
    if senses := settings.get("sense"):
        phrases.append(f"sensing {as_text(senses)}")
    if assists := settings.get("assist"):
        phrases.append(f"assisted by {as_text(assists).replace(',', ' and ')}")
    if withheld := settings.get("withhold"):
        phrases.append(f"without the {withheld}")
    return phrases


def as_text(value: Any) -> str:
    """Write a setting's value for a table."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        separator = "x" if all(isinstance(item, int) for item in value) else ","
        return separator.join(map(str, value)) or "-"
    return "-" if value is None else str(value)


def differing(runs: Sequence[Settings]) -> list[dict[str, str]]:
    """Return, for each run, its value of every setting that differs between the runs.

    A run of an earlier release lacks the newer options, and was flown with their defaults. A
    setting that only some pilots have, such as a model's points, is compared among those.
    """
    filled = [_defaults() | dict(settings) for settings in runs]
    names = [
        name
        for name in dict.fromkeys(name for settings in filled for name in settings)
        if name not in _SHOWN_ELSEWHERE | _NOT_SHOWN
        and len({as_text(settings[name]) for settings in filled if name in settings}) > 1
    ]
    if "image_size_px" in names and all(map(_sends_frames_at_their_size, filled)):
        names.remove("image_size_px")
    return [{name: as_text(settings.get(name)) for name in names} for settings in filled]


def changed_from_default(settings: Settings) -> dict[str, str]:
    """Return the options of a run that do not have the paper's value."""
    return {
        name: as_text(settings[name])
        for name, default in _defaults().items()
        if name not in _SHOWN_ELSEWHERE | _NOT_IN_A_TITLE and settings.get(name, default) != default
    }


def in_words(values: Mapping[str, str]) -> list[str]:
    """Write each setting as its name and its value, unless the pilot's name shows it already."""
    shown = {name: value for name, value in values.items() if name not in _IN_THE_PILOTS_NAME}
    return [f"{name} {value}" for name, value in shown.items() if value != "-"]


def floors_in_words(floors: Mapping[str, Floor]) -> list[str]:
    """Return a sentence that gives the baselines' scores, or none if they are not known."""
    if not floors:
        return []
    parts = [
        f"{name} {floor.success_rate:.0%}"
        if floor.pair_success_rate is None
        else f"{name} {floor.pair_success_rate:.0%} of pairs, {floor.success_rate:.0%} of flights"
        for name, floor in floors.items()
    ]
    return [f"Floors on these episodes, with no model and default settings: {'; '.join(parts)}."]


def _defaults() -> dict[str, Any]:
    return FlyConfig().settings()


def _sends_frames_at_their_size(settings: Settings) -> bool:
    size_px = settings.get("image_size_px")
    return size_px is None or str(settings["camera"]).startswith(f"{as_text(size_px)}:")
