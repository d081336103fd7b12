"""The planners that propose waypoints: a model, or a script."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..core.geometry import Vec3
from ..core.log import Prompt
from ..core.parser import answer_in, prose_in, storable
from ..endpoint.request import Answer, Picture, Question
from ..endpoint.schemas import NUMBER, TEXT, array_of, object_of, one_of
from .operators import TOOLS, towards
from .records import Call, Constants, Lidar, Method, Proposal, Step
from .world import Sensed

if TYPE_CHECKING:
    from ..env.prompts import Templates

_MAX_COORDINATE_M = 1e6
_MAX_WORDS_CHARS = 600
_SCHEMA = object_of(
    {
        "thought": TEXT,
        "waypoint": array_of(NUMBER, 3, 3),
        "tool_calls": array_of(one_of(TOOLS), 0, len(TOOLS)),
    }
)


class Situation(NamedTuple):
    """Everything that a planner is given at one step."""

    number: int
    position: Vec3
    goal: Vec3
    sensed: Sensed
    leg_m: float
    stride_m: float  # how far towards the goal a script or the fallback proposes
    memory: Sequence[Step]
    projected_m: Sequence[float]  # after each of the last few steps


class Planner(Protocol):
    """Anything that proposes a waypoint at each step."""

    def propose(self, situation: Situation) -> tuple[Proposal, list[Call]]:
        """Return the next proposal, and the model calls that were made to get it."""

    def reflect(self, step: Step) -> Call | None:
        """Return the model call that reflects on a finished step, or None if none is made."""


class Straight:
    """A baseline with no model. It heads for the goal, which is all the paper's metric asks."""

    def __init__(self, constants: Constants) -> None:
        self._constants = constants

    def propose(self, situation: Situation) -> tuple[Proposal, list[Call]]:
        """Propose one stride straight towards the goal, or a shorter one near the goal."""
        here, goal, stride_m = situation.position, situation.goal, situation.stride_m
        if math.dist(here, goal) <= self._constants.clamp_within_m:
            stride_m = min(stride_m, self._constants.clamp_step_m)
        return Proposal(
            thought="Straight for the goal.", waypoint=towards(here, goal, stride_m)
        ), []

    def reflect(self, step: Step) -> Call | None:
        """Return None, since a script does not reflect."""
        return None


def parse_proposal(text: str) -> Proposal | None:
    """Read a proposal from a model's reply. Return None unless it holds one clear waypoint."""
    fields = answer_in(text, "waypoint", "tool_calls")
    waypoint = fields.get("waypoint")
    if not isinstance(waypoint, list) or any(isinstance(value, bool) for value in waypoint):
        return None
    try:
        x, y, z = map(float, waypoint)
    except TypeError, ValueError, OverflowError:
        return None
    if not all(abs(value) < _MAX_COORDINATE_M for value in (x, y, z)):
        return None
    calls = fields.get("tool_calls")
    named = {
        str(c.get("name") if isinstance(c, dict) else c).strip().lower()
        for c in (calls if isinstance(calls, list) else ())
    }
    thought = storable(str(fields.get("thought", "")))
    return Proposal(
        thought=thought, waypoint=(x, y, z), tools=tuple(tool for tool in TOOLS if tool in named)
    )


class ModelPlanner:
    """A planner that asks a model for each waypoint."""

    def __init__(
        self,
        ask: Callable[[Question], Answer],
        templates: Templates,
        method: Method,
        constants: Constants,
        fallback: bool,
    ) -> None:
        """With `fallback`, a step with no usable reply is flown towards the goal."""
        self._ask_model, self._templates = ask, templates
        self._method, self._constants, self._fallback = method, constants, fallback

    def _ask(self, purpose: Any, prompt: Prompt, jpeg: bytes | None) -> Call:
        answer = self._ask_model(
            Question(prompt, [Picture(jpeg)], _SCHEMA) if jpeg else Question(prompt)
        )
        return Call(
            purpose=purpose,
            prompt=answer.prompt,
            sent=answer.sent,
            reply=answer.text,
            withheld=answer.unusable,
            latency_s=answer.latency_s,
            tokens=answer.tokens,
        )

    def propose(self, situation: Situation) -> tuple[Proposal, list[Call]]:
        """Ask the model for a waypoint, and ask again if the reply is unusable.

        If no try gives a usable reply, the drone waits, or the fallback flies it towards the goal.
        """
        values = situation._asdict() | {
            "method": self._method,
            "constants": self._constants,
            "xyz": xyz,
        }
        values |= {
            "lidar": _lidar_json(situation.sensed.lidar),
            "left_m": math.dist(situation.position, situation.goal),
        }
        values |= {"leg_m": situation.leg_m if math.isfinite(situation.leg_m) else None}
        calls = []
        for attempt in range(1 + self._constants.retries):
            system, user = (
                self._templates.fill(name, values | {"retry": attempt > 0})
                for name in ("system.txt", "turn.txt")
            )
            call = self._ask("plan", Prompt(system=system, user=user), situation.sensed.jpeg)
            calls.append(call)
            if not call.withheld and (proposal := parse_proposal(call.reply)):
                return proposal, calls
        if not self._fallback:
            return Proposal(thought="", waypoint=situation.position, waits=True), calls
        waypoint = towards(situation.position, situation.goal, situation.stride_m)
        return Proposal(thought="", waypoint=waypoint, fallback=True), calls

    def reflect(self, step: Step) -> Call | None:
        """Ask the model to reflect on a step. Only the `lapf` method with a memory does this."""
        if self._method != "lapf" or not self._constants.memory:
            return None
        names = ("reflect_system.txt", "reflect_turn.txt")
        system, user = (self._templates.fill(name, {"step": step, "xyz": xyz}) for name in names)
        return self._ask("reflect", Prompt(system=system, user=user), None)


def reflection_in(call: Call) -> str | None:
    """Return the text of a reflection, shortened for the memory, or None if it was withheld."""
    return None if call.withheld else prose_in(call.reply)[:_MAX_WORDS_CHARS]


def xyz(point: Vec3) -> str:
    """Format a position for a prompt, to a tenth of a metre."""
    return "[{:.1f}, {:.1f}, {:.1f}]".format(*point)


def _lidar_json(lidar: Lidar) -> str:
    return lidar.model_dump_json(exclude_none=True)
