"""The pilot that puts each observation to a person, and waits for the answer without a limit."""

import base64
import sys
import threading
import time
import webbrowser
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from ...core.actions import reply_key
from ...core.errors import Fault, InputError
from ...core.log import Prompt
from ...core.observation import PILOT, Observation, Reply
from ...core.record import Record
from ...env.answers import TypedAction, as_reply
from ...env.prompter import prompter_of
from ...files import reading
from ...loopback import LoopbackServer, Response, json_response, page_file

NOTE = (
    "A person flew this by hand, from the prompts and frames that a model gets. Unlike a model, "
    "a person remembers earlier frames and flights."
)
_LONGEST_WAIT_S = 20  # then the page asks again, before its browser gives up


class _Answer(Record):
    question: int
    actions: list[Annotated[TypedAction, Field(discriminator="action")]]


@dataclass(eq=False)
class _Question:
    number: int
    observation: Observation
    prompt: Prompt
    shown: dict[str, Any]  # all that the page gets
    shown_at_s: float | None = None
    reply: Reply | None = None


class HumanPilot:
    """Serves the page, from the first question until `close`. Any thread may ask a question.

    The page is made from the `Observation` alone, so it cannot show any ground truth.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[_Question] = []  # the page shows the first
        self._questions = self._flights = 0
        self._server: LoopbackServer | None = None
        self._is_closed = False

    def begin_flight(self) -> None:
        """Withdraw any question that was still open when the last flight ended."""
        with self._changed:
            self._flights += 1
            self._waiting.clear()
            self._changed.notify_all()

    def decide(self, observation: Observation) -> Reply:
        """Show an observation, and return the person's answer. Raise `Fault` if it is withdrawn."""
        with self._changed:
            if self._is_closed:
                raise Fault("interrupted")
            self._server = self._server or self._open_page()
            self._questions += 1
            question = _question(self._questions, self._flights, observation)
            self._waiting.append(question)
            self._changed.notify_all()
            self._changed.wait_for(lambda: question not in self._waiting)
        if question.reply is None:
            raise Fault("interrupted")
        return question.reply

    def close(self) -> None:
        """Withdraw the open questions, tell the page that the run is over, and stop serving it."""
        with self._changed:
            self._is_closed, server, self._server = True, self._server, None
            self._waiting.clear()
            self._changed.notify_all()
        if server:
            server.shutdown()
            server.server_close()

    def _open_page(self) -> LoopbackServer:
        server = LoopbackServer(self._respond)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(f"Fly at {server.url}", file=sys.stderr, flush=True)
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        return server

    def _respond(self, path: str, body: bytes | None) -> Response | None:
        if body is not None and path == "answer":
            try:
                self._take_answer(body)
            except (InputError, Fault) as error:
                return json_response({"error": str(error)}, 422)
            return json_response({})
        if path.startswith("question-after/"):
            return json_response(self._question_after(path.removeprefix("question-after/")))
        return page_file(path or "pilots/human/index.html")

    def _question_after(self, seen: str) -> dict[str, Any]:
        """Wait for another question than the one whose number the page has seen."""

        def has_news() -> bool:
            return bool(self._waiting) and str(self._waiting[0].number) != seen

        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or has_news(), _LONGEST_WAIT_S)
            if not has_news():
                return {"is_over": self._is_closed, "question": None}
            question = self._waiting[0]
            question.shown_at_s = question.shown_at_s or time.monotonic()
            return {"is_over": False, "question": question.shown}

    def _take_answer(self, body: bytes) -> None:
        with reading("answer"):
            answer = _Answer.model_validate_json(body)
        with self._changed:
            question = self._waiting[0] if self._waiting else None
            if not (question and question.shown_at_s and question.number == answer.question):
                raise InputError("That step has been answered already, perhaps in another tab.")
            # The time that a browser takes to start is not the person's.
            took_s = time.monotonic() - question.shown_at_s
            reply = as_reply(answer.actions, question.observation, took_s)
            question.reply = replace(reply, prompt=question.prompt)
            self._waiting.remove(question)
            self._changed.notify_all()


def _question(number: int, flight: int, observation: Observation) -> _Question:
    """Return the prompt and the pictures of `observation.messages`, grouped by drone."""
    prompter = prompter_of(observation)
    asked = prompter.question(observation)
    prompt = asked.prompt_for_written_reasoning or asked.prompt
    pictures = (
        {
            "label": each.label,
            "url": f"data:image/jpeg;base64,{base64.b64encode(each.jpeg).decode()}",
        }
        for each in asked.pictures
    )
    drones = [
        {
            "name": reply_key(index),
            "earlier": [next(pictures) for _ in view.past_frames],
            "now": next(pictures),
        }
        for index, view in enumerate(observation.views.values())
    ]
    shown = {
        "number": number,
        "flight": flight,
        "seat": None if observation.seat == PILOT else observation.seat,
        "instruction": observation.instruction,
        "prompt": prompt.model_dump(),
        "size_px": prompter.jpeg_size_px,
        "can_think": not prompter.config.no_think,
        "drones": drones,
    }
    return _Question(number, observation, prompt, shown)
