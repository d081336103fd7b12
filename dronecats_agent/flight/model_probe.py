"""A few calls on rendered frames, to learn before a run whether a model and its profile fit."""

import contextlib
import json
import statistics
from collections.abc import Iterator
from dataclasses import replace

from ..core import pointing
from ..core.actions import Unusable
from ..core.episode import Episode, Prop, Start, Target
from ..core.errors import Fault, Finding, InputError
from ..core.geometry import Box
from ..core.log import Prompt
from ..core.observation import PILOT, Observation
from ..endpoint.client import Endpoint
from ..endpoint.request import Answer, Picture, Question
from ..env.drone_env import DroneEnv
from ..env.prompter import Prompter
from ..vehicles.embedded import EmbeddedSimulator
from .config import FlyConfig
from .crews import CrewFactory

# Far from the frame's diagonal and its corner, so that each convention lands somewhere else.
_BALLS = (("red", (9.0, 5.5, -5.0)), ("blue", (8.0, -5.0, -0.8)), ("yellow", (7.0, 2.0, -3.9)))
_MAX_CHANCE = 0.01  # of a lucky fit; three points can prove no more, and a probe only advises
_START = Start(position=(0, 0, 0), height_m=2.5)


def probe_model(config: FlyConfig) -> Iterator[Finding]:
    """Test a model with six calls, and yield the findings.

    The calls use the prompts and the profile that `fly` would use.
    """
    with contextlib.closing(CrewFactory(config)) as crews:
        endpoint = crews.models.endpoints["model"]
        yield from _Probe(endpoint, crews.prompter_for(PILOT)).findings()
        notes = endpoint.learned.notes("model", endpoint.model, endpoint.profile)
        yield from (Finding("note", True, note) for note in notes)


def _scene(index: int) -> Episode:
    colour, position = _BALLS[index]
    ball = Prop(asset="Sphere", position=position, scale=(1.6, 1.6, 1.6), colour=colour)
    return Episode(
        id="probe",
        task="approaching",
        instruction=f"Fly to the {colour} ball.",
        starts=(_START,),
        target=Target.of(ball),
    )


class _Probe:
    def __init__(self, endpoint: Endpoint, prompter: Prompter) -> None:
        self._endpoint, self._prompter, self._used = endpoint, prompter, prompter.convention
        self._scenes: list[tuple[Observation, Box]] = []
        config = prompter.config
        simulator = EmbeddedSimulator(config.camera)
        env = DroneEnv(config, vehicle=simulator, prompter_for=lambda seat: prompter)
        for episode in map(_scene, range(len(_BALLS))):
            observation = env.reset(episode)
            if (box := env.ground_truth().box) is None:
                raise InputError("this camera is too narrow to see the probe's scenes")
            self._scenes.append((observation, box))

    def _ask(self, observation: Observation) -> Answer:
        return self._endpoint.ask(self._prompter.question(observation))

    def findings(self) -> Iterator[Finding]:
        where = "{model} at {base_url}, with the profile {endpoint}".format(
            **self._endpoint.description
        )
        try:
            answers = [self._ask(observation) for observation, _ in self._scenes]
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
        """Count the usable actions in an answer, in any convention for points.

        The pointing is checked separately.
        """
        actions = pointing.actions_in_any_units(answer.text, drones)
        return 0 if answer.unusable else sum(not isinstance(each, Unusable) for each in actions)

    def _form(self, answers: list[Answer]) -> Finding:
        usable = sum(self._usable(answer, 1) for answer in answers)
        detail = f"{usable} of {len(answers)} replies are actions"
        if not self._endpoint.profile.json_schema:
            return Finding("schema", usable == len(answers), f"none is sent; {detail}")
        obeyed = all(_keys(a.text) == {"action", "point", "depth_m", "angle_deg"} for a in answers)
        verdict = "obeyed" if obeyed else "sent, but not obeyed"
        return Finding("schema", obeyed and usable == len(answers), f"{verdict}; {detail}")

    def _pointing(self, answers: list[Answer]) -> Finding:
        samples = [
            sample
            for answer, (_, box) in zip(answers, self._scenes, strict=True)
            for sample in pointing.samples_in_reply(answer.text, [box])
        ]
        used, size_px = self._used, self._endpoint.profile.image_size
        hits = sum(sample.hits(used) for sample in samples)
        if found := pointing.find_mismatch(samples, used, size_px, _MAX_CHANCE):
            detail = (
                f"{found.better_hits} of {len(answers)} points hit the target as "
                f"{found.better.in_words}, but they are read as {used.in_words}; "
                f"use --points {found.better.name(size_px)}"
            )
            return Finding("pointing", False, detail)
        detail = f"{hits} of {len(answers)} points hit the target as {used.in_words}"
        if hits < 2:
            return Finding("pointing", False, f"{detail}, and no other convention fits them")
        return Finding("pointing", True, detail)

    def _sight(self) -> tuple[bool, str]:
        colour, (observation, _) = _BALLS[2][0], self._scenes[2]
        prompt = Prompt(
            system="You describe pictures.", user="What colour is the ball? Answer in one word."
        )
        question = Question(prompt, [Picture(observation.views["Drone1"].jpeg)])
        text = self._endpoint.ask(question).text.strip()
        return colour in text.lower(), f"asked a {colour} ball's colour, it said {text[:60]!r}"

    def _fleet(self) -> tuple[bool, str]:
        views = {f"Drone{n + 1}": self._scenes[n % 3][0].views["Drone1"] for n in range(4)}
        usable = self._usable(self._ask(replace(self._scenes[0][0], views=views)), 4)
        return usable == 4, f"accepted; {usable} of 4 drones got a usable action"

    def _reasoning(self, plain: list[Answer]) -> tuple[bool, str]:
        def length(answer: Answer) -> int:
            return (
                answer.tokens.completion
                if answer.tokens
                else len(answer.text + (answer.reasoning or "")) // 4
            )

        thought = self._ask(replace(self._scenes[0][0], reasoning=True))
        usual, longer = max(map(length, plain)), length(thought)
        learned = self._endpoint.learned
        native = learned.reasons_natively(self._endpoint.profile)
        how = "switched by the profile" if native else "asked for in the prompt"
        if learned.always_reasons:
            return False, f"{how}, but the model reasons on ordinary calls too"
        works = learned.switch_works or bool(thought.reasoning) or longer > 1.5 * usual
        return works, f"{how}; {longer} tokens after THINK, against {usual} otherwise"


def _keys(text: str) -> set[str]:
    try:
        return set(json.loads(text))
    except ValueError, TypeError, RecursionError:
        return set()
