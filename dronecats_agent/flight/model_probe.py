"""A few calls on rendered frames, to learn before a run whether a model and its profile fit."""

import contextlib
import json
import statistics
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..core import pointing
from ..core.actions import Convention, Unusable
from ..core.crew import Seat
from ..core.episode import Episode, Prop, Start, Target
from ..core.errors import Fault, Finding
from ..core.geometry import Box
from ..core.parser import parse
from ..core.protocols import Observation, View
from ..endpoint.client import Endpoint
from ..endpoint.request import Question
from ..endpoint.response import Answer
from ..pilots.model import ModelPilot
from ..sim.embedded.simulator import EmbeddedSimulator
from .options import Options
from .piloting import Piloting

# Far from the frame's diagonal and its corner, so that each convention lands somewhere else.
_BALLS = (("red", (9.0, 5.5, -5.0)), ("blue", (8.0, -5.0, -0.8)), ("yellow", (7.0, 2.0, -3.9)))
_START = Start(position=(0, 0, 0), height_m=2.5)


def probe_model(**given: Any) -> Iterator[Finding]:
    """Six calls, with the prompts and the profile that `fly` would use."""
    with contextlib.closing(Piloting(Options.checked(given))) as piloting:
        (endpoint,) = piloting.endpoints
        seat = piloting.crew(_scene(0), "").seats[0]
        yield from _Probe(endpoint, seat).findings()
        yield from (Finding("note", True, note) for note in endpoint.notes)


def _scene(index: int) -> Episode:
    colour, position = _BALLS[index]
    ball = Prop(asset="Sphere", position=position, scale=(1.6, 1.6, 1.6), colour=colour)
    return Episode(
        id="probe",
        task="approaching",
        instruction=f"Fly to the {colour} ball.",
        starts=(_START,),
        target=Target(**ball.model_dump()),
    )


class _Probe:
    def __init__(self, endpoint: Endpoint, seat: Seat) -> None:
        assert isinstance(seat.pilot, ModelPilot)
        self._endpoint, self._pilot, self._used = endpoint, seat.pilot, seat.convention
        self._shots: list[tuple[Observation, Box]] = []
        simulator = EmbeddedSimulator()
        for episode in map(_scene, range(len(_BALLS))):
            simulator.reset(episode)
            ((image, sighting),) = simulator.capture(["Drone1"])
            assert sighting.box is not None
            views = {"Drone1": View(seat.encode(image), ())}
            self._shots.append((Observation(episode.instruction, views), sighting.box))

    def _ask(self, observation: Observation) -> Answer:
        return self._endpoint.ask(self._pilot.question(observation)[1])

    def findings(self) -> Iterator[Finding]:
        where = "{model} at {base_url}, with the profile {endpoint}".format(
            **self._endpoint.description
        )
        try:
            answers = [self._ask(observation) for observation, _ in self._shots]
        except Fault as fault:
            yield Finding("answers", False, str(fault))
            return
        yield Finding("answers", True, where)
        latency_s = statistics.median(answer.latency_s for answer in answers)
        yield Finding("speed", True, f"{latency_s:.2f} s a call (median of {len(answers)})")
        yield self._form(answers)
        yield self._pointing(answers)
        for subject, test in (
            ("sees images", self._sight),
            ("four images", self._fleet),
            ("reasoning", lambda: self._reasoning(answers)),
        ):
            try:
                yield Finding(subject, *test())
            except Fault as fault:
                yield Finding(subject, False, str(fault))

    def _usable(self, answer: Answer, drones: int) -> int:
        """In whichever convention; the pointing is a finding of its own."""
        readings = (
            parse(answer.text, drones, c) for c in pointing.conventions(self._used.image_size_px)
        )
        counts = (sum(not isinstance(action, Unusable) for action in each) for each in readings)
        return 0 if answer.unusable else max(counts)

    def _form(self, answers: list[Answer]) -> Finding:
        usable = sum(self._usable(answer, 1) for answer in answers)
        detail = f"{usable} of {len(answers)} replies are actions"
        if not self._endpoint.profile.json_schema:
            return Finding("schema", usable == len(answers), f"none is sent; {detail}")
        obeyed = all(_keys(a.text) == {"action", "point", "depth_m", "angle_deg"} for a in answers)
        verdict = "obeyed" if obeyed else "sent, but not obeyed"
        return Finding("schema", obeyed and usable == len(answers), f"{verdict}; {detail}")

    def _pointing(self, answers: list[Answer]) -> Finding:
        def score(convention: Convention) -> int:
            actions = (parse(answer.text, 1, convention)[0] for answer in answers)
            return sum(map(pointing.hits, actions, (box for _, box in self._shots)))

        best = max([self._used, *pointing.conventions(self._used.image_size_px)], key=score)
        found = f"{score(best)} of {len(answers)} points hit the target"
        if score(best) < 2:
            return Finding("pointing", False, f"{found}, however they are read")
        found += f" as {pointing.describe(best)}"
        if best == self._used:
            return Finding("pointing", True, found)
        cure = f"the profile says {pointing.describe(self._used)}; set {pointing.as_profile(best)}"
        return Finding("pointing", False, f"{found}, but {cure}")

    def _sight(self) -> tuple[bool, str]:
        parts: list[str | bytes] = [
            "What colour is the ball? Answer in one word.",
            self._shots[2][0].views["Drone1"].jpeg,
        ]
        said = self._endpoint.ask(Question("You describe pictures.", parts)).text.strip()
        return _BALLS[2][
            0
        ] in said.lower(), f"asked a {_BALLS[2][0]} ball's colour, it said {said[:60]!r}"

    def _fleet(self) -> tuple[bool, str]:
        views = {f"Drone{n + 1}": self._shots[n % 3][0].views["Drone1"] for n in range(4)}
        usable = self._usable(self._ask(Observation("Fly to the red ball.", views)), 4)
        return usable == 4, f"accepted; {usable} of 4 drones got a usable action"

    def _reasoning(self, plain: list[Answer]) -> tuple[bool, str]:
        def length(answer: Answer) -> int:
            return (
                answer.tokens.completion
                if answer.tokens
                else len(answer.text + (answer.reasoning or "")) // 4
            )

        thought = self._ask(replace(self._shots[0][0], reasoning=True))
        usual, longer = max(map(length, plain)), length(thought)
        how = (
            "switched by the profile"
            if self._endpoint.profile.reasoning_on
            else "asked for in the prompt"
        )
        if any(answer.reasoning for answer in plain):
            return False, f"{how}, but the model reasons on ordinary calls too"
        works = bool(thought.reasoning) or longer > 1.5 * usual
        return works, f"{how}; {longer} tokens after THINK, against {usual} otherwise"


def _keys(text: str) -> set[str]:
    try:
        return set(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return set()
