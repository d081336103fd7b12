"""The control loop: tick at 2 Hz, ask each seat that is free, fly each answer when it is due."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from . import controller
from .actions import Think
from .crew import Call, Clock, Seat
from .episode import Episode
from .history import History
from .log import TICK_S, Decision, Move
from .protocols import Observation, Recorder, Simulator, View

POLL_S = 0.02  # how often a live world looks for an answer
_SLACK_S = 1e-9  # sums of durations must not miss their tick by a rounding error


def fly(
    episode: Episode,
    simulator: Simulator,
    crew: Sequence[Seat],
    clock: Clock,
    recorder: Recorder,
    stop: Callable[[Decision], bool],
) -> Literal["cap", "stopped"]:
    """Fly one episode on a simulator that has been reset to it."""
    flight = _Flight(episode, simulator, crew, clock, recorder)
    last_tick = round(episode.limits.time_cap_s / TICK_S)
    for tick in range(last_tick + 1):
        while turn := flight.run_until(tick * TICK_S):
            if stop(flight.act(turn)):
                return "stopped"
        flight.log_tick()
        if tick < last_tick:
            flight.ask_free_seats()
    flight.hear_last_answers()
    return "cap"


@dataclass
class _Turn:
    """Where a seat is in its round of capture, call and action."""

    seat: Seat
    call: Call | None = None
    free_s: float = 0.0
    reasoning: bool = False


class _Flight:
    def __init__(
        self,
        episode: Episode,
        simulator: Simulator,
        crew: Sequence[Seat],
        clock: Clock,
        recorder: Recorder,
    ) -> None:
        self.episode, self.simulator = episode, simulator
        self.clock, self.recorder = clock, recorder
        self.turns = [_Turn(seat) for seat in crew]
        self.histories = {drone: History() for drone in episode.drones}
        self.now_s = 0.0
        # Otherwise the world waits for the answer and then plays the time that it is charged.
        self.overlap = simulator.live and clock.measures

    def log_tick(self) -> None:
        tick = self.simulator.tick(self.now_s)
        self.recorder.write(tick)
        for drone, whereabouts in tick.drones.items():
            if whereabouts.contact is not None:
                self.histories[drone].touch()

    def ask_free_seats(self) -> None:
        for turn in self.turns:
            if turn.call is None and turn.free_s <= self.now_s + _SLACK_S:
                turn.call = call = self._observe(turn)
                if self.overlap:
                    threading.Thread(target=call.ask, args=(turn.seat.pilot,), daemon=True).start()
                else:
                    call.ask(turn.seat.pilot)

    def _observe(self, turn: _Turn) -> Call:
        seat, views, shots = turn.seat, {}, []
        captures = self.simulator.capture(seat.drones)
        for drone, (image, sighting) in zip(seat.drones, captures, strict=True):
            jpeg = seat.encode(image)
            path = f"frames/{round(self.now_s / TICK_S):04d}-{drone}.jpg"
            self.recorder.attach(path, jpeg)
            truth = sighting if seat.sees_truth else None
            views[drone] = View(jpeg, self.histories[drone].at(self.now_s), truth)
            shots.append((path, sighting))
        return Call(self.now_s, Observation(self.episode.instruction, views, turn.reasoning), shots)

    def run_until(self, t_s: float) -> _Turn | None:
        """Let the world run to this time, or only to the first answer due by then."""
        while True:
            until_s, first = t_s, None
            for turn in reversed(self.turns):  # so that a tie goes to the first seat
                if (call := turn.call) is None:
                    continue
                if call.due_s is None and (call.answer.done() or call.stalled.is_set()):
                    if not call.answer.done():
                        self.simulator.pause()
                    call.settle(self.clock, self.now_s)
                if call.due_s is None:
                    if self.now_s + POLL_S < until_s:
                        until_s, first = self.now_s + POLL_S, None
                elif call.due_s <= until_s + _SLACK_S:
                    until_s, first = min(call.due_s, until_s), turn
            if until_s > self.now_s:
                self.simulator.advance(until_s)
                self.now_s = until_s
            if first or self.now_s >= t_s:
                return first

    def hear_last_answers(self) -> None:
        """A frame captured within the cap counts, however late its answer comes."""
        self.simulator.pause()
        for turn in self.turns:
            if turn.call:
                turn.call.settle(self.clock, self.now_s)
                self.act(turn, flown=False)

    def act(self, turn: _Turn, flown: bool = True) -> Decision:
        call, seat = turn.call, turn.seat
        assert call is not None and call.due_s is not None
        reply, latency_s = call.answer.result()
        actions, moves = seat.read(reply), {}
        for drone, action, (frame, seen) in zip(seat.drones, actions, call.shots, strict=True):
            setpoints: tuple[controller.Setpoint, ...] = ()
            if flown:
                ground_z = self.episode.drones[drone].position[2]
                current = self.simulator.pose(drone)
                setpoints = controller.plan(
                    action, seen.pose, current, self.episode.limits, ground_z
                )
                self.simulator.command(drone, setpoints)
                self.histories[drone].begin(action, setpoints, self.now_s)
            moves[drone] = Move(frame=frame, capture=seen, action=action, setpoints=setpoints)
        busy_s = controller.duration_s if self.clock.mode == "step" else controller.turning_s
        turn.free_s = self.now_s + max(busy_s(move.setpoints) for move in moves.values())
        turn.call, turn.reasoning = None, any(isinstance(action, Think) for action in actions)
        decision = Decision(
            t=call.t_s,
            reply_t=call.due_s,
            prompt=reply.prompt,
            reasoning_on=call.observation.reasoning,
            reply=_storable(reply.text),
            reasoning=reply.reasoning and _storable(reply.reasoning),
            latency_s=latency_s,
            tokens=reply.tokens,
            drones=moves,
        )
        self.recorder.write(decision)
        return decision


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
