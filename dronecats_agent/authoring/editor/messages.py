"""Words an episode's problems for the editor: with the episode's id, and with what to do."""

import re
from typing import Any

_EPISODE = re.compile(r"episodes\[(\d+)\](\.|: )")
_ITEM = re.compile(r"\b(start|prop|stage|anchor|waypoint)s\[(\d+)\](\.?)")
_AXIS = re.compile(r"\bposition\[([012])\]")

# Words of a problem, and what mends it in the editor. The first entry that fits is used.
_REMEDIES = {
    "starts inside the radius": "Move the start away from the target, or lower the radius",
    "starts inside": "Move that start to open ground",
    "need not move: the target": "Lead the target's path away from the start",
    "two goals in a row": "Move them apart, or lower the radius",
    "path runs through": (
        "After its last waypoint the target goes straight on, along the orange line. Move or add "
        "a waypoint, lower the speed, or tick Loop"
    ),
    "must be visible at the start": "Turn the start towards it, or choose a task with a search",
    "must be hidden at the start": "Turn the start away from it, or choose a task with no search",
    "needs motion": "Give it a path with Add waypoint, or choose another task",
    "has no motion": "Remove its waypoints, or choose another task",
    "commanding takes two": "Use Add drone or Remove on the starts, or choose another task",
    "the instruction says": "Change the instruction, or the target",
    "the instruction also fits": "Say in the instruction what tells them apart, or remove that one",
    "would leave its": "Remove the target's waypoints, or put the text on the target itself",
    "the waypoints never leave": "Move a waypoint, or remove it",
    "anchors are fixed points": "Remove the anchors, or the target's waypoints",
    "an episode with stages has": "Remove the stages, or the anchors and the other starts",
    "no other episode is in the pair": "Use Duplicate to make its partner, or clear Pair",
    "must share one scene": "Make the same change in both episodes, or use Duplicate again",
    "needs two different targets": "Select a candidate, and press Make this the target",
    "needs two different instructions": "Reword one of them",
    "is given to": "Give one of them another id",
    "the oracle cannot solve it": "Move the target nearer, clear its way, or raise the time cap",
    "the oracle touches something": "Leave more room on the way, or untick Contact fails",
}


def with_names(problem: str, episodes: Any = ()) -> str:
    """Turn places such as `episodes[10].props[0]` into the episode's id and "prop 1".

    `episodes` is the JSON data that the problem was found in.
    """

    def episode_name(found: re.Match[str]) -> str:
        fields = episodes[int(found[1])]
        name = fields.get("id") if isinstance(fields, dict) else None
        return f"episode {name or int(found[1]) + 1}: "

    problem = _EPISODE.sub(episode_name, problem)
    problem = _ITEM.sub(lambda found: f"{found[1]} {int(found[2]) + 1}{found[3] and ', '}", problem)
    return _AXIS.sub(lambda found: ("north", "east", "down")[int(found[1])], problem)


def with_remedy(problem: str) -> str:
    """Add what mends a problem in the editor, unless the problem says that itself."""
    remedy = next((remedy for words, remedy in _REMEDIES.items() if words in problem), None)
    return f"{problem}. {remedy}." if remedy else problem
