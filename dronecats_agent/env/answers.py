"""A pilot's answer in each form that it may take, and how it becomes a `Reply`."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from ..core.actions import Finished, Go, Rotate, Think, reply_text
from ..core.convention import Convention
from ..core.errors import Fault
from ..core.log import rounded
from ..core.observation import Observation, Reply
from ..core.parser import storable
from .prompter import prompter_of

TypedAction = Go | Rotate | Think | Finished
Answer = str | Reply | TypedAction | Sequence[TypedAction]  # a fleet takes one action for each


def as_reply(answer: Answer, observation: Observation, took_s: float) -> Reply:
    """Return the answer as a reply that has a latency, and whose text can be stored.

    A typed action is written out as text. So it passes the same parser as a model's reply, and the
    log can be flown again.
    """
    actions = answer if isinstance(answer, list | tuple) else [answer]
    if actions and all(isinstance(action, TypedAction) for action in actions):
        answer = _as_text(actions, observation)
    text = answer.text if isinstance(answer, Reply) else answer
    if not isinstance(text, str):
        raise Fault(f"the pilot returned {type(text).__name__} instead of text or an action")
    reply = answer if isinstance(answer, Reply) else Reply(text)
    return replace(
        reply,
        text=storable(text),
        reasoning=reply.reasoning and storable(reply.reasoning),
        latency_s=rounded(took_s if reply.latency_s is None else reply.latency_s),
    )


def _as_text(actions: Sequence[Any], observation: Observation) -> str:
    if len(actions) != len(observation.views):
        raise Fault(
            f"the pilot gave {len(actions)} action(s) for {len(observation.views)} drone(s); "
            "give a list with one action for each drone"
        )
    return reply_text([_fields(action, prompter_of(observation).convention) for action in actions])


def _fields(action: TypedAction, convention: Convention) -> dict[str, Any]:
    fields = action.model_dump(exclude={"clamped_from_deg"})
    if isinstance(action, Go):
        fields["point"] = convention.write(action.point)
    return fields


def timed_reply(decide: Callable[[Observation], Answer], observation: Observation) -> Reply:
    """Ask a pilot, and measure how long it takes."""
    began = time.perf_counter()
    answer = decide(observation)
    return as_reply(answer, observation, time.perf_counter() - began)


def ask(
    decide: Callable[[Observation], Answer], observation: Observation, in_background: bool
) -> Future[Reply]:
    """Ask a pilot, now or on a new thread. An error is raised when the result is taken."""
    future: Future[Reply] = Future()

    def call() -> None:
        try:
            future.set_result(timed_reply(decide, observation))
        except BaseException as error:  # a user's pilot may even call sys.exit
            future.set_exception(error)

    if in_background:
        threading.Thread(target=call, daemon=True).start()
    else:
        call()
    return future
